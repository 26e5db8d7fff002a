//! What goes into the store and what comes out. Bodies and assignments are opaque to it.

use std::time::Duration;

use bytes::Bytes;
use matchwright_model::{BackfillBody, Id, Text, Time};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    Searching,
    Proposed,
    Assigned,
    Cancelled,
    Expired,
}

impl State {
    /// Whether its players may queue again.
    pub fn is_finished(self) -> bool {
        !matches!(self, Self::Searching | Self::Proposed)
    }

    /// Whether it is kept only to be read. Open Match calls treat such a ticket as gone.
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Cancelled | Self::Expired)
    }
}

#[derive(Debug, Clone, Default)]
pub struct NewTicket {
    pub id: Id,
    pub body: Bytes,
    /// Players who may have no other unfinished ticket, and who can be looked up.
    pub players: Vec<Text>,
    /// Counts only among the tickets of one leader, since each client picks its keys by itself.
    pub idempotency_key: Option<Text>,
    /// Whether the key also finds a first ticket that has ended.
    pub repeats_ended: bool,
}

impl NewTicket {
    pub(crate) fn with_scoped_key(mut self) -> Self {
        let leader = self.players.first().map_or("", Text::as_str);
        self.idempotency_key =
            self.idempotency_key.map(|key| format!("{}:{leader}{key}", leader.len()).into());
        self
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Created {
    New {
        create_time: Time,
    },
    /// The idempotency key belongs to this earlier ticket.
    Repeated(TicketRecord),
    PlayerBusy {
        player: Text,
        ticket: Id,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub struct TicketRecord {
    pub id: Id,
    pub state: State,
    /// Its place in the order of arrival, which create times cannot give: a batch shares one.
    pub sequence: u64,
    pub revision: u64,
    pub create_time: Time,
    /// Until it finished, or until now.
    pub waited: Duration,
    pub body: Bytes,
    pub assignment: Option<Bytes>,
    /// The native match that holds it or was assigned to it.
    pub match_id: Option<Id>,
    /// Why it expired.
    pub reason: Option<Text>,
}

impl TicketRecord {
    /// What a read would have given straight after [`Created::New`], apart from the sequence.
    pub fn just_created(id: Id, create_time: Time, body: Bytes) -> Self {
        let (sequence, waited, assignment, match_id, reason) = Default::default();
        Self {
            id,
            state: State::Searching,
            sequence,
            revision: 1,
            create_time,
            waited,
            body,
            assignment,
            match_id,
            reason,
        }
    }
}

/// A ticket as a match function saw it.
#[derive(Debug, Clone)]
pub struct TicketVersion {
    pub id: Id,
    /// `None` accepts any: a remote function cannot say which it read.
    pub revision: Option<u64>,
}

/// A claim for an Open Match caller. It holds for the pending timeout and leaves no record.
#[derive(Debug, Clone, Default)]
pub struct Claim {
    /// Lets a release spare tickets that someone else has claimed since.
    pub holder: Id,
    pub tickets: Vec<TicketVersion>,
    pub backfill: Option<BackfillClaim>,
}

/// The backfill on which a claim's tickets will wait.
#[derive(Debug, Clone)]
pub struct BackfillClaim {
    pub id: Id,
    /// The generation that the function saw, or `None` to open a backfill.
    pub generation: Option<u64>,
    /// An existing backfill keeps its persistent part.
    pub body: BackfillBody,
    /// Ticket bodies as the function edited them, for the acknowledgement to return.
    pub edits: Vec<(Id, Bytes)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Claimed {
    pub time: Time,
}

/// A claim for a native match, which lasts as long as its lease is renewed.
#[derive(Debug, Clone)]
pub struct NewMatch {
    pub lease: Lease,
    pub duration: Duration,
    pub tickets: Vec<TicketVersion>,
    pub body: Bytes,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Lease {
    pub match_id: Id,
    pub token: Id,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LeaseState {
    Held,
    Assigned,
    Ended,
}

/// An assigned native match.
#[derive(Debug, Clone, PartialEq)]
pub struct MatchRecord {
    pub id: Id,
    pub body: Bytes,
    pub assignment: Bytes,
    pub region: Text,
}

#[derive(Debug, Clone, PartialEq)]
pub struct PlayerRecord {
    pub ticket: Option<TicketRecord>,
    pub latest_match: Option<MatchRecord>,
}

#[derive(Debug, Clone)]
pub struct AssignmentGroup {
    pub tickets: Vec<Id>,
    pub assignment: Bytes,
}

#[derive(Debug, Clone, PartialEq)]
pub struct BackfillRecord {
    pub id: Id,
    pub sequence: u64,
    pub generation: u64,
    pub create_time: Time,
    pub body: BackfillBody,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Acknowledged {
    pub backfill: BackfillRecord,
    /// The tickets just assigned, each with its edited body if the claim carried one.
    pub tickets: Vec<TicketRecord>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Counts {
    pub searching: u64,
    pub proposed: u64,
    pub assigned: u64,
}
