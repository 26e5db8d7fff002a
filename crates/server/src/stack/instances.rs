//! A server's services, once for each tenant, so that no handler has two tenants' data in reach.

use std::{collections::HashMap, sync::Arc, time::Duration};

use futures::future::{BoxFuture, try_join_all};
use matchwright_config::{Config, TenantConfig};
use parking_lot::RwLock;
use tokio::sync::watch;
use tokio_util::{
    sync::{CancellationToken, DropGuard},
    task::TaskTracker,
};

use super::{CallError, Routes, Services};
use crate::tenants::{Roster, Tenant, Tenants};

/// How long a call waits for the services of a tenant that has just been added or resumed.
const START_PATIENCE: Duration = Duration::from_secs(10);
const RETRY_INTERVAL: Duration = Duration::from_secs(5);

pub(crate) type Factory = Box<
    dyn Fn(
            Arc<Config>,
            Arc<Tenant>,
            CancellationToken,
        ) -> BoxFuture<'static, anyhow::Result<Services>>
        + Send
        + Sync,
>;

pub(crate) struct Instances {
    service: &'static str,
    tenants: Tenants,
    factory: Factory,
    running: RwLock<HashMap<String, Instance>>,
    /// Marked whenever `running` gains routes.
    started: watch::Sender<()>,
    work: TaskTracker,
    stop: CancellationToken,
}

struct Instance {
    basis: Basis,
    /// `None` while it starts.
    routes: Option<Routes>,
    _stop: DropGuard,
}

/// What an instance is built on. It is replaced when this changes.
#[derive(Clone)]
struct Basis {
    tenant: Arc<Tenant>,
    config: Arc<TenantConfig>,
}

impl Basis {
    /// Of each tenant that is not suspended.
    fn all(roster: &Roster) -> impl Iterator<Item = Self> {
        let active = roster.policy.tenants.iter().filter(|(_, config)| !config.suspended);
        active.map(|(name, config)| Self {
            tenant: roster.tenants[name].clone(),
            config: config.clone(),
        })
    }

    fn holds_for(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.tenant, &other.tenant)
            && self.config.allocators == other.config.allocators
    }
}

impl Instances {
    pub(crate) fn new(
        service: &'static str,
        tenants: &Tenants,
        factory: Factory,
        work: &TaskTracker,
        stop: &CancellationToken,
    ) -> Arc<Self> {
        let (running, started) = Default::default();
        let (tenants, work, stop) = (tenants.clone(), work.clone(), stop.clone());
        Arc::new(Self { service, tenants, factory, running, started, work, stop })
    }

    /// Starts the tenants of this moment. A failure here is most likely the config's.
    pub(crate) async fn start_all(&self) -> anyhow::Result<()> {
        let roster = self.tenants.roster();
        let starts = self.reconcile(&roster).into_iter().map(|(basis, stop)| {
            let config = self.tenants.config_of(&basis.config);
            self.start(config, basis.tenant, stop)
        });
        try_join_all(Vec::from_iter(starts)).await.map(drop)
    }

    /// Starts and stops instances as tenants come and go, until the server stops.
    pub(crate) fn follow(self: &Arc<Self>) {
        let (this, mut rosters) = (self.clone(), self.tenants.subscribe());
        tokio::spawn(self.stop.clone().run_until_cancelled_owned(async move {
            loop {
                let roster = rosters.borrow_and_update().clone();
                for (basis, stop) in this.reconcile(&roster) {
                    let config = this.tenants.config_of(&basis.config);
                    tokio::spawn(this.clone().keep_trying(config, basis.tenant, stop));
                }
                drop(roster);
                let Ok(()) = rosters.changed().await else { return };
            }
        }));
    }

    pub(crate) async fn routes(&self, tenant: &Arc<Tenant>) -> Result<Routes, CallError> {
        let find = || {
            let running = self.running.read();
            let instance = running.get(tenant.name())?;
            instance.routes.clone().filter(|_| Arc::ptr_eq(&instance.basis.tenant, tenant))
        };
        if let Some(routes) = find() {
            return Ok(routes);
        }
        let mut started = self.started.subscribe();
        let found = async {
            loop {
                match find() {
                    Some(routes) => return Some(routes),
                    None => started.changed().await.ok()?,
                }
            }
        };
        let found = tokio::time::timeout(START_PATIENCE, self.stop.run_until_cancelled(found));
        Box::pin(found).await.ok().flatten().flatten().ok_or(CallError::TenantNotStarted)
    }

    /// Stops what `roster` has no place for, and gives what is to be started.
    fn reconcile(&self, roster: &Roster) -> Vec<(Basis, CancellationToken)> {
        let mut running = self.running.write();
        let (mut before, mut wanted) = (std::mem::take(&mut *running), Vec::new());
        for basis in Basis::all(roster) {
            let name = basis.tenant.name().to_owned();
            let kept = before.remove(&name).filter(|instance| instance.basis.holds_for(&basis));
            let instance = kept.unwrap_or_else(|| {
                let stop = self.stop.child_token();
                wanted.push((basis.clone(), stop.clone()));
                Instance { basis, routes: None, _stop: stop.drop_guard() }
            });
            running.insert(name, instance);
        }
        drop(running);
        for tenant in before.keys() {
            tracing::info!(service = self.service, tenant, "no longer serving a tenant");
        }
        wanted
    }

    async fn keep_trying(
        self: Arc<Self>,
        config: Arc<Config>,
        tenant: Arc<Tenant>,
        stop: CancellationToken,
    ) {
        let (service, name) = (self.service, tenant.name());
        while !stop.is_cancelled() {
            let Err(error) = self.start(config.clone(), tenant.clone(), stop.clone()).await else {
                return tracing::info!(service, tenant = name, "serving a tenant");
            };
            let error = format!("{error:#}");
            tracing::error!(service, tenant = name, error, "a tenant cannot be served; retrying");
            stop.run_until_cancelled(tokio::time::sleep(RETRY_INTERVAL)).await;
        }
    }

    async fn start(
        &self,
        config: Arc<Config>,
        tenant: Arc<Tenant>,
        stop: CancellationToken,
    ) -> anyhow::Result<()> {
        // A token of its own, so that a failed attempt leaves no task behind.
        let (counted, attempt) = (tenant.count_instance(), stop.child_token());
        let on_failure = attempt.clone().drop_guard();
        let services = (self.factory)(config, tenant.clone(), attempt.clone()).await?;
        on_failure.disarm();

        let (routes, finished) = services.into_parts();
        self.work.spawn(async move {
            attempt.cancelled().await;
            finished.await;
            drop(counted);
        });
        let mut running = self.running.write();
        // Checked under the lock: once `stop` is cancelled, the entry may be a successor's.
        if let Some(instance) = running.get_mut(tenant.name()).filter(|_| !stop.is_cancelled()) {
            instance.routes = Some(routes);
        }
        drop(running);
        self.started.send_replace(());
        Ok(())
    }
}
