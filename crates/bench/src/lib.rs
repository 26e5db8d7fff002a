//! Open-loop load for Matchwright and for any Open Match 1.8 endpoint: `matchwright bench`.
//!
//! `run` conducts a bench as a series of `trial`s. In each, `load`, `standing` or `backlog` draws
//! tickets from the `crowd` and sends them through an `api`; the `ledger` checks what became of
//! each, and the `tally` and the `meter` give the figures for the `report`.
//!
//! All of it runs on one thread, to leave the other cores to the servers.
//!
//! Part of Matchwright's binaries. It has no stable API.

mod api;
mod args;
mod backlog;
mod bench;
mod crowd;
mod games;
mod halt;
mod ledger;
mod line;
mod load;
mod meter;
mod report;
mod run;
mod scenario;
mod search;
mod servers;
mod standing;
mod tally;
mod text;
mod trial;

pub use args::Args;
pub use halt::Failure;
pub use line::{Peer, Target};
pub use report::Report;
pub use run::run;
