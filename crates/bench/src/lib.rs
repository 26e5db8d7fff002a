//! Open-loop load for Matchwright and for any Open Match 1.8 endpoint: `matchwright bench`.
//!
//! All of it runs on one thread, to leave the other cores to the servers.
//!
//! Part of Matchwright's binaries. It has no stable API.

mod api;
mod args;
mod bench;
mod crowd;
mod halt;
mod ledger;
mod line;
mod load;
mod meter;
mod report;
mod scenario;
mod search;
mod servers;
mod standing;
mod tally;
mod text;
mod trial;

pub use args::Args;
pub use bench::run;
pub use halt::Failure;
pub use line::{Peer, Target};
pub use report::Report;
