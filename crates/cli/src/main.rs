mod audit;
mod backend;
mod bench;
mod connection;
mod demo;
mod draft;
mod explain;
mod function;
mod key;
mod local;
mod output;
mod ping;
mod queue;
mod ratings;
mod reply;
mod serve;
mod sim;
mod status;
mod tenant;
mod words;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Matchmaking for games: tickets in, matches out.
///
/// Match functions are WebAssembly, stock or your own. Games and directors call Matchwright's own
/// API or Open Match 1.8's, over gRPC or HTTP.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  matchwright demo                                 watch simulated players get matched
  matchwright serve                                take real tickets on 127.0.0.1:51504
  matchwright fn run duel --tickets players.csv    try a match function on a spreadsheet
  matchwright fn new rivals                        start a match function of your own";

#[derive(Subcommand)]
enum Command {
    /// Run the frontend, query service, backend and director in one process
    ///
    /// With no config it has the queues duel, teams and buckets, and keeps its state in the folder
    /// matchwright-data.
    /// Ctrl-C or SIGTERM stops it once the calls in flight have ended.
    Serve(serve::Args),

    /// Send simulated players through a private server, and show how they were matched
    ///
    /// It takes under 30 seconds and uses free ports, so it can run beside `serve`. Players who
    /// have no match by then are counted, and their tickets cancelled.
    Demo(demo::Args),

    /// Write, try, ship and debug match functions and evaluators
    #[command(name = "fn", subcommand)]
    Function(function::Command),

    Queue(queue::Args),

    Explain(explain::Args),

    Audit(audit::Args),

    Key(key::Args),

    Tenant(tenant::Args),

    Status(status::Args),

    Sim(Box<sim::Args>),

    Bench(Box<bench::Args>),

    Ratings(ratings::Args),

    Ping(ping::Args),
}

fn main() -> ExitCode {
    matchwright_host::serve_as_compile_worker();
    match Cli::parse().command {
        Command::Serve(args) => serve::main(&args),
        Command::Demo(args) => demo::main(&args),
        Command::Function(command) => function::main(command),
        Command::Queue(args) => queue::main(args),
        Command::Explain(args) => explain::main(args),
        Command::Audit(args) => audit::main(args),
        Command::Key(args) => key::main(args),
        Command::Tenant(args) => tenant::main(args),
        Command::Status(args) => status::main(args),
        Command::Sim(args) => sim::main(*args),
        Command::Bench(args) => bench::main(&args),
        Command::Ratings(args) => ratings::main(args),
        Command::Ping(args) => ping::main(args),
    }
}
