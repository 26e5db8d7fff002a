//! The ticket state machine and its change log, in memory or on Redis.
//!
//! ```text
//! searching ──claim──▶ proposed ──confirm──▶ confirming ──assign──▶ assigned
//!     ▲                   │ (with no ready check, assign)  │
//!     └───────────────────┴────────────release─────────────┘
//!
//! any of the first three ──▶ cancelled, expired
//! ```
//!
//! Every transition is one atomic step that also appends to the log. The claim is the only
//! arbiter between matches: it takes all of a match's tickets or none, so any number of servers
//! may share a store.
//!
//! Part of Matchwright's binaries. It has no stable API.

mod capacity;
mod causes;
mod clock;
mod error;
mod feed;
mod memory;
mod operation;
mod records;
mod redis;
mod settings;
mod shelf;
mod store;
#[cfg(test)]
mod tests;

pub use self::redis::url::check_redis_url;
pub use capacity::{Capacity, Excess, Stored};
pub use causes::{Cause, Ending, Setback};
pub use clock::{Clock, SystemClock};
pub use error::Error;
pub use feed::{Change, Cursor, Feed, Page, TicketChange};
pub use records::{
    Acknowledged, Answer, AssignmentGroup, BackfillClaim, BackfillRecord, Beat, Claim, Claimed,
    Counts, Created, HeldMatch, Joining, Lease, LeaseState, MatchAssignment, MatchRecord, NewMatch,
    NewOpening, NewTicket, OpenSeat, Opening, PlayerRecord, ReadyCheck, Searching, State,
    TicketRecord, TicketVersion,
};
pub use settings::{Cooldowns, MAX_UNAVAILABLE_REGIONS, Settings};
pub use shelf::*;
pub use store::Store;
