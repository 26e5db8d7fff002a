//! What the end-to-end tests share: the services on free loopback ports, in this process or as
//! real binaries, and clients for them.

mod clients;
mod deployment;
mod fleet;
mod messages;
mod process;

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

pub use clients::{Clients, Ports};
pub use deployment::Deployment;
pub use fleet::Fleet;
pub use matchwright_testkit::{Backing, RedisServer, on_both_stores};
pub use messages::{everything, player, profile, tagged, ticket, wasm};
pub use process::{Process, binary};

/// Far longer than anything takes. It only turns a hang into a failure.
pub const PATIENCE: Duration = Duration::from_secs(90);

/// A file of this repository.
pub fn repository_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// For `sandbox.cache_dir`: all tests share it, so that each stock module is compiled once.
pub fn compiled_folder() -> PathBuf {
    std::env::current_exe().unwrap().ancestors().nth(3).unwrap().join("tmp/compiled")
}

/// Fails the test if `work` hangs.
pub async fn patiently<T>(what: &str, work: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, work)
        .await
        .unwrap_or_else(|_| panic!("gave up waiting for {what}"))
}

/// Asks until there is an answer.
pub async fn eventually<T>(what: &str, mut ask: impl AsyncFnMut() -> Option<T>) -> T {
    let asking = async {
        loop {
            match ask().await {
                Some(answer) => return answer,
                None => tokio::time::sleep(Duration::from_millis(10)).await,
            }
        }
    };
    patiently(what, asking).await
}
