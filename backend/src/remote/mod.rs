//! Calls out to match functions and evaluators that run as servers of their own.

mod grpc;
mod json_stream;
mod rest;
mod target;

use std::error::Error;

use futures::{Stream, StreamExt, stream::BoxStream};
use matchwright_proto::openmatch::{EvaluateRequest, EvaluateResponse, RunRequest, RunResponse};
use matchwright_service::{Config, tls::Dialer};
pub(crate) use target::{NoTarget, Target};
use tokio::time::Instant;

/// A server's replies, or what went wrong in its own words. Dropping it cancels the call.
pub(crate) type Replies<T> = BoxStream<'static, Result<T, String>>;

/// Keeps connections between calls. Clones share them.
#[derive(Clone)]
pub(crate) struct Remotes {
    grpc: grpc::Client,
    rest: rest::Client,
}

impl Remotes {
    pub(crate) fn new(config: &Config) -> anyhow::Result<Self> {
        let dialer = Dialer::new(&config.tls)?;
        Ok(Self {
            grpc: grpc::Client::new(dialer.clone()),
            rest: rest::Client::new(config, dialer)?,
        })
    }

    /// Nothing is sent before the replies are polled.
    pub(crate) fn run(
        &self,
        target: Target,
        request: RunRequest,
        deadline: Option<Instant>,
    ) -> Replies<RunResponse> {
        match target {
            Target::Grpc(address) => self.grpc.clone().run(address, request, deadline),
            Target::Rest(address) => self.rest.clone().run(address, request, deadline),
        }
    }

    pub(crate) fn evaluate(
        &self,
        target: Target,
        requests: impl Stream<Item = EvaluateRequest> + Send + 'static,
    ) -> Replies<EvaluateResponse> {
        match target {
            Target::Grpc(address) => self.grpc.clone().evaluate(address, requests),
            Target::Rest(address) => self.rest.clone().evaluate(address, requests.boxed()),
        }
    }
}

/// Transport errors say what happened only at the bottom of their chain.
fn root_cause(error: &(dyn Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
