//! What studios store, and what their functions leave behind: modules, applied queues, logs,
//! recordings and the audit list. It is apart from the tickets, so that nothing here waits in their batches.
//!
//! The shelf holds three kinds of thing, all opaque to it:
//! - *entries* last until they are removed, and can be listed and watched by table;
//! - *notes* are small, expire, and may be lost in a crash;
//! - *blobs* are large and never change.
//!
//! Part of Matchwright's binaries. It has no stable API.

pub mod files;
mod folder;
mod memory;
mod redis;
#[cfg(test)]
mod tests;

use std::{path::Path, sync::Arc, time::Duration};

use bytes::Bytes;

use self::{folder::Folder, memory::Memory, redis::Redis};
use matchwright_model::storage::{Error, check_tenant};

/// The version of the layout, which every key and path carries.
const FORMAT: u32 = 1;

/// Each lost race means that another writer won, so only a very large fleet gets this far.
const ATTEMPTS: u64 = 50;

/// One tenant's shelf. Clones share it.
#[derive(Clone)]
pub struct Shelf(Arc<Engine>);

enum Engine {
    Memory(Memory),
    Folder(Folder),
    Redis(Redis),
}

/// A table of entries.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ShelfTable {
    Functions,
    Queues,
    Audit,
    Experiments,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Entry(ShelfTable),
    Note,
    Blob,
}

impl Place {
    fn name(self) -> &'static str {
        match self {
            Self::Entry(ShelfTable::Functions) => "functions",
            Self::Entry(ShelfTable::Queues) => "queues",
            Self::Entry(ShelfTable::Audit) => "audit",
            Self::Entry(ShelfTable::Experiments) => "experiments",
            Self::Note => "notes",
            Self::Blob => "blobs",
        }
    }
}

/// Replaces `old` with `new`, where `None` is absence.
struct Swap {
    place: Place,
    name: String,
    old: Option<Bytes>,
    new: Option<Bytes>,
    life: Option<Duration>,
}

/// Calls a method that all three engines have.
macro_rules! on_engine {
    ($shelf:expr, $method:ident($($argument:expr),*)) => {
        match &*$shelf.0 {
            Engine::Memory(memory) => Ok(memory.$method($($argument),*)),
            Engine::Folder(folder) => {
                folder.off_thread(move |folder| folder.$method($($argument),*)).await
            }
            Engine::Redis(redis) => redis.$method($($argument),*).await,
        }
    };
}

impl Default for Shelf {
    /// In memory.
    fn default() -> Self {
        Self(Arc::new(Engine::Memory(Memory::default())))
    }
}

impl Shelf {
    /// On Redis if there is one, else in the data folder, else in memory. Redis need not be up yet.
    pub fn open(redis: Option<&str>, folder: Option<&Path>, tenant: &str) -> Result<Self, Error> {
        check_tenant(tenant)?;
        Ok(Self(Arc::new(match (redis, folder) {
            (Some(url), _) => return Self::redis(url, tenant, None),
            (None, Some(folder)) => Engine::Folder(Folder::open(folder, tenant)?),
            (None, None) => Engine::Memory(Memory::default()),
        })))
    }

    /// Entries wait for replicas as tickets do: so many, or with `None` those that keep up.
    pub fn redis(url: &str, tenant: &str, wait_replicas: Option<u32>) -> Result<Self, Error> {
        check_tenant(tenant)?;
        Ok(Self(Arc::new(Engine::Redis(Redis::new(url, tenant, wait_replicas)?))))
    }

    /// Whether what it holds outlives this process.
    pub fn is_lasting(&self) -> bool {
        !matches!(*self.0, Engine::Memory(_))
    }

    /// A token that is different after each change to the table. It is cheap to ask for.
    pub async fn stamp(&self, table: ShelfTable) -> Result<Option<Bytes>, Error> {
        on_engine!(self, stamp(table))
    }

    /// Every entry that exists throughout the call, in no order and perhaps more than once.
    pub async fn entries(&self, table: ShelfTable) -> Result<Vec<(String, Bytes)>, Error> {
        on_engine!(self, entries(table))
    }

    pub async fn entry(&self, table: ShelfTable, name: &str) -> Result<Option<Bytes>, Error> {
        self.get(Place::Entry(table), name.into()).await
    }

    /// Writes or removes an entry if it is still `old`, and says whether it was.
    pub async fn swap_entry(
        &self,
        table: ShelfTable,
        name: &str,
        old: Option<Bytes>,
        new: Option<Bytes>,
    ) -> Result<bool, Error> {
        let swap = Swap { place: Place::Entry(table), name: name.into(), old, new, life: None };
        on_engine!(self, swap(swap))
    }

    /// Rewrites an entry. `edit` is called again if another writer comes between.
    pub async fn edit_entry(
        &self,
        table: ShelfTable,
        name: &str,
        mut edit: impl FnMut(Option<Bytes>) -> Result<Bytes, Error>,
    ) -> Result<(), Error> {
        self.edit(Place::Entry(table), name, None, |old| edit(old).map(Some)).await
    }

    pub async fn note(&self, name: &str) -> Result<Option<Bytes>, Error> {
        self.get(Place::Note, name.into()).await
    }

    /// Of every note, in no order, perhaps more than once and perhaps after it has expired.
    pub async fn note_names(&self) -> Result<Vec<String>, Error> {
        on_engine!(self, note_names())
    }

    /// Rewrites a note, which then lasts for `life`, or with [`Duration::MAX`] for good. `edit` is
    /// called again if another writer comes between, so no one's change is lost. It removes the note
    /// by returning `None`.
    pub async fn edit_note(
        &self,
        name: &str,
        life: Duration,
        mut edit: impl FnMut(Option<&[u8]>) -> Option<Vec<u8>>,
    ) -> Result<(), Error> {
        let edit = |old: Option<Bytes>| Ok(edit(old.as_deref()).map(Bytes::from));
        // Redis may evict any key that expires, however late.
        self.edit(Place::Note, name, (life < Duration::MAX).then_some(life), edit).await
    }

    pub async fn blob(&self, name: &str) -> Result<Option<Bytes>, Error> {
        self.get(Place::Blob, name.into()).await
    }

    /// Readers see all of the blob or none. A name must always be given the same bytes.
    pub async fn put_blob(
        &self,
        name: &str,
        bytes: Bytes,
        life: Option<Duration>,
    ) -> Result<(), Error> {
        let name = name.to_owned();
        on_engine!(self, put_blob(name, bytes, life))
    }

    pub async fn remove_blob(&self, name: &str) -> Result<(), Error> {
        let name = name.to_owned();
        on_engine!(self, remove_blob(name))
    }

    /// Frees the room of what has expired, which no read returns in any case.
    pub async fn tidy(&self) -> Result<(), Error> {
        on_engine!(self, tidy())
    }

    /// Removes everything.
    pub async fn purge(&self) -> Result<(), Error> {
        on_engine!(self, purge())
    }

    async fn edit(
        &self,
        place: Place,
        name: &str,
        life: Option<Duration>,
        mut edit: impl FnMut(Option<Bytes>) -> Result<Option<Bytes>, Error>,
    ) -> Result<(), Error> {
        for attempt in 1..=ATTEMPTS {
            let old = self.get(place, name.into()).await?;
            let swap = Swap { place, name: name.into(), new: edit(old.clone())?, old, life };
            if on_engine!(self, swap(swap))? {
                return Ok(());
            }
            tokio::time::sleep(Duration::from_millis(rand::random_range(0..=attempt))).await;
        }
        Err(Error::Unavailable(format!("too many servers are writing {name} at once")))
    }

    async fn get(&self, place: Place, name: String) -> Result<Option<Bytes>, Error> {
        on_engine!(self, get(place, name))
    }
}

/// Random, since a count would repeat after a flush or a restore.
fn token() -> String {
    format!("{:032x}", rand::random::<u128>())
}
