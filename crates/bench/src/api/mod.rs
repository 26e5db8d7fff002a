//! The three ways of taking a ticket through its life.

mod backfills;
mod bulk;
pub(crate) mod director;
mod native;
pub(crate) mod open_match;

use std::rc::Rc;

use futures::{StreamExt, TryStreamExt, stream};
pub(crate) use native::enrol;
use prost_types::{Struct, Value};
use tonic::Status;

use crate::{crowd::Arrival, halt::Failure, scenario::Api, trial::Trial};

/// The most tickets in one call.
pub(crate) const BATCH: usize = 1_000;
const REMOVALS_IN_FLIGHT: usize = 64;

/// Starts what serves all of a trial's tickets.
pub(crate) async fn open(trial: &Rc<Trial>) {
    match trial.bench.plan.api {
        Api::OpenMatch => _ = trial.tasks.spawn_local(director::direct(trial.clone())),
        Api::Native => {}
        Api::Bulk => bulk::open(trial).await,
    }
}

/// Starts the lives of up to [`BATCH`] tickets.
pub(crate) fn submit(trial: &Rc<Trial>, arrivals: Vec<Arrival>) {
    count_sent(trial, &arrivals);
    let (api, tasks) = (trial.bench.plan.api, &trial.tasks);
    if api == Api::Bulk && !arrivals.is_empty() {
        tasks.spawn_local(bulk::create(trial.clone(), arrivals));
        return;
    }
    for arrival in arrivals {
        match api {
            Api::OpenMatch => tasks.spawn_local(open_match::live(trial.clone(), arrival)),
            _ => tasks.spawn_local(native::live(trial.clone(), arrival)),
        };
    }
}

pub(crate) fn count_sent(trial: &Trial, arrivals: &[Arrival]) {
    trial.creating.update(|creating| creating + arrivals.len());
    let offered = arrivals.iter().filter(|arrival| !arrival.party.is_filler).count();
    trial.tally.borrow_mut().tickets.offered += offered as u64;
}

/// Ends a trial's tasks, and removes all that it left on the servers. Fails if the bench has halted.
pub(crate) async fn close(trial: &Rc<Trial>) -> anyhow::Result<()> {
    let halt = &trial.bench.halt;
    if !trial.bench.processes.is_empty() {
        // The bench's own servers take their tickets with them.
        halt.check()?;
    }
    trial.closing.cancel();
    trial.tasks.close();
    trial.tasks.wait().await;

    if let Err(status) = remove_remaining(trial).await {
        let (count, tag) = (trial.ledger.borrow().remaining().len(), &trial.tag);
        let cause = trial.frontend().explain(&status);
        let left = format!("{count} tickets with the tag {tag} were not deleted: {cause}");
        if halt.is_due() {
            (trial.bench.say)(&left);
        }
        halt.because(Failure(left));
    }
    halt.check()
}

async fn remove_remaining(trial: &Trial) -> Result<(), Status> {
    let (api, ids) = (trial.bench.plan.api, trial.ledger.borrow().remaining());
    let calls = ids.chunks(if api == Api::Bulk { BATCH } else { 1 });
    let remove = async |ids: &[String]| match api {
        Api::OpenMatch => open_match::delete(trial, &mut open_match::client(trial), &ids[0]).await,
        Api::Native => native::cancel(trial, &ids[0]).await,
        Api::Bulk => bulk::cancel(trial, ids).await,
    };
    stream::iter(calls).map(Ok).try_for_each_concurrent(REMOVALS_IN_FLIGHT, remove).await?;
    backfills::delete_remaining(trial).await
}

fn fields<'a>(entries: impl IntoIterator<Item = (&'a str, Value)>) -> Struct {
    Struct { fields: entries.into_iter().map(|(name, value)| (name.into(), value)).collect() }
}
