//! Native matches, their ready checks and their open seats.

use std::time::Duration;

use bytes::Bytes;
use matchwright_model::{Id, PrivateEntry, SeatIndex, Text, Time};

use super::{Setback, TicketVersion};

/// A claim for a native match, which lasts as long as its lease is renewed.
#[derive(Debug, Clone, Default)]
pub struct NewMatch {
    pub lease: Lease,
    pub duration: Duration,
    pub tickets: Vec<TicketVersion>,
    pub body: Bytes,
    /// What its tickets have in common, kept for a backfill that may come after they are gone.
    pub traits: Bytes,
    /// How long its players have to accept it. Until they have, it cannot be assigned.
    pub ready_check: Option<Duration>,
    pub joins: Option<Joining>,
    pub shortfall: Option<Shortfall>,
}

/// The empty places of a match that starts short, which open with its assignment.
#[derive(Debug, Clone, Default)]
pub struct Shortfall {
    pub queue: Text,
    /// Of the opening. The assignment adds its region.
    pub body: Bytes,
    pub places: Vec<SeatIndex>,
    pub lifetime: Duration,
}

/// The seats of a running match that a claim takes along with its tickets.
#[derive(Debug, Clone)]
pub struct Joining {
    pub match_id: Id,
    /// Of the opening, as the function saw it.
    pub generation: u64,
    /// Each with the player who will take it.
    pub seats: Vec<(SeatIndex, Text)>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Lease {
    pub match_id: Id,
    pub token: Id,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LeaseState {
    /// Held, and not yet accepted by all its players.
    Confirming,
    Held,
    Assigned,
    /// The cause is known for a minute.
    Ended(Option<Setback>),
}

/// A match that a lease still holds.
#[derive(Debug, Clone, PartialEq)]
pub struct HeldMatch {
    pub body: Bytes,
    pub joins: Option<Id>,
}

/// Where a held match goes. One that joins a running match gets that one's assignment and region.
#[derive(Debug, Clone, Default)]
pub struct MatchAssignment {
    pub lease: Lease,
    pub assignment: Bytes,
    pub region: Text,
    pub private: Vec<PrivateEntry>,
}

/// An assigned native match.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct MatchRecord {
    pub id: Id,
    /// With those who have left and joined since.
    pub body: Bytes,
    pub assignment: Bytes,
    pub region: Text,
    pub private: Vec<PrivateEntry>,
    pub traits: Bytes,
    /// Rises whenever the roster changes.
    pub revision: u64,
    /// Whether it has a result or was voided.
    pub finished: bool,
}

/// A ready check as one ticket sees it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ReadyCheck {
    /// `None` once all have accepted.
    pub left: Option<Duration>,
    /// A ticket that names no players counts as one.
    pub players: u64,
    pub accepted: u64,
    /// The ticket's own players who have yet to accept.
    pub awaited: Vec<Text>,
}

/// What became of an accept or a decline. Only `Taken` changes anything.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    Taken,
    Repeated,
    /// The player is not on the ticket.
    Stranger,
    /// The ticket's check is over.
    Late,
    /// The ticket has never been in a check.
    NoCheck,
}

/// Opens seats of a running match, beside any that are open already.
#[derive(Debug, Clone, Default)]
pub struct NewOpening {
    pub match_id: Id,
    /// Of the match from which the rest was worked out.
    pub revision: u64,
    /// Replaces the match's body.
    pub roster: Bytes,
    pub queue: Text,
    pub body: Bytes,
    /// Everyone who has had a seat in the match, and so may not join it.
    pub players: Vec<Text>,
    /// Each with its role, which may be empty.
    pub seats: Vec<(SeatIndex, Text)>,
    pub lifetime: Duration,
}

/// The open seats of a running match: a native backfill. Open Match's calls cannot reach one.
#[derive(Debug, Clone, PartialEq)]
pub struct Opening {
    pub match_id: Id,
    /// Differs after every change.
    pub generation: u64,
    pub create_time: Time,
    pub expire_time: Time,
    pub body: Bytes,
    pub players: Vec<Text>,
    /// Never empty.
    pub seats: Vec<OpenSeat>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct OpenSeat {
    pub index: SeatIndex,
    pub role: Text,
    /// The held match that has claimed it.
    pub holder: Option<Id>,
}

/// A running match with open seats, as it stands at one moment.
#[derive(Debug, Clone, PartialEq)]
pub struct Unfilled {
    pub opening: Opening,
    /// With those who have left and joined.
    pub roster: Bytes,
    pub region: Text,
    /// The bodies of the held matches that have claimed some of the seats.
    pub arriving: Vec<Bytes>,
}
