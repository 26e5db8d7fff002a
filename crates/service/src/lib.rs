//! What Matchwright's servers share: config, listeners, the HTTP gateway, logs and shutdown.

pub mod catalog;
pub mod config;
mod gateway;
pub mod json;
mod logs;
mod process;
mod server;
mod store;
pub mod text;

pub use config::{Config, ConfigArgs, ConfigError};
pub use process::{report_failure, run};
pub use server::{Role, Server, Services, deadline::timeout_of};
pub use store::{
    DEFAULT_TENANT, OrStatus, open_shared_store, open_store, stopping, store_status, unreadable,
};
pub use tokio_util::sync::CancellationToken;

/// The largest gRPC message that a server takes in, from a caller or from a remote function.
pub const MAX_MESSAGE_BYTES: usize = 4 * 1024 * 1024;
