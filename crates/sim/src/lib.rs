//! Runs match functions offline, on the host and limits of production: for one round over a
//! file of tickets, or for hours of a scenario on a simulated clock.
//!
//! Part of Matchwright's binaries. It has no stable API.

mod engine;
mod line_up;
mod measure;
mod notice;
mod record;
mod report;
mod round;
mod scenario;
mod seats;
mod simulation;
mod study;
mod wording;

pub use measure::{
    Better, By, Expectation, ExpectationError, Group, Metric, MetricError, Sample, Summary, Unit,
};
pub use record::{Ending, Failure, MatchRow, Rounds, Run, TicketRow};
pub use report::{Report, RoundReport};
pub use round::{Outcome, Round, Trial};
pub use scenario::{Layers, Scenario, ScenarioError};
pub use simulation::{Error, Simulation};
pub use study::{Comparison, Progress, SingleRun, Sweep, Variation, VariationError};
