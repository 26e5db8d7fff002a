//! Ratings and history, in SQLite or PostgreSQL.
//!
//! The `recorder` follows the store's log and writes each ticket's `trail`, which `levels` sums up,
//! and its `arrivals`, which become the simulator's `traffic`.
//! The `rater` gives new tickets their players' ratings, and has `results` end matches and move
//! those ratings, many to a transaction. `leaderboards` follow them, and staff make `corrections`
//! and start `seasons`. `erasure`, `expiry` and `purge` take things out again. Every
//! call is safe to repeat, and from any number of processes.
//!
//! Part of Matchwright's binaries. It has no stable API.

mod archive;
mod arrivals;
mod batch;
mod binding;
mod book;
mod change;
mod clock;
mod corrections;
mod database;
mod erasure;
mod error;
mod experiments;
mod expiry;
mod leaderboards;
mod leases;
mod levels;
mod listing;
mod matches;
mod pages;
mod players;
mod private;
mod purge;
mod rater;
mod ratings;
mod recorder;
mod report;
mod results;
mod roster;
mod running;
mod schema;
mod scoring;
mod scrub;
mod seasons;
mod size;
mod sql;
mod tables;
#[cfg(test)]
mod tests;
mod traffic;
mod trail;
mod upkeep;

pub use batch::{Batch, Party, TicketNews};
pub use change::{Author, Change};
pub use clock::StoreClock;
pub use database::Database;
pub use error::Error;
pub use leaderboards::keep_ranking;
pub use leases::{Lease, Turn};
pub use listing::{MatchFilter, MatchPlace};
pub use matches::PlayedMatch;
pub use purge::Purged;
pub use rater::Rater;
pub use ratings::{IMPORT_LIMIT, Standing, check_player};
pub use recorder::{Recorder, TenantSettings};
pub use report::Report;
pub use results::Results;
pub use running::{FoundMatch, erase_from_rosters, find_match, native_match};
pub use scrub::scrub_event;
pub use size::Size;
pub use traffic::Traffic;
pub use upkeep::keep_expiring;
