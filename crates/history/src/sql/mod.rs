//! One way to speak to SQLite and PostgreSQL, so that each query is written once.

mod pools;
mod postgres;
mod postgres_url;
mod session;
mod sqlite;
mod statement;
mod temporary;
mod value;

pub(crate) use pools::Pools;
pub(crate) use session::Session;
pub(crate) use sqlite::FILE_NAME as SQLITE_FILE;
pub(crate) use statement::{Insert, Lookup, Statement, sql};
pub(crate) use value::{Row, Value, values};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    Sqlite,
    Postgres,
}

/// What a session may do, and beside whom. SQLite has one writer at a time in any case.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    /// Reads one moment throughout, and by index alone.
    Snapshot,
    Write,
    /// Goes ahead of other writers, as game servers are waiting.
    Results,
    /// Beside no other recorder of its tenant. SQLite syncs it a moment after its commit.
    Record,
    /// Beside no other upkeep of its tenant's leaderboards. A crash may undo it, whole.
    Rank,
    /// Beside no other writer of its tenant.
    Erase,
    /// Beside no other writer at all.
    Alone,
}

impl Access {
    pub(crate) fn writes(self) -> bool {
        !matches!(self, Self::Read | Self::Snapshot)
    }
}
