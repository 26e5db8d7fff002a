//! From the config to a store, and from the store's answers to a caller's status.

use std::sync::Arc;

use matchwright_model::Invalid;
use matchwright_store::{Error, Settings, Shelf, Store, SystemClock};
use tonic::Status;

use crate::{
    Config,
    config::{SecretUrl, check_name},
};

/// Everyone's tenant while no keys are configured.
pub const DEFAULT_TENANT: &str = "default";

/// The store of the tenant `default`.
pub fn open_store(config: &Config) -> anyhow::Result<Store> {
    open_tenant_store(config, DEFAULT_TENANT)
}

/// A tenant's part of the store that the config names. Redis need not be up yet. Call it on a
/// Tokio runtime.
pub fn open_tenant_store(config: &Config, tenant: &str) -> anyhow::Result<Store> {
    check_name(tenant).map_err(anyhow::Error::msg)?;
    let settings = Settings {
        pending_release_timeout: config.tickets.pending_release_timeout,
        assigned_delete_timeout: config.tickets.assigned_delete_timeout,
        match_retention: config.store.match_retention,
        lifetime: config.tickets.lifetime,
        wait_replicas: config.store.wait_replicas,
        cooldowns: config.cooldowns.clone(),
    };
    let redis = config.redis.as_ref().map(SecretUrl::expose);
    let store = match redis {
        Some(url) => Store::redis(url, tenant, settings)?,
        None => Store::memory(settings, Arc::new(SystemClock)),
    };
    Ok(store.with_shelf(Shelf::open(redis, config.data_dir.as_deref(), tenant)?))
}

/// The one translation of typed errors into statuses.
pub trait OrStatus<T> {
    fn or_status(self) -> Result<T, Status>;
}

impl<T> OrStatus<T> for Result<T, Invalid> {
    fn or_status(self) -> Result<T, Status> {
        self.map_err(|mistake| Status::invalid_argument(mistake.to_string()))
    }
}

impl<T> OrStatus<T> for Result<T, Error> {
    fn or_status(self) -> Result<T, Status> {
        self.map_err(|error| store_status(&error))
    }
}

pub fn store_status(error: &Error) -> Status {
    match error {
        Error::Unavailable(_) => Status::unavailable(error.to_string()),
        Error::OverQuota(excess) => crate::quota::store_refusal(*excess),
        Error::Failed(_) | Error::Misconfigured(_) => Status::internal(error.to_string()),
    }
}

/// For a stored record that cannot be decoded, which is no fault of the caller's.
pub fn unreadable(error: impl std::fmt::Display) -> Status {
    Status::internal(format!("a stored record cannot be read: {error}"))
}

/// Ends a long call when its server stops.
pub fn stopping() -> Status {
    Status::unavailable("this server is stopping; call again, and another will answer")
}
