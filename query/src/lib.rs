//! The ticket index, and the query service that offers it to remote match functions.
//!
//! Part of Matchwright's binaries. It has no stable API.

mod index;
mod mirror;
mod searchable;
mod service;

pub use index::{Index, Line, SelectError, Selected, Selection, Waiting};
use matchwright_config::Config;
use matchwright_proto::openmatch::query_service_server::{self, QueryServiceServer};
use matchwright_server::{CancellationToken, Role, Server, Services, Setup, Tenants};
pub use searchable::Place;

/// Starts the query service on the config's ports.
pub async fn start(
    config: &Config,
    tenants: &Tenants,
    shutdown: CancellationToken,
) -> anyhow::Result<Server> {
    let setup = Setup::new(Role::Query, config, tenants, shutdown)?;
    let served = setup.serve_each(&[query_service_server::SERVICE_NAME], |config, tenant, _| {
        let index = Index::new(tenant.store().clone());
        let queries = service::Queries { index, page_size: config.query.page_size };
        std::future::ready(Ok(Services::default().with(QueryServiceServer::new(queries))))
    });
    served.await
}
