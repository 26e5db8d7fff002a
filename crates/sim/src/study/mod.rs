//! The questions that `sim` answers: how one run goes, whether B differs from A, and what a
//! setting trades for what.

mod batch;
pub(crate) mod compare;
pub(crate) mod limits;
pub(crate) mod single;
pub(crate) mod sweep;
mod variation;

pub use batch::Progress;
pub use compare::Comparison;
pub use single::SingleRun;
pub use sweep::Sweep;
pub use variation::{Variation, VariationError};
