//! The frontend: tickets, backfills and pushed status, on Open Match's API and on the native one.

mod backfills;
mod history;
mod latency;
mod native;
mod open_match;
mod opt_in;
mod refusals;
mod status;
mod views;
mod watch;

use std::sync::Arc;

use matchwright_proto::{
    openmatch::frontend_service_server::FrontendServiceServer, v1::frontend_server::FrontendServer,
};
use matchwright_service::{CancellationToken, Config, Role, Server, Services, catalog::Catalog};
use matchwright_store::Store;

/// Starts the frontend on the config's ports.
pub async fn start(
    config: &Config,
    store: Store,
    shutdown: CancellationToken,
) -> anyhow::Result<Server> {
    let latency = Arc::new(latency::Latency::open(&config.latency)?);
    let watchers = watch::Watchers::start(store.clone(), shutdown.clone());
    let catalog = Catalog::open(config, &store, &shutdown).await?;
    let history = history::History::start(config, &store, &catalog, &shutdown).await?;
    let services = Services::default()
        .with(FrontendServiceServer::new(open_match::OpenMatch {
            store: store.clone(),
            watchers: watchers.clone(),
            latency: latency.clone(),
        }))
        .with(FrontendServer::new(native::Native {
            store: store.clone(),
            catalog: catalog.clone(),
            history: history.clone(),
            latency,
            statuses: status::Statuses::new(store.clone(), catalog.clone(), watchers),
        }));
    let services = backfills::serve(history.serve(services), &store, &catalog);
    let server = Server::over_store(Role::Frontend, config, services, store, shutdown.clone())?;
    server.spawn(async move {
        shutdown.cancelled().await;
        history.stopped().await;
    });
    Ok(server)
}
