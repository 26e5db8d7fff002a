//! SQLite's connections: one that writes, for which results go first, and some that read.

mod link;

use std::{
    fs::File,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode, config::DbConfig};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

pub(crate) use self::link::Link;
use super::{Access, temporary::TemporaryFolder};
use crate::{Error, private};

pub(crate) const FILE_NAME: &str = "history.sqlite";

/// How long a call waits for its turn, in this process and then among processes.
const PATIENCE: Duration = Duration::from_secs(4);

/// The log is synced and copied into the database this long after a commit, beside the writer.
const CHECKPOINT_DELAY: Duration = Duration::from_millis(700);

/// A result dirties a page for each player in each index, so pages are small. That only takes
/// effect in a new file. Without `fullfsync` macOS does not reach the disk, and `secure_delete`
/// blanks an erased player. The writer itself checkpoints only if it never pauses.
const SETTINGS: &str = "
    PRAGMA page_size = 2048;
    PRAGMA journal_mode = WAL;
    PRAGMA fullfsync = ON;
    PRAGMA secure_delete = ON;
    PRAGMA wal_autocheckpoint = 64000;
    PRAGMA journal_size_limit = 134217728;";

const FULL_DISK: &str = "the disk that holds history.sqlite is full; free some space on it, or move \
    data_dir to a larger one. A shorter history.retention makes the file grow less";

pub(crate) struct Pool {
    writer: Arc<Rack>,
    readers: Arc<Rack>,
    /// Other writers queue here first, so that at most one of them is ahead of a result.
    behind_results: Arc<Semaphore>,
    is_checkpoint_due: AtomicBool,
    /// One that met another would fail at once.
    checkpointing: tokio::sync::Mutex<()>,
    /// For syncing. It comes after the racks, as closing it drops the process's locks on the file.
    file: Option<File>,
    folder: PathBuf,
    temporary: Option<TemporaryFolder>,
}

/// Connections that are lent in the order of asking, where SQLite would have callers poll.
struct Rack {
    size: u32,
    cache_kib: u32,
    turns: Arc<Semaphore>,
    idle: Mutex<Vec<Connection>>,
}

/// A turn at a rack. It goes with the work to a blocking thread, and so outlasts a dropped call.
struct Loan {
    pool: Arc<Pool>,
    rack: Arc<Rack>,
    connection: Option<Connection>,
    _turns: [Option<OwnedSemaphorePermit>; 2],
}

impl Pool {
    /// Without a folder, it ends with the process.
    pub(super) fn open(folder: Option<&Path>, readers: u32) -> Result<Arc<Self>, Error> {
        let unusable = |folder: &Path, error: io::Error| {
            let cause = if is_full(&error) { FULL_DISK.into() } else { error.to_string() };
            Error::Misconfigured(format!("cannot keep history in {}: {cause}", folder.display()))
        };
        let (folder, temporary): (PathBuf, _) = match folder {
            Some(folder) => {
                keep_private(folder).map_err(|error| unusable(folder, error))?;
                (folder.into(), None)
            }
            None => {
                let made = TemporaryFolder::new();
                let made = made.map_err(|error| unusable(&std::env::temp_dir(), error))?;
                (made.path().into(), Some(made))
            }
        };
        let file =
            temporary.is_none().then(|| File::options().write(true).open(folder.join(FILE_NAME)));
        let file = file.transpose().map_err(|error| unusable(&folder, error))?;
        let rack = |size: u32, cache_kib| {
            let turns = Arc::new(Semaphore::new(size as usize));
            Arc::new(Rack { size, cache_kib, turns, idle: Mutex::default() })
        };
        Ok(Arc::new(Self {
            writer: rack(1, 32 << 10),
            readers: rack(readers, 1 << 10),
            behind_results: Arc::new(Semaphore::new(1)),
            is_checkpoint_due: AtomicBool::new(false),
            checkpointing: Default::default(),
            file,
            folder,
            temporary,
        }))
    }

    pub(super) fn is_temporary(&self) -> bool {
        self.temporary.is_some()
    }

    pub(super) async fn link(self: &Arc<Self>, access: Access) -> Result<Link, Error> {
        let rack = if access.writes() { &self.writer } else { &self.readers };
        let turns = async {
            let first = match access {
                Access::Read | Access::Snapshot | Access::Results => None,
                _ => self.behind_results.clone().acquire_owned().await.ok(),
            };
            Some([first, Some(rack.turns.clone().acquire_owned().await.ok()?)])
        };
        let turns = tokio::time::timeout(PATIENCE, turns).await.map_err(|_| Error::crowded())?;
        let _turns = turns.ok_or_else(|| Error::Unavailable("it has been closed".into()))?;
        let connection = rack.idle.lock().pop();
        let mut link =
            Link::new(Loan { pool: self.clone(), rack: rack.clone(), connection, _turns });
        if access == Access::Snapshot {
            link.script("BEGIN").await?;
        } else if access.writes() {
            let synchronous = self.synchronous(access);
            link.script(&format!("PRAGMA synchronous = {synchronous}; BEGIN IMMEDIATE")).await?;
        }
        Ok(link)
    }

    fn synchronous(&self, access: Access) -> &'static str {
        match access {
            _ if self.is_temporary() => "OFF",
            Access::Record | Access::Rank => "NORMAL",
            _ => "FULL",
        }
    }

    fn checkpoint_soon(self: &Arc<Self>) {
        if self.is_checkpoint_due.swap(true, Ordering::Relaxed) {
            return;
        }
        let pool = Arc::downgrade(self);
        tokio::spawn(async move {
            tokio::time::sleep(CHECKPOINT_DELAY).await;
            let Some(pool) = pool.upgrade() else { return };
            pool.is_checkpoint_due.store(false, Ordering::Relaxed);
            // Whatever stops it also stops writes, and their callers report it.
            _ = pool.checkpoint("PASSIVE").await;
            // Beside a writer that never pauses, SQLite leaves this to the writer's own checkpoint.
            // On a large ladder the pages are scattered, and results would stand still meanwhile.
            tokio::task::spawn_blocking(move || pool.file.as_ref().map(File::sync_data));
        });
    }

    /// False if it could not finish.
    pub(super) async fn checkpoint(self: &Arc<Self>, mode: &str) -> Result<bool, Error> {
        let _alone = self.checkpointing.lock().await;
        let text = format!("PRAGMA wal_checkpoint({mode})");
        let mut link = self.link(Access::Read).await?;
        link.work(move |db| db.query_row(&text, [], |row| Ok(!row.get::<_, bool>(0)?))).await
    }

    /// The last connection to close leaves the database as one file.
    pub(super) async fn close(&self) {
        for rack in [&self.readers, &self.writer] {
            let _all = rack.turns.acquire_many(rack.size).await;
            rack.turns.close();
            let idle = std::mem::take(&mut *rack.idle.lock());
            _ = tokio::task::spawn_blocking(|| drop(idle)).await;
        }
    }

    fn connect(&self, cache_kib: u32) -> rusqlite::Result<Connection> {
        let mut connection = Connection::open(self.folder.join(FILE_NAME))?;
        // SQLite's own waits grow too long to find the gaps between another process's commits.
        connection.busy_handler(Some(|tries: i32| {
            std::thread::sleep(Duration::from_millis(1));
            tries < PATIENCE.as_millis() as i32
        }))?;
        // Or a statement would be planned again for each of its values.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        connection.set_prepared_statement_cache_capacity(64);
        let synchronous = self.synchronous(Access::Write);
        connection.execute_batch(&format!(
            "{SETTINGS} PRAGMA synchronous = {synchronous}; PRAGMA cache_size = -{cache_kib}"
        ))?;
        Ok(connection)
    }

    fn failure(&self, error: &rusqlite::Error) -> Error {
        use ErrorCode::*;
        match error.sqlite_error_code() {
            Some(DiskFull) => Error::Misconfigured(FULL_DISK.into()),
            Some(SystemIoFailure | CannotOpen) if self.has_no_room() => {
                Error::Misconfigured(FULL_DISK.into())
            }
            Some(
                DatabaseBusy
                | DatabaseLocked
                | OutOfMemory
                | ReadOnly
                | SystemIoFailure
                | CannotOpen
                | FileLockingProtocolFailed,
            ) => Error::Unavailable(error.to_string()),
            _ => Error::Failed(error.to_string()),
        }
    }

    /// For most of its files, SQLite calls a full disk an I/O error.
    fn has_no_room(&self) -> bool {
        let trial = tempfile::tempfile_in(&self.folder);
        trial.and_then(|mut file| file.write_all(&[0; 64 << 10])).is_err_and(|it| is_full(&it))
    }
}

impl Loan {
    fn work<T>(
        &mut self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, Error> {
        let connection = match self.connection.take() {
            Some(connection) => Ok(connection),
            None => self.pool.connect(self.rack.cache_kib),
        };
        let outcome = connection.and_then(|connection| work(self.connection.insert(connection)));
        outcome.map_err(|error| self.pool.failure(&error))
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        let is_clean = |it: &Connection| it.is_autocommit() || it.execute_batch("ROLLBACK").is_ok();
        let connection = self.connection.take().filter(is_clean);
        self.rack.idle.lock().extend(connection);
    }
}

fn is_full(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded)
}

/// SQLite gives the files that it adds the permissions of the first.
fn keep_private(folder: &Path) -> io::Result<()> {
    private::create_folder(folder)?;
    private::create_file(&folder.join(FILE_NAME))?;
    for ending in ["", "-wal", "-shm"] {
        private::close_to_others(&folder.join(format!("{FILE_NAME}{ending}")));
    }
    Ok(())
}
