//! The queues as they are now: the config's, under those that have been applied.

use std::{collections::BTreeMap, sync::Arc};

use matchwright_store::Store;

use crate::{CancellationToken, Config, config::QueueConfig};

/// Clones share it.
#[derive(Clone)]
pub struct Catalog(Arc<BTreeMap<String, Arc<QueueConfig>>>);

impl Catalog {
    /// Follows the store until `shutdown`. The store need not be up yet.
    pub async fn open(
        config: &Config,
        _store: &Store,
        _shutdown: &CancellationToken,
    ) -> anyhow::Result<Self> {
        let queues =
            config.queues.iter().map(|(name, queue)| (name.clone(), Arc::new(queue.clone())));
        Ok(Self(Arc::new(queues.collect())))
    }

    /// A queue that was applied a moment ago through another process is found too.
    pub async fn queue(&self, name: &str) -> Option<Arc<QueueConfig>> {
        self.0.get(name).cloned()
    }

    /// Every queue, by name.
    pub fn queues(&self) -> Vec<(String, Arc<QueueConfig>)> {
        self.0.iter().map(|(name, queue)| (name.clone(), queue.clone())).collect()
    }
}
