//! The operator's port: metrics and probes, in plain HTTP and with no key.

use std::{io, net::SocketAddr, sync::Arc};

use axum::{
    Router,
    response::{IntoResponse, Response},
    routing::get,
};
use futures::{
    FutureExt,
    future::{BoxFuture, join_all},
};
use http::{StatusCode, header::CONTENT_TYPE};
use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tower::ServiceExt;

use super::{
    family::is_measuring,
    metrics,
    scrape::{on_scrape, scrape},
};
use crate::{
    auth::{Foreign, Sites},
    listener,
};

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

struct Watched {
    name: &'static str,
    is_ready: Box<dyn Fn() -> BoxFuture<'static, bool> + Send + Sync>,
}

static SERVICES: Mutex<Vec<Arc<Watched>>> = Mutex::new(Vec::new());

/// Makes a service part of `/readyz` and of the metric `ready`. Call it once for each service.
pub fn watch_readiness<F>(name: &'static str, is_ready: impl Fn() -> F + Send + Sync + 'static)
where
    F: Future<Output = bool> + Send + 'static,
{
    if !is_measuring() {
        return;
    }
    let service = Arc::new(Watched { name, is_ready: Box::new(move || is_ready().boxed()) });
    on_scrape(&service, |service| async move {
        // Set first, so that a scrape which times out shows the service as not ready.
        metrics::READY.raise_to([service.name], 0.0);
        metrics::READY.raise_to([service.name], (service.is_ready)().await.into());
    });
    SERVICES.lock().push(service);
}

pub(super) async fn open(
    address: SocketAddr,
    host_names: &[String],
    shutdown: CancellationToken,
) -> anyhow::Result<()> {
    let listener = TcpListener::bind(address).await.map_err(|error| {
        let cause = match error.kind() {
            io::ErrorKind::AddrInUse => "the port is in use; give each process on this machine \
                                         its own, with --set metrics.port=PORT"
                .into(),
            _ => format!("{error}; check metrics.listen and metrics.port"),
        };
        anyhow::anyhow!("cannot serve metrics on {address}: {cause}")
    })?;
    tracing::info!(address = %listener.local_addr()?, "serving metrics");
    let routes = Router::new()
        .route("/metrics", get(page))
        .route("/healthz", get("ok"))
        .route("/readyz", get(move || readiness(shutdown.is_cancelled())));
    let sites = Sites::new(address.ip(), host_names);
    let answer = move |request: http::Request<listener::ReadToEnd>| {
        let (foreign, routes) = (sites.judge(&request), routes.clone());
        async move {
            match foreign {
                Some(name @ Foreign::Name(_)) => {
                    (StatusCode::FORBIDDEN, name.to_string()).into_response()
                }
                // Nothing here changes anything, and another site's page cannot read it.
                Some(Foreign::Page) | None => routes.oneshot(request).await.into_response(),
            }
        }
    };
    tokio::spawn(listener::serve(listener.into(), CancellationToken::new(), answer));
    Ok(())
}

async fn page() -> Response {
    match scrape().await {
        Ok(page) => ([(CONTENT_TYPE, OPEN_METRICS)], page).into_response(),
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
    }
}

async fn readiness(is_stopping: bool) -> (StatusCode, String) {
    let services = SERVICES.lock().clone();
    let problem = if is_stopping {
        "the process is stopping".into()
    } else if services.is_empty() {
        "the process is starting".into()
    } else {
        let answers = join_all(services.iter().map(|service| (service.is_ready)())).await;
        match services.iter().zip(answers).find(|(_, is_ready)| !is_ready) {
            Some((service, _)) => format!("the {} is not ready", service.name),
            None => return (StatusCode::OK, "ok".into()),
        }
    };
    (StatusCode::SERVICE_UNAVAILABLE, problem)
}
