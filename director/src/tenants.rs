//! Follows the tenants that the director's key is good for.
//!
//! Each has a connection, leases and allocators of its own, so that none can hold up another.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use matchwright_proto::v1::{ListTenantsRequest, ListTenantsResponse};
use tokio::{sync::mpsc, time::sleep};
use tokio_util::{
    sync::{CancellationToken, DropGuard},
    task::TaskTracker,
};
use tonic::Response;

use crate::{
    backend::{Backend, Backends, CallError},
    directing::Directing,
    leases::Leases,
    queues, settle,
    supply::Supplies,
    trouble::Backoff,
};

const LIST_INTERVAL: Duration = Duration::from_secs(1);

/// How long polls, ready checks and allocations get to finish once a tenant's directing stops.
/// Their matches are then released.
const GRACE: Duration = Duration::from_secs(2);

/// Opens a tenant's allocators.
pub(crate) type OpenSupplies = Box<dyn Fn(&str) -> anyhow::Result<Supplies> + Send + Sync>;

pub(crate) struct Tenants {
    pub(crate) backends: Backends,
    pub(crate) supplies: OpenSupplies,
    pub(crate) shutdown_timeout: Duration,
    /// Whether the latest listing was answered, and showed a key that may direct.
    pub(crate) is_in_touch: Arc<AtomicBool>,
}

impl Tenants {
    /// Returns after `shutdown`, once every tenant's matches are settled.
    pub(crate) async fn direct(self, shutdown: CancellationToken) {
        let work = TaskTracker::new();
        shutdown.run_until_cancelled(self.follow(&work)).await;
        work.close();
        work.wait().await;
    }

    /// While the backend is away, the tenants stay as they were last listed.
    async fn follow(&self, work: &TaskTracker) {
        let mut running: HashMap<String, DropGuard> = HashMap::new();
        let (backend, mut backoff) = (self.backends.lister(), Backoff::default());
        loop {
            let listed = backend.call("ListTenants", list(backend)).await;
            self.is_in_touch.store(listed.is_ok(), Ordering::Relaxed);
            let Ok(listed) = listed else {
                sleep(backoff.next_pause()).await;
                continue;
            };
            backoff = Backoff::default();
            // What is left of the old map stops as it is dropped.
            let mut before = std::mem::take(&mut running);
            for name in listed.tenants.into_iter().filter(|it| !it.suspended).map(|it| it.name) {
                match before.remove(&name).map_or_else(|| self.start(&name, work), Ok) {
                    Ok(directing) => _ = running.insert(name, directing),
                    Err(error) => {
                        let error = format!("{error:#}");
                        tracing::error!(tenant = name, error, "a tenant cannot be directed");
                    }
                }
            }
            for (tenant, _stop) in before {
                tracing::info!(tenant, "no longer directing a tenant");
            }
            sleep(LIST_INTERVAL).await;
        }
    }

    fn start(&self, tenant: &str, work: &TaskTracker) -> anyhow::Result<DropGuard> {
        let (backend, leases) = (self.backends.of(tenant)?, Arc::new(Leases::new()));
        // Bounded all the same: a queue stops polling while it holds too many matches.
        let (outcomes, to_settle) = mpsc::unbounded_channel();
        let (stop, give_up) = (CancellationToken::new(), CancellationToken::new());
        let directing = Directing {
            tenant: tenant.into(),
            backend: backend.clone(),
            supplies: (self.supplies)(tenant)?,
            leases: leases.clone(),
            outcomes,
            give_up: give_up.clone(),
        };
        tracing::info!(tenant, "directing a tenant");

        let (tenant, timeout) = (directing.tenant.clone(), self.shutdown_timeout);
        let on_drop = stop.clone().drop_guard();
        work.spawn(async move {
            // Settling ends when the last poll or allocation lets go of `directing`.
            let work = futures::future::join(
                queues::direct(directing, &stop),
                settle::run(&backend, to_settle),
            );
            let out_of_time = async {
                stop.cancelled().await;
                let grace = GRACE.min(timeout / 2);
                sleep(grace).await;
                give_up.cancel();
                sleep(timeout - grace).await;
            };
            tokio::select! {
                _ = work => {}
                () = leases.keep(&backend) => {}
                () = out_of_time => tracing::warn!(
                    tenant = &*tenant,
                    matches = leases.len(),
                    "shutdown_timeout has passed; leaving leases to lapse"
                ),
            }
        });
        Ok(on_drop)
    }
}

/// Any key may list its tenants, so an answer alone does not show that this director can work.
async fn list(backend: &Backend) -> Result<Response<ListTenantsResponse>, CallError> {
    let listed = backend.tenants().list_tenants(ListTenantsRequest {}).await?;
    if !listed.get_ref().roles.iter().any(|role| role == "director") {
        return Err(CallError::NotADirector);
    }
    Ok(listed)
}
