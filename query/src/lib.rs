//! The ticket index, and the query service that offers it to remote match functions.

mod index;
mod mirror;
mod service;
mod table;

pub use index::{Index, SelectError, Selected, Selection};
use matchwright_proto::openmatch::query_service_server::QueryServiceServer;
use matchwright_service::{CancellationToken, Config, Role, Server, Services};
use matchwright_store::Store;

/// Starts the query service on the config's ports.
pub async fn start(
    config: &Config,
    store: Store,
    shutdown: CancellationToken,
) -> anyhow::Result<Server> {
    let queries =
        service::Queries { index: Index::new(store.clone()), page_size: config.query.page_size };
    Server::over_store(
        Role::Query,
        config,
        Services::default().with(QueryServiceServer::new(queries)),
        store,
        shutdown,
    )
}
