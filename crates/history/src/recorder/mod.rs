//! Writes what happens to tickets and matches into the database, in the background.
//!
//! The `follower` reads the store's log, `news` turns that into batches, and they wait in the
//! `backlog` until the database takes them. `eviction` tells the store what it may let go.

mod backlog;
mod eviction;
mod follower;
mod news;

use std::sync::Arc;

use futures::future::OptionFuture;
use matchwright_config::{Config, QueueConfig};
use matchwright_proto::v1;
use matchwright_store::Store;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use self::follower::Follower;
use crate::{Batch, Database, Error, PlayedMatch, StoreClock, binding::Binding};

/// Batches that wait for the follower, which takes them every few seconds.
const UNWRITTEN: usize = 10_000;

/// What the recorder asks about its tenant. The answers change while it runs.
pub trait TenantSettings: Send + Sync {
    fn queue(&self, name: &str) -> Option<Arc<QueueConfig>>;

    /// Whether its quota leaves room for trails. Matches are recorded either way.
    fn has_room(&self) -> bool;
}

/// One tenant's recorder. Clones share it.
#[derive(Clone)]
pub struct Recorder {
    sources: Sources,
    /// To the follower, with what could not be written at once.
    unwritten: mpsc::Sender<Batch>,
    /// Cancelled once nothing more is written.
    done: CancellationToken,
}

#[derive(Clone)]
struct Sources {
    store: Store,
    database: Database,
    clock: StoreClock,
    tenant: Arc<dyn TenantSettings>,
}

impl Recorder {
    /// It also keeps `clock` right. Fails if the tenant's history is in another database.
    pub async fn start(
        config: &Config,
        store: Store,
        database: Database,
        clock: StoreClock,
        tenant: Arc<dyn TenantSettings>,
        shutdown: CancellationToken,
    ) -> Result<Self, Error> {
        let binding = match store.shelf().is_lasting() {
            true => Some(Binding::start(config, &database, store.shelf()).await?),
            false => None,
        };
        let sources = Sources { store, database, clock, tenant };
        let (unwritten, inbox) = mpsc::channel(UNWRITTEN);
        let follower = Follower::start(sources.clone(), config.redis.as_ref(), inbox).await;
        let done = CancellationToken::new();
        let running = done.clone().drop_guard();
        tokio::spawn(async move {
            let keeping = OptionFuture::from(binding.map(|it| it.keep(shutdown.clone())));
            tokio::join!(follower.run(shutdown), keeping);
            drop(running);
        });
        Ok(Self { sources, unwritten, done })
    }

    /// Keeps who has left, for a result that comes after the store has dropped the match. The store's
    /// log does not tell of it. Returns at once, as no backfill waits for the database.
    pub fn note_leavers(&self, game: v1::Match) {
        let queue = self.sources.tenant.queue(&game.queue);
        let batch = Batch { tickets: Vec::new(), matches: vec![PlayedMatch::new(game, queue)] };
        let (database, unwritten) = (self.sources.database.clone(), self.unwritten.clone());
        tokio::spawn(async move {
            if database.is_away() || database.record(&batch, None).await.is_err() {
                _ = unwritten.try_send(batch);
            }
        });
    }

    /// Returns once what it had yet to write is written, after shutdown has begun.
    pub async fn stopped(&self) {
        self.done.cancelled().await;
    }
}
