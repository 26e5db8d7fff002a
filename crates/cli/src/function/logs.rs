//! `matchwright fn logs`.

use std::{
    io::{self, Write},
    time::Duration,
};

use matchwright_model::printable;
use matchwright_proto::v1::{self, log_line::Kind};
use matchwright_wording::joined;

use crate::{
    backend::{Backend, Remote},
    reply::{Reply, note},
    words::time,
};

const FOLLOW_INTERVAL: Duration = Duration::from_secs(1);

/// Show what a function logged, why its runs failed, and when its version changed
#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Args {
    /// The function or evaluator
    name: String,

    /// Whose lines to show [default: the live version's]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
    version: Option<u32>,

    /// How many of the newest lines to show; 0 for all that are kept
    #[arg(long, value_name = "N", default_value_t = 100)]
    limit: u32,

    /// Go on showing new lines, until Ctrl-C
    #[arg(long, short, conflicts_with = "json")]
    follow: bool,

    #[command(flatten)]
    pub(super) remote: Remote,
}

pub(super) async fn show(args: &Args, backend: &Backend) -> anyhow::Result<Reply> {
    let read = async |after, limit| {
        let (name, version) = (args.name.clone(), args.version.unwrap_or_default());
        let request = v1::GetFunctionLogsRequest { name, version, after, limit };
        backend.call(async |it| it.get_function_logs(request).await).await
    };
    let mut log = read(0, args.limit).await?;
    if !args.follow {
        let empty = format!("{}@{} has logged nothing.", args.name, log.version);
        let lines = log.lines.iter().map(line).chain(log.lines.is_empty().then_some(empty));
        return Ok(Reply::of(&log)?.lines(lines));
    }

    let (mut after, mut version) = (0, 0);
    loop {
        if log.version != version {
            version = log.version;
            note(&format!("following {}@{version}", args.name));
        }
        for entry in &log.lines {
            after = entry.sequence;
            // The reader has left, as `head` does.
            if writeln!(io::stdout(), "{}", printable(&line(entry))).is_err() {
                return Reply::of(&log);
            }
        }
        tokio::time::sleep(FOLLOW_INTERVAL).await;
        log = read(after, 0).await?;
    }
}

/// The line's kind comes first, so that what a module logs cannot pass for a server's event.
fn line(entry: &v1::LogLine) -> String {
    let kind = match entry.kind() {
        Kind::Failure => "failed",
        Kind::Event => "event ",
        Kind::Output | Kind::Unspecified => "log   ",
    };
    joined([time(entry.time), kind.into(), entry.ran_for.clone(), entry.text.clone()], "  ")
}
