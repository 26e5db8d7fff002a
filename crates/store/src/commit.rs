//! What the state machine asks of the tables. They check and write it, and know nothing of tickets.

use bytes::Bytes;
use matchwright_model::{Time, storage::Error};

use crate::{
    format::{Key, Meta},
    records::{Change, State},
};

/// A value, or with `None` its absence.
pub(crate) type KeyValue = (Key, Option<Bytes>);

/// It applies wholly or not at all.
#[derive(Debug, Clone, Default)]
pub(crate) struct Commit {
    /// All that its step read, which must still be so.
    pub(crate) guards: Vec<KeyValue>,
    pub(crate) writes: Vec<KeyValue>,
    pub(crate) changes: Vec<Change>,
    pub(crate) tally: Tally,
    /// The first deadline of a record that it read.
    pub(crate) valid_until: Option<Time>,
    /// A full Redis refuses what begins something, and takes the rest so that it can drain.
    pub(crate) begins: bool,
    /// This process is likely to be the next to change the records that it writes.
    pub(crate) is_held: bool,
}

impl Commit {
    pub(crate) fn only_reads(&self) -> bool {
        self.writes.is_empty() && self.tally.attended == Time::default()
    }

    pub(crate) fn bytes(&self) -> usize {
        let of = |((_, name), value): &KeyValue| name.len() + value.as_ref().map_or(0, Bytes::len);
        self.guards.iter().chain(&self.writes).map(of).sum()
    }
}

/// What a commit does to the [`Meta`] record.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Tally {
    // Added to the fields of these names.
    pub(crate) searching: i64,
    pub(crate) proposed: i64,
    pub(crate) assigned: i64,
    pub(crate) confirming: i64,
    pub(crate) bytes: i64,
    // The fields of these names are raised to them.
    pub(crate) sequence: u64,
    pub(crate) cooling: Time,
    pub(crate) attended: Time,
    pub(crate) resumed: Time,
    pub(crate) grace_end: Time,
}

impl Tally {
    pub(crate) fn count(&mut self, state: State, by: i64) {
        match state {
            State::Searching => self.searching += by,
            State::Proposed => self.proposed += by,
            State::Confirming => self.confirming += by,
            State::Assigned => self.assigned += by,
            State::Cancelled | State::Expired => {}
        }
    }

    pub(crate) fn and(self, other: Self) -> Self {
        Self {
            searching: self.searching + other.searching,
            proposed: self.proposed + other.proposed,
            assigned: self.assigned + other.assigned,
            confirming: self.confirming + other.confirming,
            bytes: self.bytes + other.bytes,
            sequence: self.sequence.max(other.sequence),
            cooling: self.cooling.max(other.cooling),
            attended: self.attended.max(other.attended),
            resumed: self.resumed.max(other.resumed),
            grace_end: self.grace_end.max(other.grace_end),
        }
    }

    pub(crate) fn add_to(&self, meta: &mut Meta) {
        for (total, by) in [
            (&mut meta.searching, self.searching),
            (&mut meta.proposed, self.proposed),
            (&mut meta.assigned, self.assigned),
            (&mut meta.confirming, self.confirming),
            (&mut meta.bytes, self.bytes),
        ] {
            *total = total.saturating_add_signed(by);
        }
        meta.sequence = meta.sequence.max(self.sequence);
        meta.cooling = meta.cooling.max(self.cooling);
        meta.attended = meta.attended.max(self.attended);
        meta.resumed = meta.resumed.max(self.resumed);
        meta.grace_end = meta.grace_end.max(self.grace_end);
    }
}

/// Why a step failed.
#[derive(Debug, Clone)]
pub(crate) struct Refusal {
    pub(crate) error: Error,
    /// How many bytes would have to go for it to succeed, or 0 if room is not what it lacks.
    pub(crate) short_by: u64,
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self { error, short_by: 0 }
    }
}

#[derive(Debug, Clone)]
pub(crate) enum Verdict {
    Applied,
    /// A guard no longer holds, or its time has passed.
    Conflict,
    Refused(Refusal),
}

/// One round trip: the commits in order, and then the reads.
#[derive(Debug, Default)]
pub(crate) struct Exchange {
    /// The time at which the commits were decided. The store's own is never earlier afterwards.
    pub(crate) now: Time,
    pub(crate) commits: Vec<Commit>,
    pub(crate) reads: Vec<Key>,
}

#[derive(Debug, Default)]
pub(crate) struct Reply {
    pub(crate) verdicts: Vec<Verdict>,
    pub(crate) found: Vec<KeyValue>,
    /// Whether all that was found held at one moment, and no failover can take it back. If not, even
    /// an answer that writes nothing has to be committed.
    pub(crate) is_firm: bool,
}
