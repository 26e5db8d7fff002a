use std::sync::{Arc, atomic::AtomicUsize};

use matchwright_config::TenantConfig;
use matchwright_store::Store;
use parking_lot::RwLock;
use tokio_util::task::{TaskTracker, task_tracker::TaskTrackerToken};

use crate::quota::Account;

/// What a process keeps of a tenant for as long as the config names it, suspended or not.
pub struct Tenant {
    name: String,
    store: Store,
    account: Account,
    pub(crate) buffered: Buffered,
    live: RwLock<LiveSettings>,
    /// Its instances in this process's servers.
    instances: TaskTracker,
}

/// The bytes of the HTTP bodies that are being read. Keys and tokens count apart, so that a tenant's
/// players cannot shut out its servers.
#[derive(Default)]
pub(crate) struct Buffered {
    pub(crate) for_keys: Arc<AtomicUsize>,
    pub(crate) for_tokens: Arc<AtomicUsize>,
}

struct LiveSettings {
    config: Arc<TenantConfig>,
    is_keyed: bool,
}

impl Tenant {
    pub(super) fn new(
        name: &str,
        store: Store,
        config: &Arc<TenantConfig>,
        is_keyed: bool,
    ) -> Self {
        let instances = TaskTracker::new();
        instances.close();
        let live = RwLock::new(LiveSettings { config: config.clone(), is_keyed });
        let account = Account::new(name, &store, config.quotas);
        Self { name: name.into(), store, account, buffered: Buffered::default(), live, instances }
    }

    /// Up to 64 letters, digits, `-` and `_`, so it is safe in keys, paths and labels.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn account(&self) -> &Account {
        &self.account
    }

    /// Its settings as they are now.
    pub fn config(&self) -> Arc<TenantConfig> {
        self.live.read().config.clone()
    }

    /// Whether the deployment asks for keys, and so does not trust its callers.
    pub fn is_keyed(&self) -> bool {
        self.live.read().is_keyed
    }

    /// Returns once no server of this process works for it, as after a suspension.
    pub async fn stopped(&self) {
        self.instances.wait().await;
    }

    /// [`Self::stopped`] waits until this is dropped.
    pub(crate) fn count_instance(&self) -> TaskTrackerToken {
        self.instances.token()
    }

    pub(super) fn update(&self, config: &Arc<TenantConfig>, is_keyed: bool) {
        self.account.set_quotas(config.quotas);
        *self.live.write() = LiveSettings { config: config.clone(), is_keyed };
    }
}
