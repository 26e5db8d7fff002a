//! From the config to a store, and from the store's answers to a caller's status.

use std::sync::Arc;

use matchwright_model::Invalid;
use matchwright_store::{Error, Settings, Shelf, Store, SystemClock};
use tokio_util::sync::CancellationToken;
use tonic::Status;

use crate::{Config, Role, Server, Services, config::SecretUrl};

/// Everyone's tenant while no keys are configured.
pub const DEFAULT_TENANT: &str = "default";

/// The store that the config names. Redis need not be up yet. Call it on a Tokio runtime.
pub fn open_store(config: &Config) -> anyhow::Result<Store> {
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
        Some(url) => Store::redis(url, DEFAULT_TENANT, settings)?,
        None => Store::memory(settings, Arc::new(SystemClock)),
    };
    Ok(store.with_shelf(Shelf::open(redis, config.data_dir.as_deref(), DEFAULT_TENANT)?))
}

/// As [`open_store`], for a binary that runs one service and so needs Redis to be of any use.
pub fn open_shared_store(config: &Config) -> anyhow::Result<Store> {
    if config.redis.is_none() {
        tracing::warn!(
            "without --redis this process keeps its tickets to itself, and no other service sees them; \
             `matchwright serve` runs all of them in one process"
        );
    }
    open_store(config)
}

impl Server {
    /// Starts a server that is ready whenever its store answers.
    pub fn over_store(
        role: Role,
        config: &Config,
        services: Services,
        store: Store,
        shutdown: CancellationToken,
    ) -> anyhow::Result<Self> {
        let readiness = move || {
            let store = store.clone();
            async move { store.now().await.map(drop) }
        };
        Self::start(role, config, services, readiness, shutdown)
    }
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
