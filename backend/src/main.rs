use std::process::ExitCode;

use clap::Parser;
use matchwright_config::ConfigArgs;
use matchwright_server::Tenants;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs match functions over waiting tickets, and gives directors the matches.
///
/// Serves Open Match's BackendService and Matchwright's own, by default on ports 50505 (gRPC)
/// and 51505 (HTTP). Run any number, all on the same Redis.
#[derive(Parser)]
#[command(name = "matchwright-backend", version)]
struct Arguments {
    #[command(flatten)]
    config: ConfigArgs,
}

fn main() -> ExitCode {
    matchwright_host::serve_as_compile_worker();
    matchwright_server::run(Arguments::parse().config.load(), async |config, shutdown| {
        matchwright_backend::start(&config, &Tenants::open_shared(&config)?, shutdown)
            .await?
            .wait()
            .await
    })
}
