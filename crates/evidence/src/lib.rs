//! What a simulation and a live experiment have in common: the `catalogue` of what is measured, the
//! name of a `metric`, an `expectation` of one, and the test of a difference's `significance`.
//!
//! Part of Matchwright's binaries. It has no stable API.

mod catalogue;
mod expectation;
mod histogram;
mod metric;
mod significance;
pub mod wording;

pub use catalogue::{
    Better, By, EXPLAIN, Ending, Group, MEASURES, Measure, STATISTICS, Unit, gap, mean, rounded,
};
pub use expectation::{Expectation, ExpectationError};
pub use histogram::Histogram;
pub use metric::{Figures, Metric, MetricError, USUAL_METRICS};
pub use significance::{Difference, MIN_PAIRS, Verdict, differences, sparse_differences};
