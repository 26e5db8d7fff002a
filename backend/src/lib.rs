//! The backend: selects tickets, runs match functions, evaluates their proposals and claims matches.
//!
//! It has two doors. Open Match's directors come through `fetch`, in cycles; native ones come
//! through `queues`, in rounds. Both run modules from the `registry`, and both end in a claim.
//! Studios come through `api`, to change modules and queues and to see what they have done.

mod activity;
mod api;
mod fetch;
mod native;
mod open_match;
mod queues;
mod recorder;
pub mod recording;
mod refusal;
mod registry;
mod remote;
mod sandbox;
mod shared;

use matchwright_proto::{
    openmatch::backend_service_server::BackendServiceServer,
    v1::{backend_server::BackendServer, registry_server::RegistryServer},
};
use matchwright_service::{CancellationToken, Config, Role, Server, Services};
use matchwright_store::Store;
pub use registry::limits as sandbox_limits;

/// Checks the config's modules and parameters, then starts the backend on the config's ports.
pub async fn start(
    config: &Config,
    store: Store,
    shutdown: CancellationToken,
) -> anyhow::Result<Server> {
    let shared = shared::Shared::open(config, &store, &shutdown).await?;
    let queues = queues::Queues::start(&shared, &shutdown);
    let fetcher = fetch::Fetcher::new(config, &shared, &shutdown)?;
    let (api, index) = (api::Api::new(config, &shared, &queues), shared.index.clone());
    // Starts the index following the store, so that the first round does not pay for it.
    tokio::spawn(async move { index.select(&[]).await });

    let services = Services::default()
        .with(BackendServiceServer::new(open_match::OpenMatch { store: store.clone(), fetcher }))
        .with(BackendServer::new(native::Native { store: store.clone(), queues }))
        .with(RegistryServer::new(api));
    Server::over_store(Role::Backend, config, services, store, shutdown)
}
