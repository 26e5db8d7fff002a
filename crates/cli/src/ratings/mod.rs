//! `matchwright ratings`.

mod corrections;
mod export;
mod import;
mod options;
mod replay;
mod season;
mod show;
mod target;
mod top;

use std::process::ExitCode;

use crate::reply::{Format, Reply};

/// Look after ratings: imports and exports, leaderboards, seasons, corrections and bans
///
/// It works through a running frontend (--frontend), or straight on the database that --data-dir
/// or the config names, whether or not a server is using it. Corrections and bans always go
/// through a frontend, by default this machine's.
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
    Export(export::Args),
    Show(show::Args),
    Top(top::Args),
    Season(season::Args),
    Amend(corrections::Amend),
    Adjust(corrections::Adjust),
    Ban(corrections::Ban),
    Unban(corrections::Unban),
}

pub(crate) fn main(args: Args) -> ExitCode {
    args.format.finish(run(&args))
}

fn run(Args { command, place, .. }: &Args) -> anyhow::Result<Reply> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        match command {
            Command::Import(args) => import::run(args, place).await,
            Command::Export(args) => export::run(args, place).await,
            Command::Show(args) => show::run(args, place).await,
            Command::Top(args) => top::run(args, place).await,
            Command::Season(args) => season::run(args, place).await,
            Command::Amend(args) => corrections::amend(args, place).await,
            Command::Adjust(args) => corrections::adjust(args, place).await,
            Command::Ban(args) => corrections::ban(args, place).await,
            Command::Unban(args) => corrections::unban(args, place).await,
        }
    })
}
