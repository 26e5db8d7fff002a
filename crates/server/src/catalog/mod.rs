//! The queues as they are now: the config's, under those that have been applied.

mod followed;
mod record;
mod stored;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

pub use followed::Followed;
use matchwright_config::{Config, QueueConfig};
use matchwright_store::{Error, ShelfTable, Store};
pub use record::{QueueRecord, QueueVersion};
pub use stored::{Unreadable, from_stored, to_stored};
use tokio_util::sync::CancellationToken;

/// Clones share it.
#[derive(Clone)]
pub struct Catalog {
    configured: Arc<BTreeMap<String, Arc<QueueConfig>>>,
    applied: Arc<Followed<Applied>>,
    permitted_allocators: Option<Arc<BTreeSet<String>>>,
}

/// What the shelf holds under a queue's name.
#[derive(Default)]
pub struct Applied {
    pub record: QueueRecord,
    /// Why its live version cannot be read. The queue then stays as this process last knew it.
    pub problem: Option<String>,
    config: Option<Arc<QueueConfig>>,
}

impl Catalog {
    /// Follows the store until `shutdown`. The store need not be up yet.
    pub async fn open(
        config: &Config,
        store: &Store,
        shutdown: &CancellationToken,
    ) -> anyhow::Result<Self> {
        let configured =
            config.queues.iter().map(|(name, queue)| (name.clone(), Arc::new(queue.clone())));
        let applied = Followed::open(store.shelf(), ShelfTable::Queues, Applied::decode, shutdown);
        Ok(Self {
            configured: Arc::new(configured.collect()),
            applied: applied.await,
            permitted_allocators: config.permitted_allocators.clone().map(Arc::new),
        })
    }

    /// A queue that was applied a moment ago through another process is found too. Only the store
    /// can say that there is none, so while that is away this fails.
    pub async fn find(&self, name: &str) -> Result<Option<Arc<QueueConfig>>, Error> {
        if let Some(queue) = self.known(name).filter(|_| self.applied.is_known()) {
            return Ok(Some(queue));
        }
        // Boxed, so that every call about a ticket need not have room for it.
        Box::pin(self.applied.refresh()).await?;
        Ok(self.known(name))
    }

    /// As [`Self::find`], or else as this process last knew it. For what can do without the queue.
    pub async fn queue(&self, name: &str) -> Option<Arc<QueueConfig>> {
        self.find(name).await.unwrap_or_else(|_| self.known(name))
    }

    /// Every queue, by name.
    pub fn queues(&self) -> Vec<(String, Arc<QueueConfig>)> {
        let found = |name: String| self.known(&name).map(|queue| (name, queue));
        self.names().into_iter().filter_map(found).collect()
    }

    /// Of every queue, and of whatever was applied but is no queue here.
    pub fn names(&self) -> BTreeSet<String> {
        let applied = self.applied.all().into_iter().map(|(name, _)| name);
        self.configured.keys().cloned().chain(applied).collect()
    }

    /// A queue as this process knows it, without asking the store.
    pub fn known(&self, name: &str) -> Option<Arc<QueueConfig>> {
        let applied = self.applied.get(name).and_then(|applied| applied.config.clone());
        // It may have been applied before the operator took its allocator away.
        let permitted = self.permitted_allocators.as_deref();
        applied.or_else(|| self.configured(name)).filter(|queue| queue.keeps_to(permitted))
    }

    /// The config's queue, whatever was applied over it.
    pub fn configured(&self, name: &str) -> Option<Arc<QueueConfig>> {
        self.configured.get(name).cloned()
    }

    pub fn is_paused(&self, name: &str) -> bool {
        self.applied.get(name).is_some_and(|applied| applied.record.paused)
    }

    pub fn applied(&self) -> &Followed<Applied> {
        &self.applied
    }
}

impl Applied {
    fn decode(name: &str, bytes: &[u8], before: Option<&Self>) -> Self {
        let unreadable = |record, cause: String| {
            tracing::error!(queue = name, cause, "an applied queue cannot be read");
            let problem = Some(format!("what was applied cannot be read: {cause}"));
            Self { record, problem, config: before.and_then(|before| before.config.clone()) }
        };
        let record = match from_stored::<QueueRecord>(bytes) {
            Ok(record) => record,
            Err(cause) => {
                return unreadable(
                    before.map(|it| it.record.clone()).unwrap_or_default(),
                    cause.to_string(),
                );
            }
        };
        // Its allocator was checked when it was applied, and this process may not need one.
        let read = |live: &QueueVersion| QueueConfig::from_definition(name, &live.definition, None);
        match record.version(record.live).map(read).transpose() {
            Ok(config) => Self { record, problem: None, config: config.map(Arc::new) },
            Err(mistake) => unreadable(record, mistake.to_string()),
        }
    }
}
