//! What Matchwright's servers share: tenants and keys, listeners, the HTTP gateway, logs and shutdown.
//!
//! Part of Matchwright's binaries. It has no stable API.

pub mod audit;
pub mod auth;
pub mod catalog;
pub mod data_folder;
pub mod erasure;
mod gateway;
mod logs;
mod process;
pub mod quota;
mod server;
mod status;
mod store;
pub mod telemetry;
mod tenants;
pub mod tls;

pub use process::{report_failure, run};
pub use server::InMemory;
pub use server::{Pages, Role, Server, Services, Setup, deadline::timeout_of};
pub use status::{OrStatus, stopping, store_status, unreadable};
pub use store::{DEFAULT_TENANT, open_store};
pub use tenants::{Tenant, Tenants};
pub use tokio_util::sync::CancellationToken;

/// The largest gRPC message that a server takes in, from a caller or from a remote function.
pub const MAX_MESSAGE_BYTES: usize = 4 * 1024 * 1024;
