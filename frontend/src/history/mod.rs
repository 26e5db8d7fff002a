//! `matchwright.v1.History`, and what tickets take from it.

mod backlog;
mod clock;
mod news;
mod rate;
mod recorder;
mod remembered;
mod service;
mod upkeep;

use std::{sync::Arc, time::Duration};

use matchwright_history::{Batch, Database, Error, PlayedMatch};
use matchwright_proto::v1;
use matchwright_service::{CancellationToken, Config, catalog::Catalog};
use matchwright_store::Store;
use tonic::Status;
pub(crate) use upkeep::open_database;

use self::{clock::StoreClock, recorder::Recorder, remembered::Remembered};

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
        database: Database,
        store: &Store,
        catalog: &Catalog,
        shutdown: &CancellationToken,
    ) -> Self {
        let history = Self {
            database,
            store: store.clone(),
            catalog: catalog.clone(),
            clock: StoreClock::default(),
            remembered: Arc::default(),
            match_retention: config.store.match_retention,
            recorder_done: CancellationToken::new(),
        };
        let recorder = Recorder::start(history.clone(), config.redis.as_ref()).await;
        tokio::spawn(recorder.run(shutdown.clone()));
        let forgetting = keep_forgetting(history.remembered.clone());
        tokio::spawn(shutdown.clone().run_until_cancelled_owned(forgetting));
        history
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
        if !database.is_away() {
            tokio::spawn(async move { database.record(&batch, None).await });
        }
    }

    /// Returns once what it had yet to write is written, after shutdown has begun.
    pub(crate) async fn stopped(&self) {
        self.recorder_done.cancelled().await;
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
