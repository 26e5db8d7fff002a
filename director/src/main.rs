use std::process::ExitCode;

use clap::Parser;
use matchwright_config::ConfigArgs;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Hands Matchwright's matches to game servers.
///
/// It polls the backend for each queue whose director is "stock", runs each match's ready check,
/// takes a game server from the queue's allocator, and assigns the match. It stores nothing, so any
/// number may run at once. Where the backend asks for keys, set MATCHWRIGHT_DIRECTOR__KEY: with one
/// of the operator's keys it serves every tenant, and with a tenant's key that tenant alone.
#[derive(Parser)]
#[command(version)]
struct Cli {
    /// The backend's gRPC address [default: http://127.0.0.1:50505]
    #[arg(long, value_name = "URL")]
    backend: Option<String>,

    #[command(flatten)]
    config: ConfigArgs,
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let sources =
        cli.config.sources().flag("--backend", "director.backend", cli.backend.as_deref());
    matchwright_server::run(sources.resolve(), async |config, shutdown| {
        matchwright_director::start(&config, shutdown)?.wait().await
    })
}
