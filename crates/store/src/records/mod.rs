//! What goes into the store and what comes out. Bodies and assignments are opaque to it.

mod capacity;
mod causes;
mod changes;
mod matches;
mod private;

use std::time::Duration;

use bytes::Bytes;
pub use capacity::*;
pub use causes::*;
pub use changes::*;
pub use matches::*;
use matchwright_model::{BackfillBody, Id, Text, Time, storage::Excess};
pub use private::*;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum State {
    #[default]
    Searching,
    Proposed,
    /// From the start of its match's ready check until the match is assigned or falls through.
    Confirming,
    Assigned,
    Cancelled,
    Expired,
}

impl State {
    /// Whether its players may queue again.
    pub fn is_finished(self) -> bool {
        !matches!(self, Self::Searching | Self::Proposed | Self::Confirming)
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
    /// It then has the native lifetime, and its key also finds a first ticket that has ended.
    pub is_native: bool,
    /// How long it may go without a heartbeat.
    pub heartbeat_timeout: Option<Duration>,
    /// Goes with each of its changes in the log.
    pub queue: Option<Text>,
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
    Banned {
        player: Text,
        left: Duration,
    },
    /// Of the ticket's players who have a cooldown, the one with the longest left.
    Cooling {
        player: Text,
        left: Duration,
    },
    OverQuota(Excess),
}

/// What became of a heartbeat.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Beat {
    Heard,
    /// It was heard, but its body was made from an older version and was left out.
    Stale,
    /// The ticket has finished, and nothing changed.
    Finished,
}

#[derive(Debug, Clone, PartialEq)]
pub struct TicketRecord {
    pub id: Id,
    pub state: State,
    /// Its place in the order of arrival, which create times cannot give: a batch shares one.
    pub sequence: u64,
    /// Rises with each edit, which voids the proposals made before it.
    pub revision: u64,
    /// Rises whenever the body is replaced, by an edit or by a heartbeat.
    pub version: u64,
    pub create_time: Time,
    /// Until it finished, or until now.
    pub waited: Duration,
    pub body: Bytes,
    pub assignment: Option<Bytes>,
    /// The native match that holds it or was assigned to it.
    pub match_id: Option<Id>,
    pub ready_check: Option<ReadyCheck>,
    pub ending: Option<Ending>,
    /// The ending in words, unless it is a plain cancel.
    pub reason: Option<Text>,
}

impl TicketRecord {
    /// What a read would have given straight after [`Created::New`], apart from the sequence.
    pub fn just_created(id: Id, create_time: Time, body: Bytes) -> Self {
        let (sequence, waited, assignment, match_id, ready_check, ending, reason) =
            Default::default();
        Self {
            id,
            state: State::Searching,
            sequence,
            revision: 1,
            version: 1,
            create_time,
            waited,
            body,
            assignment,
            match_id,
            ready_check,
            ending,
            reason,
        }
    }
}

/// What an index needs of a searching ticket.
#[derive(Debug, Clone, PartialEq)]
pub struct Searching {
    pub id: Id,
    pub sequence: u64,
    pub revision: u64,
    pub create_time: Time,
    pub body: Bytes,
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

#[derive(Debug, Clone, PartialEq)]
pub struct PlayerRecord {
    pub ticket: Option<TicketRecord>,
    pub latest_match: Option<MatchRecord>,
    /// How long until they may queue again.
    pub cooldown: Option<Duration>,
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
    pub confirming: u64,
    pub assigned: u64,
}

/// What an operator should know of a store, as this process last found it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Health {
    /// Redis may evict any key, so no tickets are taken.
    pub evicts: bool,
    /// The replicas that writes used to wait for, and now go without.
    pub replicas_missing: u32,
    /// How often a record could not be read.
    pub unreadable: u64,
    /// The tickets and matches that were removed early to make room: those that were over, and
    /// those of games with no result yet.
    pub removed_finished: u64,
    pub removed_playing: u64,
}

/// Keeps a player from having tickets. One that has ended lifts any before it.
#[derive(Debug, Clone)]
pub struct Ban {
    pub player: Text,
    /// Of two bans, the later decided counts, whichever comes first.
    pub decided: Time,
    pub ends: Time,
}
