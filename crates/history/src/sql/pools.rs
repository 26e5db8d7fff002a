use std::{path::Path, time::Duration};

use matchwright_config::{Config, SecretUrl};
use sqlx::{
    ConnectOptions, PgPool, SqlitePool,
    postgres::PgPoolOptions,
    sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous},
};

use super::{
    Access, Dialect, Session, postgres_url, session::Connection, temporary::TemporaryFolder,
};
use crate::{Error, private};

const FILE_NAME: &str = "history.sqlite";
const SQLITE_READERS: u32 = 4;

/// How long a call waits for its turn at SQLite, or for a connection to PostgreSQL.
const SQLITE_PATIENCE: Duration = Duration::from_secs(4);
const POSTGRES_PATIENCE: Duration = Duration::from_secs(2);

/// The connections to a database. They are made when first needed, and again after any failure.
pub(crate) enum Pools {
    /// Writers queue for their one connection in order, where SQLite would have them poll.
    Sqlite {
        writer: SqlitePool,
        readers: SqlitePool,
        folder: Option<TemporaryFolder>,
    },
    Postgres(PgPool),
}

impl Pools {
    pub(crate) fn open(config: &Config) -> Result<Self, Error> {
        let unusable = |folder: &Path, error| {
            Error::Misconfigured(format!("cannot keep history in {}: {error}", folder.display()))
        };
        match (&config.history.url, &config.data_dir) {
            (Some(url), _) => postgres(url, config.history.connections),
            (None, Some(folder)) => {
                keep_private(folder).map_err(|error| unusable(folder, error))?;
                Ok(sqlite(&folder.join(FILE_NAME), None))
            }
            (None, None) => {
                let folder = TemporaryFolder::new()
                    .map_err(|error| unusable(&std::env::temp_dir(), error))?;
                Ok(sqlite(&folder.path().join(FILE_NAME), Some(folder)))
            }
        }
    }

    pub(crate) fn dialect(&self) -> Dialect {
        if matches!(self, Self::Postgres(_)) { Dialect::Postgres } else { Dialect::Sqlite }
    }

    /// Whether what it holds outlives this process.
    pub(crate) fn is_lasting(&self) -> bool {
        !matches!(self, Self::Sqlite { folder: Some(_), .. })
    }

    pub(crate) async fn session(&self, access: Access, tenant: &str) -> Result<Session, Error> {
        let connection = match self {
            Self::Sqlite { readers, .. } if access == Access::Read => {
                Connection::Sqlite(readers.acquire().await?)
            }
            Self::Sqlite { writer, .. } => Connection::Sqlite(writer.acquire().await?),
            Self::Postgres(pool) => {
                Connection::Postgres(pool.acquire().await.map_err(Error::of_connecting)?)
            }
        };
        Session::begin(connection, access, tenant).await
    }

    pub(crate) async fn close(&self) {
        match self {
            Self::Sqlite { writer, readers, .. } => {
                readers.close().await;
                writer.close().await;
            }
            Self::Postgres(pool) => pool.close().await,
        }
    }
}

/// SQLite gives the files that it adds the permissions of the first.
fn keep_private(folder: &Path) -> std::io::Result<()> {
    private::create_folder(folder)?;
    private::create_file(&folder.join(FILE_NAME))?;
    for ending in ["", "-wal", "-shm"] {
        private::close_to_others(&folder.join(format!("{FILE_NAME}{ending}")));
    }
    Ok(())
}

fn sqlite(file: &Path, temporary: Option<TemporaryFolder>) -> Pools {
    let options = SqliteConnectOptions::new()
        .filename(file)
        .create_if_missing(true)
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(match temporary {
            Some(_) => SqliteSynchronous::Off,
            None => SqliteSynchronous::Full,
        })
        .busy_timeout(SQLITE_PATIENCE)
        // Without the first, macOS does not reach the disk. The second blanks an erased player.
        .pragma("fullfsync", "on")
        .pragma("secure_delete", "on")
        .disable_statement_logging();
    let pool = |connections, options| {
        SqlitePoolOptions::new()
            .max_connections(connections)
            .acquire_timeout(SQLITE_PATIENCE)
            .test_before_acquire(false)
            .connect_lazy_with(options)
    };
    Pools::Sqlite {
        writer: pool(1, options.clone().pragma("cache_size", "-32768")),
        readers: pool(SQLITE_READERS, options),
        folder: temporary,
    }
}

fn postgres(url: &SecretUrl, connections: u32) -> Result<Pools, Error> {
    // The URL is not shown, as a misspelt parameter may hold the password.
    let options = postgres_url::options(url)
        .map_err(|mistake| Error::Misconfigured(format!("history.url {mistake}")))?;
    let pool = PgPoolOptions::new().max_connections(connections).acquire_timeout(POSTGRES_PATIENCE);
    Ok(Pools::Postgres(pool.connect_lazy_with(options)))
}
