//! One way to speak to SQLite and PostgreSQL, so that each query is written once.

mod pools;
mod postgres_url;
mod session;
mod statement;
mod temporary;
mod value;

pub(crate) use pools::Pools;
pub(crate) use session::{Access, Session};
pub(crate) use statement::{Statement, sql};
pub(crate) use value::{Row, Value, values};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    Sqlite,
    Postgres,
}
