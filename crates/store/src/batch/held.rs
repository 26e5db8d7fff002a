//! The records that this process expects to be the next to change: the tickets that its index has
//! read, and what it has claimed. A step guards with them, and so needs no read. One that is out of
//! date costs a conflict, and nothing more.

use bytes::Bytes;
use foldhash::HashMap;

use crate::format::Key;

/// Room for a pool of 150,000. What does not fit is read when it is needed.
const MOST_BYTES: usize = 32 << 20;

/// What a record takes beside its value.
const ENTRY_BYTES: usize = 128;

#[derive(Default)]
pub(crate) struct Held {
    records: HashMap<Key, Bytes>,
    bytes: usize,
    /// An index in a process that claims nothing has no use for them.
    pub(super) has_claimed: bool,
}

impl Held {
    pub(super) fn get(&self, key: &Key) -> Option<&Bytes> {
        self.records.get(key)
    }

    pub(crate) fn insert(&mut self, key: Key, value: Bytes) {
        if !self.has_claimed || self.bytes + size(&value) > MOST_BYTES {
            return self.remove(&key);
        }
        self.bytes += size(&value);
        self.bytes -= self.records.insert(key, value).as_ref().map_or(0, size);
    }

    pub(super) fn remove(&mut self, key: &Key) {
        if !self.records.is_empty() {
            self.bytes -= self.records.remove(key).as_ref().map_or(0, size);
        }
    }

    /// Nothing tells it of the records that other servers end, so it is emptied now and then.
    pub(crate) fn forget(&mut self) {
        (self.records, self.bytes) = Default::default();
    }
}

fn size(value: &Bytes) -> usize {
    ENTRY_BYTES + value.len()
}
