//! Statements on SQLite. Many rows or keys are a loop over one prepared statement, in one visit to
//! a blocking thread.

use std::{borrow::Cow, sync::Arc};

use rusqlite::{
    Connection, ToSql, params_from_iter,
    types::{ToSqlOutput, ValueRef},
};
use tokio::sync::mpsc;

use super::Loan;
use crate::{
    Error,
    sql::{
        Insert, Lookup, Row, Statement, Value,
        statement::places,
        value::{escape, unescape},
    },
};

/// A long answer is handed over in parts of this many rows.
const PART: usize = 256;

/// It has no loan while at work, or after that work was dropped.
pub(crate) struct Link(Option<Loan>);

impl Link {
    pub(super) fn new(loan: Loan) -> Self {
        Self(Some(loan))
    }

    pub(super) async fn work<T: Send + 'static>(
        &mut self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, Error> {
        let lost = || Error::Unavailable("a statement was cut short".into());
        let mut loan = self.0.take().ok_or_else(lost)?;
        let done = tokio::task::spawn_blocking(move || (loan.work(work), loan));
        let (outcome, loan) = done.await.map_err(|_| lost())?;
        self.0 = Some(loan);
        outcome
    }

    pub(crate) async fn end(&mut self, commits: bool) -> Result<(), Error> {
        if commits {
            self.script("COMMIT").await?;
            let writer = self.0.iter().filter(|loan| Arc::ptr_eq(&loan.rack, &loan.pool.writer));
            writer.for_each(|loan| loan.pool.checkpoint_soon());
        }
        Ok(())
    }

    pub(crate) async fn script(&mut self, text: &str) -> Result<(), Error> {
        let text = text.to_owned();
        self.work(move |db| db.execute_batch(&text)).await
    }

    pub(crate) async fn run(
        &mut self,
        Statement { text, values }: Statement,
    ) -> Result<u64, Error> {
        self.work(move |db| Ok(db.prepare_cached(&text)?.execute(params_from_iter(values))? as u64))
            .await
    }

    pub(crate) async fn each(
        &mut self,
        Statement { text, values }: Statement,
        take: &mut (dyn FnMut(Row) -> Result<(), Error> + Send),
    ) -> Result<(), Error> {
        let (sender, mut parts) = mpsc::channel::<Vec<Row>>(2);
        let reading = self.work(move |db| {
            let mut part = Vec::new();
            visit(db, &Lookup::new(text, [values]), |row| {
                part.push(row);
                part.len() < PART || sender.blocking_send(std::mem::take(&mut part)).is_ok()
            })?;
            _ = sender.blocking_send(part);
            Ok(())
        });
        let taking = async move {
            while let Some(part) = parts.recv().await {
                part.into_iter().try_for_each(&mut *take)?;
            }
            Ok(())
        };
        let (read, taken) = tokio::join!(reading, taking);
        read.and(taken)
    }

    pub(crate) async fn look_up(&mut self, lookups: Vec<Lookup>) -> Result<Vec<Vec<Row>>, Error> {
        self.work(move |db| {
            // Outside a transaction, each key would lock the file afresh.
            let is_wrapped = db.is_autocommit();
            if is_wrapped {
                db.prepare_cached("BEGIN")?.execute([])?;
            }
            let mut found = Vec::new();
            for lookup in &lookups {
                let mut rows = Vec::new();
                visit(db, lookup, |row| {
                    rows.push(row);
                    true
                })?;
                found.push(rows);
            }
            if is_wrapped {
                db.prepare_cached("COMMIT")?.execute([])?;
            }
            Ok(found)
        })
        .await
    }

    pub(crate) async fn delete(&mut self, table: &str, condition: Lookup) -> Result<(), Error> {
        let text = format!("DELETE FROM {table} WHERE {}", condition.text);
        self.work(move |db| {
            let mut statement = db.prepare_cached(&text)?;
            let mut keys = condition.keys.into_iter();
            keys.try_for_each(|key| statement.execute(params_from_iter(key)).map(drop))
        })
        .await
    }

    pub(crate) async fn insert(&mut self, inserts: Vec<Insert>) -> Result<u64, Error> {
        self.work(move |db| {
            let mut count = 0;
            inserts.into_iter().try_for_each(|insert| write(db, insert, |_| count += 1))?;
            Ok(count)
        })
        .await
    }

    pub(crate) async fn insert_giving(
        &mut self,
        insert: Insert,
        column: &'static str,
    ) -> Result<Vec<String>, Error> {
        self.work(move |db| {
            let (place, mut given) = (insert.columns().position(|it| it == column), Vec::new());
            write(db, insert, |mut row| {
                if let Some(Value::Text(text)) = place.map(|place| row.swap_remove(place)) {
                    given.extend(text.map(String::from));
                }
            })?;
            Ok(given)
        })
        .await
    }
}

/// Goes on for as long as `take` says to.
fn visit(
    db: &Connection,
    Lookup { text, keys }: &Lookup,
    mut take: impl FnMut(Row) -> bool,
) -> rusqlite::Result<()> {
    let (mut query, mut names) = (db.prepare_cached(text)?, None::<Arc<[String]>>);
    for key in keys {
        let mut rows = query.query(params_from_iter(key))?;
        while let Some(row) = rows.next()? {
            let asked: &rusqlite::Statement<'_> = row.as_ref();
            let columns =
                names.get_or_insert_with(|| asked.column_names().map(String::from).collect());
            let cells = (0..columns.len()).map(|place| row.get_ref(place).map(cell));
            if !take(Row { values: cells.collect::<Result<_, _>>()?, columns: columns.clone() }) {
                return Ok(());
            }
        }
    }
    Ok(())
}

fn write(
    db: &Connection,
    insert: Insert,
    mut written: impl FnMut(Vec<Value>),
) -> rusqlite::Result<()> {
    let places = places(insert.columns().count());
    let Insert { into, rows, on_conflict } = insert;
    let text = format!("INSERT INTO {into} VALUES ({places}) ON CONFLICT {on_conflict}");
    let mut statement = db.prepare_cached(&text)?;
    for row in rows {
        if statement.execute(params_from_iter(&row))? > 0 {
            written(row);
        }
    }
    Ok(())
}

fn cell(stored: ValueRef<'_>) -> Value {
    match stored {
        ValueRef::Null => Value::Int(None),
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) => number.into(),
        ValueRef::Text(text) => Value::Text(Some(unescape(&String::from_utf8_lossy(text)))),
        ValueRef::Blob(bytes) => Value::Bytes(bytes.into()),
    }
}

impl ToSql for Value {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        Ok(ToSqlOutput::Borrowed(match self {
            Self::Int(number) => number.map_or(ValueRef::Null, ValueRef::Integer),
            Self::Real(number) => number.map_or(ValueRef::Null, ValueRef::Real),
            Self::Text(text) => match text.as_deref().map(escape) {
                None => ValueRef::Null,
                Some(Cow::Borrowed(text)) => ValueRef::Text(text.as_bytes()),
                Some(Cow::Owned(text)) => return Ok(ToSqlOutput::Owned(text.into())),
            },
            Self::Bytes(bytes) => ValueRef::Blob(bytes),
            Self::List(_) => unreachable!("lists were spelt out"),
        }))
    }
}
