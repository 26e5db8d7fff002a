//! Calls out to match functions and evaluators that run as servers of their own.

mod budget;
mod error;
mod grpc;
mod json_stream;
mod rest;
mod target;

pub(crate) use budget::BUDGET_BYTES;
use budget::Budget;
pub(crate) use error::RemoteError;
use futures::{Stream, StreamExt, stream::BoxStream};
use matchwright_config::Config;
use matchwright_proto::openmatch::{EvaluateRequest, EvaluateResponse, RunRequest, RunResponse};
use matchwright_server::tls::Dialer;
pub(crate) use target::{NoTarget, Target};
use tokio::time::Instant;

/// A server's replies. Dropping it cancels the call.
pub(crate) type Replies<T> = BoxStream<'static, Result<T, RemoteError>>;

/// A match function's replies, with the room that they must fit in.
pub(crate) struct Run {
    pub(crate) replies: Replies<RunResponse>,
    pub(crate) budget: Budget,
}

/// One tenant's. It keeps connections between calls, and clones share them.
#[derive(Clone)]
pub(crate) struct Remotes {
    grpc: grpc::Client,
    rest: rest::Client,
    budget: Budget,
}

impl Remotes {
    pub(crate) fn new(config: &Config) -> anyhow::Result<Self> {
        let dialer = Dialer::new(&config.tls)?;
        Ok(Self {
            grpc: grpc::Client::new(dialer.clone()),
            rest: rest::Client::new(config, dialer)?,
            budget: Budget::default(),
        })
    }

    /// Nothing is sent before the replies are polled.
    pub(crate) fn run(
        &self,
        target: Target,
        request: RunRequest,
        deadline: Option<Instant>,
    ) -> Run {
        let replies = match target {
            Target::Grpc(address) => self.grpc.clone().run(address, request, deadline),
            Target::Rest(address) => self.rest.clone().run(address, request, deadline),
        };
        Run { replies, budget: self.budget.clone() }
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
