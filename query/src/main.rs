use std::process::ExitCode;

use clap::Parser;
use matchwright_config::ConfigArgs;
use matchwright_server::Tenants;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Answers remote match functions' questions about waiting tickets.
///
/// Serves Open Match's QueryService, by default on ports 50503 (gRPC) and 51503 (HTTP). Only
/// remote functions need it. Run any number, all on the same Redis.
#[derive(Parser)]
#[command(name = "matchwright-query", version)]
struct Arguments {
    #[command(flatten)]
    config: ConfigArgs,
}

fn main() -> ExitCode {
    matchwright_server::run(Arguments::parse().config.load(), async |config, shutdown| {
        matchwright_query::start(&config, &Tenants::open_shared(&config)?, shutdown)
            .await?
            .wait()
            .await
    })
}
