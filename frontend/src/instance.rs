//! One tenant's services, and what the services of all tenants share.

use std::sync::Arc;

use matchwright_config::Config;
use matchwright_history::Database;
use matchwright_proto::{
    openmatch::frontend_service_server::{self, FrontendServiceServer},
    v1::{
        backfills_server,
        bulk_server::{self, BulkServer},
        frontend_server::{self, FrontendServer},
        history_server::{self, HistoryServer},
        tokens_server::{self, TokensServer},
        traffic_server::{self, TrafficServer},
    },
};
use matchwright_server::{CancellationToken, Services, Tenant, Tenants, catalog::Catalog};

use crate::{
    backfills, bulk,
    history::{Exporter, History},
    latency::Latency,
    native::Native,
    open_match::OpenMatch,
    status::Statuses,
    tokens::TokenIssuer,
    watch::Watchers,
};

pub(crate) const SERVICE_NAMES: [&str; 7] = [
    frontend_service_server::SERVICE_NAME,
    frontend_server::SERVICE_NAME,
    bulk_server::SERVICE_NAME,
    history_server::SERVICE_NAME,
    backfills_server::SERVICE_NAME,
    tokens_server::SERVICE_NAME,
    traffic_server::SERVICE_NAME,
];

#[derive(Clone)]
pub(crate) struct Common {
    pub(crate) tenants: Tenants,
    pub(crate) database: Database,
    pub(crate) latency: Arc<Latency>,
}

impl Common {
    pub(crate) async fn services(
        self,
        config: Arc<Config>,
        tenant: Arc<Tenant>,
        stop: CancellationToken,
    ) -> anyhow::Result<Services> {
        let (Self { tenants, database, latency }, store) = (self, tenant.store());
        let watchers = Watchers::start(store.clone(), stop.clone());
        let catalog = Catalog::open(&config, store, &stop).await?;
        let database = database.for_tenant(tenant.name());
        let database = if tenant.is_keyed() { database.rationed() } else { database };
        let history = History::start(&config, database, &tenant, &catalog, &stop).await?;
        let attendant = store.clone();
        tokio::spawn(
            stop.clone().run_until_cancelled_owned(async move { attendant.keep_attending().await }),
        );
        let statuses = Statuses::new(store.clone(), catalog.clone(), watchers.clone());
        let native = Arc::new(Native {
            store: store.clone(),
            catalog: catalog.clone(),
            history: history.clone(),
            latency: latency.clone(),
            statuses: statuses.clone(),
        });
        let bulk = bulk::Handler::new(native.clone(), watchers.clone(), tenant.account().clone());
        let services = Services::default()
            .with(FrontendServiceServer::new(OpenMatch {
                store: store.clone(),
                watchers,
                latency,
                history: history.clone(),
            }))
            .with(FrontendServer::from_arc(native))
            .with(BulkServer::new(bulk))
            .with(HistoryServer::new(history.clone()))
            .with(TrafficServer::new(Exporter::new(
                history.clone(),
                config.tickets.native_lifetime,
            )))
            .with(TokensServer::new(TokenIssuer { tenants, statuses }));
        let services = backfills::serve(services, store, &catalog, &history);
        Ok(services.ending_with(async move { history.recorder.stopped().await }))
    }
}
