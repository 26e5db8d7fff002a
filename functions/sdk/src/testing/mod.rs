//! Runs a match function or an evaluator natively, under `cargo test`.
//!
//! Build a [`Round`] of [`Ticket`]s, run the function, and look at the [`Outcome`]; for an
//! evaluator, build an [`Evaluation`] of [`Candidate`]s. A proposal that the host would refuse is
//! an error here too, but sizes are not checked: neither the sandbox's limits, nor those on a
//! property's depth (16), a proposal (1 MiB), a backfill (128 KiB), empty places and notices.

mod error;
mod evaluation;
mod outcome;
mod round;
mod rows;
#[cfg(test)]
mod tests;

pub use error::Error;
pub use evaluation::{Candidate, Evaluation};
pub use outcome::{Notice, Outcome, Proposed, ProposedBackfill, ProposedBot, WaitingReport};
pub use round::Round;
pub use rows::{Backfill, Player, Ticket};
