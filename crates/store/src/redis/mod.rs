//! The store on Redis. One script holds every step, and calls made at the same time share a run.

mod batcher;
pub(crate) mod connection;
mod records;
pub(crate) mod wire;

use std::{sync::Arc, time::Duration};

use tokio::sync::{mpsc, oneshot};

use self::{
    batcher::{Batcher, Request},
    connection::Connection,
    wire::Decode,
};
use crate::{Clock, Error, Settings, feed::Cursor, operation::Operation};

/// The version of the stored format, which every key carries.
const FORMAT: u32 = 1;

/// A tenant's keys, in the order in which `script/tables.lua` names them.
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

/// Past this many waiting requests, callers wait to be let in.
const WAITING_REQUESTS: usize = 16_384;

pub(crate) struct Redis {
    client: redis::Client,
    log_key: String,
    requests: mpsc::Sender<Request>,
}

impl Redis {
    /// With a `clock`, the script uses its time in place of Redis's own.
    pub(crate) fn new(
        url: &str,
        tenant: &str,
        settings: Settings,
        clock: Option<Arc<dyn Clock>>,
    ) -> Result<Self, Error> {
        // The URL may hold a password, so no message repeats it.
        let client = redis::Client::open(url).map_err(|error| {
            Error::Misconfigured(format!(
                "the Redis URL is not valid ({error}); write it as redis://HOST:PORT"
            ))
        })?;
        if tenant.is_empty()
            || !tenant.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        {
            return Err(Error::Misconfigured(format!(
                "the tenant {tenant:?} may hold only letters, digits, - and _"
            )));
        }
        // The braces are a hash tag: they keep a tenant's keys on one node of a cluster.
        let key = |table: &str| format!("mw:{FORMAT}:{{{tenant}}}:{table}");
        let (requests, inbox) = mpsc::channel(WAITING_REQUESTS);
        tokio::spawn(
            Batcher::new(client.clone(), TABLES.map(key).into(), settings, clock).run(inbox),
        );
        Ok(Self { client, log_key: key("log"), requests })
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
        let mut list = Vec::with_capacity(encoded.len() + 3);
        wire::start_list(steps, &mut list);
        list.extend_from_slice(encoded);

        let stopped = || Error::Unavailable("this server is stopping".into());
        let (reply, answer) = oneshot::channel();
        self.requests.send(Request { steps, list, reply }).await.map_err(|_| stopped())?;
        answer.await.map_err(|_| stopped())?
    }
}

/// Waits for the log to grow, on a connection of its own because the wait blocks one.
#[derive(Default)]
pub(crate) struct Listener(Option<Connection>);

impl Listener {
    pub(crate) async fn wait(
        &mut self,
        redis: &Redis,
        cursor: &Cursor,
        at_most: Duration,
    ) -> Result<(), Error> {
        // Put back only after a whole exchange: a dropped wait leaves its connection blocked.
        let mut connection = match self.0.take() {
            Some(connection) => connection,
            None => Connection::open(&redis.client).await?,
        };
        let mut read = redis::cmd("XREAD");
        read.arg("COUNT").arg(1).arg("BLOCK").arg((at_most.as_millis() as u64).max(1));
        read.arg("STREAMS").arg(&redis.log_key).arg(format!("{}-{}", cursor.millis, cursor.number));
        connection.command::<redis::Value>(&read, at_most).await?;
        self.0 = Some(connection);
        Ok(())
    }
}
