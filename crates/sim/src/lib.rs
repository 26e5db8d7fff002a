//! Runs match functions offline, over ticket files, on the host and limits of production.

mod round;

pub use round::{Outcome, Round, RoundError, Trial};
