//! `matchwright.v1.History`, and what tickets take from it.

mod backlog;
mod clock;
mod news;
mod rate;
mod recorder;
mod remembered;
mod service;

use std::{sync::Arc, time::Duration};

use matchwright_history::{Database, Error, Lease, Turn};
use matchwright_proto::v1::{self, history_server::HistoryServer};
use matchwright_service::{CancellationToken, Config, DEFAULT_TENANT, Services, catalog::Catalog};
use matchwright_store::Store;
use tonic::Status;

use self::{clock::StoreClock, recorder::Recorder, remembered::Remembered};

/// How often old history is looked for, and how long one frontend has that job to itself.
const EXPIRY_INTERVAL: Duration = Duration::from_mins(10);
const EXPIRY_LEASE: Duration = Duration::from_hours(1);

#[derive(Clone)]
pub(crate) struct History {
    database: Database,
    store: Store,
    catalog: Catalog,
    clock: StoreClock,
    remembered: Arc<Remembered>,
    /// How long the store keeps a match.
    match_retention: Duration,
    recorder_done: CancellationToken,
}

impl History {
    pub(crate) async fn start(
        config: &Config,
        store: &Store,
        catalog: &Catalog,
        shutdown: &CancellationToken,
    ) -> anyhow::Result<Self> {
        if config.history.url.is_none() && config.data_dir.is_none() {
            tracing::warn!(
                "ratings and history are in a temporary file that ends with this process; \
                 to keep them, give --data-dir or set history.url"
            );
        }
        let history = Self {
            database: Database::open(config, DEFAULT_TENANT).await?,
            store: store.clone(),
            catalog: catalog.clone(),
            clock: StoreClock::default(),
            remembered: Arc::default(),
            match_retention: config.store.match_retention,
            recorder_done: CancellationToken::new(),
        };
        let recorder = Recorder::start(history.clone(), config.redis.as_ref()).await;
        tokio::spawn(recorder.run(shutdown.clone()));
        tokio::spawn(history.clone().keep_expiring(shutdown.clone()));
        Ok(history)
    }

    pub(crate) fn serve(&self, services: Services) -> Services {
        services.with(HistoryServer::new(self.clone()))
    }

    /// A match that the store no longer has.
    pub(crate) async fn past_match(&self, id: &str) -> Result<Option<v1::Match>, Status> {
        self.database.past_match(id).await.map_err(status)
    }

    /// Returns once what it had yet to write is written, after shutdown has begun.
    pub(crate) async fn stopped(&self) {
        self.recorder_done.cancelled().await;
    }

    async fn keep_expiring(self, shutdown: CancellationToken) {
        let lease = Lease::new("expiry", EXPIRY_LEASE);
        let forever = async {
            loop {
                // An outage has been logged already.
                if let Err(error) = self.expire(&lease).await
                    && !matches!(error, Error::Unavailable(_))
                {
                    tracing::error!(%error, "old history cannot be removed");
                }
                self.remembered.forget_old();
                tokio::time::sleep(EXPIRY_INTERVAL).await;
            }
        };
        shutdown.run_until_cancelled(forever).await;
    }

    async fn expire(&self, lease: &Lease) -> Result<(), Error> {
        let Ok(now) = self.store.now().await else { return Ok(()) };
        if self.database.take_turn(lease, now).await? == Turn::Theirs {
            return Ok(());
        }
        let outcome = self.database.expire(now).await;
        self.database.give_up_turn(lease).await?;
        outcome
    }
}

fn status(error: Error) -> Status {
    let message = error.to_string();
    match error {
        // The operator can mend it while the caller retries, and a result must not be given up.
        Error::Unavailable(_) | Error::Misconfigured(_) => Status::unavailable(message),
        Error::Failed(_) => Status::internal(message),
        Error::Invalid(_) => Status::invalid_argument(message),
        Error::Conflict(_) => Status::already_exists(message),
        Error::NotFound(_) => Status::not_found(message),
    }
}
