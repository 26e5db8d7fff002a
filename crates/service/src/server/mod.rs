//! One service's two ports, from binding them to draining them.

pub(crate) mod deadline;
mod health;
mod listener;
mod services;
mod stack;

use std::{fmt::Display, net::SocketAddr, sync::Arc, time::Duration};

use axum::{
    body::Body,
    response::{IntoResponse, Response},
};
use health::Health;
use http::{Method, Request, StatusCode, Version};
pub use services::Services;
pub(crate) use stack::Stack;
use tokio::task::JoinHandle;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tower::ServiceExt;

use crate::{Config, config::Ports, gateway::Gateway, json::JsonCodec};

/// Once the last call has ended: time for its reply to leave. An idle gRPC client may not read
/// its socket, and would otherwise hold the drain for the whole timeout.
const LINGER: Duration = Duration::from_secs(1);

/// Which of the services a server is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Frontend,
    Query,
    Backend,
}

impl Role {
    /// Its name in logs and in the config.
    pub fn name(self) -> &'static str {
        match self {
            Self::Frontend => "frontend",
            Self::Query => "query",
            Self::Backend => "backend",
        }
    }

    fn ports(self, config: &Config) -> Ports {
        match self {
            Self::Frontend => config.frontend.ports,
            Self::Query => config.query.ports,
            Self::Backend => config.backend.ports,
        }
    }
}

/// A running server. It stops when its shutdown token is cancelled, not when it is dropped.
#[derive(Debug)]
pub struct Server {
    grpc_addr: SocketAddr,
    http_addr: SocketAddr,
    work: TaskTracker,
    serving: JoinHandle<()>,
}

impl Server {
    /// Binds the role's ports and serves `services` on both, with health and reflection.
    ///
    /// `readiness` checks the store. Handlers must end their own long streams on `shutdown`, with
    /// UNAVAILABLE; whatever is left after `shutdown_timeout` is cut. Call it on a Tokio runtime.
    pub fn start<F, E>(
        role: Role,
        config: &Config,
        services: Services,
        readiness: impl Fn() -> F + Send + Sync + 'static,
        shutdown: CancellationToken,
    ) -> anyhow::Result<Self>
    where
        F: Future<Output = Result<(), E>> + Send + 'static,
        E: Display,
    {
        let (service, ports) = (role.name(), role.ports(config));
        let served = services.names.clone();
        let health = Health::new(readiness, &served, shutdown.clone());
        let work = TaskTracker::new();
        let stack = Stack { routes: services.into_routes(health.clone())?, calls: work.clone() };
        let codec = JsonCodec::new(&config.gateway.descriptors)?;
        let web = Arc::new((Gateway::new(codec, &served, stack.clone()), health));

        let bind =
            |port, key| listener::bind((config.listen, port).into(), &format!("{service}.{key}"));
        let (grpc, http) = (bind(ports.grpc, "grpc_port")?, bind(ports.http, "http_port")?);
        let (grpc_addr, http_addr) = (grpc.local_addr()?, http.local_addr()?);
        tracing::info!(service, grpc = %grpc_addr, http = %http_addr, "listening");

        let on_grpc = move |request| answer_grpc(stack.clone(), http_addr.port(), request);
        let requests = work.clone();
        let on_http = move |request| requests.track_future(answer_http(web.clone(), request));
        let connections = futures::future::join(
            listener::serve(grpc, shutdown.clone(), on_grpc),
            listener::serve(http, shutdown.clone(), on_http),
        );
        let (pending, timeout) = (work.clone(), config.shutdown_timeout);
        let serving = tokio::spawn(async move {
            tokio::select! {
                _ = async { connections.await; pending.wait().await } => {}
                () = drain(service, &shutdown, &pending, timeout) => {}
            }
            tracing::info!(service, "stopped");
        });
        Ok(Self { grpc_addr, http_addr, work, serving })
    }

    pub fn grpc_addr(&self) -> SocketAddr {
        self.grpc_addr
    }

    pub fn http_addr(&self) -> SocketAddr {
        self.http_addr
    }

    /// Runs a task that the drain waits for, as it does for calls. It must end itself on shutdown.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.work.spawn(task);
    }

    /// Returns once the server has been told to stop and has drained.
    pub async fn wait(self) -> anyhow::Result<()> {
        Ok(self.serving.await?)
    }
}

async fn drain(service: &str, shutdown: &CancellationToken, work: &TaskTracker, timeout: Duration) {
    shutdown.cancelled().await;
    work.close();
    let quiet = async {
        loop {
            work.wait().await;
            tokio::time::sleep(LINGER).await;
            if work.is_empty() {
                break;
            }
        }
    };
    if tokio::time::timeout(timeout, quiet).await.is_err() && !work.is_empty() {
        tracing::warn!(
            service,
            unfinished = work.len(),
            "shutdown_timeout has passed; cutting what is left"
        );
    }
}

async fn answer_grpc(stack: Stack, http_port: u16, request: Request<Body>) -> Response {
    if request.version() < Version::HTTP_2 {
        let advice = format!("This port speaks gRPC. HTTP and JSON are on port {http_port}.\n");
        return (StatusCode::BAD_REQUEST, advice).into_response();
    }
    stack.oneshot(request.map(tonic::body::Body::new)).await.into_response()
}

async fn answer_http(web: Arc<(Gateway, Health)>, request: Request<Body>) -> Response {
    let (gateway, health) = &*web;
    match request.uri().path() {
        "/healthz" => health.healthz(request.into_parts().0.uri.query()).await,
        "/openapi.json" if request.method() == Method::GET => gateway.openapi(),
        _ => gateway.handle(request).await,
    }
}
