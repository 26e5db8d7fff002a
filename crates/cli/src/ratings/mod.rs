//! `matchwright ratings`.

mod import;
mod options;
mod replay;
mod show;
mod target;

use std::process::ExitCode;

use crate::reply::{Format, Reply};

/// Import players' ratings or past results, and look a player up
///
/// It works through a running frontend (--frontend), or straight on the database that --data-dir
/// or the config names, whether or not a server is using it.
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,

    #[command(flatten)]
    place: target::Place,

    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Command {
    Import(Box<import::Args>),
    Show(show::Args),
}

pub(crate) fn main(args: Args) -> ExitCode {
    args.format.finish(run(&args))
}

fn run(Args { command, place, .. }: &Args) -> anyhow::Result<Reply> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        match command {
            Command::Import(args) => import::run(args, place).await,
            Command::Show(args) => show::run(args, place).await,
        }
    })
}
