use std::{
    collections::{HashMap, HashSet},
    mem,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use futures::{FutureExt, future::BoxFuture};
use matchwright_config::{Config, HistoryConfig};
use parking_lot::Mutex;
use tokio::sync::{OnceCell, RwLock, Semaphore};

use crate::{
    Error, schema,
    sql::{Access, Dialect, Pools, Row, SQLITE_FILE, Session, Statement, sql},
};

/// No tenant can have this name.
const NO_TENANT: &str = "_operator";

/// The longest that a call takes before it gives up.
const DEADLINE: Duration = Duration::from_secs(8);

/// How long opening waits for other processes that are setting up the same SQLite file.
const SET_UP_PATIENCE: Duration = Duration::from_secs(10);

/// Warnings are this far apart. With a full disk, reads succeed and writes fail by turns.
const WARNINGS: Duration = Duration::from_secs(30);

/// A tenant that has reported a result is expected to go on for this long.
const REPORTING: Duration = Duration::from_secs(5);

/// One tenant's ratings and history. Clones share it.
#[derive(Clone)]
pub struct Database {
    pub(crate) tenant: String,
    pub(crate) storage: Arc<Storage>,
    /// The connections that it may hold at once, unless that is all of them.
    share: Option<Arc<Semaphore>>,
    /// It asks for SQLite's one writer once at a time, so that tenants take turns.
    writer: Arc<Semaphore>,
    /// Each result holds this for reading while it is under way.
    pub(crate) settling: Arc<RwLock<()>>,
    /// Its own, since a tenant's calls may time out behind one another while the others' do not.
    away: Arc<AtomicBool>,
    /// Why every call is refused, if it is.
    barred: Arc<Mutex<Option<&'static str>>>,
}

/// The database itself, which all tenants' parts are in.
pub(crate) struct Storage {
    pub(crate) pools: Pools,
    pub(crate) config: HistoryConfig,
    /// The names of the partitions that are known to exist.
    pub(crate) partitions: Mutex<HashSet<String>>,
    /// Known once the schema is up to date.
    identity: OnceCell<String>,
    health: Mutex<Health>,
    /// When each tenant last wrote a result.
    reported: Mutex<HashMap<String, Instant>>,
}

#[derive(Default)]
struct Health {
    warned: Option<Instant>,
    awaits_good_news: bool,
}

impl Database {
    /// The database that the config names, or else a temporary one. PostgreSQL need not be up yet,
    /// but one that is up must accept the URL.
    pub async fn open(config: &Config, tenant: &str) -> Result<Self, Error> {
        let storage = Storage {
            pools: Pools::open(config)?,
            config: config.history.clone(),
            partitions: Mutex::default(),
            identity: OnceCell::new(),
            health: Mutex::default(),
            reported: Mutex::default(),
        };
        let database = Self {
            tenant: tenant.into(),
            storage: Arc::new(storage),
            share: None,
            writer: Arc::new(Semaphore::new(1)),
            settling: Arc::default(),
            away: Arc::default(),
            barred: Arc::default(),
        };
        let (started, dialect) = (Instant::now(), database.storage.pools.dialect());
        loop {
            // With no deadline, since a migration takes as long as the data is large.
            match database.migrated().await.map(drop) {
                Ok(()) => return Ok(database),
                Err(error @ Error::Unavailable(_)) if dialect == Dialect::Postgres => {
                    database.note(Some(&error));
                    return Ok(database);
                }
                // SQLite does not wait its turn to switch a new file to its write-ahead log.
                Err(Error::Unavailable(_)) if started.elapsed() < SET_UP_PATIENCE => {
                    tokio::time::sleep(Duration::from_millis(50)).await;
                }
                Err(Error::Unavailable(cause) | Error::Failed(cause))
                    if dialect == Dialect::Sqlite =>
                {
                    let problem = format!("cannot open history.sqlite in data_dir: {cause}");
                    return Err(Error::Misconfigured(problem));
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// As [`Self::open`], for a process that goes on to use [`Self::for_tenant`].
    pub async fn open_for_all(config: &Config) -> Result<Self, Error> {
        Self::open(config, NO_TENANT).await
    }

    /// Whether the config names PostgreSQL, or a data folder in which a frontend has kept history.
    pub fn is_named_by(config: &Config) -> bool {
        let has_file = |folder: &PathBuf| folder.join(SQLITE_FILE).exists();
        config.history.url.is_some() || config.data_dir.as_ref().is_some_and(has_file)
    }

    /// Another tenant's part of the same database, over the same connections.
    #[must_use]
    pub fn for_tenant(&self, tenant: &str) -> Self {
        let (away, barred) = (Arc::new(AtomicBool::new(self.is_away())), Arc::default());
        let (storage, writer) = (self.storage.clone(), Arc::new(Semaphore::new(1)));
        Self {
            tenant: tenant.into(),
            storage,
            share: None,
            writer,
            settling: Arc::default(),
            away,
            barred,
        }
    }

    /// Holds it to half of `history.connections`, so that its calls cannot shut out other tenants'.
    #[must_use]
    pub fn rationed(self) -> Self {
        let half = self.storage.config.connections as usize / 2;
        Self { share: Some(Arc::new(Semaphore::new(half))), ..self }
    }

    /// Whether the last call found it unavailable.
    pub fn is_away(&self) -> bool {
        self.away.load(Ordering::Relaxed)
    }

    /// Finds out whether it answers.
    pub async fn ping(&self) -> Result<(), Error> {
        self.call(async { self.session(Access::Read).await?.script("SELECT 1").await }).await
    }

    pub(crate) fn is_settling(&self) -> bool {
        self.settling.try_write().is_err()
    }

    /// Whether other tenants wait for as long as it writes.
    pub(crate) fn shares_a_writer(&self) -> bool {
        self.share.is_some() && self.storage.pools.dialect() == Dialect::Sqlite
    }

    /// Whether another tenant's results are likely to wait for what it writes.
    pub(crate) fn delays_results(&self) -> bool {
        let mut reported = self.storage.reported.lock();
        reported.retain(|_, time| time.elapsed() < REPORTING);
        reported.keys().any(|tenant| *tenant != self.tenant)
    }

    /// Closes its connections, which leaves SQLite as one file. Later calls fail.
    pub async fn close(&self) {
        self.storage.pools.close().await;
    }

    /// What tells it from any other database but a copy of it. Only the first call asks.
    pub async fn identity(&self) -> Result<&str, Error> {
        match self.storage.identity.get() {
            Some(identity) => Ok(identity),
            None => self.call(self.migrated()).await,
        }
    }

    /// Whether this tenant has ratings here that outlive the process.
    pub async fn keeps_ratings(&self) -> Result<bool, Error> {
        let any = sql!("SELECT games FROM ratings WHERE tenant = ? LIMIT 1", &self.tenant);
        Ok(self.storage.pools.is_lasting() && !self.read(any).await?.is_empty())
    }

    /// With a reason, it and its clones act as if the database were away. `None` ends that.
    pub fn bar(&self, reason: Option<&'static str>) {
        *self.barred.lock() = reason;
    }

    async fn migrated(&self) -> Result<&str, Error> {
        let migration = || {
            Box::pin(async {
                let alone = self.storage.pools.session(Access::Alone, "");
                schema::migrate(self.within_deadline(alone).await?).await
            })
        };
        Ok(self.storage.identity.get_or_try_init(migration).await?)
    }

    pub(crate) fn session(&self, access: Access) -> BoxFuture<'_, Result<Session, Error>> {
        Box::pin(async move {
            self.migrated().await?;
            if let Some(reason) = *self.barred.lock() {
                return Err(Error::Unavailable(reason.into()));
            }
            if access == Access::Results && self.shares_a_writer() {
                self.storage.reported.lock().insert(self.tenant.clone(), Instant::now());
            }
            let share = match (access, self.storage.pools.dialect()) {
                // Their queue takes two connections at most.
                (Access::Results, _) => None,
                (Access::Read | Access::Snapshot, _) | (_, Dialect::Postgres) => {
                    self.share.as_ref()
                }
                (_, Dialect::Sqlite) => Some(&self.writer),
            };
            let turn = match share {
                Some(share) => share.clone().acquire_owned().await.ok(),
                None => None,
            };
            let mut session = self.storage.pools.session(access, &self.tenant).await?;
            session.turn = turn;
            Ok(session)
        })
    }

    /// A call that is one query.
    pub(crate) async fn read(&self, query: Statement) -> Result<Vec<Row>, Error> {
        self.call(async { self.session(Access::Read).await?.rows(query).await }).await
    }

    /// Runs one whole call, under the deadline.
    pub(crate) fn call<'a, T: 'a>(
        &'a self,
        work: impl Future<Output = Result<T, Error>> + Send + 'a,
    ) -> impl Future<Output = Result<T, Error>> + 'a {
        self.within_deadline(work).inspect(|outcome| self.note(outcome.as_ref().err()))
    }

    /// For part of a call, which says nothing yet of the database's health. An `async fn` would
    /// hold `work` unboxed as well.
    pub(crate) fn within_deadline<'a, T: 'a>(
        &'a self,
        work: impl Future<Output = Result<T, Error>> + Send + 'a,
    ) -> impl Future<Output = Result<T, Error>> + 'a {
        let late = |_| Err(Error::Unavailable(format!("no answer within {DEADLINE:?}")));
        tokio::time::timeout(DEADLINE, work.boxed()).map(move |done| done.unwrap_or_else(late))
    }

    fn note(&self, error: Option<&Error>) {
        let url = self.storage.config.url.as_ref().map(tracing::field::display);
        let mut health = self.storage.health.lock();
        let Some(Error::Unavailable(cause) | Error::Misconfigured(cause)) = error else {
            self.away.store(false, Ordering::Relaxed);
            if mem::take(&mut health.awaits_good_news) {
                tracing::info!(url, "the history database is back");
            }
            return;
        };
        self.away.store(true, Ordering::Relaxed);
        // What comes back may be a restored backup.
        self.storage.partitions.lock().clear();
        if health.warned.is_none_or(|time| time.elapsed() > WARNINGS) {
            (health.warned, health.awaits_good_news) = (Some(Instant::now()), true);
            tracing::warn!(url, cause, "the history database is unavailable");
        }
    }
}
