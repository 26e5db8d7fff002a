//! What the change log tells its readers.

use std::{fmt, str::FromStr};

use bytes::Bytes;
use matchwright_model::{Id, Invalid, Text, Time};

use super::{Cause, State};

/// Something that changed. The log says little more than what; a reader fetches the rest.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Change {
    Ticket(TicketChange),
    /// One of Open Match's.
    Backfill(Id),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TicketChange {
    pub id: Id,
    /// The state that it entered or stayed in. `None` when it is gone.
    pub state: Option<State>,
    pub time: Time,
    pub cause: Cause,
    /// The native match that it is in, or has just fallen out of.
    pub match_id: Option<Id>,
    /// Whether it names players, as every native ticket does. [`Cause::OtherAccepted`] tells
    /// neither this nor the queue.
    pub has_players: bool,
    /// The queue that it was created for.
    pub queue: Option<Text>,
    /// The assignment that it was given, if that is small and has no private part.
    pub assignment: Option<Bytes>,
}

/// The next stretch of the log.
#[derive(Debug)]
pub struct Page {
    /// The log does not reach back to the last page: it was trimmed or flushed, or Redis failed
    /// over. Whatever the reader knew may be wrong. A new feed's first page is always so.
    pub reset: bool,
    pub changes: Vec<Change>,
    /// Whether this page reaches the end of the log.
    pub caught_up: bool,
    /// The store's time when it was read.
    pub now: Time,
}

/// The last entry that a reader has seen. KeyValue numbers alone can look unbroken after a flush or a
/// failover, so each entry also has a random token. It can be saved as text.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Cursor {
    pub(crate) millis: u64,
    pub(crate) number: u64,
    pub(crate) token: Id,
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}-{}", self.millis, self.number, self.token)
    }
}

impl FromStr for Cursor {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let mut parts = text.splitn(3, '-');
        let mut read = || {
            let (millis, number) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
            Some(Self { millis, number, token: parts.next()?.into() })
        };
        read().ok_or_else(|| Invalid::new("cursor", "is not one that a feed gave"))
    }
}
