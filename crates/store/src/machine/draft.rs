//! One attempt at a step: what it has read, and what it would write.

use std::{collections::hash_map::Entry, time::Duration};

use bytes::Bytes;
use foldhash::{HashMap, HashMapExt};
use matchwright_model::{
    Id, Time,
    storage::{Error, Excess},
};

use super::{Rules, Source};
use crate::{
    commit::{Commit, Refusal, Tally},
    format::{Deadline, Key, Kind, Match, Meta, Record, Table, digits},
    records::{Capacity, Change},
    settings::Settings,
};

/// What each record counts for beside the data in it.
pub(crate) const RECORD_BYTES: u64 = 512;

/// Steps that finish what has begun may go this many times over [`Capacity::bytes`]. They need a
/// bound too, because one assignment is copied to each of its tickets.
const FINISHING_ROOM: u64 = 2;

/// Keeps every time among the whole numbers that Lua holds exactly.
const LONGEST: Duration = Duration::from_secs(50 * 365 * 24 * 60 * 60);

/// Enough for a match of two, so that most steps' tables never grow.
const USUAL_CELLS: usize = 14;

/// A value that the source lacks reads as absent, and the attempt is thrown away. So does a record
/// that is lost or damaged, which every step therefore copes with.
pub(crate) struct Draft<'a> {
    pub(super) settings: &'a Settings,
    pub(super) capacity: Option<Capacity>,
    pub(super) now: Time,
    /// As they were before this step.
    pub(super) totals: Meta,
    pub(super) tally: Tally,
    pub(super) changes: Vec<Change>,
    /// The deadline that this step applies. Only earlier ones come before it.
    pub(super) applying: Option<Deadline>,
    /// See [`Commit::is_held`].
    pub(super) is_held: bool,
    /// The match that it last looked at or saved. Each of a match's tickets leads back to it.
    pub(super) decoded: Option<(Id, Match)>,
    source: &'a dyn Source,
    cells: HashMap<Key, Cell>,
    findings: Findings,
    valid_until: Option<Time>,
    begins: bool,
}

#[derive(Default)]
struct Cell {
    /// What was found there, unless it was written without a look.
    read: Option<Option<Bytes>>,
    written: Option<Option<Bytes>>,
    /// Of the record that is there now.
    due: Option<Time>,
    size: u64,
}

/// What may stand in the way of an attempt.
#[derive(Default)]
pub(super) struct Findings {
    pub(super) lacks: bool,
    pub(super) overdue: Vec<Deadline>,
    pub(super) unreadable: Vec<Key>,
    pub(super) refusal: Option<Refusal>,
}

impl<'a> Draft<'a> {
    pub(super) fn new(source: &'a dyn Source, rules: &'a Rules) -> Self {
        let (tally, changes, applying, is_held, findings, valid_until, begins) = Default::default();
        let (settings, capacity, totals) = (&rules.settings, rules.capacity, source.meta());
        let now = totals.now;
        Self {
            settings,
            capacity,
            now,
            totals,
            tally,
            changes,
            applying,
            is_held,
            decoded: None,
            source,
            cells: HashMap::with_capacity(USUAL_CELLS),
            findings,
            valid_until,
            begins,
        }
    }

    pub(super) fn finish(self) -> (Commit, Findings) {
        let Self { tally, changes, valid_until, begins, is_held, .. } = self;
        let [guards, writes] = [(); 2].map(|()| Vec::with_capacity(self.cells.len()));
        let mut commit = Commit { guards, writes, tally, changes, valid_until, begins, is_held };
        for (key, cell) in self.cells {
            commit.guards.extend(cell.read.map(|value| (key.clone(), value)));
            commit.writes.extend(cell.written.map(|value| (key, value)));
        }
        (commit, self.findings)
    }

    pub(super) fn after(&self, span: Duration) -> Time {
        self.now + span.min(LONGEST)
    }

    /// It follows the time, so that it orders the arrivals at different servers without a counter
    /// that all of them would have to share. Two servers may give out the same one.
    pub(super) fn next_sequence(&mut self) -> u64 {
        let last = self.tally.sequence.max(self.totals.sequence);
        self.tally.sequence = (last + 1).max(self.now.micros().try_into().unwrap_or(0));
        self.tally.sequence
    }

    /// Refuses the step unless the store has room for something new of so many bytes.
    pub(super) fn needs_room_to_begin(&mut self, bytes: u64) {
        self.begins = true;
        self.needs_room(bytes, 1);
    }

    pub(super) fn needs_room_to_finish(&mut self, bytes: u64) {
        self.needs_room(bytes, FINISHING_ROOM);
    }

    /// There is always room for nothing.
    fn needs_room(&mut self, bytes: u64, times: u64) {
        let limit = self.capacity.map_or(u64::MAX, |capacity| capacity.bytes);
        let short_by = (self.totals.bytes + bytes).saturating_sub(limit.saturating_mul(times));
        if bytes > 0 && short_by > 0 {
            let error = Error::OverQuota(Excess::Bytes { limit });
            self.findings.refusal = Some(Refusal { error, short_by });
        }
    }

    /// The step fails, and whatever it writes or answers is dropped.
    pub(super) fn refuse(&mut self, error: Error) {
        self.findings.refusal = Some(error.into());
    }

    /// Fails the step if the record that it is about was unreadable, and not merely absent.
    pub(crate) fn insist_on(&mut self, id: &str) {
        if let Some((table, _)) = self.findings.unreadable.iter().find(|(_, name)| name == id) {
            let problem = format!("the record {id:?} in the table {} is damaged", table.name());
            self.refuse(Error::Failed(problem));
        }
    }

    pub(super) fn has_seen(&self, table: Table, name: &str) -> bool {
        self.cells.contains_key(&table.key(name))
    }

    pub(super) fn lacks(&self) -> bool {
        self.findings.lacks
    }

    fn cell(&mut self, key: Key) -> &mut Cell {
        match self.cells.entry(key) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let found = self.source.get(new.key());
                self.findings.lacks |= found.is_none();
                new.insert(Cell { read: Some(found.flatten()), ..Cell::default() })
            }
        }
    }

    pub(super) fn get(&mut self, table: Table, name: &str) -> Option<Bytes> {
        let cell = self.cell(table.key(name));
        cell.written.as_ref().or(cell.read.as_ref())?.clone()
    }

    pub(super) fn put(&mut self, key: Key, value: Option<Bytes>) {
        self.cells.entry(key).or_default().written = Some(value);
    }

    /// The id that a name points to.
    pub(super) fn follow(&mut self, table: Table, name: &str) -> Option<Id> {
        Some(str::from_utf8(&self.get(table, name)?).ok()?.into())
    }

    pub(super) fn link(&mut self, table: Table, name: &str, target: &Id) {
        self.put(table.key(name), Some(Bytes::copy_from_slice(target.as_bytes())));
    }

    /// Removes a pointer to a record that is going, unless it has moved on to a newer one.
    pub(super) fn unlink(&mut self, table: Table, name: &str, target: &Id) {
        if self.follow(table, name).as_ref() == Some(target) {
            self.put(table.key(name), None);
        }
    }

    pub(super) fn load<R: Record>(&mut self, id: &str) -> Option<R> {
        let cell = self.cell(R::TABLE.key(id));
        let is_stored = cell.written.is_none();
        let bytes = cell.written.as_ref().or(cell.read.as_ref())?.as_ref()?;
        let Some(record) = R::unpack(&mut &**bytes) else {
            return self.set_aside(R::TABLE, id);
        };
        (cell.due, cell.size) = (record.due(), record.size());
        if let Some(due) = record.due().filter(|_| is_stored) {
            self.note_deadline(due, R::KIND, id);
        }
        Some(record)
    }

    /// Reports a record that turns out to be damaged.
    pub(super) fn set_aside<T>(&mut self, table: Table, id: &str) -> Option<T> {
        self.findings.unreadable.push(table.key(id));
        None
    }

    pub(super) fn note_deadline(&mut self, due: Time, kind: Kind, id: &str) {
        if due > self.now {
            self.valid_until = Some(self.valid_until.map_or(due, |other| other.min(due)));
            return;
        }
        let deadline = Deadline { due, kind, id: id.into() };
        if self.applying.as_ref().is_none_or(|own| deadline < *own) {
            self.findings.overdue.push(deadline);
        }
    }

    /// Also moves the record's deadline, and counts its bytes. Load it first, unless it is new.
    pub(super) fn save<R: Record>(&mut self, id: &str, record: &R) {
        self.replace::<R>(id, Some(record.packed()), record.due(), record.size());
    }

    pub(super) fn remove<R: Record>(&mut self, id: &str) -> Option<R> {
        let record = self.load(id)?;
        self.remove_loaded::<R>(id);
        Some(record)
    }

    pub(super) fn remove_loaded<R: Record>(&mut self, id: &str) {
        self.replace::<R>(id, None, None, 0);
    }

    fn replace<R: Record>(&mut self, id: &str, bytes: Option<Bytes>, due: Option<Time>, size: u64) {
        if R::TABLE == Table::Matches {
            self.decoded = None;
        }
        let cell = self.cells.entry(R::TABLE.key(id)).or_default();
        cell.written = Some(bytes);
        self.tally.bytes += size as i64 - std::mem::replace(&mut cell.size, size) as i64;
        if std::mem::replace(&mut cell.due, due) != due {
            self.put(Deadline::key(R::KIND, id), due.map(digits));
        }
    }
}
