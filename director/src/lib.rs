//! Matchwright's director: polls the backend for matches, finds each a game server and assigns it.
//!
//! It uses only public calls. For each of its `tenants`, `queues` keeps a `poller` on
//! each queue. `place` takes each match through its ready check and its allocator's `supply` to
//! `settle` (assign or release), and `leases` keeps it ours meanwhile.
//! If the director dies, its leases lapse and their tickets go back to searching.
//!
//! Part of Matchwright's binaries. It has no stable API.

mod allocator;
mod backend;
mod delay;
mod directing;
mod leases;
mod place;
mod poller;
mod queues;
mod settle;
mod supply;
mod tenants;
#[cfg(test)]
mod tests;
mod trouble;

use std::sync::Arc;

use matchwright_config::Config;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use tonic::transport::Channel;

use crate::{
    backend::Backends,
    tenants::{OpenSupplies, Tenants},
};

/// A running director. It stops when its shutdown token is cancelled, not when it is dropped.
#[derive(Debug)]
pub struct Director(JoinHandle<()>);

impl Director {
    /// Returns once the director has been told to stop and has settled the matches that it held.
    pub async fn wait(self) -> anyhow::Result<()> {
        Ok(self.0.await?)
    }
}

/// Starts directing for the backend at `director.backend`, which need not be up yet.
/// Call it on a Tokio runtime. It fails if an allocator's certificates cannot be read.
pub fn start(config: &Config, shutdown: CancellationToken) -> anyhow::Result<Director> {
    let own = config.clone();
    start_on(config, move || backend::dial(&own), shutdown)
}

/// As [`start`], with the backend wherever `connect` leads. It is called once for each tenant.
pub fn start_on(
    config: &Config,
    connect: impl Fn() -> anyhow::Result<Channel> + Send + Sync + 'static,
    shutdown: CancellationToken,
) -> anyhow::Result<Director> {
    // Once for no tenant, so that a mistake stops the start.
    supply::from_config(config, "")?;
    let own = config.clone();
    let supplies = Box::new(move |tenant: &str| supply::from_config(&own, tenant));
    Ok(start_with(config, Backends::new(config, connect)?, supplies, shutdown))
}

fn start_with(
    config: &Config,
    backends: Backends,
    supplies: OpenSupplies,
    shutdown: CancellationToken,
) -> Director {
    let (shutdown_timeout, is_in_touch) = (config.shutdown_timeout, Arc::default());
    let tenants = Tenants { backends, supplies, shutdown_timeout, is_in_touch };
    let is_in_touch = tenants.is_in_touch.clone();
    matchwright_server::telemetry::watch_readiness("director", move || {
        std::future::ready(is_in_touch.load(std::sync::atomic::Ordering::Relaxed))
    });
    tracing::info!(service = "director", backend = %config.director.backend, "directing");
    Director(tokio::spawn(async move {
        tenants.direct(shutdown).await;
        tracing::info!(service = "director", "stopped");
    }))
}
