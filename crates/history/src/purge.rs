//! Removes all that is kept of one tenant.

use std::time::Duration;

use crate::{
    Database, Error, archive,
    sql::{Dialect, sql},
    tables,
};

/// The tables that have a tenant and are not cut into periods.
const LASTING: [&str; 6] =
    ["ratings", "erasures", "leases", "bans", "seasons", "experiment_tallies"];

/// Other tenants' results get their turn between two steps.
const ROWS_A_STEP: u32 = 500;
const SQLITE_PAUSE: Duration = Duration::from_millis(5);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Purged {
    pub rows: u64,
    pub archives: u32,
}

impl Database {
    /// Nothing may be writing for this tenant. If it fails halfway, a repeat does the rest.
    pub async fn purge(&self) -> Result<Purged, Error> {
        let mut purged = Purged::default();
        for table in tables::ALL.map(|table| table.name).into_iter().chain(LASTING) {
            purged.rows += self.empty(table).await?;
        }
        self.finish_ranking().await?;
        if !self.storage.pools.empty_log().await? {
            return Err(Error::Unavailable("a reader is holding SQLite's log".into()));
        }
        // After the rows, from which an archive might otherwise be made again.
        if let Some(folder) = &self.storage.config.archive_dir {
            let folder = folder.join(&self.tenant);
            let removed = tokio::task::spawn_blocking(move || archive::remove_all(&folder)).await;
            purged.archives = removed.map_err(|error| Error::Failed(error.to_string()))??;
        }
        Ok(purged)
    }

    async fn empty(&self, table: &str) -> Result<u64, Error> {
        let dialect = self.storage.pools.dialect();
        let some = format!("FROM {table} WHERE tenant = ? LIMIT {ROWS_A_STEP}");
        // A ctid repeats in each partition, so the tenant is named twice.
        let step = match dialect {
            Dialect::Sqlite => format!("rowid IN (SELECT rowid {some}) AND +tenant = ?"),
            Dialect::Postgres => format!("ctid = ANY (ARRAY (SELECT ctid {some})) AND tenant = ?"),
        };
        let (step, mut total) = (format!("DELETE FROM {table} WHERE {step}"), 0);
        loop {
            let rows = self.change(sql!(&step, &self.tenant, &self.tenant)).await?;
            total += rows;
            if rows < u64::from(ROWS_A_STEP) {
                return Ok(total);
            }
            if dialect == Dialect::Sqlite {
                tokio::time::sleep(SQLITE_PAUSE).await;
            }
        }
    }
}
