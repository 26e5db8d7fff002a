//! The store on Redis. One script holds every step, and calls made at the same time share a run.

mod batcher;
mod cluster;
mod connection;
#[cfg(test)]
mod fuzz;
pub(crate) mod link;
mod pace;
mod records;
mod sentinel;
pub(crate) mod url;
pub(crate) mod wire;

use std::{sync::Arc, time::Duration};

use tokio::sync::{Semaphore, mpsc, oneshot};

use self::{
    batcher::{Batcher, Request},
    link::Link,
    wire::Decode,
};
use crate::{Clock, Error, Settings, feed::Cursor, operation::Operation};

/// The version of the stored format, which every key carries.
const FORMAT: u32 = 1;

/// A tenant's keys, in the order in which `script/records.lua` names them.
pub(crate) const TABLES: [&str; 19] = [
    "meta",
    "log",
    "deadlines",
    "turns",
    "tickets",
    "ticket-bodies",
    "assignments",
    "edits",
    "keys",
    "player-tickets",
    "player-matches",
    "matches",
    "match-bodies",
    "backfills",
    "opening-listings",
    "openings",
    "cooldowns",
    "outages",
    "notes",
];

/// Redis does nothing else during a script, so a request stops growing at either bound.
const STEPS_PER_REQUEST: usize = 500;
const BYTES_PER_REQUEST: usize = 64 * 1024;

/// The room for requests that wait for Redis, each counted as no less than the smallest size.
/// With none left a call fails at once, where a longer queue would only make every call late.
const WAITING_BYTES: usize = 128 << 20;
const SMALLEST_REQUEST_BYTES: usize = 2 << 10;

pub(crate) struct Redis {
    /// For what is no step of the script.
    link: Link,
    keys: Vec<String>,
    log_key: String,
    requests: mpsc::UnboundedSender<Request>,
    room: Arc<Semaphore>,
}

impl Redis {
    /// With a `clock`, the script uses its time in place of Redis's own.
    pub(crate) fn new(
        url: &str,
        tenant: &str,
        settings: Settings,
        clock: Option<Arc<dyn Clock>>,
    ) -> Result<Self, Error> {
        let link = Link::new(url, tenant)?;
        if tenant.is_empty()
            || !tenant.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        {
            return Err(Error::Misconfigured(format!(
                "the tenant {tenant:?} may hold only letters, digits, - and _"
            )));
        }
        // The braces are a hash tag: they keep a tenant's keys on one node of a cluster.
        let key = |table: &str| format!("mw:{FORMAT}:{{{tenant}}}:{table}");
        let (keys, (requests, inbox)) = (Vec::from(TABLES.map(key)), mpsc::unbounded_channel());
        tokio::spawn(Batcher::new(link.another(), keys.clone(), settings, clock).run(inbox));
        let room = Arc::new(Semaphore::new(WAITING_BYTES));
        Ok(Self { link, keys, log_key: key("log"), requests, room })
    }

    pub(crate) async fn purge(&self) -> Result<(), Error> {
        self.link.another().command(redis::cmd("UNLINK").arg(&self.keys), Duration::ZERO).await
    }

    pub(crate) async fn run<O: Operation>(
        &self,
        operations: Vec<O>,
    ) -> Result<Vec<O::Output>, Error> {
        let mut outputs = Vec::with_capacity(operations.len());
        let mut operations = operations.into_iter();
        while operations.len() > 0 {
            let (mut steps, mut encoded) = (0, Vec::new());
            while steps < STEPS_PER_REQUEST
                && encoded.len() < BYTES_PER_REQUEST
                && let Some(operation) = operations.next()
            {
                operation.encode(&mut encoded);
                steps += 1;
            }
            let answer: Option<Vec<_>> = Decode::decode(&mut &*self.send(steps, &encoded).await?)?;
            let full = || {
                Error::Unavailable("Redis has reached its maxmemory, and takes nothing new".into())
            };
            outputs.append(&mut answer.ok_or_else(full)?);
        }
        Ok(outputs)
    }

    async fn send(&self, steps: usize, encoded: &[u8]) -> Result<Vec<u8>, Error> {
        let size = encoded.len().clamp(SMALLEST_REQUEST_BYTES, WAITING_BYTES) as u32;
        let Ok(_room) = self.room.clone().try_acquire_many_owned(size) else {
            return Err(Error::Unavailable("too many calls are waiting for Redis".into()));
        };
        let mut list = Vec::with_capacity(encoded.len() + 3);
        wire::start_list(steps, &mut list);
        list.extend_from_slice(encoded);

        let stopped = || Error::Unavailable("this server is stopping".into());
        let (reply, answer) = oneshot::channel();
        self.requests.send(Request { steps, list, reply, _room }).map_err(|_| stopped())?;
        answer.await.map_err(|_| stopped())?
    }
}

/// Waits for the log to grow, on a connection of its own because the wait blocks one.
#[derive(Default)]
pub(crate) struct Listener(Option<Link>);

impl Listener {
    pub(crate) async fn wait(
        &mut self,
        redis: &Redis,
        cursor: &Cursor,
        at_most: Duration,
    ) -> Result<(), Error> {
        // Put back only after a whole exchange: a dropped wait leaves its connection blocked.
        let link = self.0.take().unwrap_or_else(|| redis.link.another());
        let mut read = redis::cmd("XREAD");
        read.arg("COUNT").arg(1).arg("BLOCK").arg((at_most.as_millis() as u64).max(1));
        read.arg("STREAMS").arg(&redis.log_key).arg(format!("{}-{}", cursor.millis, cursor.number));
        link.command::<redis::Value>(&read, at_most).await?;
        self.0 = Some(link);
        Ok(())
    }
}
