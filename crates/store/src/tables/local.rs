//! The tables in this process's memory, with or without a file behind them.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Weak},
    time::Duration,
};

use async_trait::async_trait;
use matchwright_model::{Id, Text, Time, storage::Error};
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::watch;

use super::{Part, Tables, file::File, memory::Memory};
use crate::{
    clock::Clock,
    commit::{Exchange, KeyValue, Reply, Verdict},
    format::{Key, Meta, Table, from_digits, listing},
    machine::Source,
    records::{Cursor, Page},
};

const VALUES_PER_SCAN: usize = 2_000;

/// A file has one owner. A tenant that is opened again while it is still closing gets the same one.
static OPEN_FILES: Mutex<Vec<(PathBuf, Weak<Parts>)>> = Mutex::new(Vec::new());

/// Clones share the tables.
#[derive(Clone)]
pub(crate) struct Local(Arc<Parts>);

struct Parts {
    memory: Mutex<Memory>,
    /// Whoever holds it is the only writer.
    file: Option<Mutex<File>>,
    clock: Arc<dyn Clock>,
    log_end: watch::Sender<u64>,
}

impl Local {
    pub(crate) fn in_memory(clock: Arc<dyn Clock>) -> Self {
        Self::of(Memory::default(), None, clock)
    }

    pub(crate) fn in_folder(
        folder: &Path,
        tenant: &str,
        clock: Arc<dyn Clock>,
    ) -> Result<Self, Error> {
        let (path, mut open) = (File::path(folder, tenant), OPEN_FILES.lock());
        open.retain(|(_, parts)| parts.strong_count() > 0);
        if let Some(parts) = open.iter().find(|it| it.0 == path).and_then(|it| it.1.upgrade()) {
            return Ok(Self(parts));
        }
        let (file, memory) = File::open(path.clone())?;
        let local = Self::of(memory, Some(file), clock);
        open.push((path, Arc::downgrade(&local.0)));
        Ok(local)
    }

    fn of(memory: Memory, file: Option<File>, clock: Arc<dyn Clock>) -> Self {
        let (memory, file, log_end) = (memory.into(), file.map(Mutex::new), Default::default());
        Self(Arc::new(Parts { memory, file, clock, log_end }))
    }

    #[cfg(test)]
    pub(crate) fn limit_file(&self, pages: u32) {
        self.0.file.iter().for_each(|file| file.lock().limit(pages));
    }

    /// With its time brought up to date.
    fn memory(&self) -> MutexGuard<'_, Memory> {
        let mut memory = self.0.memory.lock();
        memory.meta = memory.meta.at(self.0.clock.now());
        memory
    }

    fn change(&self, work: impl FnOnce(&mut Memory)) {
        let mut memory = self.memory();
        work(&mut memory);
        let end = memory.log.end();
        self.0.log_end.send_if_modified(|known| std::mem::replace(known, end) != end);
    }

    /// Nobody sees a commit before the file has it.
    fn commit(&self, exchange: Exchange) -> Result<Vec<Verdict>, Error> {
        let file = self.0.file.as_ref().map(Mutex::lock);
        let mut memory = self.memory();
        memory.meta.now = memory.meta.now.max(exchange.now);
        let ((verdicts, written), mut meta) = (memory.judge(&exchange.commits), memory.meta);
        drop(memory);
        let applied = || verdicts.iter().map(|verdict| matches!(verdict, Verdict::Applied));
        let _only_writer = match file {
            Some(mut file) => {
                let commits = exchange.commits.iter().zip(applied()).filter(|it| it.1);
                commits.for_each(|(commit, _)| commit.tally.add_to(&mut meta));
                file.write(meta, written)?;
                Some(file)
            }
            None => None,
        };
        self.change(|memory| {
            let commits = exchange.commits.into_iter().zip(applied()).filter(|it| it.1);
            commits.for_each(|(commit, _)| memory.take(commit));
        });
        Ok(verdicts)
    }

    /// Off the async threads, if there is a file to wait for.
    async fn with_file<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        if self.0.file.is_none() {
            return work(self);
        }
        let local = self.clone();
        let done = tokio::task::spawn_blocking(move || work(&local)).await;
        done.unwrap_or_else(|stopped| Err(Error::Unavailable(stopped.to_string())))
    }
}

#[async_trait]
impl Tables for Local {
    fn meta(&self) -> Option<Meta> {
        Some(self.memory().meta)
    }

    async fn exchange(&self, mut exchange: Exchange) -> Result<Reply, Error> {
        let (reads, mut verdicts) = (std::mem::take(&mut exchange.reads), Vec::new());
        if !exchange.commits.is_empty() {
            verdicts = self.with_file(|local| local.commit(exchange)).await?;
        }
        Ok(Reply { verdicts, found: self.read(reads).await?.1, is_firm: true })
    }

    fn in_place(&self, work: &mut dyn FnMut(&mut dyn Source)) -> bool {
        self.0.file.is_none().then(|| self.change(|memory| work(memory))).is_some()
    }

    async fn read(&self, keys: Vec<Key>) -> Result<(Meta, Vec<KeyValue>), Error> {
        let memory = self.memory();
        let found = keys.into_iter().map(|key| {
            let value = memory.value(&key).cloned();
            (key, value)
        });
        Ok((memory.meta, found.collect()))
    }

    async fn deadlines(&self, from: Time, most: usize) -> Result<(Meta, Vec<(Text, Time)>), Error> {
        let memory = self.memory();
        let first = memory.deadlines.range((from, Text::default())..).take(most);
        Ok((memory.meta, first.map(|(due, name)| (name.clone(), *due)).collect()))
    }

    /// From the end, since a removal moves the last value into the gap, and never one past the scan.
    async fn scan(&self, table: Table, from: u64) -> Result<Part, Error> {
        let values = &self.memory().values[table as usize];
        let end = if from == 0 { values.len() } else { values.len().min(from as usize) };
        let start = end.saturating_sub(VALUES_PER_SCAN);
        let part = values[start..end].iter().map(|(name, value)| (name.clone(), value.clone()));
        Ok((part.collect(), (start > 0).then_some(start as u64)))
    }

    async fn listed(&self, queue: &str) -> Result<Vec<Id>, Error> {
        let (memory, (_, start)) = (self.memory(), listing(queue, ""));
        let ids = memory.listings.range(start.clone()..).map_while(|it| it.strip_prefix(&*start));
        Ok(ids.map(Id::from).collect())
    }

    async fn read_log(&self, after: Option<&Cursor>) -> Result<(Page, Cursor), Error> {
        let memory = self.memory();
        Ok(memory.log.page(after, memory.meta.now))
    }

    async fn wait_for_log(&self, cursor: &Cursor, at_most: Duration) -> Result<(), Error> {
        let mut end = self.0.log_end.subscribe();
        _ = tokio::time::timeout(at_most, end.wait_for(|&end| end != cursor.number)).await;
        Ok(())
    }

    async fn tidy(&self) -> Result<(), Error> {
        self.change(|Memory { meta, values, log, .. }| {
            log.trim(meta.now);
            values[Table::Turns as usize].retain(|_, next| from_digits(next) > Some(meta.now));
        });
        self.with_file(|local| local.0.file.iter().try_for_each(|file| file.lock().sync())).await
    }

    async fn purge(&self) -> Result<(), Error> {
        self.with_file(|local| {
            let mut file = local.0.file.as_ref().map(Mutex::lock);
            file.iter_mut().try_for_each(|file| file.clear())?;
            local.change(|memory| {
                let Meta { now, clock, sequence, .. } = memory.meta;
                let meta = Meta { now, clock, sequence, ..Meta::default() };
                *memory = Memory { meta, log: memory.log.purged(), ..Memory::default() };
            });
            Ok(())
        })
        .await
    }
}
