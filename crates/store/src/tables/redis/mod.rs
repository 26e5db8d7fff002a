//! The tables on Redis. Reads are plain commands, and one short script checks and writes commits.

mod log;
mod script;
mod traffic;

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use bytes::Bytes;
use matchwright_model::{Id, Text, Time, storage::Error};
use matchwright_redis::{Link, Primary, Server, Writer};
use parking_lot::Mutex;
use redis::{Cmd, FromRedisValue, Value, cmd};
use tokio::time::Instant;

use self::{
    script::{APPLIED, REFUSED, SCRIPT, read_command},
    traffic::{Traffic, bytes_in},
};
use super::{Part, Tables};
use crate::{
    clock::Clock,
    commit::{Commit, Exchange, KeyValue, Refusal, Reply, Verdict},
    format::{Key, Meta, Pack, Table, VERSION, listing},
    records::{Cursor, Health, Page},
};

const NAMES_PER_SCAN: usize = 500;

pub(crate) struct Redis {
    /// For exchanges. Waiting for replicas blocks its connection.
    writer: Writer,
    reader: Link,
    /// Those that are idle.
    listeners: Mutex<Vec<Link>>,
    /// One for each table, and then the meta record's and the log's.
    keys: Vec<String>,
    /// Stands in for Redis's own.
    clock: Option<Arc<dyn Clock>>,
    seen: Mutex<Option<(Meta, Instant)>>,
    traffic: Traffic,
}

/// The answers to some commands, between two readings of the meta record.
struct Reading {
    meta: Meta,
    answers: Vec<Value>,
    /// The first reading as it was stored, if the second was the same: no commit came between.
    steady: Option<Value>,
}

fn parse<T: FromRedisValue>(value: Option<Value>) -> Result<T, Error> {
    let parsed = T::from_redis_value(value.unwrap_or(Value::Nil));
    parsed.map_err(|error| Error::Failed(format!("Redis's answer is unreadable: {error}")))
}

impl Redis {
    pub(crate) fn new(
        url: &str,
        tenant: &str,
        wait_replicas: Option<u32>,
        clock: Option<Arc<dyn Clock>>,
    ) -> Result<Self, Error> {
        let (reader, (listeners, seen)) = (Link::new(url, tenant)?, Default::default());
        let names = Table::ALL.into_iter().map(|(_, name)| name).chain(["meta", "log"]);
        // The braces are a hash tag: they keep a tenant's keys on one node of a cluster.
        let keys = names.map(|name| format!("mw:{VERSION}:{{{tenant}}}:{name}")).collect();
        let writer = Writer::new(reader.another(), wait_replicas);
        Ok(Self { writer, reader, listeners, keys, clock, seen, traffic: Traffic::new() })
    }

    fn key(&self, table: Table) -> &str {
        &self.keys[table as usize]
    }

    fn meta_key(&self) -> &str {
        &self.keys[Table::ALL.len()]
    }

    fn log_key(&self) -> &str {
        &self.keys[Table::ALL.len() + 1]
    }

    /// Replies may come out of order, and the time must not go back.
    fn see(&self, mut meta: Meta) -> Meta {
        let mut seen = self.seen.lock();
        meta.now = seen.map_or(meta.now, |(before, _)| before.now.max(meta.now));
        *seen = Some((meta, Instant::now()));
        meta
    }

    async fn command<T: FromRedisValue>(&self, command: &Cmd) -> Result<T, Error> {
        self.traffic.sleep_off_debt().await;
        let answer = self.reader.command(command, Duration::ZERO).await?;
        self.traffic.charge(bytes_in(&answer));
        parse(Some(answer))
    }

    /// A full Redis refuses `MULTI`, so this is a pipeline that can tell whether it was interrupted.
    async fn ask(&self, link: &Link, commands: Vec<Cmd>) -> Result<Reading, Error> {
        let mut all = redis::pipe();
        all.hget(self.meta_key(), "state");
        commands.into_iter().for_each(|command| _ = all.add_command(command));
        all.hget(self.meta_key(), "state").cmd("TIME");
        self.traffic.sleep_off_debt().await;
        let mut answers: Vec<Value> = link.pipeline(&all).await?;
        self.traffic.charge(answers.iter().map(bytes_in).sum());

        let (seconds, micros): (i64, i64) = parse(answers.pop())?;
        let own_clock = Time::from_micros(seconds * 1_000_000 + micros);
        let clock = self.clock.as_ref().map_or(own_clock, |clock| clock.now());
        let last = answers.pop();
        let first = answers.drain(..answers.len().min(1)).next();
        let steady = first.filter(|first| Some(first) == last.as_ref());
        let stored = Meta::unpack(&mut &*parse::<Vec<u8>>(last)?).unwrap_or_default();
        let meta = self.see(stored.at(clock));
        if clock < stored.clock {
            // The clock was set back, and time stands still until the script has noted that.
            self.run_script(link, meta.now, Vec::new()).await?;
        }
        Ok(Reading { meta, answers, steady })
    }

    async fn with_meta<T: FromRedisValue>(&self, command: Cmd) -> Result<(Meta, T), Error> {
        let Reading { meta, mut answers, .. } = self.ask(&self.reader, vec![command]).await?;
        Ok((meta, parse(answers.pop())?))
    }

    /// Also says whether all of the values held at one moment.
    async fn fetch(
        &self,
        link: &Link,
        keys: Vec<Key>,
    ) -> Result<(Meta, bool, Vec<KeyValue>), Error> {
        let (mut values, mut rest) = (Vec::with_capacity(keys.len()), &keys[..]);
        let Reading { mut meta, mut steady, .. } =
            self.fetch_some(link, &mut rest, &mut values).await?;
        while !rest.is_empty() {
            let next = self.fetch_some(link, &mut rest, &mut values).await?;
            (meta, steady) = (next.meta, steady.filter(|it| Some(it) == next.steady.as_ref()));
        }
        Ok((meta, steady.is_some(), keys.into_iter().zip(values).collect()))
    }

    /// Takes one round trip's keys off the list, and adds their values.
    async fn fetch_some(
        &self,
        link: &Link,
        rest: &mut &[Key],
        values: &mut Vec<Option<Bytes>>,
    ) -> Result<Reading, Error> {
        let keys;
        (keys, *rest) = rest.split_at(rest.len().min(self.traffic.keys_per_read()));
        let commands = keys.chunk_by(|one, next| one.0 == next.0).map(|run| {
            let mut get = cmd(read_command(run[0].0));
            get.arg(self.key(run[0].0));
            run.iter().for_each(|(_, name)| _ = get.arg(name.as_str()));
            get
        });
        let mut reading = self.ask(link, commands.collect()).await?;
        self.traffic.note_read(keys.len(), reading.answers.iter().map(bytes_in).sum());
        let found =
            reading.answers.drain(..).flat_map(|run| run.into_sequence().unwrap_or_default());
        values.extend(found.map(|value| match value {
            Value::BulkString(bytes) => Some(Bytes::from(bytes)),
            Value::Double(score) => Some(score.to_string().into()),
            _ => None,
        }));
        Ok(reading)
    }

    async fn run_script(
        &self,
        link: &Link,
        decided: Time,
        commits: Vec<Commit>,
    ) -> Result<(Vec<Verdict>, Primary), Error> {
        self.traffic.sleep_off_debt().await;
        let (server, clock) = (self.writer.server(), self.clock.as_ref().map(|clock| clock.now()));
        let (count, mut call) = (commits.len(), SCRIPT.key(&self.keys));
        for argument in script::arguments(decided, clock, server.evicts, commits) {
            self.traffic.charge(argument.len());
            call.arg(argument);
        }
        let ((state, verdicts), primary): ((Vec<u8>, Vec<u32>), _) = link.script(&call).await?;
        let meta = Meta::unpack(&mut &*state).filter(|_| verdicts.len() == count);
        self.see(meta.ok_or_else(|| Error::Failed("the script's answer is unreadable".into()))?);

        let mut refusal = Refusal::from(Error::Evicts);
        if !server.evicts && verdicts.contains(&REFUSED) {
            let Server { used_memory, max_memory, .. } = self.writer.inspect_now().await?;
            let short_by = used_memory.saturating_sub(max_memory).max(1);
            refusal = Refusal { error: Error::Full, short_by };
        }
        let verdict = |code| match code {
            APPLIED => Verdict::Applied,
            REFUSED => Verdict::Refused(refusal.clone()),
            _ => Verdict::Conflict,
        };
        Ok((verdicts.into_iter().map(verdict).collect(), primary))
    }
}

#[async_trait]
impl Tables for Redis {
    fn meta(&self) -> Option<Meta> {
        let (meta, when) = (*self.seen.lock())?;
        Some(meta.at(self.clock.as_ref().map_or(meta.clock + when.elapsed(), |it| it.now())))
    }

    async fn exchange(&self, Exchange { now, commits, reads }: Exchange) -> Result<Reply, Error> {
        self.writer.inspect().await?;
        let (link, only_commits) = (&self.writer.link, reads.is_empty() && !commits.is_empty());
        let commit = async {
            if commits.is_empty() {
                return Ok((Vec::new(), None));
            }
            let (verdicts, primary) = self.run_script(link, now, commits).await?;
            Ok((verdicts, Some(primary)))
        };
        let read = async {
            if only_commits {
                return Ok((true, Vec::new()));
            }
            self.fetch(link, reads).await.map(|(_, is_whole, found)| (is_whole, found))
        };
        let ((verdicts, primary), (is_whole, found)) = tokio::try_join!(biased; commit, read)?;
        if let Some(primary) = primary {
            self.writer.wait_for_replicas(primary).await?;
        }
        Ok(Reply { verdicts, found, is_firm: is_whole && !self.writer.waits() })
    }

    async fn read(&self, keys: Vec<Key>) -> Result<(Meta, Vec<KeyValue>), Error> {
        self.fetch(&self.reader, keys).await.map(|(meta, _, found)| (meta, found))
    }

    async fn deadlines(&self, from: Time, most: usize) -> Result<(Meta, Vec<(Text, Time)>), Error> {
        let mut first = cmd("ZRANGEBYSCORE");
        first.arg((
            self.key(Table::Deadlines),
            from.micros(),
            "+inf",
            "WITHSCORES",
            "LIMIT",
            0,
            most,
        ));
        let (meta, found): (_, Vec<(Vec<u8>, f64)>) = self.with_meta(first).await?;
        let deadline = |(name, due): (Vec<u8>, f64)| {
            (Text::from_utf8_lossy(&name), Time::from_micros(due as i64))
        };
        Ok((meta, found.into_iter().map(deadline).collect()))
    }

    async fn scan(&self, table: Table, from: u64) -> Result<Part, Error> {
        let scan = cmd("HSCAN").arg((self.key(table), from, "COUNT", NAMES_PER_SCAN)).take();
        let (next, found): (u64, Vec<(Vec<u8>, Vec<u8>)>) = self.command(&scan).await?;
        let found =
            found.into_iter().map(|(name, value)| (Text::from_utf8_lossy(&name), value.into()));
        Ok((found.collect(), (next != 0).then_some(next)))
    }

    async fn listed(&self, queue: &str) -> Result<Vec<Id>, Error> {
        let ((_, start), mut ids) = (listing(queue, ""), Vec::<Id>::new());
        loop {
            let after = format!("({start}{}", ids.last().map_or("", Id::as_str));
            let mut range = cmd("ZRANGEBYLEX");
            range.arg((self.key(Table::Listings), after, format!("({queue}\x01")));
            let names: Vec<String> = self.command(range.arg(("LIMIT", 0, NAMES_PER_SCAN))).await?;
            ids.extend(names.iter().filter_map(|name| name.strip_prefix(&*start)).map(Id::from));
            if names.len() < NAMES_PER_SCAN {
                return Ok(ids);
            }
        }
    }

    async fn read_log(&self, after: Option<&Cursor>) -> Result<(Page, Cursor), Error> {
        self.page(after).await
    }

    async fn wait_for_log(&self, cursor: &Cursor, at_most: Duration) -> Result<(), Error> {
        self.wait_past(cursor, at_most).await
    }

    async fn tidy(&self) -> Result<(), Error> {
        self.writer.inspect().await?;
        let Some(Meta { now, .. }) = self.meta() else { return Ok(()) };
        let past =
            cmd("ZREMRANGEBYSCORE").arg((self.key(Table::Turns), "-inf", now.micros())).take();
        tokio::try_join!(self.trim_log(now), self.command::<()>(&past)).map(drop)
    }

    async fn purge(&self) -> Result<(), Error> {
        self.command(cmd("UNLINK").arg(&self.keys)).await
    }

    fn set_bytes_per_second(&self, limit: Option<u64>) {
        self.traffic.limit(limit);
    }

    fn fullness(&self) -> f64 {
        let server = self.writer.server();
        if server.max_memory == 0 {
            0.0
        } else {
            server.used_memory as f64 / server.max_memory as f64
        }
    }

    fn health(&self) -> Health {
        let server = self.writer.server();
        let (evicts, replicas_missing) = (server.evicts, server.replicas_missing());
        Health { evicts, replicas_missing, ..Health::default() }
    }
}
