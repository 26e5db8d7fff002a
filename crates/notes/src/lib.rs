//! What backends note on the shelf about their rounds, and the `erasure` of a player from it.
//!
//! Backends write these notes and frontends erase from them, so their formats stand apart from both.
//!
//! Part of Matchwright's binaries. It has no stable API.

pub mod claims;
pub mod costs;
pub mod erasure;
pub mod health;
pub mod logs;
pub mod memory;
mod note;
pub mod placements;
pub mod recordings;
pub mod rounds;
pub mod shadow;

pub use note::{Note, cut, time_of};
