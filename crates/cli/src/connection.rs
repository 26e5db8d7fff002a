//! A command's connection to a server: its key, its tenant, TLS, and what to say when a call fails.

use std::{env, error::Error, io, time::Duration};

use anyhow::{Context, anyhow};
use matchwright_config::{Address, Config, Sources, check_name};
use matchwright_server::{auth::TENANT_HEADER, tls};
use tokio::time::{Instant, sleep};
use tonic::{
    Code, Request, Response, Status,
    body::Body,
    metadata::AsciiMetadataValue,
    service::{Interceptor, interceptor::InterceptedService},
    transport::{self, Channel},
};
use tonic_types::StatusExt;
use tower::{BoxError, util::MapResult};

use crate::reply::Failed;

/// Without the prefix `MATCHWRIGHT_`, since every variable that has it is read as a config key.
const KEY_VARIABLE: &str = "MW_KEY";
const TENANT_VARIABLE: &str = "MW_TENANT";

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// A call may wait minutes for a module to compile, so pings, not a deadline, detect a dead server.
const PING_INTERVAL: Duration = Duration::from_secs(10);
const CALL_TIMEOUT: Duration = Duration::from_secs(15 * 60);
/// How long a read waits in all for its turn under a quota.
const QUOTA_PATIENCE: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(crate) struct Credentials {
    /// Your key. The variable keeps it out of the list of processes [default: $MW_KEY]
    #[arg(long, value_name = "KEY", global = true, display_order = 102)]
    key: Option<String>,

    /// PEM certificates to trust for https [default: $MATCHWRIGHT_TLS__CA, or the system's]
    #[arg(long, value_name = "FILE", global = true, display_order = 104)]
    ca: Option<String>,
}

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(crate) struct TenantChoice {
    /// Whose data, for an operator's key. A tenant's own key needs none [default: $MW_TENANT]
    #[arg(long, value_name = "NAME", global = true, display_order = 103)]
    tenant: Option<String>,
}

fn given(flag: Option<&String>, variable: &str) -> Option<String> {
    let text = flag.cloned().or_else(|| Some(env::var_os(variable)?.display().to_string()))?;
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

impl TenantChoice {
    pub(crate) fn name(&self) -> anyhow::Result<Option<String>> {
        let name = given(self.tenant.as_ref(), TENANT_VARIABLE);
        let checked = name.iter().try_for_each(|name| check_name(name));
        checked.map_err(|problem| anyhow!("--tenant or {TENANT_VARIABLE}: {problem}"))?;
        Ok(name)
    }
}

impl Credentials {
    pub(crate) fn resolve(&self, sources: Sources) -> anyhow::Result<Config> {
        Ok(sources.flag("--ca", "tls.ca", self.ca.as_deref()).resolve()?)
    }

    /// Nothing is dialled until the first call. Needs a Tokio runtime.
    pub(crate) fn connect(
        &self,
        config: &Config,
        peer: Peer,
        address: &Address,
        tenant: Option<String>,
    ) -> anyhow::Result<Connection> {
        let key = given(self.key.as_ref(), KEY_VARIABLE);
        let bearer = key.map(|key| {
            let value = AsciiMetadataValue::try_from(format!("Bearer {key}")).ok();
            let mut value = value.filter(|_| key.is_ascii()).with_context(|| {
                format!("--key or {KEY_VARIABLE} has characters that no key has; copy it again")
            })?;
            value.set_sensitive(true);
            anyhow::Ok(value)
        });
        let tenant = tenant.map(AsciiMetadataValue::try_from).transpose()?;
        let headers = Headers { bearer: bearer.transpose()?, tenant };
        let channel = tls::channel(&config.tls, address, |endpoint| {
            endpoint
                .connect_timeout(CONNECT_TIMEOUT)
                .http2_keep_alive_interval(PING_INTERVAL)
                .timeout(CALL_TIMEOUT)
        })?;
        Ok(Connection { channel, headers, peer, url: address.url() })
    }
}

/// The server that a command calls. Its flag has the same name.
#[derive(Clone, Copy)]
pub(crate) struct Peer {
    name: &'static str,
    default_port: u16,
}

impl Peer {
    pub(crate) const FRONTEND: Self = Self { name: "frontend", default_port: 50504 };
    pub(crate) const BACKEND: Self = Self { name: "backend", default_port: 50505 };
}

pub(crate) fn frontend_address(given: &str) -> anyhow::Result<Address> {
    let url = if given.contains("://") { given.into() } else { format!("http://{given}") };
    Address::from_url(&url).context("--frontend must be a URL, as in http://127.0.0.1:50504")
}

#[derive(Clone)]
pub(crate) struct Headers {
    bearer: Option<AsciiMetadataValue>,
    tenant: Option<AsciiMetadataValue>,
}

impl Interceptor for Headers {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        for (name, value) in [("authorization", &self.bearer), (TENANT_HEADER, &self.tenant)] {
            if let Some(value) = value {
                request.metadata_mut().insert(name, value.clone());
            }
        }
        Ok(request)
    }
}

/// What a generated client is made from.
pub(crate) type Transport = InterceptedService<MapResult<Channel, ReplyCheck>, Headers>;

type ReplyCheck = fn(Result<HttpReply, transport::Error>) -> Result<HttpReply, BoxError>;
type HttpReply = http::Response<Body>;

#[derive(Debug, thiserror::Error)]
#[error("the reply is not gRPC")]
struct NotGrpc;

/// tonic would try to decode any reply, and fail in a way that hides the cause.
fn require_grpc(reply: Result<HttpReply, transport::Error>) -> Result<HttpReply, BoxError> {
    let reply = reply?;
    match reply.headers().get(http::header::CONTENT_TYPE) {
        Some(kind) if kind.as_bytes().starts_with(b"application/grpc") => Ok(reply),
        _ => Err(NotGrpc.into()),
    }
}

/// rustls reports a failed handshake as invalid data.
fn is_tls_failure(cause: &(dyn Error + 'static)) -> bool {
    cause.downcast_ref::<io::Error>().is_some_and(|it| it.kind() == io::ErrorKind::InvalidData)
}

pub(crate) struct Connection {
    channel: Channel,
    headers: Headers,
    peer: Peer,
    url: String,
}

impl Connection {
    /// Makes one call, on the client that `client` makes.
    pub(crate) async fn call_on<C, T>(
        &self,
        client: impl FnOnce(Transport) -> C,
        call: impl AsyncFnOnce(&mut C) -> Result<Response<T>, Status>,
    ) -> anyhow::Result<T> {
        let channel = MapResult::new(self.channel.clone(), require_grpc as ReplyCheck);
        let mut client = client(Transport::new(channel, self.headers.clone()));
        call(&mut client).await.map(Response::into_inner).map_err(|status| self.explain(&status))
    }

    /// The same for a call that changes nothing, repeated when a quota says to try again shortly.
    pub(crate) async fn read_on<C, T>(
        &self,
        client: impl FnOnce(Transport) -> C,
        call: impl AsyncFn(&mut C) -> Result<Response<T>, Status>,
    ) -> anyhow::Result<T> {
        let began = Instant::now();
        self.call_on(client, async |client| {
            loop {
                let answer = call(client).await;
                let refusal =
                    answer.as_ref().err().filter(|it| it.code() == Code::ResourceExhausted);
                match refusal.and_then(|it| it.get_details_retry_info()?.retry_delay) {
                    Some(delay) if delay < QUOTA_PATIENCE.saturating_sub(began.elapsed()) => {
                        sleep(delay).await
                    }
                    _ => return answer,
                }
            }
        })
        .await
    }

    pub(crate) fn explain(&self, status: &Status) -> anyhow::Error {
        let (Peer { name, default_port }, url, said) = (self.peer, &self.url, status.message());
        let ports =
            format!("give --{name} the {name}'s gRPC port, which is {default_port} by default");
        let cause = std::iter::successors(status.source(), |&error| error.source()).last();
        let message = match (status.code(), cause) {
            (_, Some(cause)) if is_tls_failure(cause) => format!(
                "no secure connection to {url} was made ({cause}); check that it takes https, \
                 use a host name that its certificate lists, and give its authority's with --ca FILE"
            ),
            (_, Some(cause)) if cause.is::<NotGrpc>() => format!("{url} is an HTTP port; {ports}"),
            (Code::Unavailable, Some(cause)) => format!(
                "cannot reach a {name} at {url} ({cause}); \
                 start one with `matchwright serve`, or give --{name} URL"
            ),
            (_, Some(cause)) => format!(
                "no gRPC answer came from {url} ({cause}); \
                 check that the {name} runs and whether it takes https, and {ports}"
            ),
            (Code::Unimplemented, _) => {
                format!("{url} is another service, or an older {name}; {ports}")
            }
            (Code::Unavailable | Code::Internal | Code::Unknown | Code::DeadlineExceeded, _) => {
                format!("the {name} at {url} failed: {said}")
            }
            (Code::Unauthenticated | Code::PermissionDenied, _) => return self.advise(status),
            (Code::InvalidArgument, _) if said.contains(TENANT_HEADER) => {
                return anyhow!(
                    "an operator's key needs a tenant; give --tenant, or set {TENANT_VARIABLE}"
                );
            }
            _ => return anyhow!("{said}"),
        };
        Failed(message).into()
    }

    fn advise(&self, status: &Status) -> anyhow::Error {
        let (url, said) = (&self.url, status.message());
        match (&self.headers.bearer, status.code()) {
            (None, _) => anyhow!("{url} needs a key; set {KEY_VARIABLE}, or give --key"),
            (Some(_), Code::Unauthenticated) => anyhow!(
                "{url} does not know this key; check that --key or {KEY_VARIABLE} is the key and \
                 not its hash, and that the operator's config lists it"
            ),
            (Some(_), _) => anyhow!(
                "{url} refused this key: {said} (--key or {KEY_VARIABLE} chooses the key, and \
                 --tenant or {TENANT_VARIABLE} the tenant)"
            ),
        }
    }
}
