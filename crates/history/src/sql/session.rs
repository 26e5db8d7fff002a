use futures::FutureExt;
use tokio::sync::OwnedSemaphorePermit;

use super::{Dialect, Insert, Lookup, Row, Statement, postgres, sqlite};
use crate::Error;

pub(super) enum Link {
    Sqlite(sqlite::Link),
    Postgres(postgres::Link),
}

/// A connection, which is in a transaction unless it only reads. Dropping it rolls that back.
pub(crate) struct Session {
    pub(super) link: Link,
    /// Its place in its tenant's share of the connections.
    pub(crate) turn: Option<OwnedSemaphorePermit>,
}

/// Awaits the same call on either kind of link. PostgreSQL's futures are large, and every caller's
/// would otherwise be copied about with room for them.
macro_rules! on_either {
    ($session:expr, |$link:ident| $call:expr) => {
        match &mut $session.link {
            Link::Sqlite($link) => $call.await,
            Link::Postgres($link) => $call.boxed().await,
        }
    };
}

impl Session {
    pub(crate) fn dialect(&self) -> Dialect {
        match self.link {
            Link::Sqlite(_) => Dialect::Sqlite,
            Link::Postgres(_) => Dialect::Postgres,
        }
    }

    /// Commits if `outcome` is a success, and otherwise leaves nothing changed.
    pub(crate) async fn end<T>(mut self, outcome: Result<T, Error>) -> Result<T, Error> {
        on_either!(self, |link| link.end(outcome.is_ok()))?;
        outcome
    }

    /// Waits for every other transaction that changes the tenant's ratings, and keeps them out.
    /// Rows of matches are written before this, so that none can wait for another in a circle.
    pub(crate) async fn lock_ratings(&mut self, tenant: &str) -> Result<(), Error> {
        match &mut self.link {
            Link::Sqlite(_) => Ok(()),
            Link::Postgres(link) => link.lock_ratings(tenant).boxed().await,
        }
    }

    /// Runs statements that have no values.
    pub(crate) async fn script(&mut self, text: &str) -> Result<(), Error> {
        on_either!(self, |link| link.script(text))
    }

    /// Gives the number of rows that it changed.
    pub(crate) async fn run(&mut self, statement: Statement) -> Result<u64, Error> {
        on_either!(self, |link| link.run(statement.spelt_out()))
    }

    /// Hands each row of a long answer to `take` as it arrives.
    pub(crate) async fn each(
        &mut self,
        statement: Statement,
        take: &mut (dyn FnMut(Row) -> Result<(), Error> + Send),
    ) -> Result<(), Error> {
        on_either!(self, |link| link.each(statement.spelt_out(), take))
    }

    pub(crate) async fn rows(&mut self, statement: Statement) -> Result<Vec<Row>, Error> {
        let Statement { text, values } = statement.spelt_out();
        let [rows] = self.look_up([Lookup::new(text, [values])]).await?;
        Ok(rows)
    }

    pub(crate) async fn row(&mut self, statement: Statement) -> Result<Option<Row>, Error> {
        Ok(self.rows(statement).await?.pop())
    }

    /// The rows that each finds, for all of its keys together.
    pub(crate) async fn look_up<const N: usize>(
        &mut self,
        lookups: [Lookup; N],
    ) -> Result<[Vec<Row>; N], Error> {
        let mut found = Vec::new().into_iter();
        if lookups.iter().any(|lookup| !lookup.keys.is_empty()) {
            found = on_either!(self, |link| link.look_up(lookups.into()))?.into_iter();
        }
        Ok(std::array::from_fn(|_| found.next().unwrap_or_default()))
    }

    /// Deletes the rows that meet a condition, for each of its keys. The table has no partitions.
    pub(crate) async fn delete(&mut self, table: &str, condition: Lookup) -> Result<(), Error> {
        if condition.keys.is_empty() {
            return Ok(());
        }
        on_either!(self, |link| link.delete(table, condition))
    }

    /// Gives the number of rows that it wrote.
    pub(crate) async fn insert(
        &mut self,
        inserts: impl Into<Vec<Insert>> + Send,
    ) -> Result<u64, Error> {
        let mut inserts = inserts.into();
        inserts.retain(|insert| !insert.rows.is_empty());
        if inserts.is_empty() {
            return Ok(0);
        }
        on_either!(self, |link| link.insert(inserts))
    }

    /// Gives that text column of each row that it wrote.
    pub(crate) async fn insert_giving(
        &mut self,
        insert: Insert,
        column: &'static str,
    ) -> Result<foldhash::HashSet<String>, Error> {
        if insert.rows.is_empty() {
            return Ok(Default::default());
        }
        Ok(on_either!(self, |link| link.insert_giving(insert, column))?.into_iter().collect())
    }
}
