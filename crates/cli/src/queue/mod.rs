//! `matchwright queue`.

mod changes;
mod experiment;
mod shadow;
mod status;
mod traffic;

use std::{path::PathBuf, process::ExitCode};

use crate::backend::Remote;

/// Define, change and inspect the queues of a running deployment
///
/// A change reaches every backend within a tick or two, and loses no ticket.
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,

    #[command(flatten)]
    remote: Remote,
}

const FILE_HELP: &str = r#"A queue file has the keys of a queue in the server's config:

  [queues.arena]
  function = "teams"
  params = { team_size = 3 }"#;

#[derive(clap::Subcommand)]
enum Command {
    /// Make a file the next version of a queue, which need not exist yet
    ///
    /// The file replaces the queue's whole definition. The backend checks it first, with the
    /// function's own check of its parameters. If it is refused, the live version stays.
    #[command(after_long_help = FILE_HELP)]
    Apply {
        /// TOML or JSON
        file: PathBuf,

        /// The queue, if the file has no [queues.NAME] heading
        #[arg(long)]
        name: Option<String>,

        /// Make every check and show what would change, but change nothing
        #[arg(long, visible_alias = "dry-run")]
        check: bool,
    },

    /// Show how every queue stands, or one queue with its definition and versions
    #[command(alias = "status")]
    List {
        /// Show only this queue
        name: Option<String>,
    },

    /// Make a queue's previous version live again, or any other version
    Rollback {
        /// The queue
        name: String,

        /// The version to make live; 0 is the config's [default: the one that was live before]
        #[arg(long, value_name = "VERSION")]
        to: Option<u32>,
    },

    /// Stop a queue from making matches; it still takes tickets
    Pause {
        /// The queue
        name: String,
    },

    /// Let a paused queue make matches again
    Resume {
        /// The queue
        name: String,
    },

    /// Remove an applied queue with all its versions; the config's queue of that name returns
    Delete {
        /// The queue
        name: String,

        /// Delete it even though tickets are waiting in it
        #[arg(long)]
        force: bool,
    },

    /// Compare a queue's shadow with its live function
    ///
    /// A shadow runs on the same tickets as the live function, and claims none. To start one,
    /// apply the queue with `shadow.function = "NAME@VERSION"`, `shadow.params`, or both.
    Shadow {
        /// The queue
        name: String,
    },

    /// Compare the two sides of a queue's experiment, which take turns with its real players
    ///
    /// To start one, apply the queue with `experiment.function = "NAME@VERSION"`,
    /// `experiment.params`, or both. Its result stays after it has ended.
    Experiment {
        /// The queue
        name: String,

        /// Show the experiment before the latest
        #[arg(long)]
        previous: bool,
    },

    Traffic(traffic::Args),
}

pub(crate) fn main(args: Args) -> ExitCode {
    args.remote.main(async |backend| match args.command {
        Command::Apply { file, name, check } => changes::apply(backend, &file, name, check).await,
        Command::List { name: None } => status::all(backend).await,
        Command::List { name: Some(name) } => status::one(backend, name).await,
        Command::Rollback { name, to } => changes::rollback(backend, name, to).await,
        Command::Pause { name } => changes::pause(backend, name).await,
        Command::Resume { name } => changes::resume(backend, name).await,
        Command::Delete { name, force } => changes::delete(backend, name, force).await,
        Command::Traffic(traffic) => traffic::export(&args.remote, &traffic).await,
        Command::Shadow { name } => shadow::compare(backend, name).await,
        Command::Experiment { name, previous } => {
            experiment::compare(backend, name, previous).await
        }
    })
}
