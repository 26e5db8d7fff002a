//! The backend: selects tickets, runs match functions, evaluates their proposals and claims matches.
//!
//! It has two doors. Open Match's directors come through `fetch`, in cycles; native ones come
//! through `queues`, in rounds. Both run modules from the `registry`, and both end in a claim.
//! Studios come through `api`, to change modules and queues and to see what they have done,
//! or watch in the `console`.
//!
//! Part of Matchwright's binaries. It has no stable API.

mod activity;
mod api;
mod console;
mod fetch;
mod measures;
mod native;
mod open_match;
mod queues;
mod recorder;
mod refusal;
mod registry;
mod remote;
mod sandbox;
mod shared;

use std::{sync::Arc, time::Duration};

use matchwright_proto::{
    openmatch::backend_service_server::{self, BackendServiceServer},
    v1::{
        backend_server::{self, BackendServer},
        console_server::{self, ConsoleServer},
        registry_server::{self, RegistryServer},
    },
};
use matchwright_service::{
    CancellationToken, Config, Role, Server, Services, Setup, Tenant, Tenants,
};
pub use registry::limits as sandbox_limits;

/// The names of what [`services`] makes.
const SERVICES: &[&str] = &[
    backend_service_server::SERVICE_NAME,
    backend_server::SERVICE_NAME,
    registry_server::SERVICE_NAME,
    console_server::SERVICE_NAME,
];

/// Checks the config's modules and parameters, then starts the backend on the config's ports.
pub async fn start(
    config: &Config,
    tenants: &Tenants,
    shutdown: CancellationToken,
) -> anyhow::Result<Server> {
    let setup = Setup::new(Role::Backend, config, tenants, shutdown)?;
    setup.with_pages(console::page).serve_each(SERVICES, services).await
}

/// One tenant's.
async fn services(
    config: Arc<Config>,
    tenant: Arc<Tenant>,
    stop: CancellationToken,
) -> anyhow::Result<Services> {
    let shared = shared::Shared::open(&config, &tenant, &stop).await?;
    let queues = queues::Queues::start(&shared, &stop);
    let fetcher = fetch::Fetcher::new(&config, &shared, &stop)?;
    let (api, index) = (api::Api::new(&config, &shared, &queues), shared.index.clone());
    // Starts the index following the store, so that the first round does not pay for it.
    tokio::spawn(async move { index.select(&[]).await });

    let store = tenant.store();
    tokio::spawn(stop.run_until_cancelled_owned(shorten_retention(store.clone())));
    Ok(Services::default()
        .with(BackendServiceServer::new(open_match::OpenMatch { store: store.clone(), fetcher }))
        .with(BackendServer::new(native::Native { store: store.clone(), queues }))
        .with(RegistryServer::new(api))
        .with(ConsoleServer::new(console::Console::new(&shared))))
}

/// A backend assigns matches, so its `store.match_retention` also holds for those that are there.
async fn shorten_retention(store: matchwright_store::Store) {
    while store.shorten_retention().await.is_err() {
        tokio::time::sleep(Duration::from_secs(5)).await;
    }
}
