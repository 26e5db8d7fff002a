//! The history that frontends write. Nothing waits for it but the calls that read it.

use std::{sync::Arc, time::Duration};

use matchwright_config::Config;
use matchwright_history::{Database, Error};
use matchwright_server::Tenant;
use tokio::sync::OnceCell;

/// The fewest that a database takes. The frontends need most of what PostgreSQL allows.
const CONNECTIONS: u32 = 4;

/// How long a call waits for the database to be opened, or for what it can do without.
const PATIENCE: Duration = Duration::from_secs(3);

/// Where all tenants' history is.
#[derive(Clone, Default)]
pub(crate) enum Source {
    #[default]
    Unnamed,
    /// The one that this process's frontend writes.
    Shared(Database),
    /// Opened when it is first needed.
    Named(Arc<(Config, OnceCell<Database>)>),
}

/// Why there is no history to read. Each is a sentence for whoever asked.
#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum Missing {
    #[error(
        "this backend has no history; give it the frontends' history.url, or on one machine their \
         data_dir"
    )]
    Unnamed,
    #[error(
        "this backend has another history database than the frontends; give it their history.url, \
         or on one machine their data_dir"
    )]
    Foreign,
    #[error(transparent)]
    Failed(#[from] Error),
}

/// One tenant's.
pub(crate) struct History {
    source: Source,
    tenant: Arc<Tenant>,
    part: OnceCell<Database>,
}

impl Source {
    pub(crate) fn named_by(config: &Config) -> Self {
        let mut config = config.clone();
        config.history.connections = CONNECTIONS;
        Self::Named(Arc::new((config, OnceCell::new())))
    }

    async fn open(&self) -> Result<Database, Missing> {
        let named = match self {
            Self::Shared(database) => return Ok(database.clone()),
            Self::Named(named) if Database::is_named_by(&named.0) => named.clone(),
            Self::Named(_) | Self::Unnamed => return Err(Missing::Unnamed),
        };
        // In a task, so that a migration is not cut short when the caller gives up.
        let opening = tokio::spawn(async move {
            let (config, opened) = &*named;
            opened.get_or_try_init(|| Database::open_for_all(config)).await.cloned()
        });
        match tokio::time::timeout(PATIENCE, opening).await {
            Ok(Ok(opened)) => Ok(opened?),
            _ => Err(Error::Unavailable("it has yet to be opened".into()).into()),
        }
    }
}

impl History {
    pub(crate) fn new(source: &Source, tenant: &Arc<Tenant>) -> Self {
        Self { source: source.clone(), tenant: tenant.clone(), part: OnceCell::new() }
    }

    /// For a call that has an answer without history, and so does not wait long for it.
    pub(crate) async fn read<'a, T, F: Future<Output = Result<T, Error>>>(
        &'a self,
        query: impl FnOnce(&'a Database) -> F,
    ) -> Result<T, Missing> {
        let reading = async { Ok::<_, Missing>(query(self.database().await?).await?) };
        let late = |_| Error::Unavailable(format!("no answer within {PATIENCE:?}"));
        tokio::time::timeout(PATIENCE, reading).await.map_err(late)?
    }

    /// A database that is down may still be given, and then its calls fail within seconds.
    pub(crate) async fn database(&self) -> Result<&Database, Missing> {
        let open = async || {
            let part = self.source.open().await?.for_tenant(self.tenant.name());
            Ok::<_, Missing>(if self.tenant.is_keyed() { part.rationed() } else { part })
        };
        let part = self.part.get_or_try_init(open).await?;
        let is_shared = matches!(self.source, Source::Shared(_));
        if !is_shared && part.is_foreign_to(self.tenant.store().shelf()).await? {
            return Err(Missing::Foreign);
        }
        Ok(part)
    }
}
