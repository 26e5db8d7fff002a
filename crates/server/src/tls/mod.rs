//! TLS for the servers' ports and for calls to other servers, from files that may be renewed.

mod client;
pub mod pem;
mod reloading;
mod server;

use std::sync::Arc;

pub use client::{Dialer, HttpClient, channel, endpoint};
use rustls::crypto::CryptoProvider;
pub(crate) use server::Acceptor;

fn provider() -> Arc<CryptoProvider> {
    #[allow(deprecated, reason = "ring is the provider of every TLS call")]
    Arc::new(rustls::crypto::ring::default_provider())
}
