//! The connections to the backend.

use std::{error::Error, sync::Arc, time::Duration};

use matchwright_config::Config;
use matchwright_proto::v1::{backend_client::BackendClient, tenants_client::TenantsClient};
use matchwright_server::{auth::TENANT_HEADER, tls};
use tokio::time::Instant;
use tonic::{
    Code, Request, Response, Status,
    metadata::AsciiMetadataValue,
    service::{Interceptor, interceptor::InterceptedService},
    transport::Channel,
};

use crate::{delay::Delay, trouble::Trouble};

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

/// Why a call to the backend failed.
#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum CallError {
    #[error("{}", root_cause(.0))]
    Status(#[from] Status),
    #[error("no answer in {0:?}")]
    Silence(Duration),
    #[error("director.key must be a key with the role director")]
    NotADirector,
}

impl CallError {
    /// Tells one cause from another in the log.
    fn code(&self) -> Code {
        match self {
            Self::Status(status) => status.code(),
            Self::Silence(_) => Code::DeadlineExceeded,
            Self::NotADirector => Code::PermissionDenied,
        }
    }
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
            delay: Arc::default(),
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
        let (trouble, delay) = Default::default();
        Ok(Backend { channel: (self.connect)()?, signature, address, trouble, delay })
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
    /// Of the unary calls that it answers.
    pub(crate) delay: Arc<Delay>,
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
    pub(crate) async fn call<T, E: Into<CallError>>(
        &self,
        name: &str,
        call: impl Future<Output = Result<Response<T>, E>>,
    ) -> Result<T, CallError> {
        let began = Instant::now();
        let response = self.watch(name, CALL_TIMEOUT, call).await?;
        self.delay.note(began);
        Ok(response.into_inner())
    }

    /// Awaits an exchange, and logs when the backend goes away or comes back.
    pub(crate) async fn watch<T, E: Into<CallError>>(
        &self,
        name: &str,
        timeout: Duration,
        exchange: impl Future<Output = Result<T, E>>,
    ) -> Result<T, CallError> {
        let outcome = match tokio::time::timeout(timeout, exchange).await {
            Ok(answer) => answer.map_err(Into::into),
            Err(_) => Err(CallError::Silence(timeout)),
        };
        let (backend, tenant) = (&*self.address, self.signature.tenant.as_ref());
        let tenant = tenant.and_then(|name| name.to_str().ok());
        match &outcome {
            Ok(_) if self.trouble.recovered() => {
                tracing::info!(backend, tenant, "the backend answers")
            }
            Ok(_) => {}
            Err(error) => {
                if let Some(failures) = self.trouble.failed_with(error.code()) {
                    let error = error.to_string();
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
    let content_type = status.metadata().get("content-type");
    let is_grpc = content_type.is_none_or(|it| it.as_bytes().starts_with(b"application/grpc"));
    match causes.last() {
        Some(cause) => cause.to_string(),
        // What another service's gRPC port answers, and what an HTTP port does.
        None if status.code() == Code::Unimplemented || !is_grpc => {
            "no backend answers gRPC there; give --backend the port of backend.grpc_port".into()
        }
        None if status.code() == Code::Unauthenticated => {
            format!("{}; a director takes its key from director.key", status.message())
        }
        None => format!("{:?}: {}", status.code(), status.message()),
    }
}

#[cfg(test)]
mod tests {
    use axum::http::StatusCode;
    use matchwright_proto::v1::ListTenantsRequest;

    use super::*;

    #[tokio::test]
    async fn an_http_port_is_told_from_a_backend() {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let setting = format!("director.backend = 'http://{}'", listener.local_addr().unwrap());
        let json = (StatusCode::NOT_FOUND, [("content-type", "application/json")], r#"{"code":5}"#);
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(json)).into_future());

        let channel = dial(&Config::from_toml(&setting).unwrap()).unwrap();
        let answer = TenantsClient::new(channel).list_tenants(ListTenantsRequest {}).await;
        let error = CallError::from(answer.unwrap_err()).to_string();
        assert!(error.contains("backend.grpc_port"), "{error}");
    }
}
