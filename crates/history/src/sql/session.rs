use std::{collections::BTreeSet, sync::Arc};

use futures::TryStreamExt;
use sha2::{Digest, Sha256};
use sqlx::{
    AssertSqlSafe, Column, Postgres, Row as _, Sqlite, TypeInfo, ValueRef, pool::PoolConnection,
};
use tokio::sync::OwnedSemaphorePermit;

use super::{Dialect, Row, Statement, Value, value::unescape};
use crate::Error;

/// The most rows that one statement inserts, which keeps it under both limits on parameters.
const ROWS_AT_ONCE: usize = 500;

/// PostgreSQL's advisory locks have two keys. The first here spells "mwhs". The others' second is a
/// hash of a tenant's name or a ticket's id.
const WRITERS_LOCK: &str = "1836542067, 1";
const TENANT_WRITERS_LOCK: i32 = 1_836_542_068;
const TENANT_RECORDERS_LOCK: i32 = 1_836_542_069;
const TICKET_LOCK: i32 = 1_836_542_070;

/// What a session may do, and beside whom. SQLite has one writer at a time in any case.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
    /// Beside no other recorder of its tenant.
    Record,
    /// Beside no other writer of its tenant.
    Erase,
    /// Beside no other writer at all.
    Alone,
}

pub(super) enum Connection {
    Sqlite(PoolConnection<Sqlite>),
    Postgres(PoolConnection<Postgres>),
}

/// A connection, which is in a transaction unless it only reads.
pub(crate) struct Session {
    connection: Connection,
    in_transaction: bool,
    in_statement: bool,
    /// Its place in its tenant's share of the connections.
    pub(crate) turn: Option<OwnedSemaphorePermit>,
}

/// Runs the same code on either kind of connection.
macro_rules! on_either {
    ($session:expr, |$connection:ident| $body:expr) => {
        match &mut $session.connection {
            Connection::Sqlite($connection) => $body,
            Connection::Postgres($connection) => $body,
        }
    };
}

/// The cells of either database's row.
macro_rules! cells {
    ($row:expr) => {
        (0..$row.len()).map(|place| {
            Ok::<_, sqlx::Error>(match $row.try_get_raw(place)?.type_info().name() {
                "INTEGER" | "INT8" | "NULL" => Value::Int($row.try_get_unchecked(place)?),
                "REAL" | "FLOAT8" => Value::Real($row.try_get_unchecked(place)?),
                "BLOB" | "BYTEA" => Value::Bytes($row.try_get_unchecked(place)?),
                _ => Value::Text($row.try_get::<Option<String>, _>(place)?.map(unescape)),
            })
        })
    };
}

impl Session {
    pub(super) async fn begin(
        connection: Connection,
        access: Access,
        tenant: &str,
    ) -> Result<Self, Error> {
        let in_transaction = access != Access::Read;
        let mut session = Self { connection, in_transaction, in_statement: false, turn: None };
        match session.dialect() {
            _ if !in_transaction => {}
            Dialect::Sqlite => session.script("BEGIN IMMEDIATE").await?,
            Dialect::Postgres => session.script(&postgres_begin(access, tenant)).await?,
        }
        Ok(session)
    }

    pub(crate) fn dialect(&self) -> Dialect {
        match self.connection {
            Connection::Sqlite(_) => Dialect::Sqlite,
            Connection::Postgres(_) => Dialect::Postgres,
        }
    }

    /// Commits if `outcome` is a success, and otherwise leaves nothing changed.
    pub(crate) async fn end<T>(mut self, outcome: Result<T, Error>) -> Result<T, Error> {
        if !self.in_statement {
            self.script(if outcome.is_ok() { "COMMIT" } else { "ROLLBACK" }).await?;
            self.in_transaction = false;
        }
        outcome
    }

    /// Waits for every transaction that has locked one of these tickets.
    pub(crate) async fn lock_each(
        &mut self,
        tickets: impl IntoIterator<Item = &str>,
    ) -> Result<(), Error> {
        // In one order, so that none can wait for another in a circle.
        let keys = BTreeSet::from_iter(tickets.into_iter().map(lock_key));
        if self.dialect() == Dialect::Sqlite || keys.is_empty() {
            return Ok(());
        }
        let locks = keys.iter().map(|key| format!("pg_advisory_xact_lock({TICKET_LOCK}, {key})"));
        self.script(&format!("SELECT {}", Vec::from_iter(locks).join(", "))).await
    }

    /// Runs statements that have no values.
    pub(crate) async fn script(&mut self, text: &str) -> Result<(), Error> {
        self.in_statement = true;
        let script = sqlx::raw_sql(AssertSqlSafe(text));
        on_either!(self, |connection| _ = script.execute(&mut **connection).await?);
        self.in_statement = false;
        Ok(())
    }

    /// Gives the number of rows that it changed.
    pub(crate) async fn run(&mut self, statement: Statement) -> Result<u64, Error> {
        self.in_statement = true;
        let dialect = self.dialect();
        let changed = match &mut self.connection {
            Connection::Sqlite(connection) => {
                let query = statement.query::<Sqlite>(dialect);
                query.execute(&mut **connection).await?.rows_affected()
            }
            Connection::Postgres(connection) => {
                let query = statement.query::<Postgres>(dialect);
                query.execute(&mut **connection).await?.rows_affected()
            }
        };
        self.in_statement = false;
        Ok(changed)
    }

    /// Hands each row of the answer to `take` as it arrives.
    pub(crate) async fn each(
        &mut self,
        statement: Statement,
        take: &mut (dyn FnMut(Row) -> Result<(), Error> + Send),
    ) -> Result<(), Error> {
        let dialect = self.dialect();
        // A statement is parsed and run in two steps, between which a pooler must not switch servers.
        let is_wrapped = dialect == Dialect::Postgres && !self.in_transaction;
        if is_wrapped {
            self.script("BEGIN READ ONLY").await?;
        }
        self.in_statement = true;
        let mut columns: Option<Arc<[String]>> = None;
        macro_rules! stream {
            ($database:ty, $connection:ident) => {{
                let mut rows = statement.query::<$database>(dialect).fetch(&mut **$connection);
                while let Some(row) = rows.try_next().await? {
                    let names = || row.columns().iter().map(|it| it.name().to_owned()).collect();
                    let columns = columns.get_or_insert_with(names).clone();
                    take(Row { columns, values: cells!(row).collect::<Result<_, _>>()? })?;
                }
            }};
        }
        match &mut self.connection {
            Connection::Sqlite(connection) => stream!(Sqlite, connection),
            Connection::Postgres(connection) => stream!(Postgres, connection),
        }
        if is_wrapped {
            self.script("COMMIT").await?;
        }
        self.in_statement = false;
        Ok(())
    }

    pub(crate) async fn rows(&mut self, statement: Statement) -> Result<Vec<Row>, Error> {
        let mut rows = Vec::new();
        let mut keep = |row| {
            rows.push(row);
            Ok(())
        };
        self.each(statement, &mut keep).await?;
        Ok(rows)
    }

    pub(crate) async fn row(&mut self, statement: Statement) -> Result<Option<Row>, Error> {
        Ok(self.rows(statement).await?.pop())
    }

    /// `INSERT INTO {into} VALUES {rows} {rest}` for any number of rows, in their order. Gives
    /// what `rest` returns.
    pub(crate) async fn insert(
        &mut self,
        into: &str,
        rows: Vec<Vec<Value>>,
        rest: &str,
    ) -> Result<Vec<Row>, Error> {
        let (mut rows, mut returned) = (rows.into_iter(), Vec::new());
        while rows.len() > 0 {
            let values = Vec::from_iter(rows.by_ref().take(ROWS_AT_ONCE).map(Value::List));
            let places = vec!["?"; values.len()].join(",");
            let text = format!("INSERT INTO {into} VALUES {places} {rest}");
            returned.extend(self.rows(Statement { text, values }).await?);
        }
        Ok(returned)
    }
}

impl Drop for Session {
    /// Closing a connection that was left halfway rolls it back, whatever state it is in.
    fn drop(&mut self) {
        if self.in_transaction || self.in_statement {
            on_either!(self, |connection| connection.close_on_drop());
        }
    }
}

fn lock_key(name: &str) -> u32 {
    Sha256::digest(name).iter().take(4).fold(0, |all, &it| all << 8 | u32::from(it)) >> 1
}

/// Every setting is local to the transaction, so that a pooler may stand in between.
fn postgres_begin(access: Access, tenant: &str) -> String {
    let hash = lock_key(tenant);
    let (writers, recorders) =
        (format!("{TENANT_WRITERS_LOCK}, {hash}"), format!("{TENANT_RECORDERS_LOCK}, {hash}"));
    // Everyone's lock comes last, so that whoever waits for their tenant's holds up no other tenant.
    let common = format!("pg_advisory_xact_lock_shared({WRITERS_LOCK})");
    let shared = format!("pg_advisory_xact_lock_shared({writers}), {common}");
    let locks = match access {
        Access::Read | Access::Write => shared,
        Access::Record => format!("pg_advisory_xact_lock({recorders}), {shared}"),
        Access::Erase => format!("pg_advisory_xact_lock({writers}), {common}"),
        Access::Alone => format!("pg_advisory_xact_lock({WRITERS_LOCK})"),
    };
    format!(
        "BEGIN ISOLATION LEVEL READ COMMITTED;
         SET LOCAL lock_timeout = '4s';
         SET LOCAL idle_in_transaction_session_timeout = '10s';
         SELECT set_config('synchronous_commit', 'on', true)
             WHERE current_setting('synchronous_commit') = 'off';
         SELECT {locks}"
    )
}
