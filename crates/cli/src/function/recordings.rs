//! `matchwright fn recordings`.

use matchwright_proto::v1;
use matchwright_wording::grouped;

use crate::{
    backend::{Backend, Remote},
    reply::Reply,
    words::{time, with_side},
};

/// List the rounds that were recorded, newest first, for `fn replay`
///
/// A backend records a sample of each queue's rounds, and those that fail.
#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Args {
    /// Only this queue's
    #[arg(long, value_name = "NAME")]
    queue: Option<String>,

    /// Only rounds that failed
    #[arg(long)]
    failed: bool,

    /// How many to show; 0 for all
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: u32,

    #[command(flatten)]
    pub(super) remote: Remote,
}

pub(super) async fn list(args: &Args, backend: &Backend) -> anyhow::Result<Reply> {
    let request = v1::ListRecordingsRequest {
        queue: args.queue.clone().unwrap_or_default(),
        only_failed: args.failed,
        limit: args.limit,
        ..<_>::default()
    };
    let found = backend.call(async |it| it.list_recordings(request).await).await?;
    let rows = found.recordings.iter().map(|it| {
        let outcome = match &*it.error {
            "" => grouped(it.matches),
            error => format!("failed: {error}"),
        };
        let [id, queue] = [&it.id, &it.queue].map(String::clone);
        let function = with_side(&it.function, it.experiment.as_ref());
        [id, time(it.time), queue, function, grouped(it.tickets), outcome]
    });
    Ok(Reply::of(&found)?
        .lines(found.recordings.is_empty().then(|| "No such round is recorded.".into()))
        .table(["Recording", "Time", "Queue", "Function", "Tickets", "Matches"], rows))
}
