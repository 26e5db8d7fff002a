//! The ticket state machine and its change log, in memory or on Redis.
//!
//! ```text
//! searching ──claim──▶ proposed ──assign──▶ assigned
//!     ▲  └─▶ cancelled, expired  │
//!     └──────────release─────────┘
//! ```
//!
//! Every transition is one atomic step that also appends to the log. The claim is the only
//! arbiter between matches: it takes all of a match's tickets or none, so any number of servers
//! may share a store.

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

pub use clock::{Clock, SystemClock};
pub use error::Error;
pub use feed::{Change, Feed, Page};
pub use records::{
    Acknowledged, AssignmentGroup, BackfillClaim, BackfillRecord, Claim, Claimed, Counts, Created,
    Lease, LeaseState, MatchRecord, NewMatch, NewTicket, PlayerRecord, State, TicketRecord,
    TicketVersion,
};
pub use settings::{Cooldowns, Settings};
pub use shelf::*;
pub use store::Store;
