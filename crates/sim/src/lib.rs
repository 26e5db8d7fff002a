//! Runs match functions offline, on the host, store and limits of production: for one round over a
//! file of tickets, or for hours of a scenario on a simulated clock.
//!
//! Part of Matchwright's binaries. It has no stable API.

mod engine;
mod record;
mod report;
mod round;
mod scenario;
mod simulation;

pub use record::{Ending, Failure, MatchRow, Rounds, Run, TicketRow};
pub use report::{
    Better, By, Difference, Expectation, Group, MIN_PAIRS, Metric, Sample, Summary, Unit, Verdict,
    differences,
};
pub use round::{Outcome, Round, Trial};
pub use scenario::{Layers, Scenario, ScenarioError};
pub use simulation::{Error, Observer, Simulation};
