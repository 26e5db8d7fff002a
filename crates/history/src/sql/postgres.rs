//! Statements on PostgreSQL. Many rows or keys are one statement, with an array for each column.
//! Nothing outlasts a transaction, so that a pooler may stand in between.

use std::{sync::Arc, time::Duration};

use futures::TryStreamExt;
use matchwright_config::SecretUrl;
use matchwright_model::Text;
use sha2::{Digest, Sha256};
use sqlx::{
    AssertSqlSafe, Column, PgPool, Postgres, Row as _, TypeInfo,
    pool::PoolConnection,
    postgres::{PgArguments, PgPoolOptions, PgRow},
};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::{
    Access, Insert, Lookup, Row, Statement, Value, postgres_url,
    statement::places,
    value::{escape, unescape},
};
use crate::Error;

/// How long a call waits for a connection.
const PATIENCE: Duration = Duration::from_secs(2);

/// Advisory locks have two keys. The first here spells "mwhs". The others' second is a hash of a
/// tenant's name.
const WRITERS_LOCK: &str = "1836542067, 1";
const TENANT_WRITERS_LOCK: i32 = 1_836_542_068;
const TENANT_RECORDERS_LOCK: i32 = 1_836_542_069;
const TENANT_RATINGS_LOCK: i32 = 1_836_542_071;
const TENANT_RANKS_LOCK: i32 = 1_836_542_072;

/// For tables that fill and empty faster than their statistics follow.
const BY_INDEX: &str = "SET LOCAL jit = off; SET LOCAL enable_seqscan = off;
    SET LOCAL enable_bitmapscan = off; SET LOCAL enable_sort = off";

type Query = sqlx::query::Query<'static, Postgres, PgArguments>;

pub(crate) struct Pool {
    connections: PgPool,
    /// A quarter of the connections are for results alone.
    beside_results: Arc<Semaphore>,
}

pub(crate) struct Link {
    connection: PoolConnection<Postgres>,
    in_transaction: bool,
    in_statement: bool,
    _turn: Option<OwnedSemaphorePermit>,
}

impl Pool {
    pub(super) fn open(url: &SecretUrl, connections: u32) -> Result<Self, Error> {
        // The URL is not shown, as a misspelt parameter may hold the password.
        let options = postgres_url::options(url)
            .map_err(|mistake| Error::Misconfigured(format!("history.url {mistake}")))?;
        let pool = PgPoolOptions::new().max_connections(connections).acquire_timeout(PATIENCE);
        Ok(Self {
            connections: pool.connect_lazy_with(options),
            beside_results: Arc::new(Semaphore::new((connections - connections / 4) as usize)),
        })
    }

    pub(super) async fn link(&self, access: Access, tenant: &str) -> Result<Link, Error> {
        let acquiring = async {
            let turn = match access {
                Access::Results => None,
                _ => self.beside_results.clone().acquire_owned().await.ok(),
            };
            Ok::<_, Error>((turn, self.connections.acquire().await.map_err(Error::of_connecting)?))
        };
        let acquired = tokio::time::timeout(PATIENCE, acquiring).await;
        let (_turn, connection) = acquired.map_err(|_| Error::crowded())??;
        let in_transaction = access != Access::Read;
        let mut link = Link { connection, in_transaction, in_statement: false, _turn };
        if in_transaction {
            link.script(&begin(access, tenant)).await?;
        }
        Ok(link)
    }

    pub(super) async fn close(&self) {
        self.connections.close().await;
    }
}

impl Link {
    pub(super) async fn end(&mut self, commits: bool) -> Result<(), Error> {
        if !self.in_statement {
            self.script(if commits { "COMMIT" } else { "ROLLBACK" }).await?;
            self.in_transaction = false;
        }
        Ok(())
    }

    pub(super) async fn lock_ratings(&mut self, tenant: &str) -> Result<(), Error> {
        let key = lock_key(tenant);
        self.script(&format!("SELECT pg_advisory_xact_lock({TENANT_RATINGS_LOCK}, {key})")).await
    }

    pub(super) async fn script(&mut self, text: &str) -> Result<(), Error> {
        self.in_statement = true;
        sqlx::raw_sql(AssertSqlSafe(text)).execute(&mut *self.connection).await?;
        self.in_statement = false;
        Ok(())
    }

    pub(super) async fn run(&mut self, statement: Statement) -> Result<u64, Error> {
        self.execute(query(&statement.text, vec![statement.values], |text, _| text)).await
    }

    pub(super) async fn each(
        &mut self,
        statement: Statement,
        take: &mut (dyn FnMut(Row) -> Result<(), Error> + Send),
    ) -> Result<(), Error> {
        let query = query(&statement.text, vec![statement.values], |text, _| text);
        self.fetch(vec![(0, query)], &mut |_, row| take(row)).await
    }

    pub(super) async fn look_up(&mut self, lookups: Vec<Lookup>) -> Result<Vec<Vec<Row>>, Error> {
        let mut found = Vec::from_iter(lookups.iter().map(|_| Vec::new()));
        let asked = lookups.into_iter().enumerate().filter(|(_, it)| !it.keys.is_empty());
        let queries =
            asked.map(|(place, it)| (place, query(&it.text, it.keys, for_each))).collect();
        let mut keep = |place: usize, row: Row| {
            found[place].push(row);
            Ok(())
        };
        self.fetch(queries, &mut keep).await?;
        Ok(found)
    }

    pub(super) async fn delete(&mut self, table: &str, condition: Lookup) -> Result<(), Error> {
        let query = query(&condition.text, condition.keys, |condition, keys| {
            let rows =
                for_each(format!("SELECT ctid AS place FROM {table} WHERE {condition}"), keys);
            format!("DELETE FROM {table} WHERE ctid = ANY (ARRAY ({rows}))")
        });
        self.execute(query).await.map(drop)
    }

    pub(super) async fn insert(&mut self, inserts: Vec<Insert>) -> Result<u64, Error> {
        let mut count = 0;
        for insert in inserts {
            count += self.execute(insertion(insert, "")).await?;
        }
        Ok(count)
    }

    pub(super) async fn insert_giving(
        &mut self,
        insert: Insert,
        column: &str,
    ) -> Result<Vec<String>, Error> {
        let (query, mut given) = (insertion(insert, &format!("RETURNING {column}")), Vec::new());
        let mut keep = |_: usize, row: Row| {
            given.push(row.string(column));
            Ok(())
        };
        self.fetch(vec![(0, query)], &mut keep).await?;
        Ok(given)
    }

    async fn execute(&mut self, query: Query) -> Result<u64, Error> {
        self.in_statement = true;
        let changed = query.execute(&mut *self.connection).await?.rows_affected();
        self.in_statement = false;
        Ok(changed)
    }

    /// `take` gets each row with the number that its query came with.
    async fn fetch(
        &mut self,
        queries: Vec<(usize, Query)>,
        take: &mut (dyn FnMut(usize, Row) -> Result<(), Error> + Send),
    ) -> Result<(), Error> {
        // A statement is parsed and run in two steps, between which a pooler must not switch servers.
        if !self.in_transaction {
            self.script("BEGIN READ ONLY; SET LOCAL jit = off").await?;
        }
        self.in_statement = true;
        for (number, query) in queries {
            let (mut rows, mut names) = (query.fetch(&mut *self.connection), None::<Arc<[String]>>);
            while let Some(row) = rows.try_next().await? {
                let named = || row.columns().iter().map(|it| it.name().to_owned()).collect();
                let columns = names.get_or_insert_with(named).clone();
                take(number, Row { columns, values: cells(&row)? })?;
            }
        }
        if !self.in_transaction {
            self.script("COMMIT").await?;
        }
        self.in_statement = false;
        Ok(())
    }
}

impl Drop for Link {
    /// Closing a connection that was left halfway rolls it back, whatever state it is in.
    fn drop(&mut self) {
        if self.in_transaction || self.in_statement {
            self.connection.close_on_drop();
        }
    }
}

fn cells(row: &PgRow) -> Result<Vec<Value>, sqlx::Error> {
    let cell = |place: usize| {
        Ok(match row.column(place).type_info().name() {
            "INT8" => Value::Int(row.try_get_unchecked(place)?),
            "FLOAT8" => Value::Real(row.try_get_unchecked(place)?),
            "BYTEA" => {
                row.try_get_unchecked::<Option<_>, _>(place)?.map_or(Value::Int(None), Value::Bytes)
            }
            _ => Value::Text(row.try_get::<Option<&str>, _>(place)?.map(unescape)),
        })
    };
    (0..row.len()).map(cell).collect()
}

/// The offset makes it a look into an index for each key, however stale the statistics.
fn for_each(text: String, keys: Option<String>) -> String {
    match keys {
        Some(keys) => format!("SELECT found.* FROM {keys}, LATERAL ({text} OFFSET 0) AS found"),
        None => text,
    }
}

fn insertion(insert: Insert, returning: &str) -> Query {
    let places = places(insert.columns().count());
    let Insert { into, rows, on_conflict } = insert;
    query(&places, rows, |cells, rows| {
        let from = rows.map(|rows| format!("FROM {rows}")).unwrap_or_default();
        format!("INSERT INTO {into} SELECT {cells} {from} ON CONFLICT {on_conflict} {returning}")
    })
}

/// Each `?` of `text` becomes a parameter if all rows agree on its value, and otherwise a column of
/// a table of them. `whole` gets that text, and the table if there is one.
fn query(
    text: &str,
    rows: Vec<Vec<Value>>,
    whole: impl FnOnce(String, Option<String>) -> String,
) -> Query {
    let mut columns = vec![Vec::new(); rows.first().map_or(0, Vec::len)];
    for row in rows {
        columns.iter_mut().zip(row).for_each(|(column, value)| column.push(value));
    }
    let (mut spelt, mut arrays, mut names) = (String::new(), Vec::new(), Vec::new());
    for (place, piece) in text.split('?').enumerate() {
        spelt += piece;
        let (Some(column), number) = (columns.get_mut(place), place + 1) else { continue };
        if column[1..].iter().all(|value| *value == column[0]) {
            column.truncate(1);
            spelt += &format!("${number}");
        } else {
            spelt += &format!("given.c{number}");
            arrays.push(format!("${number}"));
            names.push(format!("c{number}"));
        }
    }
    let table = (!arrays.is_empty())
        .then(|| format!("unnest({}) AS given ({})", arrays.join(","), names.join(",")));
    // Behind a pooler, the next transaction is on a connection that never saw the statement.
    let query = sqlx::query(AssertSqlSafe(whole(spelt, table))).persistent(false);
    columns.into_iter().fold(query, bind)
}

/// One value as itself, and several as an array.
fn bind(query: Query, column: Vec<Value>) -> Query {
    macro_rules! bind_all {
        ($kind:ident, $convert:expr) => {{
            let of_kind = |value| if let Value::$kind(it) = value { $convert(it) } else { None };
            let mut all = Vec::from_iter(column.into_iter().map(of_kind));
            if all.len() == 1 { query.bind(all.remove(0)) } else { query.bind(all) }
        }};
    }
    let escaped = |text: Option<Text>| text.map(|text| escape(&text).into_owned());
    match column[0] {
        Value::Int(_) => bind_all!(Int, std::convert::identity),
        Value::Real(_) => bind_all!(Real, std::convert::identity),
        Value::Text(_) => bind_all!(Text, escaped),
        Value::Bytes(_) => bind_all!(Bytes, Some),
        Value::List(_) => unreachable!("lists were spelt out"),
    }
}

fn lock_key(name: &str) -> u32 {
    Sha256::digest(name).iter().take(4).fold(0, |all, &it| all << 8 | u32::from(it)) >> 1
}

fn begin(access: Access, tenant: &str) -> String {
    let hash = lock_key(tenant);
    let (writers, recorders) =
        (format!("{TENANT_WRITERS_LOCK}, {hash}"), format!("{TENANT_RECORDERS_LOCK}, {hash}"));
    // Everyone's lock comes last, so that whoever waits for their tenant's holds up no other tenant.
    let common = format!("pg_advisory_xact_lock_shared({WRITERS_LOCK})");
    let shared = format!("pg_advisory_xact_lock_shared({writers}), {common}");
    let locks = match access {
        Access::Read | Access::Snapshot => {
            return format!("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {BY_INDEX}");
        }
        Access::Write | Access::Results => shared,
        Access::Rank => format!(
            "pg_advisory_xact_lock({TENANT_RANKS_LOCK}, {hash}), {shared};
             SET LOCAL synchronous_commit = off; {BY_INDEX}"
        ),
        Access::Record => format!("pg_advisory_xact_lock({recorders}), {shared}"),
        Access::Erase => format!("pg_advisory_xact_lock({writers}), {common}"),
        Access::Alone => format!("pg_advisory_xact_lock({WRITERS_LOCK})"),
    };
    format!(
        "BEGIN ISOLATION LEVEL READ COMMITTED;
         SET LOCAL lock_timeout = '4s';
         SET LOCAL idle_in_transaction_session_timeout = '10s';
         SET LOCAL jit = off;
         SELECT set_config('synchronous_commit', 'on', true)
             WHERE current_setting('synchronous_commit') = 'off';
         SELECT {locks}"
    )
}
