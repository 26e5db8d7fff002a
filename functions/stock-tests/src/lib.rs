//! What the tests and benchmarks of the stock modules share.

pub mod hostile;
mod party;
pub mod pools;
mod round;
pub mod rule_sets;
pub mod simulation;

pub use party::{Party, Player, party, solo};
pub use round::{Match, NOW, Outcome, Round, module};
