//! What the end-to-end tests share: the services on free loopback ports, in this process or as
//! real binaries, and clients for them.

mod clients;
mod deployment;
mod fleet;
mod messages;
pub mod modules;
mod replies;

use std::path::{Path, PathBuf};

pub use clients::Clients;
pub use deployment::Deployment;
pub use fleet::Fleet;
pub use matchwright_testkit::{
    Backing, PATIENCE, Ports, Process, RedisServer, binary, compiled_folder, eventually,
    on_both_stores, patiently,
};
pub use messages::{everything, player, profile, tagged, ticket, wasm};
pub use replies::{NONE, assert_has, finished, teams};

/// A file of this repository.
pub fn repository_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}
