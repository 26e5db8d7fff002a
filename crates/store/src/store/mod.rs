//! The store as the services call it.

mod attendance;
mod backfills;
mod feed;
mod glance;
mod matches;
mod pace;
mod private;
mod queues;
mod room;
mod runner;
mod sweep;
mod tickets;

use std::{
    path::Path,
    sync::{Arc, atomic::AtomicBool},
};

pub use feed::Feed;
use futures::future::BoxFuture;
use matchwright_model::{
    Id, Time,
    storage::{Error, check_tenant},
};
use matchwright_shelf::Shelf;
use tokio::time::Instant;

use self::runner::{Runner, StepFn, no_answer};
use crate::{
    clock::{Clock, SystemClock},
    format::{Pack, Table},
    machine::{Draft, Rules},
    records::{Capacity, Counts, Health, Stored},
    settings::Settings,
    tables::{Local, Redis, Tables},
};

/// One tenant's tickets, matches and backfills. Clones share it, and it needs a Tokio runtime.
///
/// A call that takes a list treats each item as an atomic step of its own, and answers in the same
/// order. It takes a damaged record for absent, where a call about that one record fails.
#[derive(Clone)]
pub struct Store {
    parts: Arc<Parts>,
    shelf: Shelf,
}

struct Parts {
    runner: Runner,
    last_pass: tokio::sync::Mutex<Option<room::Pass>>,
    /// The earliest that it may. Whoever sweeps holds the lock.
    sweeps_again: tokio::sync::Mutex<Instant>,
    /// Since this process last attended.
    has_missed_a_caller: AtomicBool,
}

impl Store {
    /// A store that lives and dies with this process.
    pub fn memory(settings: Settings, clock: Arc<dyn Clock>) -> Self {
        Self::unswept(Local::in_memory(clock), settings).swept()
    }

    /// A store in a data folder, whose tickets no other process may have open.
    pub fn folder(folder: &Path, tenant: &str, settings: Settings) -> Result<Self, Error> {
        check_tenant(tenant)?;
        Ok(Self::unswept(Local::in_folder(folder, tenant, Arc::new(SystemClock))?, settings)
            .swept())
    }

    /// A store on Redis 6.2 or later. It connects on first use, and again after any failure.
    pub fn redis(url: &str, tenant: &str, settings: Settings) -> Result<Self, Error> {
        check_tenant(tenant)?;
        Ok(Self::unswept(Redis::new(url, tenant, settings.wait_replicas, None)?, settings).swept())
    }

    pub(crate) fn unswept(tables: impl Tables + 'static, settings: Settings) -> Self {
        let rules = Rules { settings, capacity: None };
        let (runner, last_pass) = (Runner::start(Box::new(tables), rules), Default::default());
        let sweeps_again = Instant::now().into();
        let parts = Parts { runner, last_pass, sweeps_again, has_missed_a_caller: false.into() };
        Self { parts: Arc::new(parts), shelf: Shelf::default() }
    }

    pub(crate) fn swept(self) -> Self {
        tokio::spawn(sweep::run(Arc::downgrade(&self.parts)));
        self
    }

    /// Replaces the shelf, which at first is in memory.
    #[must_use]
    pub fn with_shelf(self, shelf: Shelf) -> Self {
        Self { shelf, ..self }
    }

    pub fn shelf(&self) -> &Shelf {
        &self.shelf
    }

    /// From now on, for every clone.
    pub fn set_capacity(&self, capacity: Option<Capacity>) {
        self.parts.runner.common.rules.write().capacity = capacity;
    }

    /// Limits the bytes that go to Redis and come from it, for every clone. Calls past it wait.
    pub fn set_bytes_per_second(&self, limit: Option<u64>) {
        self.tables().set_bytes_per_second(limit);
    }

    #[cfg(test)]
    pub(crate) fn edit_settings(&self, edit: impl FnOnce(&mut Settings)) {
        edit(&mut self.parts.runner.common.rules.write().settings);
    }

    /// The store's time, which also shows that it answers.
    pub async fn now(&self) -> Result<Time, Error> {
        Ok(self.tables().read(Vec::new()).await?.0.now)
    }

    pub async fn counts(&self) -> Result<Counts, Error> {
        self.apply_deadlines().await?;
        Ok(self.tables().meta().unwrap_or_default().counts())
    }

    pub async fn stored(&self) -> Result<Stored, Error> {
        let (meta, _) = self.tables().read(Vec::new()).await?;
        Ok(Stored { tickets: meta.unfinished(), bytes: meta.bytes })
    }

    pub fn health(&self) -> Health {
        let Health { evicts, replicas_missing, .. } = self.tables().health();
        Health { evicts, replicas_missing, ..*self.parts.runner.common.health.lock() }
    }

    /// Removes the tenant's tickets, matches, backfills and log in one step, and leaves its shelf.
    /// Feeds see a reset. It is safe to repeat.
    pub async fn purge(&self) -> Result<(), Error> {
        self.tables().purge().await
    }

    pub(crate) fn tables(&self) -> &dyn Tables {
        &*self.parts.runner.common.tables
    }

    /// Runs a step for each item, of about so many `bytes`. Those that lack room wait while it is made.
    /// A `dyn` future, or the compiler would prove all of this `Send` again in every caller.
    fn run<I: Send + 'static, T: Send + 'static>(
        &self,
        items: Vec<I>,
        bytes: usize,
        step: impl StepFn<I, T>,
    ) -> BoxFuture<'_, Result<Vec<Result<T, Error>>, Error>> {
        Box::pin(async move {
            let (mut outcomes, mut give_up) =
                (self.parts.runner.run(items, bytes, step.clone()).await?, None);
            let short_by = |outcome: &Result<T, crate::commit::Refusal>| {
                outcome.as_ref().err().map(|it| it.short_by).filter(|it| *it > 0)
            };
            loop {
                let lacks =
                    Vec::from_iter(outcomes.iter().filter_map(|(_, outcome)| short_by(outcome)));
                let (Some(&least), Some(&most)) = (lacks.iter().min(), lacks.iter().max()) else {
                    break;
                };
                let give_up = *give_up.get_or_insert_with(|| Instant::now() + room::PATIENCE);
                let wanted = most + ((lacks.len() - 1) * bytes) as u64;
                if !self.make_room(least, wanted, give_up).await {
                    break;
                }
                let mut again = Vec::new();
                let settled = Vec::from_iter(outcomes.into_iter().map(|(item, outcome)| {
                    if short_by(&outcome).is_none() {
                        return Some((item, outcome));
                    }
                    again.push(item);
                    None
                }));
                let mut again =
                    self.parts.runner.run(again, bytes, step.clone()).await?.into_iter();
                outcomes =
                    settled.into_iter().filter_map(|it| it.or_else(|| again.next())).collect();
            }
            Ok(outcomes.into_iter().map(|(_, outcome)| outcome.map_err(|it| it.error)).collect())
        })
    }

    /// Fails if any step does. The others have then been taken all the same.
    async fn each<I: Send + 'static, T: Send + 'static>(
        &self,
        items: Vec<I>,
        step: impl StepFn<I, T>,
    ) -> Result<Vec<T>, Error> {
        self.run(items, 0, step).await?.into_iter().collect()
    }

    /// As [`Self::each`], for claims. One that fails is merely lost, because its caller must hear of
    /// those that were won. Only when all of them fail is that an error.
    async fn claim_each<I: Send + 'static, T: Default + Send + 'static>(
        &self,
        claims: Vec<I>,
        step: impl StepFn<I, T>,
    ) -> Result<Vec<T>, Error> {
        let outcomes = self.run(claims, 0, step).await?;
        match outcomes.first() {
            Some(Err(error)) if outcomes.iter().all(Result::is_err) => Err(error.clone()),
            _ => Ok(outcomes.into_iter().map(Result::unwrap_or_default).collect()),
        }
    }

    async fn one<I: Send + 'static, T: Send + 'static>(
        &self,
        item: I,
        step: impl StepFn<I, T>,
    ) -> Result<T, Error> {
        self.each(vec![item], step).await?.pop().ok_or_else(no_answer)
    }

    /// A step about one record, which fails if that is damaged.
    async fn about<T: Send + 'static>(&self, id: Id, step: impl StepFn<Id, T>) -> Result<T, Error> {
        self.one(id, move |draft: &mut Draft<'_>, id: &Id| {
            let answer = step(draft, id);
            draft.insist_on(id);
            answer
        })
        .await
    }

    /// Visits every record that is in a table throughout, in no order and perhaps more than once.
    async fn scan<R: Pack>(&self, table: Table, mut visit: impl FnMut(Id, R)) -> Result<(), Error> {
        let mut from = Some(0);
        while let Some(start) = from {
            let (part, next) = self.tables().scan(table, start).await?;
            for (name, bytes) in part {
                match R::unpack(&mut &*bytes) {
                    Some(record) => visit(name.as_str().into(), record),
                    None => self.parts.runner.common.report_unreadable([(table, name)]),
                }
            }
            from = next;
            tokio::task::yield_now().await;
        }
        Ok(())
    }
}
