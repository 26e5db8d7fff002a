//! `matchwright fn`.

mod logs;
mod project;
mod recordings;
mod replay;
pub(crate) mod run;
mod versions;

use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    New(project::NewArgs),

    Build(project::BuildArgs),

    /// Run a match function once over a file of tickets, offline
    ///
    /// It runs as in a queue: in the same sandbox, under the same limits, with the evaluator
    /// `score` choosing among its proposals. It prints the matches, why the other tickets wait,
    /// the function's log, and what the run cost.
    ///
    /// The exit code is 1 if the function fails, and 2 if a file or parameter is refused.
    #[command(after_long_help = run::TABLE_HELP)]
    Run(run::RunArgs),

    Push(versions::PushArgs),

    List(versions::ListArgs),

    Logs(logs::Args),

    Rollback(versions::RollbackArgs),

    Delete(versions::DeleteArgs),

    Recordings(recordings::Args),

    Replay(Box<replay::Args>),
}

pub(crate) fn main(command: Command) -> ExitCode {
    match command {
        Command::New(args) => args.format.finish(project::new(&args)),
        Command::Build(args) => args.format.finish(project::build(&args)),
        Command::Run(args) => run::main(&args),
        Command::Push(args) => args.remote.main(async |it| versions::push(&args, it).await),
        Command::List(args) => args.remote.main(async |it| versions::list(&args, it).await),
        Command::Logs(args) => args.remote.main(async |it| logs::show(&args, it).await),
        Command::Rollback(args) => args.remote.main(async |it| versions::rollback(&args, it).await),
        Command::Delete(args) => args.remote.main(async |it| versions::delete(&args, it).await),
        Command::Recordings(args) => args.remote.main(async |it| recordings::list(&args, it).await),
        Command::Replay(args) => args.remote.main(async |it| replay::replay(&args, it).await),
    }
}
