//! One process's way to the tables.

use async_trait::async_trait;
use matchwright_model::Text;

use super::*;
use crate::{
    commit::{Exchange, KeyValue, Reply},
    format::{Key, Meta},
    tables::{Part, Tables},
};

pub(super) struct Network {
    pub(super) is_dead: Arc<AtomicBool>,
    tenant: Arc<Tenant>,
    /// As with Redis, a process knows only what its last reply told it.
    seen: Mutex<Option<(Meta, Instant)>>,
}

fn lost() -> Error {
    Error::Unavailable("lost on the way".into())
}

impl Network {
    pub(super) fn to(tenant: Arc<Tenant>) -> Self {
        Self { is_dead: Arc::default(), tenant, seen: Mutex::default() }
    }

    /// One way of a round trip.
    async fn travel(&self) -> Result<(), Error> {
        let world = &self.tenant.world;
        world.pause(if world.fault(150) { 3_000 } else { 40 }).await;
        if world.fault(100) { Err(lost()) } else { Ok(()) }
    }

    async fn call<T>(&self, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        if self.is_dead.load(Relaxed) {
            return Err(lost());
        }
        self.travel().await?;
        let (answer, meta) = (work.await, self.tenant.tables.meta().unwrap());
        self.travel().await?;
        let mut seen = self.seen.lock();
        let now = seen.map_or(meta.now, |(before, _)| before.now.max(meta.now));
        *seen = Some((Meta { now, ..meta }, Instant::now()));
        answer
    }
}

#[async_trait]
impl Tables for Network {
    fn meta(&self) -> Option<Meta> {
        self.seen.lock().map(|(meta, when)| meta.at(meta.clock + when.elapsed()))
    }

    async fn exchange(&self, mut exchange: Exchange) -> Result<Reply, Error> {
        let Tenant { world, tables, .. } = &*self.tenant;
        for commit in &mut exchange.commits {
            commit.guards.retain(|((table, _), _)| Some(*table) != world.unguarded);
        }
        exchange.reads.sort_unstable();
        self.call(async {
            // Other processes' commits may come in the middle of the reads.
            let is_torn = world.one_in(4);
            let later =
                exchange.reads.split_off(exchange.reads.len() / if is_torn { 2 } else { 1 });
            let has_commits = !exchange.commits.is_empty();
            let mut reply = tables.exchange(exchange).await?;
            if has_commits {
                self.tenant.check().await;
            }
            if is_torn {
                world.pause(40).await;
                reply.found.extend(tables.read(later).await?.1);
            }
            Ok(Reply { is_firm: !is_torn, ..reply })
        })
        .await
    }

    async fn read(&self, keys: Vec<Key>) -> Result<(Meta, Vec<KeyValue>), Error> {
        self.call(self.tenant.tables.read(keys)).await
    }

    async fn deadlines(&self, from: Time, most: usize) -> Result<(Meta, Vec<(Text, Time)>), Error> {
        self.call(self.tenant.tables.deadlines(from, most)).await
    }

    async fn scan(&self, table: Table, from: u64) -> Result<Part, Error> {
        self.call(self.tenant.tables.scan(table, from)).await
    }

    async fn listed(&self, queue: &str) -> Result<Vec<Id>, Error> {
        self.call(self.tenant.tables.listed(queue)).await
    }

    async fn read_log(&self, after: Option<&Cursor>) -> Result<(Page, Cursor), Error> {
        self.call(self.tenant.tables.read_log(after)).await
    }

    async fn wait_for_log(&self, cursor: &Cursor, at_most: Duration) -> Result<(), Error> {
        self.call(self.tenant.tables.wait_for_log(cursor, at_most)).await
    }

    async fn tidy(&self) -> Result<(), Error> {
        self.tenant.tables.tidy().await
    }

    async fn purge(&self) -> Result<(), Error> {
        self.call(self.tenant.tables.purge()).await
    }
}
