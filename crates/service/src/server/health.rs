//! Whether a server can do its work, told over gRPC and at `/readyz`.

use std::{sync::Arc, time::Duration};

use axum::response::{IntoResponse, Response};
use futures::{
    FutureExt, StreamExt,
    future::BoxFuture,
    stream::{self, BoxStream},
};
use http::StatusCode;
use matchwright_model::Invalid;
use tokio_util::sync::CancellationToken;
use tonic::{Request, Status};
use tonic_health::pb::{
    HealthCheckRequest, HealthCheckResponse, health_check_response::ServingStatus, health_server,
};

use crate::{Tenant, Tenants};

const CHECK_TIMEOUT: Duration = Duration::from_secs(2);
const WATCH_INTERVAL: Duration = Duration::from_secs(1);

/// How many tenants' stores a check asks at a time.
const STORES_AT_ONCE: usize = 4;

pub(super) type Readiness = Arc<dyn Fn() -> BoxFuture<'static, Result<(), String>> + Send + Sync>;

/// Ready if any tenant's store answers: one node of a cluster must not take every server out.
pub(super) fn of_stores(tenants: &Tenants) -> Readiness {
    let tenants = tenants.clone();
    Arc::new(move || {
        let ask = |tenant: Arc<Tenant>| async move { tenant.store().now().await }.boxed();
        let asks = Vec::from_iter(tenants.all().into_iter().map(ask));
        let mut answers = stream::iter(asks).buffer_unordered(STORES_AT_ONCE);
        Box::pin(async move {
            let mut outcome = Ok(());
            while let Some(answer) = answers.next().await {
                outcome = answer.map(drop).map_err(|error| error.to_string());
                if outcome.is_ok() {
                    break;
                }
            }
            outcome
        })
    })
}

#[derive(Clone)]
pub(super) struct Health {
    readiness: Readiness,
    served: Arc<[&'static str]>,
    shutdown: CancellationToken,
    /// Follows `shutdown` after the drain delay.
    stop: CancellationToken,
}

impl Health {
    pub(super) fn new(
        readiness: Readiness,
        served: &[&'static str],
        shutdown: CancellationToken,
        stop: CancellationToken,
    ) -> Self {
        Self { readiness, served: served.into(), shutdown, stop }
    }

    /// Has the operator's port tell it too.
    pub(super) fn report_as(&self, service: &'static str) {
        let health = self.clone();
        crate::telemetry::watch_readiness(service, move || {
            let health = health.clone();
            async move { health.ready().await.is_ok() }
        });
    }

    pub(super) async fn readyz(&self) -> Response {
        match self.ready().await {
            Ok(()) => "ok".into_response(),
            Err(why) => (StatusCode::SERVICE_UNAVAILABLE, why).into_response(),
        }
    }

    pub(super) async fn ready(&self) -> Result<(), String> {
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
                let stopping = health.stop.is_cancelled();
                let status = health.status(&service).await;
                if told.replace(status) != Some(status) {
                    yield Ok(HealthCheckResponse { status: status.into() });
                }
                if stopping {
                    yield Err(Status::unavailable("the server is stopping"));
                    break;
                }
                let next_stage = if health.shutdown.is_cancelled() { &health.stop } else { &health.shutdown };
                next_stage.run_until_cancelled(tokio::time::sleep(WATCH_INTERVAL)).await;
            }
        };
        Ok(changes.boxed().into())
    }
}
