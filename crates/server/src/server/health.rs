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
use tokio::{sync::Mutex, time::Instant};
use tokio_util::sync::CancellationToken;
use tonic::{Request, Status};
use tonic_health::pb::{
    HealthCheckRequest, HealthCheckResponse, health_check_response::ServingStatus, health_server,
};

use crate::tenants::{Tenant, Tenants};

const CHECK_TIMEOUT: Duration = Duration::from_secs(2);
const WATCH_INTERVAL: Duration = Duration::from_secs(1);

/// How many tenants' stores a check asks at a time.
const STORES_AT_ONCE: usize = 4;

#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum NotReady {
    #[error("the server is stopping")]
    Stopping,
    #[error("the store gave no answer in {CHECK_TIMEOUT:?}")]
    StoreIsSilent,
    #[error("{0}")]
    Store(String),
}

#[derive(Debug, thiserror::Error)]
#[error("this port has no service {0}")]
pub(crate) struct UnknownService(String);

type Verdict = Result<(), NotReady>;

pub(super) type Readiness = Arc<dyn Fn() -> BoxFuture<'static, Verdict> + Send + Sync>;

/// Ready if any tenant's store answers: one node of a cluster must not take every server out.
pub(super) fn of_stores(tenants: &Tenants) -> Readiness {
    let tenants = tenants.clone();
    Arc::new(move || {
        let ask = |tenant: Arc<Tenant>| {
            async move {
                // Anyone may ask, and the store's own words may name its address.
                tenant.store().now().await.map_err(|error| match tenant.is_keyed() {
                    true => NotReady::Store("the store is not ready; the log says why".into()),
                    false => NotReady::Store(error.to_string()),
                })
            }
            .boxed()
        };
        let asks = Vec::from_iter(tenants.all().into_iter().map(ask));
        let mut answers = stream::iter(asks).buffer_unordered(STORES_AT_ONCE);
        Box::pin(async move {
            let mut outcome = Ok(());
            while let Some(answer) = answers.next().await {
                outcome = answer.map(drop);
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
    /// When the latest check ended, and how. It is locked while one is under way.
    latest: Arc<Mutex<Option<(Instant, Verdict)>>>,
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
        Self { readiness, latest: Arc::default(), served: served.into(), shutdown, stop }
    }

    /// Reports this readiness on the metrics port too.
    pub(super) fn report_as(&self, service: &'static str) {
        let health = self.clone();
        crate::telemetry::watch_readiness(service, move || {
            let health = health.clone();
            async move { health.ready(Duration::ZERO).await.is_ok() }
        });
    }

    pub(super) async fn readyz(&self) -> Response {
        match self.ready(Duration::ZERO).await {
            Ok(()) => "ok".into_response(),
            Err(why) => (StatusCode::SERVICE_UNAVAILABLE, why.to_string()).into_response(),
        }
    }

    /// Callers share a check that is under way or up to `max_age` old, so however many there are,
    /// the store is asked once.
    async fn ready(&self, max_age: Duration) -> Verdict {
        if self.shutdown.is_cancelled() {
            return Err(NotReady::Stopping);
        }
        let asked = Instant::now();
        let mut latest = self.latest.lock().await;
        if let Some((_, verdict)) = latest.as_ref().filter(|(ended, _)| *ended + max_age > asked) {
            return verdict.clone();
        }
        let checked = tokio::time::timeout(CHECK_TIMEOUT, (self.readiness)()).await;
        let verdict = checked.unwrap_or(Err(NotReady::StoreIsSilent));
        *latest = Some((Instant::now(), verdict.clone()));
        verdict
    }

    async fn status(&self, service: &str, max_age: Duration) -> ServingStatus {
        if !service.is_empty() && !self.served.contains(&service) {
            return ServingStatus::ServiceUnknown;
        }
        self.ready(max_age).await.map_or(ServingStatus::NotServing, |()| ServingStatus::Serving)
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
        match self.status(service, Duration::ZERO).await {
            ServingStatus::ServiceUnknown => Err(UnknownService(Invalid::quote(service)).into()),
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
                let status = health.status(&service, WATCH_INTERVAL).await;
                if told.replace(status) != Some(status) {
                    yield Ok(HealthCheckResponse { status: status.into() });
                }
                if stopping {
                    yield Err(NotReady::Stopping.into());
                    break;
                }
                let next_stage = if health.shutdown.is_cancelled() { &health.stop } else { &health.shutdown };
                next_stage.run_until_cancelled(tokio::time::sleep(WATCH_INTERVAL)).await;
            }
        };
        Ok(changes.boxed().into())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use health_server::Health as _;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_thousand_watches_ask_the_store_as_often_as_one() {
        const SECONDS: usize = 10;
        let checks = Arc::new(AtomicUsize::new(0));
        let counted = checks.clone();
        let readiness: Readiness = Arc::new(move || {
            let is_up = counted.fetch_add(1, Relaxed) < SECONDS;
            async move { if is_up { Ok(()) } else { Err(NotReady::StoreIsSilent) } }.boxed()
        });
        let health =
            Health::new(readiness, &[], CancellationToken::new(), CancellationToken::new());
        let began = Instant::now();
        let watch = async |_| {
            let watch = health.watch(Request::new(HealthCheckRequest::default())).await.unwrap();
            watch.into_inner().take(2).map(|it| it.unwrap().status()).collect::<Vec<_>>().await
        };
        for told in futures::future::join_all((0..1_000).map(watch)).await {
            assert_eq!(told, [ServingStatus::Serving, ServingStatus::NotServing]);
        }
        assert_eq!(
            (checks.load(Relaxed), began.elapsed().as_secs()),
            (SECONDS + 1, SECONDS as u64)
        );
    }
}
