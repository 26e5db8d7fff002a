//! The backend: selects tickets, runs match functions, evaluates their proposals and claims matches.
//!
//! | Folder | What happens there |
//! |---|---|
//! | `native` | Directors poll queues, and assign the matches that they get |
//! | `open_match` | Open Match's directors call FetchMatches and AssignTickets |
//! | `registry`, `console` | Studios change functions and queues, and see what they did |
//! | `round` | The steps that both APIs run: select, propose, evaluate, claim |
//! | `culprits` | The search for tickets that make rounds fail |
//! | `modules` | The functions and evaluators that rounds run, by name and version |
//! | `journal` | What rounds leave on the shelf: logs, costs and latest matches |
//! | `history` | The database that frontends write, for what the store has forgotten |
//!
//! The `registry` asks `native` about its queues, and otherwise the services know nothing of
//! each other. Every error becomes a gRPC status in `refusal`.
//!
//! Part of Matchwright's binaries. It has no stable API.

mod blocking;
mod console;
mod culprits;
mod figures;
mod history;
mod journal;
mod modules;
mod native;
mod open_match;
mod refusal;
mod registry;
mod round;

use std::{sync::Arc, time::Duration};

use matchwright_config::Config;
use matchwright_history::Database;
use matchwright_proto::{
    openmatch::backend_service_server::{self, BackendServiceServer},
    v1::{
        backend_server::{self, BackendServer},
        console_server::{self, ConsoleServer},
        registry_server::{self, RegistryServer},
        staff_server::{self, StaffServer},
    },
};
use matchwright_server::{CancellationToken, Role, Server, Services, Setup, Tenant, Tenants};
pub use modules::limits as sandbox_limits;

/// The names of what [`services`] makes.
const SERVICES: &[&str] = &[
    backend_service_server::SERVICE_NAME,
    backend_server::SERVICE_NAME,
    registry_server::SERVICE_NAME,
    console_server::SERVICE_NAME,
    staff_server::SERVICE_NAME,
];

/// Checks the config's modules and parameters, then starts the backend on the config's ports.
pub async fn start(
    config: &Config,
    tenants: &Tenants,
    shutdown: CancellationToken,
) -> anyhow::Result<Server> {
    serve(config, tenants, history::Source::named_by(config), shutdown).await
}

/// As [`start`], beside a frontend that has the same `database`.
pub async fn start_with(
    config: &Config,
    tenants: &Tenants,
    database: Database,
    shutdown: CancellationToken,
) -> anyhow::Result<Server> {
    serve(config, tenants, history::Source::Shared(database), shutdown).await
}

async fn serve(
    config: &Config,
    tenants: &Tenants,
    history: history::Source,
    shutdown: CancellationToken,
) -> anyhow::Result<Server> {
    let setup = Setup::new(Role::Backend, config, tenants, shutdown)?;
    let services = move |config, tenant, stop| services(config, tenant, history.clone(), stop);
    setup.with_pages(console::page).serve_each(SERVICES, services).await
}

/// Starts one tenant's services.
async fn services(
    config: Arc<Config>,
    tenant: Arc<Tenant>,
    history: history::Source,
    stop: CancellationToken,
) -> anyhow::Result<Services> {
    let matchmaker = round::Matchmaker::open(&config, &tenant, &history, &stop).await?;
    let queues = native::Queues::start(&matchmaker, &stop);
    let fetcher = open_match::Fetcher::new(&config, &matchmaker, &stop)?;
    let experiments = native::Experiments::new(&matchmaker, &queues);
    let api = registry::RegistryApi::new(&config, &matchmaker, &queues, &experiments);
    tokio::spawn(stop.clone().run_until_cancelled_owned(experiments.follow()));
    let index = matchmaker.index.clone();
    // Starts the index following the store, so that the first round does not pay for it.
    tokio::spawn(async move { index.select(&[]).await });

    let store = tenant.store();
    tokio::spawn(stop.run_until_cancelled_owned(shorten_retention(store.clone())));
    Ok(Services::default()
        .with(BackendServiceServer::new(open_match::OpenMatchApi { store: store.clone(), fetcher }))
        .with(BackendServer::new(native::NativeApi { store: store.clone(), queues }))
        .with(RegistryServer::new(api))
        .with(StaffServer::new(console::Staff::new(&matchmaker)))
        .with(ConsoleServer::new(console::Console::new(&config, &matchmaker))))
}

/// A backend assigns matches, so its `store.match_retention` also holds for those that are there.
async fn shorten_retention(store: matchwright_store::Store) {
    while store.shorten_retention().await.is_err() {
        tokio::time::sleep(Duration::from_secs(5)).await;
    }
}
