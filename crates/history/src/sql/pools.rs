use std::sync::Arc;

use matchwright_config::Config;

use super::{Access, Dialect, Session, postgres, session::Link, sqlite};
use crate::Error;

/// The connections to a database. They are made when first needed, and again after any failure.
pub(crate) enum Pools {
    Sqlite(Arc<sqlite::Pool>),
    Postgres(postgres::Pool),
}

impl Pools {
    pub(crate) fn open(config: &Config) -> Result<Self, Error> {
        let connections = config.history.connections;
        Ok(match &config.history.url {
            Some(url) => Self::Postgres(postgres::Pool::open(url, connections)?),
            None => Self::Sqlite(sqlite::Pool::open(config.data_dir.as_deref(), connections)?),
        })
    }

    pub(crate) fn dialect(&self) -> Dialect {
        if matches!(self, Self::Postgres(_)) { Dialect::Postgres } else { Dialect::Sqlite }
    }

    /// Whether what it holds outlives this process.
    pub(crate) fn is_lasting(&self) -> bool {
        !matches!(self, Self::Sqlite(pool) if pool.is_temporary())
    }

    pub(crate) async fn session(&self, access: Access, tenant: &str) -> Result<Session, Error> {
        let link = match self {
            Self::Sqlite(pool) => Link::Sqlite(pool.link(access).await?),
            Self::Postgres(pool) => Link::Postgres(Box::pin(pool.link(access, tenant)).await?),
        };
        Ok(Session { link, turn: None })
    }

    /// Empties SQLite's write-ahead log, which has old copies of the pages that were blanked.
    /// False if a long read is in the way.
    pub(crate) async fn empty_log(&self) -> Result<bool, Error> {
        match self {
            Self::Sqlite(pool) => pool.checkpoint("TRUNCATE").await,
            Self::Postgres(_) => Ok(true),
        }
    }

    pub(crate) async fn close(&self) {
        match self {
            Self::Sqlite(pool) => pool.close().await,
            Self::Postgres(pool) => pool.close().await,
        }
    }
}
