//! `matchwright fn`.

pub(crate) mod run;

use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Run a match function once over a file of tickets, offline
    ///
    /// It runs as in a queue: in the same sandbox, under the same limits, with the evaluator
    /// `score` choosing among its proposals. It prints the matches, why the other tickets wait,
    /// the function's log, and what the run cost.
    ///
    /// The exit code is 1 if the function fails, and 2 if a file or parameter is refused.
    #[command(after_long_help = run::TABLE_HELP)]
    Run(run::RunArgs),
}

pub(crate) fn main(command: Command) -> ExitCode {
    match command {
        Command::Run(args) => run::main(&args),
    }
}
