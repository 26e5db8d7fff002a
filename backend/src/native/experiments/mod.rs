//! Starts and ends queues' experiments as their definitions change, and stops a candidate that breaks
//! a limit. Every backend does so, and the first to write the `record` counts. `report` gathers what
//! an experiment has shown.

mod record;
mod report;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use matchwright_config::QueueConfig;
use matchwright_experiment::Record;
use matchwright_notes::{
    health::Condition,
    memory::{self, Lane},
};
use matchwright_store::{Error, ShelfTable};
use tokio::{sync::Mutex, time::Instant};

use self::record::{changed, replace};
pub(super) use self::record::{record_of, stop};
use super::{health::Checkup, queue::Queue, queues::Queues};
use crate::{history::Missing, round::Matchmaker};

/// Limits are checked ten times a period, within these bounds.
const SHORTEST_REST: Duration = Duration::from_millis(500);
const LONGEST_REST: Duration = Duration::from_secs(5);
const IDLE_REST: Duration = Duration::from_hours(1);

/// While a new config is rolled out, a backend that has had its say leaves the record to the others
/// for this long. Otherwise they would start their two experiments in turn.
const DEFERENCE: Duration = Duration::from_mins(5);

/// Clones share it.
#[derive(Clone)]
pub(crate) struct Experiments {
    matchmaker: Arc<Matchmaker>,
    queues: Queues,
    /// By queue: the setup that this backend last saw in force, empty for none, and when.
    agreed: Arc<Mutex<BTreeMap<String, (String, Instant)>>>,
}

impl Experiments {
    pub(crate) fn new(matchmaker: &Arc<Matchmaker>, queues: &Queues) -> Self {
        Self { matchmaker: matchmaker.clone(), queues: queues.clone(), agreed: Arc::default() }
    }

    pub(crate) async fn follow(self) {
        loop {
            let applied = self.matchmaker.catalog.applied().next_change();
            let pushed = self.matchmaker.library.next_change();
            let rest = self.tend().await.unwrap_or(LONGEST_REST);
            tokio::select! {
                () = applied => {}
                () = pushed => {}
                () = tokio::time::sleep(rest) => {}
            }
        }
    }

    /// Says how long the next look can wait.
    async fn tend(&self) -> Result<Duration, Error> {
        let stored = self.matchmaker.store.shelf().entries(ShelfTable::Experiments).await?;
        let open = stored.into_iter().filter(|(_, bytes)| is_open(&Record::read(Some(bytes))));
        let defined = self.matchmaker.catalog.queues().into_iter();
        let defined = defined.filter(|(_, queue)| queue.experiment.is_some()).map(|(name, _)| name);
        let names = BTreeSet::from_iter(open.map(|(name, _)| name).chain(defined));
        let mut rest = if names.is_empty() { IDLE_REST } else { LONGEST_REST };
        for name in &names {
            let record = self.settle(name).await?;
            let Some(running) = record.running().filter(|it| !it.stop_if.is_empty()) else {
                continue;
            };
            rest = rest.min(SHORTEST_REST.max(running.schedule.period() / 10));
            // History logs its own outages.
            let evidence = self.evidence(name, running).await;
            if let Some(breach) = evidence.ok().and_then(|evidence| evidence.breach()) {
                let reason = breach + self.circumstances(name).await.unwrap_or_default();
                stop(&self.matchmaker, name, &running.id, &reason).await?;
            }
        }
        Ok(rest)
    }

    /// What else may have made players wait. It spares no candidate, whose matches may be the ones that
    /// get no server.
    async fn circumstances(&self, name: &str) -> Option<&'static str> {
        let checkup = Checkup::of(&self.matchmaker).await.ok()?;
        let (health, _) = self.queues.get(name)?.health(&checkup).await.ok()?;
        match health.condition {
            Condition::NoServers | Condition::FewServers => {
                Some("; game servers were lacking, which may not be B's doing")
            }
            Condition::Unpolled => Some("; no director was polling, which is not B's doing"),
            _ => None,
        }
    }

    /// Brings a queue's record in line with its definition.
    pub(crate) async fn settle(&self, name: &str) -> Result<Record, Error> {
        let (store, mut agreed) = (&self.matchmaker.store, self.agreed.lock().await);
        loop {
            // In this order, so that the definition is never older than the record.
            let stored = store.shelf().entry(ShelfTable::Experiments, name).await?;
            self.queues.refresh().await?;
            let before = Record::read(stored.as_deref());
            let mut queue = self.queues.get(name).filter(|it| it.config.experiment.is_some());
            if let Some(defined) = &queue {
                // Its status says which module is missing.
                let Some(challenge) = defined.challenge() else { return Ok(before) };
                let is_new = before.latest.as_ref().is_none_or(|it| it.setup != challenge.setup);
                if is_new && self.unguarded(&defined.config).await.is_some() {
                    queue = None;
                }
            }
            let setup = queue.as_deref().and_then(Queue::challenge).map_or("", |it| &it.setup);
            let now = store.now().await?;
            let mut after = changed(&before, queue.as_deref(), now);
            let has_had_its_say = agreed.get(name).is_some_and(|(last, at)| {
                last == setup && (setup.is_empty() || at.elapsed() < DEFERENCE)
            });
            let defers = after != before && has_had_its_say && stored.is_some();
            if defers {
                after.clone_from(&before);
            }
            if let Some(running) = after.running_mut() {
                running.set_paused(self.matchmaker.catalog.is_paused(name), now);
            }
            if after != before {
                if !replace(&self.matchmaker, name, stored, &before, &after).await? {
                    continue;
                }
                self.clear_for(name, &before, &after).await?;
            }
            if after.latest.is_some() && !defers {
                agreed.insert(name.into(), (setup.into(), Instant::now()));
            }
            return Ok(after);
        }
    }

    /// Why a queue's limits could never be checked here, so that its candidate must not run.
    pub(crate) async fn unguarded(&self, queue: &QueueConfig) -> Option<Missing> {
        queue.experiment.as_ref().filter(|experiment| !experiment.stop_if.is_empty())?;
        let missing = self.matchmaker.history.database().await.err();
        missing.filter(|missing| !matches!(missing, Missing::Failed(_)))
    }

    /// A new experiment starts with no memory, and takes the room of the one before last.
    async fn clear_for(&self, name: &str, before: &Record, after: &Record) -> Result<(), Error> {
        let was = before.latest.as_ref().map(|it| &it.id);
        let Some(new) = after.running().filter(|it| was != Some(&it.id)) else {
            return Ok(());
        };
        let kept = [Some(new), after.previous.as_ref()].map(|it| it.map(|it| it.id.clone()));
        self.forget_tallies(name, kept.map(Option::unwrap_or_default));
        let note = memory::note(name, Lane::Candidate);
        self.matchmaker.store.shelf().edit_note(&note, memory::LIFE, |_| None).await
    }

    /// For a queue that has been deleted.
    pub(crate) async fn forget(&self, name: &str) -> Result<(), Error> {
        let shelf = self.matchmaker.store.shelf();
        if let Some(stored) = shelf.entry(ShelfTable::Experiments, name).await? {
            shelf.swap_entry(ShelfTable::Experiments, name, Some(stored), None).await?;
            self.agreed.lock().await.remove(name);
            self.forget_tallies(name, Default::default());
        }
        Ok(())
    }

    /// In the background. What a failure leaves goes with the queue's next experiment.
    fn forget_tallies(&self, name: &str, kept: [String; 2]) {
        let (matchmaker, name) = (self.matchmaker.clone(), name.to_owned());
        tokio::spawn(async move {
            if let Ok(database) = matchmaker.history.database().await {
                _ = database.forget_experiments(&name, kept.each_ref().map(String::as_str)).await;
            }
        });
    }
}

/// Whether a change of its queue could still alter it.
fn is_open(record: &Record) -> bool {
    record.latest.as_ref().is_some_and(|latest| !latest.keys.is_empty())
}
