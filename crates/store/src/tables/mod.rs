//! Where a tenant's records lie: in this process, perhaps with a copy in a folder, or on Redis.

mod file;
mod local;
mod log;
mod memory;
mod redis;

use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
pub(crate) use local::Local;
use matchwright_model::{Id, Text, Time, storage::Error};

pub(crate) use self::redis::Redis;
use crate::{
    commit::{Exchange, KeyValue, Reply},
    format::{Key, Meta, Table},
    machine::Source,
    records::{Cursor, Health, Page},
};

/// One part of a table, with where the next part starts unless it was the last.
pub(crate) type Part = (Vec<(Text, Bytes)>, Option<u64>);

#[async_trait]
pub(crate) trait Tables: Send + Sync {
    /// As it was last seen, with its time carried on to now. `None` until it has been seen.
    fn meta(&self) -> Option<Meta>;

    /// Only one is under way at a time. It also sees the [`Meta`].
    async fn exchange(&self, exchange: Exchange) -> Result<Reply, Error>;

    /// Hands the tables themselves to `work`, if nothing has to be written anywhere else.
    fn in_place(&self, _work: &mut dyn FnMut(&mut dyn Source)) -> bool {
        false
    }

    /// Reads in this order, beside any exchange.
    async fn read(&self, keys: Vec<Key>) -> Result<(Meta, Vec<KeyValue>), Error>;

    /// The first deadlines from that time on.
    async fn deadlines(&self, from: Time, most: usize) -> Result<(Meta, Vec<(Text, Time)>), Error>;

    /// The parts together have all that is there throughout, in no order and perhaps twice.
    async fn scan(&self, table: Table, from: u64) -> Result<Part, Error>;

    /// The matches of a queue that have open seats.
    async fn listed(&self, queue: &str) -> Result<Vec<Id>, Error>;

    async fn read_log(&self, after: Option<&Cursor>) -> Result<(Page, Cursor), Error>;

    /// Returns once the log has grown past the cursor, or after `at_most`.
    async fn wait_for_log(&self, cursor: &Cursor, at_most: Duration) -> Result<(), Error>;

    /// Drops old log entries and past turns.
    async fn tidy(&self) -> Result<(), Error>;

    async fn purge(&self) -> Result<(), Error>;

    /// Only tables that other tenants' calls wait for need keep to it.
    fn set_bytes_per_second(&self, _limit: Option<u64>) {}

    /// The share of their own room, apart from any quota, that they have used.
    fn fullness(&self) -> f64 {
        0.0
    }

    fn health(&self) -> Health {
        Health::default()
    }
}
