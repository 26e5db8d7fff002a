//! What the rounds of a queue publish for its waiting players, and how a frontend reads it.
//!
//! Both notes are protobuf, so a later version may add fields. Neither grows with the queue.

mod searches;
mod waits;

pub use searches::{Report, Searches};
pub use waits::Waits;

/// Part of each note's name, so that an incompatible form can live beside this one.
const VERSION: u32 = 1;
