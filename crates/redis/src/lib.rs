//! The way to Redis, as one node, under Sentinel or as a cluster. It knows nothing of what is stored.
//!
//! Part of Matchwright's binaries. It has no stable API.

mod cluster;
mod connection;
mod link;
mod sentinel;
mod url;
mod writer;

pub use link::{Link, Primary};
pub use url::check_redis_url;
pub use writer::{Server, Writer};
