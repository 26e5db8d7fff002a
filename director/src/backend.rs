//! The connection to the backend.

use std::{error::Error, sync::Arc, time::Duration};

use matchwright_proto::v1::backend_client::BackendClient;
use matchwright_service::config::Address;
use tonic::{
    Code, Response, Status,
    transport::{Channel, Endpoint},
};

use crate::trouble::Trouble;

/// Leases in one call: few round trips, and far below the limit on a message's size.
pub(crate) const BATCH: usize = 1_000;

const CALL_TIMEOUT: Duration = Duration::from_secs(5);
const PING_INTERVAL: Duration = Duration::from_secs(10);
/// A match carries every player's attributes, so a large lobby can pass gRPC's usual 4 MiB.
const MAX_MATCH_BYTES: usize = 256 * 1024 * 1024;

#[derive(Clone)]
pub(crate) struct Backend {
    client: BackendClient<Channel>,
    address: Arc<str>,
    /// One for all calls, so that an outage is one line in the log, however many queues there are.
    trouble: Arc<Trouble>,
}

impl Backend {
    /// Connects at the first call, and again after each loss.
    pub(crate) fn at(address: &Address) -> anyhow::Result<Self> {
        let channel = Endpoint::from_shared(format!("http://{address}"))?
            .connect_timeout(CALL_TIMEOUT)
            .http2_keep_alive_interval(PING_INTERVAL)
            .keep_alive_timeout(PING_INTERVAL)
            .connect_lazy();
        Ok(Self {
            client: BackendClient::new(channel).max_decoding_message_size(MAX_MATCH_BYTES),
            address: address.to_string().into(),
            trouble: Arc::default(),
        })
    }

    pub(crate) fn client(&self) -> BackendClient<Channel> {
        self.client.clone()
    }

    /// Awaits a unary call, for a limited time.
    pub(crate) async fn call<T>(
        &self,
        name: &str,
        call: impl Future<Output = Result<Response<T>, Status>>,
    ) -> Result<T, Status> {
        self.watch(name, CALL_TIMEOUT, call).await.map(Response::into_inner)
    }

    /// Awaits an exchange, and logs when the backend goes away or comes back.
    pub(crate) async fn watch<T>(
        &self,
        name: &str,
        timeout: Duration,
        exchange: impl Future<Output = Result<T, Status>>,
    ) -> Result<T, Status> {
        let outcome = tokio::time::timeout(timeout, exchange).await.unwrap_or_else(|_| {
            Err(Status::deadline_exceeded(format!("no answer in {timeout:?}")))
        });
        let backend = &*self.address;
        match &outcome {
            Ok(_) if self.trouble.recovered() => tracing::info!(backend, "the backend answers"),
            Ok(_) => {}
            Err(status) => {
                if let Some(failures) = self.trouble.failed() {
                    let error = root_cause(status);
                    tracing::warn!(
                        backend,
                        call = name,
                        error,
                        failures,
                        "a call to the backend failed; retrying"
                    );
                }
            }
        }
        outcome
    }
}

/// tonic's own message for a refused connection does not say that it was refused.
fn root_cause(status: &Status) -> String {
    let causes = std::iter::successors(status.source(), |&cause| cause.source());
    match causes.last() {
        Some(cause) => cause.to_string(),
        // What another service's gRPC port answers, and what tonic makes of an HTTP port's JSON.
        None if status.code() == Code::Unimplemented
            || status.message().contains("invalid compression flag") =>
        {
            "no backend answers gRPC there; give --backend the port of backend.grpc_port".into()
        }
        None => format!("{:?}: {}", status.code(), status.message()),
    }
}
