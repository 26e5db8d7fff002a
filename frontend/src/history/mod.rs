//! `matchwright.v1.History`, and what the other calls take from a tenant's history.

mod calls;
mod quota;
mod traffic;

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use matchwright_config::{Config, QueueConfig, RecordingsConfig};
use matchwright_desk::Desk;
use matchwright_history::{
    Database, Error, Rater, Recorder, StoreClock, TenantSettings, keep_expiring,
};
use matchwright_model::Time;
use matchwright_server::{CancellationToken, Tenant, Tenants, catalog::Catalog};
use matchwright_store::Store;

use self::quota::HistoryQuota;
pub(crate) use self::traffic::Exporter;

#[derive(Clone)]
pub(crate) struct History {
    pub(crate) database: Database,
    pub(crate) recorder: Recorder,
    pub(crate) quota: HistoryQuota,
    rater: Rater,
    desk: Desk,
    store: Store,
    catalog: Catalog,
    clock: StoreClock,
    /// How long the store keeps a match.
    match_retention: Duration,
    recordings: RecordingsConfig,
    /// Held while an erasure searches the recordings, which takes a core and their size in memory.
    erasing: Arc<tokio::sync::Mutex<()>>,
}

struct LiveSettings {
    catalog: Catalog,
    quota: HistoryQuota,
}

impl TenantSettings for LiveSettings {
    fn queue(&self, name: &str) -> Option<Arc<QueueConfig>> {
        self.catalog.known(name)
    }

    fn has_room(&self) -> bool {
        self.quota.check_room().is_ok()
    }
}

impl History {
    pub(crate) async fn start(
        config: &Config,
        database: Database,
        tenant: &Tenant,
        catalog: &Catalog,
        stop: &CancellationToken,
    ) -> Result<Self, Error> {
        let (store, clock) = (tenant.store().clone(), StoreClock::default());
        let quota = HistoryQuota::new(tenant.account().clone());
        let settings = Arc::new(LiveSettings { catalog: catalog.clone(), quota: quota.clone() });
        let recorder = Recorder::start(
            config,
            store.clone(),
            database.clone(),
            clock.clone(),
            settings,
            stop.clone(),
        )
        .await?;
        let measuring = quota.clone().keep_measuring(database.clone(), clock.clone());
        tokio::spawn(stop.clone().run_until_cancelled_owned(measuring));
        let rater = Rater::start(store.clone(), database.clone(), clock.clone(), stop.clone());
        let desk = Desk::new(
            tenant,
            database.clone(),
            catalog.clone(),
            clock.clone(),
            Some(rater.clone()),
        );
        Ok(Self {
            rater,
            desk,
            database,
            recorder,
            quota,
            store,
            catalog: catalog.clone(),
            clock,
            match_retention: config.store.match_retention,
            recordings: config.recordings.clone(),
            erasing: Arc::default(),
        })
    }

    pub(crate) async fn rate_new(&self, bodies: Vec<Bytes>) -> Vec<Result<Bytes, Error>> {
        self.rater.rate_new(bodies, &self.rated_queues()).await
    }

    pub(crate) async fn rate_edited(&self, body: Bytes) -> Result<Bytes, Error> {
        self.rater.rate_edited(body, &self.rated_queues()).await
    }

    fn rated_queues(&self) -> Vec<(String, Arc<QueueConfig>)> {
        self.catalog.queues().into_iter().filter(|(_, queue)| queue.rating.is_some()).collect()
    }
}

/// Does the chores of the database that all tenants share.
pub(crate) fn look_after(
    database: &Database,
    config: &Config,
    tenants: &Tenants,
    stop: &CancellationToken,
) {
    if config.history.url.is_none() && config.data_dir.is_none() {
        tracing::info!(
            "ratings and history are in a temporary file that ends with this process; \
             to keep them, give --data-dir or set history.url"
        );
    }
    let tenants = tenants.clone();
    let expiring = keep_expiring(database.clone(), move || store_time(tenants.clone()));
    tokio::spawn(stop.clone().run_until_cancelled_owned(expiring));
}

/// Not this machine's, which if it ran ahead would remove rows early.
async fn store_time(tenants: Tenants) -> Option<Time> {
    let tenant = tenants.all().into_iter().min_by_key(|tenant| tenant.config().suspended)?;
    tenant.store().now().await.ok()
}
