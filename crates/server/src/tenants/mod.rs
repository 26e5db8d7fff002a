//! The tenants that a process serves, as the config file has them now.

mod follow;
mod measures;
mod tenant;

use std::{collections::BTreeMap, sync::Arc};

use matchwright_config::{Config, Secrets, TenantConfig};
use matchwright_store::Store;
pub use tenant::Tenant;
use tokio::sync::watch;

use crate::{auth::Policy, data_folder, store::open_tenant_store};

/// Cheap to clone. The servers of one process use the same one, so each tenant has one store.
#[derive(Clone)]
pub struct Tenants(Arc<Directory>);

struct Directory {
    /// As it was at the start, without the tenants.
    config: Config,
    /// Signs tokens while the config has no secret.
    own_secret: Secrets,
    roster: watch::Sender<Arc<Roster>>,
}

/// One version of the policy, with a [`Tenant`] for each that it names.
pub(crate) struct Roster {
    pub(crate) policy: Policy,
    pub(crate) tenants: BTreeMap<String, Arc<Tenant>>,
}

impl Tenants {
    /// Opens each tenant's store, and follows the config's file until the last clone is dropped.
    /// Redis need not be up yet. Call it on a Tokio runtime.
    pub fn open(config: &Config) -> anyhow::Result<Self> {
        let own_secret = data_folder::prepare(config)?;
        let policy = Policy::first(config).or_signing_with(&own_secret);
        let roster = Roster::new(config, policy, &BTreeMap::new())?;
        let roster = watch::Sender::new(Arc::new(roster));
        let config = Config { tenants: BTreeMap::new(), ..config.clone() };
        let layers = config.layers.clone();
        let directory = Arc::new(Directory { config, own_secret, roster });
        tokio::spawn(follow::file(layers, Arc::downgrade(&directory)));
        Ok(Self(directory))
    }

    /// As [`Self::open`], for a binary that runs one service and so needs Redis to be of any use.
    pub fn open_shared(config: &Config) -> anyhow::Result<Self> {
        anyhow::ensure!(
            config.redis.is_some(),
            "a separate service needs Redis, since no other service would see its tickets; give \
             each the same --redis redis://HOST:6379, or run `matchwright serve`, which has all \
             of them in one process"
        );
        Self::open(config)
    }

    pub fn get(&self, name: &str) -> Option<Arc<Tenant>> {
        self.0.roster.borrow().tenants.get(name).cloned()
    }

    /// By name, the suspended ones too.
    pub fn all(&self) -> Vec<Arc<Tenant>> {
        self.0.roster.borrow().tenants.values().cloned().collect()
    }

    pub fn token_secrets(&self) -> Secrets {
        self.0.roster.borrow().policy.token_secrets.clone()
    }

    /// The store of any tenant, even of one that the config no longer names.
    pub fn store_of(&self, name: &str) -> anyhow::Result<Store> {
        match self.get(name) {
            Some(tenant) => Ok(tenant.store().clone()),
            None => open_tenant_store(&self.0.config, name),
        }
    }

    /// Ends at the first reload after this call that changes something, however late it is awaited.
    /// For tests.
    pub fn next_change(&self) -> impl Future<Output = ()> + Send + use<> {
        let mut roster = self.subscribe();
        async move { _ = roster.changed().await }
    }

    pub(crate) fn roster(&self) -> Arc<Roster> {
        self.0.roster.borrow().clone()
    }

    pub(crate) fn subscribe(&self) -> watch::Receiver<Arc<Roster>> {
        self.0.roster.subscribe()
    }

    /// A tenant's part of the config that the process started with.
    pub(crate) fn config_of(&self, tenant: &TenantConfig) -> Arc<Config> {
        Arc::new(self.0.config.of_tenant(tenant))
    }
}

impl Directory {
    /// Puts `config`'s tenants and keys in force, or none of them.
    fn apply(&self, mut config: Config) -> anyhow::Result<()> {
        config.auth.own_director.clone_from(&self.config.auth.own_director);
        let before = self.roster.borrow().clone();
        let policy = before.policy.next(&config)?;
        let policy = policy.or_signing_with(&self.own_secret);
        if policy == before.policy {
            return Ok(());
        }
        let roster = Roster::new(&self.config, policy, &before.tenants)?;
        for (name, settings) in &roster.policy.tenants {
            roster.tenants[name].update(settings, roster.policy.is_keyed);
        }
        let (tenants, keys) = (roster.tenants.len(), config.keys().count());
        self.roster.send_replace(Arc::new(roster));
        tracing::info!(tenants, keys, "tenants and keys reloaded");
        Ok(())
    }
}

impl Roster {
    fn new(
        config: &Config,
        policy: Policy,
        known: &BTreeMap<String, Arc<Tenant>>,
    ) -> anyhow::Result<Self> {
        let tenant = |(name, settings): (&String, &Arc<TenantConfig>)| {
            let tenant = match known.get(name) {
                Some(tenant) => tenant.clone(),
                None => {
                    let store = open_tenant_store(config, name)?;
                    let tenant = Arc::new(Tenant::new(name, store, settings, policy.is_keyed));
                    measures::watch_tenant(&tenant);
                    tenant
                }
            };
            Ok((name.clone(), tenant))
        };
        let tenants = policy.tenants.iter().map(tenant).collect::<anyhow::Result<_>>()?;
        Ok(Self { policy, tenants })
    }
}
