//! An experiment on a live queue, as a switchback: the queue's function, A, and a candidate, B, take
//! turns with the whole pool. There is no I/O here.
//!
//! The `record` on the shelf says which experiment runs, and its `schedule` whose turn it is. History
//! sums what tickets and matches bring in `counting`, each `tally` under its `part`. The backend adds
//! those who still wait, and draws the `findings`, or stops a candidate that breaks its `limits`.
//!
//! Part of Matchwright's binaries. It has no stable API.

mod counting;
mod findings;
mod limits;
mod part;
mod record;
mod schedule;
mod tally;
#[cfg(test)]
mod tests;

pub use counting::{Entry, Visit};
pub use findings::Evidence;
pub use record::{Experiment, Pause, Record};
pub use schedule::{Schedule, Side, Turn};
pub use tally::Tally;
