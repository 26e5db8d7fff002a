//! How much one tenant has stored. That takes reading all of it, so one process measures for all,
//! and only as often as the tenant could have reached its quota.

use std::time::Duration;

use matchwright_model::Time;

use crate::{
    Database, Error, Lease, Turn,
    sql::{Access, Dialect, sql},
    tables,
};

const CHORE: &str = "size";
const LEASE: Duration = Duration::from_mins(10);

/// What a row counts for, with its indexes, beside the columns whose length callers choose.
const ROW_BYTES: u64 = 256;

/// More than one tenant can add in a second.
const FASTEST_GROWTH: u64 = 50 << 20;
const SHORTEST_REST: Duration = Duration::from_secs(2);
const LONGEST_REST: Duration = Duration::from_hours(1);
/// Measuring rests this many times as long as it worked.
const REST_FOR_WORK: u32 = 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Size {
    pub bytes: u64,
    time: Time,
    took: Duration,
}

impl Size {
    /// Whether it should be measured again, so as to notice when it passes `limit`.
    pub fn is_stale(&self, limit: u64, now: Time) -> bool {
        let to_fill = Duration::from_secs(limit.saturating_sub(self.bytes) / FASTEST_GROWTH);
        let rest = to_fill.clamp(SHORTEST_REST, LONGEST_REST).max(self.took * REST_FOR_WORK);
        now.since(self.time) >= rest
    }

    fn read(saved: &str) -> Option<Self> {
        let (bytes, time, took) = serde_json::from_str(saved).ok()?;
        Some(Self { bytes, time: Time::from_micros(time), took: Duration::from_micros(took) })
    }

    fn write(&self) -> String {
        serde_json::json!([self.bytes, self.time.micros(), self.took.as_micros() as u64])
            .to_string()
    }
}

impl Database {
    /// The latest measure, or a new one if that is stale. `None` while another takes the first.
    pub async fn size(&self, limit: u64, now: Time) -> Result<Option<Size>, Error> {
        let (saved, lease) = (self.progress(CHORE).await?, Lease::new(CHORE, LEASE));
        let saved = saved.as_deref().and_then(Size::read);
        if saved.is_some_and(|size| !size.is_stale(limit, now))
            || self.take_turn(&lease, now).await? == Turn::Theirs
        {
            return Ok(saved);
        }
        let started = std::time::Instant::now();
        let outcome = async {
            let size = Size { bytes: self.measure().await?, time: now, took: started.elapsed() };
            self.save_progress(&lease, &size.write()).await?;
            Ok(Some(size))
        };
        let outcome = outcome.await;
        self.give_up_turn(&lease).await?;
        outcome
    }

    async fn measure(&self) -> Result<u64, Error> {
        let mut sources = Vec::from(
            [("ratings", ""), ("erasures", ""), ("bans", "reason")]
                .map(|(table, bulk)| (table.to_owned(), bulk)),
        );
        for table in tables::ALL {
            match self.storage.pools.dialect() {
                Dialect::Sqlite => sources.push((table.name.into(), table.bulk)),
                // By each partition's own name, so that the long read does not lock its table.
                Dialect::Postgres => sources
                    .extend(self.partitions(table).await?.iter().map(|it| (it.name(), table.bulk))),
            }
        }
        let mut total = 0;
        for (source, bulk) in sources {
            let lengths = bulk.split_whitespace();
            let lengths = lengths.map(|column| format!(" + coalesce(octet_length({column}), 0)"));
            let sum = format!(
                "SELECT CAST(sum({ROW_BYTES}{}) AS BIGINT) AS bytes FROM {source} WHERE tenant = ?",
                String::from_iter(lengths)
            );
            let sum = self.session(Access::Read).await?.row(sql!(sum, &self.tenant)).await?;
            total += sum.and_then(|row| row.int("bytes")).unwrap_or(0) as u64;
        }
        Ok(total)
    }
}
