//! The keys and tenants that are in force, and what a reload may change about them.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use matchwright_config::{Config, Key, KeyHash, Quotas, Secrets, TenantConfig};

use crate::store::DEFAULT_TENANT;

#[derive(Debug, thiserror::Error)]
#[error("it has no tenants and no keys; restart to serve without keys")]
pub(crate) struct WouldOpen;

#[derive(PartialEq)]
pub(crate) struct Policy {
    /// By hash, so the time that a look-up takes says nothing of any key.
    pub(crate) keys: HashMap<KeyHash, Arc<Key>>,
    pub(crate) operator_keys: Vec<Key>,
    /// Whether this process has ever been given a key to ask for.
    pub(crate) is_keyed: bool,
    /// The tenant of calls that bring no key.
    pub(crate) anonymous: Option<String>,
    pub(crate) tenants: BTreeMap<String, Arc<TenantConfig>>,
    pub(crate) token_secrets: Secrets,
}

impl Policy {
    pub(crate) fn first(config: &Config) -> Self {
        let is_keyed = config.has_keys();
        Self::new(config, is_keyed, anonymous_tenant(config, is_keyed))
    }

    /// The policy after a reload. It never starts to let in calls without a key, since the file may
    /// have been cut short or swapped by mistake.
    pub(crate) fn next(&self, config: &Config) -> Result<Self, WouldOpen> {
        let is_keyed = self.is_keyed || config.has_keys();
        if is_keyed && !config.has_keys() && config.tenants.is_empty() {
            return Err(WouldOpen);
        }
        let wanted = anonymous_tenant(config, is_keyed);
        let anonymous = self.anonymous.clone().filter(|_| !is_keyed || wanted == self.anonymous);
        if anonymous != wanted {
            tracing::warn!("a new auth.anonymous_tenant takes effect only at a restart");
        }
        if is_keyed && !config.has_keys() {
            tracing::warn!("no key is left; after a restart, this config would ask for none");
        }
        Ok(Self::new(config, is_keyed, anonymous))
    }

    pub(crate) fn or_signing_with(self, secret: &Secrets) -> Self {
        if self.token_secrets.is_empty() {
            Self { token_secrets: secret.clone(), ..self }
        } else {
            self
        }
    }

    fn new(config: &Config, is_keyed: bool, anonymous: Option<String>) -> Self {
        let mut tenants: BTreeMap<_, _> = (config.tenants.iter())
            .map(|(name, tenant)| (name.clone(), Arc::new(tenant.clone())))
            .collect();
        if let Some(name) = &anonymous {
            let quotas = (is_keyed || !tenants.is_empty()).then(Quotas::default);
            let unlisted = || Arc::new(TenantConfig { quotas, ..TenantConfig::default() });
            tenants.entry(name.clone()).or_insert_with(unlisted);
        }
        let keys = config.keys().chain(&config.auth.own_director);
        Self {
            keys: keys.map(|key| (key.hash, Arc::new(key.clone()))).collect(),
            operator_keys: config.auth.operator_keys.clone(),
            is_keyed,
            anonymous,
            tenants,
            token_secrets: config.auth.token_secret.clone(),
        }
    }
}

fn anonymous_tenant(config: &Config, is_keyed: bool) -> Option<String> {
    config.auth.anonymous_tenant.clone().or_else(|| (!is_keyed).then(|| DEFAULT_TENANT.into()))
}
