//! Removes the periods that have passed their retention, after archiving them if that is asked for.

use std::time::Duration;

use matchwright_model::Time;

use crate::{
    Database, Error,
    archive::Archive,
    sql::{Access, Dialect, Statement, sql},
    tables::{self, ExpiringTable, Period},
};

/// Longer than the store can keep a match, and so than anything can be on its way here.
const ERASURES_KEPT: Duration = Duration::from_secs(31 * 24 * 60 * 60);

/// SQLite deletes this many rows at a time, so that results get their turn in between.
const ROWS_A_STEP: u32 = 500;

/// How far ahead partitions are made, to keep that off the way of a result.
const LOOK_AHEAD: Duration = Duration::from_secs(6 * 60 * 60);

impl Database {
    /// Applies the retention to every tenant. A period goes once the whole of it is too old.
    pub async fn expire(&self, now: Time) -> Result<(), Error> {
        let ahead = |table: &ExpiringTable| [now, now + LOOK_AHEAD].map(|time| table.period(time));
        self.call(self.prepare(tables::ALL.iter().flat_map(ahead).collect())).await?;
        for table in tables::ALL {
            let Some(kept) = (table.retention)(&self.storage.config.retention) else { continue };
            while let Some(period) = self.oldest(table).await?.filter(|it| it.end + kept <= now) {
                let archived = self.archive(period).await?;
                self.remove(period).await?;
                tracing::info!(period = period.name(), archived, "old history was removed");
            }
        }
        self.erase_from_archives(now).await?;
        self.change(sql!("DELETE FROM bans WHERE end_time < ?", now)).await?;
        let erased_by = now.micros() - ERASURES_KEPT.as_micros() as i64;
        self.change(sql!("DELETE FROM erasures WHERE time < ?", erased_by)).await.map(drop)
    }

    /// Gives the number of rows that it archived.
    async fn archive(&self, period: Period) -> Result<u64, Error> {
        let Some(folder) = &self.storage.config.archive_dir else { return Ok(0) };
        // They are no record, only a source of ticket files.
        if period.table == tables::ARRIVALS.name {
            return Ok(0);
        }
        let mut session = self.session(Access::Read).await?;
        let Period { table, start, end } = period;
        let source = match session.dialect() {
            Dialect::Sqlite => table.into(),
            // By the partition's own name, so that the long read does not lock its table.
            Dialect::Postgres => period.name(),
        };
        let (source, mut total) = (format!("FROM {source} WHERE time >= ? AND time < ?"), 0);
        for row in
            session.rows(sql!(format!("SELECT DISTINCT tenant {source}"), start, end)).await?
        {
            let tenant = row.string("tenant");
            let mut archive = Archive::create(&folder.join(&tenant), period)?;
            let rows = sql!(format!("SELECT * {source} AND tenant = ?"), start, end, &tenant);
            session.each(rows, &mut |row| archive.add(&row)).await?;
            let finished = tokio::task::spawn_blocking(|| archive.finish()).await;
            total += finished.map_err(|error| Error::Failed(error.to_string()))??;
        }
        Ok(total)
    }

    async fn remove(&self, period: Period) -> Result<(), Error> {
        if self.storage.pools.dialect() == Dialect::Postgres {
            self.storage.partitions.lock().remove(&period.name());
            let drop = format!("DROP TABLE IF EXISTS {}", period.name());
            return self.call(self.alter(&drop)).await;
        }
        let Period { table, start, end } = period;
        let step = format!(
            "DELETE FROM {table} WHERE rowid IN
             (SELECT rowid FROM {table} WHERE time >= ? AND time < ? LIMIT {ROWS_A_STEP})"
        );
        while self.change(sql!(&step, start, end)).await? == u64::from(ROWS_A_STEP) {
            // Other processes poll for the file's lock, and would otherwise never find it free.
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        Ok(())
    }

    pub(crate) async fn change(&self, statement: Statement) -> Result<u64, Error> {
        self.call(async {
            let mut session = self.session(Access::Write).await?;
            let changed = session.run(statement).await;
            session.end(changed).await
        })
        .await
    }
}
