//! Reads files as people save them: CSV and XLSX tables, and JSON Lines of tickets.
//!
//! Part of Matchwright's binaries. It has no stable API.

mod content;
mod error;
#[cfg(test)]
mod fuzz;
mod ratings;
mod sheet;
mod tickets;

pub use content::{Encoding, MAX_FILE_BYTES, UnknownEncoding};
pub use error::ReadError;
pub use ratings::{Column, PastResult, RatingFile, Records, Seed, UnknownColumn};
pub use tickets::TicketFile;
