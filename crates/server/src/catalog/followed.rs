//! A table of the shelf, decoded and kept up to date.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use bytes::Bytes;
use matchwright_store::{Error, Shelf, ShelfTable};
use tokio::{
    sync::{Mutex, watch},
    time::Instant,
};
use tokio_util::sync::CancellationToken;

/// How often a follower asks for its table's stamp, which is all that it does while nothing changes.
const FOLLOW_INTERVAL: Duration = Duration::from_millis(500);

/// Decodes an entry from its name and bytes. It also gets what the entry was before.
type Decode<T> = fn(&str, &[u8], Option<&T>) -> T;

/// `None` until the shelf has first answered.
type Entries<T> = Option<BTreeMap<String, (Bytes, Arc<T>)>>;

pub struct Followed<T> {
    shelf: Shelf,
    table: ShelfTable,
    decode: Decode<T>,
    entries: watch::Sender<Entries<T>>,
    reading: Mutex<Reading>,
}

#[derive(Default)]
struct Reading {
    stamp: Option<Bytes>,
    /// When the latest refresh began, and how it ended.
    latest: Option<(Instant, Result<(), Error>)>,
}

impl<T: Send + Sync + 'static> Followed<T> {
    /// Follows the table until `shutdown`. The shelf need not be up yet.
    pub async fn open(
        shelf: &Shelf,
        table: ShelfTable,
        decode: Decode<T>,
        shutdown: &CancellationToken,
    ) -> Arc<Self> {
        let (entries, reading) = Default::default();
        let followed = Arc::new(Self { shelf: shelf.clone(), table, decode, entries, reading });
        // The store logs its own outages.
        _ = followed.refresh().await;
        let weak = Arc::downgrade(&followed);
        tokio::spawn(shutdown.clone().run_until_cancelled_owned(async move {
            loop {
                tokio::time::sleep(FOLLOW_INTERVAL).await;
                let Some(followed) = weak.upgrade() else { return };
                _ = followed.refresh().await;
            }
        }));
        followed
    }

    /// Whether the shelf has ever answered. Until then the table only seems empty.
    pub fn is_known(&self) -> bool {
        self.entries.borrow().is_some()
    }

    pub fn get(&self, name: &str) -> Option<Arc<T>> {
        Some(self.entries.borrow().as_ref()?.get(name)?.1.clone())
    }

    pub fn all(&self) -> Vec<(String, Arc<T>)> {
        let entries = self.entries.borrow();
        entries.iter().flatten().map(|(name, (_, entry))| (name.clone(), entry.clone())).collect()
    }

    /// Ends at the first change after this call, however late it is awaited.
    pub fn next_change(&self) -> impl Future<Output = ()> + Send + use<T> {
        let mut entries = self.entries.subscribe();
        async move { _ = entries.changed().await }
    }

    /// Takes in every change that was acknowledged before this call.
    pub async fn refresh(&self) -> Result<(), Error> {
        let asked = Instant::now();
        let mut reading = self.reading.lock().await;
        // A refresh that began while this call waited is fresh enough, so many calls cost few reads.
        if let Some((_, outcome)) = reading.latest.as_ref().filter(|(began, _)| *began > asked) {
            return outcome.clone();
        }
        let (began, outcome) = (Instant::now(), self.read(&mut reading.stamp).await);
        reading.latest = Some((began, outcome.clone()));
        outcome
    }

    /// Rewrites an entry, or removes it if `edit` gives `None`. `edit` is called again if another
    /// writer comes between.
    pub async fn edit<R, E: From<Error>>(
        &self,
        name: &str,
        mut edit: impl FnMut(Option<&[u8]>) -> Result<(Option<Vec<u8>>, R), E>,
    ) -> Result<R, E> {
        loop {
            let old = self.shelf.entry(self.table, name).await?;
            let (new, result) = edit(old.as_deref())?;
            let new = new.map(Bytes::from);
            if new == old || self.shelf.swap_entry(self.table, name, old, new).await? {
                self.refresh().await?;
                return Ok(result);
            }
        }
    }

    async fn read(&self, seen: &mut Option<Bytes>) -> Result<(), Error> {
        let stamp = self.shelf.stamp(self.table).await?;
        if self.is_known() && stamp == *seen {
            return Ok(());
        }
        let stored = self.shelf.entries(self.table).await?;
        let before = self.entries.borrow().clone().unwrap_or_default();
        let entries = stored.into_iter().map(|(name, bytes)| {
            let entry = match before.get(&name) {
                Some((old, entry)) if *old == bytes => entry.clone(),
                old => Arc::new((self.decode)(&name, &bytes, old.map(|(_, entry)| &**entry))),
            };
            (name, (bytes, entry))
        });
        self.entries.send_replace(Some(entries.collect()));
        *seen = stamp;
        Ok(())
    }
}
