//! `matchwright audit`.

use std::process::ExitCode;

use matchwright_proto::v1;

use crate::{backend::Remote, reply::Reply, words};

/// Show who changed the functions, queues, results, ratings and bans, and when
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    newest: Newest,

    #[command(flatten)]
    remote: Remote,
}

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(crate) struct Newest {
    /// How many of the newest to show; 0 for all that are kept
    #[arg(long, value_name = "N", default_value_t = 50)]
    pub(crate) limit: u32,
}

pub(crate) fn main(Args { newest, remote }: Args) -> ExitCode {
    remote.main(async |backend| {
        let request = v1::ListAuditEventsRequest { limit: newest.limit };
        let found = backend.call(async |it| it.list_audit_events(request).await).await?;
        show(&found, "No function or queue has been changed, and nothing corrected.")
    })
}

pub(crate) fn show(found: &v1::AuditEvents, if_none: &str) -> anyhow::Result<Reply> {
    let rows = found.events.iter().map(|it| {
        let action = it.action().as_str_name().to_lowercase().replace('_', " ");
        [words::time(it.time), it.actor.clone(), action, it.subject.clone(), it.detail.clone()]
    });
    Ok(Reply::of(found)?
        .lines(found.events.is_empty().then(|| if_none.into()))
        .table(["time", "key", "action", "name", "detail"], rows))
}
