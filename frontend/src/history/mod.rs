//! `matchwright.v1.History`, and what tickets take from it.

use matchwright_proto::v1;
use matchwright_service::{
    CancellationToken, Config, Services, catalog::Catalog, config::QueueConfig,
};
use matchwright_store::Store;
use tonic::Status;

#[derive(Clone)]
pub(crate) struct History {}

impl History {
    pub(crate) async fn start(
        _config: &Config,
        _store: &Store,
        _catalog: &Catalog,
        _shutdown: &CancellationToken,
    ) -> anyhow::Result<Self> {
        Ok(Self {})
    }

    pub(crate) fn serve(&self, services: Services) -> Services {
        services
    }

    /// In a rated queue, gives the players of a new ticket their stored ratings and recent opponents.
    pub(crate) async fn rate(
        &self,
        _queue: &QueueConfig,
        _request: &mut v1::CreateTicketRequest,
    ) -> Result<(), Status> {
        Ok(())
    }

    /// A match that the store no longer has.
    pub(crate) async fn past_match(&self, _id: &str) -> Result<Option<v1::Match>, Status> {
        Ok(None)
    }

    /// Returns once what it had yet to write is written, after shutdown has begun.
    pub(crate) async fn stopped(&self) {}
}
