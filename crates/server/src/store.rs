//! From the config to a store.

use std::sync::Arc;

use matchwright_config::{Config, SecretUrl, check_name};
use matchwright_store::{Settings, Shelf, Store, SystemClock};

/// Everyone's tenant while no keys are configured.
pub const DEFAULT_TENANT: &str = "default";

/// The store of the tenant `default`.
pub fn open_store(config: &Config) -> anyhow::Result<Store> {
    open_tenant_store(config, DEFAULT_TENANT)
}

/// A tenant's part of the store that the config names. Redis need not be up yet. Call it on a
/// Tokio runtime.
pub(crate) fn open_tenant_store(config: &Config, tenant: &str) -> anyhow::Result<Store> {
    check_name(tenant)?;
    let settings = Settings {
        pending_release_timeout: config.tickets.pending_release_timeout,
        assigned_delete_timeout: config.tickets.assigned_delete_timeout,
        match_retention: config.store.match_retention,
        lifetime: config.tickets.lifetime,
        native_lifetime: config.tickets.native_lifetime,
        wait_replicas: config.store.wait_replicas,
        cooldowns: config.cooldowns.clone(),
    };
    let folder = config.data_dir.as_deref();
    let (store, shelf) = match (config.redis.as_ref().map(SecretUrl::expose), folder) {
        (Some(url), _) => {
            let shelf = Shelf::redis(url, tenant, settings.wait_replicas);
            (Store::redis(url, tenant, settings)?, shelf)
        }
        (None, Some(path)) => {
            (Store::folder(path, tenant, settings)?, Shelf::open(None, folder, tenant))
        }
        (None, None) => (Store::memory(settings, Arc::new(SystemClock)), Ok(Shelf::default())),
    };
    Ok(store.with_shelf(shelf?))
}
