//! `matchwright.v1.History`, and what tickets take from it.

mod backlog;
mod binding;
mod clock;
mod eviction;
mod news;
mod quota;
mod rate;
mod recorder;
mod remembered;
mod service;
mod upkeep;

use std::{
    sync::{Arc, atomic::AtomicU64},
    time::Duration,
};

use futures::future::OptionFuture;
use matchwright_config::{Config, RecordingsConfig};
use matchwright_history::{Batch, Database, Error, PlayedMatch};
use matchwright_proto::v1;
use matchwright_server::{CancellationToken, Tenant, catalog::Catalog, quota::Account};
use matchwright_store::Store;
use tokio::sync::mpsc;
use tonic::Status;
pub(crate) use upkeep::open_database;

use self::{binding::Binding, clock::StoreClock, recorder::Recorder, remembered::Remembered};

/// The recorder takes them every few seconds.
const UNWRITTEN: usize = 10_000;

#[derive(Clone)]
pub(crate) struct History {
    database: Database,
    store: Store,
    catalog: Catalog,
    clock: StoreClock,
    remembered: Arc<Remembered>,
    /// How long the store keeps a match.
    match_retention: Duration,
    recordings: RecordingsConfig,
    /// Held while an erasure searches the recordings, which takes a core and their size in memory.
    erasing: Arc<tokio::sync::Mutex<()>>,
    /// To the recorder, with what could not be written at once.
    unwritten: mpsc::Sender<Batch>,
    account: Account,
    /// What the tenant has in the database, as last measured.
    bytes: Arc<AtomicU64>,
    /// Cancelled once nothing more is written.
    done: CancellationToken,
}

impl History {
    pub(crate) async fn start(
        config: &Config,
        database: Database,
        tenant: &Tenant,
        catalog: &Catalog,
        shutdown: &CancellationToken,
    ) -> anyhow::Result<Self> {
        let store = tenant.store();
        let binding = match config.redis {
            Some(_) => Some(Binding::start(config, tenant.name(), &database, store.shelf()).await?),
            None => None,
        };
        let (unwritten, inbox) = mpsc::channel(UNWRITTEN);
        let history = Self {
            database,
            store: store.clone(),
            catalog: catalog.clone(),
            clock: StoreClock::default(),
            remembered: Arc::default(),
            match_retention: config.store.match_retention,
            recordings: config.recordings.clone(),
            erasing: Arc::default(),
            unwritten,
            account: tenant.account().clone(),
            bytes: Arc::default(),
            done: CancellationToken::new(),
        };
        let recorder = Recorder::start(history.clone(), config.redis.as_ref(), inbox).await;
        let (done, stop) = (history.done.clone().drop_guard(), shutdown.clone());
        tokio::spawn(async move {
            let keeping = OptionFuture::from(binding.map(|binding| binding.keep(stop.clone())));
            tokio::join!(recorder.run(stop), keeping);
            drop(done);
        });
        tokio::spawn(shutdown.clone().run_until_cancelled_owned(history.clone().keep_measuring()));
        let forgetting = keep_forgetting(history.remembered.clone());
        tokio::spawn(shutdown.clone().run_until_cancelled_owned(forgetting));
        Ok(history)
    }

    /// A match that the store no longer has.
    pub(crate) async fn past_match(&self, id: &str) -> Result<Option<v1::Match>, Status> {
        self.database.past_match(id).await.map_err(status)
    }

    /// Keeps who has left, for a result that comes after the store has dropped the match. The store's
    /// log does not tell the recorder of it. Returns at once, as no backfill waits for the database.
    pub(crate) fn note_leavers(&self, game: v1::Match) {
        let (database, queue) = (self.database.clone(), self.catalog.known(&game.queue));
        let batch = Batch { tickets: Vec::new(), matches: vec![PlayedMatch::new(game, queue)] };
        let unwritten = self.unwritten.clone();
        tokio::spawn(async move {
            if database.is_away() || database.record(&batch, None).await.is_err() {
                _ = unwritten.try_send(batch);
            }
        });
    }

    /// Returns once what it had yet to write is written, after shutdown has begun.
    pub(crate) async fn stopped(&self) {
        self.done.cancelled().await;
    }
}

async fn keep_forgetting(remembered: Arc<Remembered>) {
    loop {
        tokio::time::sleep(upkeep::EXPIRY_INTERVAL).await;
        remembered.forget_old();
    }
}

pub(crate) fn status(error: Error) -> Status {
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
