//! The connections to the backend.

use std::{error::Error, sync::Arc, time::Duration};

use matchwright_config::Config;
use matchwright_proto::v1::{backend_client::BackendClient, tenants_client::TenantsClient};
use matchwright_server::{auth::TENANT_HEADER, tls};
use tonic::{
    Code, Request, Response, Status,
    metadata::AsciiMetadataValue,
    service::{Interceptor, interceptor::InterceptedService},
    transport::Channel,
};

use crate::trouble::Trouble;

/// Leases in one call: few round trips, and far below the limit on a message's size.
pub(crate) const BATCH: usize = 1_000;

const CALL_TIMEOUT: Duration = Duration::from_secs(5);
const PING_INTERVAL: Duration = Duration::from_secs(10);
/// A match carries every player's attributes, so a large lobby can pass gRPC's usual 4 MiB.
const MAX_MATCH_BYTES: usize = 256 * 1024 * 1024;

type Signed = InterceptedService<Channel, Signature>;

/// Connects to `director.backend` at the first call, and again after each loss.
pub(crate) fn dial(config: &Config) -> anyhow::Result<Channel> {
    tls::channel(&config.tls, &config.director.backend, |endpoint| {
        endpoint
            .connect_timeout(CALL_TIMEOUT)
            .http2_keep_alive_interval(PING_INTERVAL)
            .keep_alive_timeout(PING_INTERVAL)
    })
}

/// Makes a [`Backend`] for each tenant.
pub(crate) struct Backends {
    connect: Box<dyn Fn() -> anyhow::Result<Channel> + Send + Sync>,
    of_no_tenant: Backend,
}

impl Backends {
    pub(crate) fn new(
        config: &Config,
        connect: impl Fn() -> anyhow::Result<Channel> + Send + Sync + 'static,
    ) -> anyhow::Result<Self> {
        let bearer = config.director.key.as_ref().map(|key| format!("Bearer {}", key.expose()));
        let mut bearer = bearer.map(AsciiMetadataValue::try_from).transpose()?;
        bearer.iter_mut().for_each(|bearer| bearer.set_sensitive(true));
        let of_no_tenant = Backend {
            channel: connect()?,
            signature: Signature { bearer, tenant: None },
            address: config.director.backend.to_string().into(),
            trouble: Arc::default(),
        };
        Ok(Self { connect: Box::new(connect), of_no_tenant })
    }

    /// The one that lists the tenants.
    pub(crate) fn lister(&self) -> &Backend {
        &self.of_no_tenant
    }

    pub(crate) fn of(&self, tenant: &str) -> anyhow::Result<Backend> {
        let Backend { signature, address, .. } = self.of_no_tenant.clone();
        let signature = Signature { tenant: Some(tenant.try_into()?), ..signature };
        Ok(Backend { channel: (self.connect)()?, signature, address, trouble: Arc::default() })
    }
}

/// The headers of every call.
#[derive(Clone)]
pub(crate) struct Signature {
    bearer: Option<AsciiMetadataValue>,
    tenant: Option<AsciiMetadataValue>,
}

impl Interceptor for Signature {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        for (name, value) in [("authorization", &self.bearer), (TENANT_HEADER, &self.tenant)] {
            if let Some(value) = value {
                request.metadata_mut().insert(name, value.clone());
            }
        }
        Ok(request)
    }
}

#[derive(Clone)]
pub(crate) struct Backend {
    channel: Channel,
    signature: Signature,
    address: Arc<str>,
    /// One for all calls, so that an outage is one line in the log, however many queues there are.
    trouble: Arc<Trouble>,
}

impl Backend {
    pub(crate) fn client(&self) -> BackendClient<Signed> {
        BackendClient::new(self.signed()).max_decoding_message_size(MAX_MATCH_BYTES)
    }

    pub(crate) fn tenants(&self) -> TenantsClient<Signed> {
        TenantsClient::new(self.signed())
    }

    fn signed(&self) -> Signed {
        InterceptedService::new(self.channel.clone(), self.signature.clone())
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
        let (backend, tenant) = (&*self.address, self.signature.tenant.as_ref());
        let tenant = tenant.and_then(|name| name.to_str().ok());
        match &outcome {
            Ok(_) if self.trouble.recovered() => {
                tracing::info!(backend, tenant, "the backend answers")
            }
            Ok(_) => {}
            Err(status) => {
                if let Some(failures) = self.trouble.failed_with(status.code()) {
                    let error = root_cause(status);
                    tracing::warn!(
                        backend,
                        tenant,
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
        None if status.code() == Code::Unauthenticated => {
            format!("{}; a director takes its key from director.key", status.message())
        }
        None => format!("{:?}: {}", status.code(), status.message()),
    }
}
