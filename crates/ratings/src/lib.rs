//! The rating models. Ratings and a result go in, and new ratings come out; nothing is stored.
//!
//! Every model keeps the same [`Rating`], in Elo-scale points, so match functions need not know
//! which is in use and a ladder can change its model without converting anything.
//!
//! Part of Matchwright's binaries. It has no stable API.

mod elo;
mod glicko2;
mod model;
mod rating;
mod team;
#[cfg(test)]
mod tests;
mod weng_lin;

pub use elo::KFactor;
pub use model::{Method, Model};
pub use rating::Rating;
pub use team::{Seat, Team};
pub use weng_lin::Ranking;
