//! Runs match functions offline, over ticket files, on the host and limits of production.

mod round;
mod sheet;
mod tickets;

pub use round::{Outcome, Round, RoundError, Trial};
pub use tickets::{MAX_FILE_BYTES, ReadError, TicketFile};
