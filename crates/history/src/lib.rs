//! Ratings and history, in SQLite or PostgreSQL.
//!
//! `results` ends a match and moves ratings in one transaction. `trail` takes what the frontend
//! reads in the store's log, and `levels` sums it up. `erasure`, `expiry` and `purge` take things
//! out again. Every call is safe to repeat, and from any number of processes.
//!
//! Part of Matchwright's binaries. It has no stable API.

mod archive;
mod batch;
mod database;
mod erasure;
mod error;
mod expiry;
mod histogram;
mod leases;
mod levels;
mod matches;
mod players;
mod private;
mod purge;
mod ratings;
mod repeats;
mod report;
mod results;
mod roster;
mod schema;
mod scoring;
mod scrub;
mod size;
mod sql;
mod tables;
#[cfg(test)]
mod tests;
mod trail;

pub use batch::{Batch, TicketNews};
pub use database::Database;
pub use error::Error;
pub use leases::{Lease, Turn};
pub use matches::PlayedMatch;
pub use purge::Purged;
pub use ratings::{IMPORT_LIMIT, Standing, check_player};
pub use report::Report;
pub use roster::rating_gap;
pub use scrub::scrub;
pub use size::Size;
