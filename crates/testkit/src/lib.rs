//! Real servers for Matchwright's tests and benchmarks.
//!
//! It has no stable API.

mod authority;
mod fuzz;
mod postgres_pooler;
mod postgres_server;
mod process;
mod redis_group;
mod redis_server;
mod waiting;

pub use authority::{Authority, Identity};
pub use fuzz::{fuzz, fuzz_text};
pub use postgres_pooler::PostgresPooler;
pub use postgres_server::PostgresServer;
pub use process::{Ports, Process, binary, compiled_folder};
pub use redis_group::RedisGroup;
pub use redis_server::{RedisGuard, RedisServer};
pub use waiting::{PATIENCE, eventually, patiently};

/// Declares each named `async fn(Backing)` of the enclosing module as two tests: one on the
/// memory store, and one on Redis that a bare `cargo test` lists as ignored.
#[macro_export]
macro_rules! on_both_stores {
    ($($name:ident),* $(,)?) => {
        mod memory {
            $(#[tokio::test]
            async fn $name() {
                super::$name($crate::Backing::Memory).await;
            })*
        }

        mod redis {
            $(#[tokio::test]
            #[ignore = "needs redis-server"]
            async fn $name() {
                super::$name($crate::Backing::Redis).await;
            })*
        }
    };
}

/// Which store a test runs on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Backing {
    Memory,
    Redis,
}

impl Backing {
    /// Starts the server that it needs, if any.
    pub fn start(self) -> Option<RedisServer> {
        (self == Self::Redis).then(RedisServer::start)
    }
}
