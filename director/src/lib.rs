//! Matchwright's director: polls the backend for matches, finds each a game server and assigns it.
//!
//! It uses only the public calls of `matchwright.v1.Backend`. `queues` keeps a `poller` on
//! each queue. `place` takes each match through its ready check and its allocator's `supply` to
//! `settle` (assign or release), and `leases` keeps it ours meanwhile.
//! If the director dies, its leases lapse and their tickets go back to searching.

mod allocator;
mod backend;
mod leases;
mod place;
mod poller;
mod queues;
mod settle;
mod supply;
#[cfg(test)]
mod tests;
mod trouble;

use std::{sync::Arc, time::Duration};

use matchwright_service::Config;
use tokio::{sync::mpsc, task::JoinHandle};
use tokio_util::sync::CancellationToken;

use crate::{backend::Backend, leases::Leases, queues::Shared, supply::Supplies};

/// How long polls, ready checks and allocations get to finish on shutdown. Their matches are then
/// released.
const GRACE: Duration = Duration::from_secs(2);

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
    start_with(config, supply::from_config(config)?, shutdown)
}

fn start_with(
    config: &Config,
    supplies: Supplies,
    shutdown: CancellationToken,
) -> anyhow::Result<Director> {
    let backend = Backend::at(&config.director.backend)?;
    let leases = Arc::new(Leases::default());
    // Bounded all the same: a queue stops polling while it holds too many matches.
    let (outcomes, to_settle) = mpsc::unbounded_channel();
    let give_up = CancellationToken::new();
    let shared = Shared {
        backend: backend.clone(),
        supplies,
        leases: leases.clone(),
        outcomes,
        give_up: give_up.clone(),
    };
    tracing::info!(service = "director", backend = %config.director.backend, "directing");

    let timeout = config.shutdown_timeout;
    Ok(Director(tokio::spawn(async move {
        // Settling ends when the last poll or allocation lets go of `shared`.
        let work = futures::future::join(
            queues::direct(shared, &shutdown),
            settle::run(&backend, to_settle),
        );
        let out_of_time = async {
            shutdown.cancelled().await;
            let grace = GRACE.min(timeout / 2);
            tokio::time::sleep(grace).await;
            give_up.cancel();
            tokio::time::sleep(timeout - grace).await;
        };
        tokio::select! {
            _ = work => {}
            () = leases.keep(&backend) => {}
            () = out_of_time => {
                tracing::warn!(matches = leases.len(), "shutdown_timeout has passed; leaving leases to lapse");
            }
        }
        tracing::info!(service = "director", "stopped");
    })))
}
