//! How much one tenant may keep in the store, and how that is counted.

use std::fmt;

use matchwright_model::{BackfillBody, PrivateEntry};

use crate::{NewMatch, NewOpening, NewTicket};

/// What each record counts for beside the data in it. `script/tables.lua` has the same figure.
pub(crate) const RECORD_BYTES: u64 = 512;

/// Steps that finish what has begun may go this many times over [`Capacity::bytes`]. They need a
/// bound too, because one assignment is copied to each of its tickets.
const FINISHING_ROOM: u64 = 2;

/// Each step checks it as part of its write, so no number of servers can pass it together.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Capacity {
    /// Tickets that are searching, proposed or confirming.
    pub tickets: u64,
    pub bytes: u64,
}

/// What counts against a [`Capacity`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Stored {
    pub tickets: u64,
    /// Of tickets, matches and backfills, until they age out.
    pub bytes: u64,
}

/// The part of a [`Capacity`] that a step would have passed. That step changed nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Excess {
    Tickets { limit: u64 },
    Bytes { limit: u64 },
}

impl fmt::Display for Excess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tickets { limit } => write!(f, "{limit} waiting tickets"),
            Self::Bytes { limit } => write!(f, "{limit} stored bytes"),
        }
    }
}

/// What a step is for, which decides how much room it gets.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Begins,
    Finishes,
}

impl Capacity {
    pub(crate) fn ceiling(self, purpose: Purpose) -> u64 {
        match purpose {
            Purpose::Begins => self.bytes,
            Purpose::Finishes => self.bytes.saturating_mul(FINISHING_ROOM),
        }
    }
}

/// What something counts for in [`Stored::bytes`].
pub(crate) trait Weight {
    fn weight(&self) -> u64;
}

impl Weight for [u8] {
    fn weight(&self) -> u64 {
        self.len() as u64
    }
}

impl Weight for str {
    fn weight(&self) -> u64 {
        self.len() as u64
    }
}

impl Weight for [PrivateEntry] {
    fn weight(&self) -> u64 {
        self.iter().map(|entry| entry.data.weight()).sum()
    }
}

impl Weight for NewTicket {
    fn weight(&self) -> u64 {
        RECORD_BYTES + self.body.weight()
    }
}

impl Weight for NewMatch {
    fn weight(&self) -> u64 {
        RECORD_BYTES + self.body.weight() + self.traits.weight()
    }
}

impl Weight for NewOpening {
    fn weight(&self) -> u64 {
        RECORD_BYTES + self.body.weight()
    }
}

impl Weight for BackfillBody {
    fn weight(&self) -> u64 {
        RECORD_BYTES + self.fields.weight() + self.persistent.weight()
    }
}
