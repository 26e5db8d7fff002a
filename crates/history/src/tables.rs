//! The tables whose rows expire. Each is cut into periods, which in PostgreSQL are partitions.

use std::time::Duration;

use matchwright_config::RetentionConfig;
use matchwright_model::Time;

use crate::{
    Database, Error,
    sql::{Access, Dialect, sql},
};

const DAY: i64 = 24 * 60 * 60 * 1_000_000;

#[derive(Clone, Copy)]
pub(crate) struct ExpiringTable {
    pub(crate) name: &'static str,
    /// The length of a period. A look-up by id visits every partition, so they are kept few.
    days: i64,
    pub(crate) retention: fn(&RetentionConfig) -> Option<Duration>,
    /// The columns whose length callers choose, with spaces between.
    pub(crate) bulk: &'static str,
}

const fn table(
    name: &'static str,
    days: i64,
    retention: fn(&RetentionConfig) -> Option<Duration>,
) -> ExpiringTable {
    ExpiringTable { name, days, retention, bulk: "" }
}

pub(crate) const MATCHES: ExpiringTable =
    table("matches", 7, |kept| kept.matches).with_bulk("body explanation parts void_reason");
pub(crate) const PARTICIPANTS: ExpiringTable = table("participants", 7, |kept| kept.matches);
pub(crate) const RATING_CHANGES: ExpiringTable =
    table("rating_changes", 7, |kept| kept.rating_changes);
pub(crate) const CORRECTIONS: ExpiringTable =
    table("corrections", 7, |kept| kept.rating_changes).with_bulk("reason");
/// They hold pings, and an erasure finds them by `ticket_players`, so they outlast neither.
pub(crate) const ARRIVALS: ExpiringTable = table("arrivals", 1, |kept| {
    [kept.tickets, kept.latency, Some(Duration::from_hours(7 * 24))].into_iter().flatten().min()
})
.with_bulk("body");
pub(crate) const TICKET_PLAYERS: ExpiringTable = table("ticket_players", 1, |kept| kept.tickets);
pub(crate) const TICKET_EVENTS: ExpiringTable =
    table("ticket_events", 1, |kept| kept.tickets).with_bulk("reason windows");
pub(crate) const LATENCY_SAMPLES: ExpiringTable =
    table("latency_samples", 1, |kept| kept.latency).with_bulk("rtt_ms");
pub(crate) const TICKET_TALLIES: ExpiringTable =
    table("ticket_tallies", 7, |kept| kept.service_levels).with_bulk("waits gaps");
pub(crate) const RESULT_TALLIES: ExpiringTable =
    table("result_tallies", 7, |kept| kept.service_levels);

pub(crate) const ALL: [ExpiringTable; 10] = [
    MATCHES,
    // Before the rows by which an erasure finds them.
    RATING_CHANGES,
    PARTICIPANTS,
    CORRECTIONS,
    ARRIVALS,
    TICKET_PLAYERS,
    TICKET_EVENTS,
    LATENCY_SAMPLES,
    TICKET_TALLIES,
    RESULT_TALLIES,
];

/// The rows of one table from `start` up to `end`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Period {
    pub(crate) table: &'static str,
    pub(crate) start: Time,
    pub(crate) end: Time,
}

impl ExpiringTable {
    const fn with_bulk(self, bulk: &'static str) -> Self {
        Self { bulk, ..self }
    }

    pub(crate) fn period(&self, time: Time) -> Period {
        let length = self.days * DAY;
        let start = time.micros().div_euclid(length) * length;
        let [start, end] = [start, start + length].map(Time::from_micros);
        Period { table: self.name, start, end }
    }

    /// The period whose partition has that name.
    pub(crate) fn period_named(&self, partition: &str) -> Option<Period> {
        let date = partition.strip_prefix(self.name)?.strip_prefix('_')?;
        let start: jiff::Timestamp = format!("{date}T00Z").parse().ok()?;
        Some(self.period(Time::from_micros(start.as_microsecond())))
            .filter(|period| period.name() == partition)
    }
}

impl Period {
    /// As in `matches_20270107`.
    pub(crate) fn name(&self) -> String {
        let start = jiff::Timestamp::from_microsecond(self.start.micros()).unwrap_or_default();
        format!("{}_{}", self.table, start.strftime("%Y%m%d"))
    }
}

impl Database {
    /// Makes room for rows in these periods. Call it before the transaction that writes them.
    pub(crate) async fn prepare(&self, mut periods: Vec<Period>) -> Result<(), Error> {
        if self.storage.pools.dialect() == Dialect::Sqlite {
            return Ok(());
        }
        periods.sort_unstable();
        periods.dedup();
        for period in periods {
            if !self.storage.partitions.lock().contains(&period.name()) {
                self.add_partition(period).await?;
                self.storage.partitions.lock().insert(period.name());
            }
        }
        Ok(())
    }

    pub(crate) async fn oldest(&self, table: ExpiringTable) -> Result<Option<Period>, Error> {
        if self.storage.pools.dialect() == Dialect::Postgres {
            return Ok(self.partitions(table).await?.into_iter().min());
        }
        let first =
            self.read(sql!(format!("SELECT min(time) AS time FROM {}", table.name))).await?;
        Ok(first.first().and_then(|row| row.time("time")).map(|time| table.period(time)))
    }

    /// The periods of which PostgreSQL has a partition.
    pub(crate) async fn partitions(&self, table: ExpiringTable) -> Result<Vec<Period>, Error> {
        let names = sql!(
            "SELECT CAST(relname AS TEXT) AS name FROM pg_inherits
             JOIN pg_class ON pg_class.oid = inhrelid WHERE inhparent = to_regclass(?)",
            table.name,
        );
        let names = self.read(names).await?;
        Ok(names.iter().filter_map(|row| table.period_named(row.text("name")?)).collect())
    }

    async fn add_partition(&self, period: Period) -> Result<(), Error> {
        let (name, table) = (period.name(), period.table);
        let exists = sql!("SELECT 'yes' AS found WHERE to_regclass(?) IS NOT NULL", &name);
        if self.session(Access::Read).await?.row(exists).await?.is_some() {
            return Ok(());
        }
        let (start, end) = (period.start.micros(), period.end.micros());
        let bounds = format!("FOR VALUES FROM ({start}) TO ({end})");
        self.alter(&format!("CREATE TABLE IF NOT EXISTS {name} PARTITION OF {table} {bounds}"))
            .await
    }

    /// Adds or drops a partition, which locks its whole table. It runs alone, since writers lock
    /// tables in their own order, and so it soon gives up if someone's long query is in the way.
    pub(crate) async fn alter(&self, statement: &str) -> Result<(), Error> {
        let mut session = self.session(Access::Alone).await?;
        let settings = "SET LOCAL client_min_messages = warning; SET LOCAL lock_timeout = '1s'";
        let outcome = session.script(&format!("{settings}; {statement}")).await;
        session.end(outcome).await
    }
}
