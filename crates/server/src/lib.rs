//! What Matchwright's servers share: tenants and keys, listeners, the HTTP gateway, logs and shutdown.
//!
//! A call comes in at a `listener`, as gRPC or through the `gateway`. The `stack` takes it through
//! the `gate` and its tenant's `quota` to a handler, and `status` words any failure. `server` puts
//! these together for one service, and `process` runs the services of one binary.
//!
//! Part of Matchwright's binaries. It has no stable API.

pub mod audit;
pub mod auth;
pub mod catalog;
pub mod data_folder;
pub mod gate;
mod gateway;
mod listener;
mod logs;
mod process;
pub mod quota;
mod server;
mod stack;
mod status;
mod store;
pub mod telemetry;
mod tenants;
pub mod tls;

pub use listener::InMemory;
pub use process::{report_failure, run, stop_signals};
pub use server::{Pages, Role, Server, Setup};
pub use stack::{CallError, Generated, Item, Items, MAX_MESSAGE_BYTES, Services, timeout_of};
pub use status::{OrStatus, overloaded, stopping, store_status, unreadable};
pub use store::{DEFAULT_TENANT, open_store};
pub use tenants::{Tenant, Tenants};
pub use tokio_util::sync::CancellationToken;
