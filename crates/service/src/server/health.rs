//! Whether a server can do its work, told over gRPC and at `/healthz`.

use std::{fmt::Display, sync::Arc, time::Duration};

use axum::response::{IntoResponse, Response};
use futures::{FutureExt, StreamExt, future::BoxFuture, stream::BoxStream};
use http::StatusCode;
use matchwright_model::Invalid;
use tokio_util::sync::CancellationToken;
use tonic::{Request, Status};
use tonic_health::pb::{
    HealthCheckRequest, HealthCheckResponse, health_check_response::ServingStatus, health_server,
};

const CHECK_TIMEOUT: Duration = Duration::from_secs(2);
const WATCH_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub(super) struct Health {
    readiness: Arc<dyn Fn() -> BoxFuture<'static, Result<(), String>> + Send + Sync>,
    served: Arc<[&'static str]>,
    shutdown: CancellationToken,
}

impl Health {
    pub(super) fn new<F, E>(
        readiness: impl Fn() -> F + Send + Sync + 'static,
        served: &[&'static str],
        shutdown: CancellationToken,
    ) -> Self
    where
        F: Future<Output = Result<(), E>> + Send + 'static,
        E: Display,
    {
        let readiness =
            move || readiness().map(|ready| ready.map_err(|why| why.to_string())).boxed();
        Self { readiness: Arc::new(readiness), served: served.into(), shutdown }
    }

    /// Bare, it says that the process is alive. With any query, that it is ready as well.
    pub(super) async fn healthz(&self, query: Option<&str>) -> Response {
        let ready =
            if query.is_some_and(|query| !query.is_empty()) { self.ready().await } else { Ok(()) };
        match ready {
            Ok(()) => "ok".into_response(),
            Err(why) => (StatusCode::SERVICE_UNAVAILABLE, why).into_response(),
        }
    }

    async fn ready(&self) -> Result<(), String> {
        if self.shutdown.is_cancelled() {
            return Err("the server is stopping".into());
        }
        let checked = tokio::time::timeout(CHECK_TIMEOUT, (self.readiness)()).await;
        checked.unwrap_or_else(|_| Err(format!("the store gave no answer in {CHECK_TIMEOUT:?}")))
    }

    async fn status(&self, service: &str) -> ServingStatus {
        if !service.is_empty() && !self.served.contains(&service) {
            return ServingStatus::ServiceUnknown;
        }
        self.ready().await.map_or(ServingStatus::NotServing, |()| ServingStatus::Serving)
    }
}

#[tonic::async_trait]
impl health_server::Health for Health {
    type WatchStream = BoxStream<'static, Result<HealthCheckResponse, Status>>;

    async fn check(
        &self,
        request: Request<HealthCheckRequest>,
    ) -> Result<tonic::Response<HealthCheckResponse>, Status> {
        let service = &request.get_ref().service;
        match self.status(service).await {
            ServingStatus::ServiceUnknown => Err(Status::not_found(format!(
                "this port has no service {}",
                Invalid::quote(service)
            ))),
            status => Ok(HealthCheckResponse { status: status.into() }.into()),
        }
    }

    async fn watch(
        &self,
        request: Request<HealthCheckRequest>,
    ) -> Result<tonic::Response<Self::WatchStream>, Status> {
        let (health, service) = (self.clone(), request.into_inner().service);
        let changes = async_stream::stream! {
            let mut told = None;
            loop {
                let stopping = health.shutdown.is_cancelled();
                let status = health.status(&service).await;
                if told.replace(status) != Some(status) {
                    yield Ok(HealthCheckResponse { status: status.into() });
                }
                if stopping {
                    yield Err(Status::unavailable("the server is stopping"));
                    break;
                }
                health.shutdown.run_until_cancelled(tokio::time::sleep(WATCH_INTERVAL)).await;
            }
        };
        Ok(changes.boxed().into())
    }
}
