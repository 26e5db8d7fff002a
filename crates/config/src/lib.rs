//! One config for every binary, checked in full before anything starts.
//!
//! `sources` lays a file, the environment and the command line over one another. `settings` names
//! each key and its default, and takes it from there with the parsers in `reading`.
//!
//! Part of Matchwright's binaries. It has no stable API.

mod credentials;
mod error;
mod files;
#[cfg(test)]
mod fuzz;
pub mod reading;
mod redact;
mod settings;
mod sources;
mod spelling;
#[cfg(test)]
mod tests;

pub use credentials::{Key, KeyHash, KeyRole, Roles, Secret, Secrets};
pub use error::{ConfigError, Problem};
pub use files::read_params;
pub use reading::{Layers, Params, Texts, check_name};
pub use settings::*;
pub use sources::{ConfigArgs, Sources};
