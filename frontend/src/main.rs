use std::process::ExitCode;

use clap::Parser;
use matchwright_config::ConfigArgs;
use matchwright_server::Tenants;

/// glibc's allocator took a fifth of a busy frontend's time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Takes tickets from games, and tells them where to play.
///
/// Serves Open Match's FrontendService and Matchwright's own, by default on ports 50504 (gRPC)
/// and 51504 (HTTP). Run any number, all on the same Redis.
#[derive(Parser)]
#[command(name = "matchwright-frontend", version)]
struct Arguments {
    #[command(flatten)]
    config: ConfigArgs,
}

fn main() -> ExitCode {
    let sources = Arguments::parse().config.sources();
    let config = sources.clone().resolve().and_then(|config| match config.history.url {
        // Results must outlive the process.
        None if config.redis.is_some() => sources.or_default_data_dir().resolve(),
        _ => Ok(config),
    });
    matchwright_server::run(config, async |config, shutdown| {
        matchwright_frontend::start(&config, &Tenants::open_shared(&config)?, shutdown)
            .await?
            .wait()
            .await
    })
}
