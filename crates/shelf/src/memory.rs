//! The shelf of one process.

use std::{collections::BTreeMap, time::Duration};

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::time::Instant;

use super::{Place, ShelfTable, Swap, token};

#[derive(Default)]
pub(super) struct Memory(Mutex<Contents>);

#[derive(Default)]
struct Contents {
    items: BTreeMap<(Place, String), Item>,
    stamps: BTreeMap<ShelfTable, Bytes>,
}

struct Item {
    bytes: Bytes,
    expiry: Option<Instant>,
}

impl Item {
    fn new(bytes: Bytes, life: Option<Duration>) -> Self {
        Self { bytes, expiry: life.map(|life| Instant::now() + life) }
    }

    fn unexpired(&self) -> Option<Bytes> {
        self.expiry.is_none_or(|expiry| Instant::now() < expiry).then(|| self.bytes.clone())
    }
}

impl Memory {
    pub(super) fn stamp(&self, table: ShelfTable) -> Option<Bytes> {
        self.0.lock().stamps.get(&table).cloned()
    }

    pub(super) fn note_names(&self) -> Vec<String> {
        let contents = self.0.lock();
        let notes = contents.items.keys().filter(|(place, _)| *place == Place::Note);
        notes.map(|(_, name)| name.clone()).collect()
    }

    pub(super) fn entries(&self, table: ShelfTable) -> Vec<(String, Bytes)> {
        let contents = self.0.lock();
        let entries = contents.items.iter().filter(|((place, _), _)| *place == Place::Entry(table));
        entries.map(|((_, name), item)| (name.clone(), item.bytes.clone())).collect()
    }

    pub(super) fn get(&self, place: Place, name: String) -> Option<Bytes> {
        self.0.lock().items.get(&(place, name))?.unexpired()
    }

    pub(super) fn swap(&self, Swap { place, name, old, new, life }: Swap) -> bool {
        let (mut contents, key) = (self.0.lock(), (place, name));
        if contents.items.get(&key).and_then(Item::unexpired) != old {
            return false;
        }
        match new {
            Some(bytes) => contents.items.insert(key, Item::new(bytes, life)),
            None => contents.items.remove(&key),
        };
        if let Place::Entry(table) = place {
            contents.stamps.insert(table, token().into());
        }
        true
    }

    pub(super) fn put_blob(&self, name: String, bytes: Bytes, life: Option<Duration>) {
        self.0.lock().items.insert((Place::Blob, name), Item::new(bytes, life));
    }

    pub(super) fn remove_blob(&self, name: String) {
        self.0.lock().items.remove(&(Place::Blob, name));
    }

    pub(super) fn purge(&self) {
        *self.0.lock() = Contents::default();
    }

    pub(super) fn tidy(&self) {
        self.0.lock().items.retain(|_, item| item.unexpired().is_some());
    }
}
