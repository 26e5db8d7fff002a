//! The frontend: tickets, backfills and pushed status, on Open Match's API and on the native one.
//!
//! Part of Matchwright's binaries. It has no stable API.

mod backfills;
mod bulk;
mod history;
mod instance;
mod latency;
mod native;
mod open_match;
mod opt_in;
mod purge;
mod refusals;
mod sight;
mod status;
mod tokens;
mod views;
mod watch;

use std::sync::Arc;

use instance::{Common, SERVICE_NAMES};
use matchwright_config::Config;
use matchwright_history::Database;
use matchwright_proto::v1::operator_server::OperatorServer;
use matchwright_server::{CancellationToken, Role, Server, Setup, Tenants};

/// Starts the frontend on the config's ports.
pub async fn start(
    config: &Config,
    tenants: &Tenants,
    shutdown: CancellationToken,
) -> anyhow::Result<Server> {
    start_with(config, tenants, Database::open_for_all(config).await?, shutdown).await
}

/// As [`start`], with a database that the process has opened already.
pub async fn start_with(
    config: &Config,
    tenants: &Tenants,
    database: Database,
    shutdown: CancellationToken,
) -> anyhow::Result<Server> {
    let setup = Setup::new(Role::Frontend, config, tenants, shutdown)?;
    history::look_after(&database, config, tenants, setup.stop());
    let common = Common {
        tenants: tenants.clone(),
        latency: Arc::new(latency::Latency::open(&config.latency)?),
        database,
    };
    let operator = OperatorServer::new(purge::Operator::new(config, tenants, &common.database));
    let services = move |config, tenant, stop| common.clone().services(config, tenant, stop);
    setup.with_common(|all| all.with(operator)).serve_each(&SERVICE_NAMES, services).await
}
