//! The ticket state machine and its change log, in memory, in a data folder or on Redis.
//!
//! ```text
//! searching ──claim──▶ proposed ──confirm──▶ confirming ──assign──▶ assigned
//!     ▲                   │ (with no ready check, assign)  │
//!     └───────────────────┴────────────release─────────────┘
//!
//! any of the first three ──▶ cancelled, expired
//! ```
//!
//! A call to the `store` is a step of the `machine`, which decides on a `commit` from the records
//! that it reads. A `batch` takes many steps to the `tables` together, and those only check and
//! write. The claim is the only arbiter between matches: it takes all of a match's tickets or none,
//! so any number of servers may share a Redis.
//!
//! Part of Matchwright's binaries. It has no stable API.

mod batch;
mod clock;
mod commit;
mod format;
mod machine;
mod records;
mod settings;
mod store;
mod tables;
#[cfg(test)]
mod tests;

pub use clock::{Clock, SystemClock};
pub use matchwright_model::storage::{Error, Excess};
pub use matchwright_shelf::{Shelf, ShelfTable};
pub use records::*;
pub use settings::{Cooldowns, MAX_UNAVAILABLE_REGIONS, Settings};
pub use store::{Feed, Store};
