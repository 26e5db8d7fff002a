//! Changes to what the shelf holds of a queue's experiments. Each is audited.

use bytes::Bytes;
use matchwright_experiment::{Experiment, Record, Schedule};
use matchwright_model::{Id, Time};
use matchwright_proto::v1::{self, audit_event::Action, experiment::State};
use matchwright_server::audit;
use matchwright_store::{Error, ShelfTable};
use prost::Message;

use crate::{native::queue::Queue, round::Matchmaker};

/// Of what a backend does by itself, in the audit list.
const ACTOR: &str = "matchwright";

pub(in crate::native) async fn record_of(
    matchmaker: &Matchmaker,
    queue: &str,
) -> Result<Record, Error> {
    let stored = matchmaker.store.shelf().entry(ShelfTable::Experiments, queue).await?;
    Ok(Record::read(stored.as_deref()))
}

/// The record as it should be. `queue` is `None` unless it has an experiment.
pub(super) fn changed(before: &Record, queue: Option<&Queue>, now: Time) -> Record {
    let mut record = before.clone();
    let wanted = queue.and_then(|it| Some((it, it.challenge()?, it.config.experiment.as_ref()?)));
    let Some((queue, challenge, config)) = wanted else {
        record.end(State::Ended, "it left the queue's definition", now);
        record.latest.iter_mut().for_each(|latest| latest.keys.clear());
        return record;
    };
    let latest = before.latest.as_ref().filter(|latest| latest.keys == challenge.keys);
    // A change to A, or a push, gives a stopped candidate no new turn.
    if latest.is_some_and(|it| it.setup == challenge.setup || it.state() == State::Stopped) {
        return record;
    }
    let reason = if latest.is_some() { "what a side runs has changed" } else { "it was changed" };
    record.end(State::Ended, reason, now);
    record.start(Experiment {
        id: Id::random().to_string(),
        keys: challenge.keys.clone(),
        setup: challenge.setup.clone(),
        schedule: Schedule::new(
            now,
            config.period,
            queue.config.tick,
            config.share,
            rand::random(),
        ),
        function_a: queue.function_label(),
        function_b: challenge.candidate.function_label(),
        stop_if: config.stop_if.iter().map(ToString::to_string).collect(),
        ..Experiment::default()
    });
    record
}

/// Writes a record if it is still as `stored`, and then audits what has changed.
pub(super) async fn replace(
    matchmaker: &Matchmaker,
    name: &str,
    stored: Option<Bytes>,
    before: &Record,
    after: &Record,
) -> Result<bool, Error> {
    let (shelf, new) = (matchmaker.store.shelf(), Some(after.encode_to_vec().into()));
    if !shelf.swap_entry(ShelfTable::Experiments, name, stored, new).await? {
        return Ok(false);
    }
    let (was, is) = (before.running().map(|it| &it.id), after.running());
    let ended = after.experiments().find(|it| Some(&it.id) == was && it.state() != State::Running);
    let ended = ended.map(|it| (Action::EndExperiment, format!("{}: {}", it.id, it.reason)));
    let started = is.filter(|it| Some(&it.id) != was).map(|it| {
        (Action::StartExperiment, format!("{}: {} against {}", it.id, it.function_b, it.function_a))
    });
    let time = Some(matchmaker.store.now().await.unwrap_or_else(|_| Time::system()).into());
    for (action, detail) in ended.into_iter().chain(started) {
        let (actor, subject) = (ACTOR.into(), name.into());
        let event = v1::AuditEvent { time, actor, action: action.into(), subject, detail };
        audit::record(shelf, matchmaker.tenant.name(), event).await;
    }
    Ok(true)
}

/// Ends an experiment for good, unless it has ended already.
pub(in crate::native) async fn stop(
    matchmaker: &Matchmaker,
    name: &str,
    id: &str,
    reason: &str,
) -> Result<(), Error> {
    loop {
        let stored = matchmaker.store.shelf().entry(ShelfTable::Experiments, name).await?;
        let before = Record::read(stored.as_deref());
        if before.running().is_none_or(|running| running.id != id) {
            return Ok(());
        }
        let mut after = before.clone();
        after.end(State::Stopped, reason, matchmaker.store.now().await?);
        if replace(matchmaker, name, stored, &before, &after).await? {
            let tenant = matchmaker.tenant.name();
            tracing::warn!(tenant, queue = name, reason, "an experiment was stopped");
            return Ok(());
        }
    }
}
