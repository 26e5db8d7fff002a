//! `matchwright.v1.Operator`. It is the frontend's because only that reaches the database.

use std::{io, path::PathBuf, sync::Arc, time::Duration};

use matchwright_config::{Config, SecretUrl, check_name};
use matchwright_history::{Database, Purged};
use matchwright_model::{Invalid, Time, nearest};
use matchwright_proto::v1::{self, audit_event::Action, operator_server};
use matchwright_server::{OrStatus, Tenants, audit, gate::Identity};
use matchwright_store::Shelf;
use tokio::{
    sync::{Mutex, OnceCell},
    time::timeout,
};
use tonic::{Request, Response, Status};

use crate::refusals::Refusal;

/// Whose shelf and rows hold what is the deployment's own. No tenant can have this name.
const NO_TENANT: &str = "_operator";

/// How long a purge waits for the services of a tenant that has just been suspended.
const STOP_PATIENCE: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub(crate) struct Operator(Arc<Purger>);

struct Purger {
    tenants: Tenants,
    database: Database,
    redis: Option<SecretUrl>,
    data_dir: Option<PathBuf>,
    /// Has the list of purges, which must outlast the tenants. Opened when first needed.
    shelf: OnceCell<Shelf>,
    turn: Mutex<()>,
}

impl Operator {
    pub(crate) fn new(config: &Config, tenants: &Tenants, database: &Database) -> Self {
        Self(Arc::new(Purger {
            tenants: tenants.clone(),
            database: database.clone(),
            redis: config.redis.clone(),
            data_dir: config.data_dir.clone(),
            shelf: OnceCell::new(),
            turn: Mutex::default(),
        }))
    }
}

impl Purger {
    async fn own_shelf(&self) -> Result<&Shelf, Refusal> {
        let redis = self.redis.as_ref().map(SecretUrl::expose);
        let open = async || Shelf::open(redis, self.data_dir.as_deref(), NO_TENANT);
        Ok(self.shelf.get_or_try_init(open).await?)
    }

    async fn check_idle(&self, name: &str, unlisted: bool) -> Result<(), Refusal> {
        let Some(tenant) = self.tenants.get(name) else {
            let known = Vec::from_iter(self.tenants.all().iter().map(|it| it.name().to_owned()));
            // Where file names ignore case, the two would share their folders.
            if let Some(twin) = known.iter().find(|known| known.eq_ignore_ascii_case(name)) {
                let problem = format!("{name} differs only in case from the tenant {twin}");
                return Err(Invalid::new("name", problem).into());
            } else if unlisted {
                return Ok(());
            }
            return Err(Refusal::NoTenant { name: name.into(), nearest: nearest(name, known) });
        };
        if !tenant.config().suspended {
            return Err(Refusal::TenantServed(name.into()));
        }
        let late = |_| Refusal::TenantStopping(name.into());
        timeout(STOP_PATIENCE, tenant.stopped()).await.map_err(late)
    }

    async fn purge(
        &self,
        request: v1::PurgeTenantRequest,
        actor: String,
    ) -> Result<Purged, Refusal> {
        let name = &request.name;
        check_name(name).map_err(|problem| Invalid::new("name", problem.to_string()))?;
        let _turn = self.turn.try_lock().map_err(|_| Refusal::PurgeUnderWay)?;
        self.check_idle(name, request.unlisted).await?;
        let own_shelf = self.own_shelf().await?;
        // Nothing goes if a part is known to be out of reach.
        let store = self.tenants.store_of(name).map_err(Refusal::StoreUnopened)?;
        let now = store.now().await?;
        self.database.ping().await?;

        let outcome = async {
            store.purge().await?;
            store.shelf().purge().await?;
            self.remove_compiled(name).await?;
            self.database.for_tenant(name).purge().await.map_err(Refusal::from)
        };
        let outcome = outcome.await;
        audit::record(own_shelf, name, event(name, actor, now, &outcome)).await;
        outcome
    }

    async fn remove_compiled(&self, name: &str) -> Result<(), Refusal> {
        let Some(data_dir) = &self.data_dir else { return Ok(()) };
        let folder = data_dir.join("compiled").join(name);
        match tokio::fs::remove_dir_all(&folder).await {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                Err(Refusal::NotRemoved { folder, cause: error })
            }
            _ => Ok(()),
        }
    }
}

fn event(
    name: &str,
    actor: String,
    now: Time,
    outcome: &Result<Purged, Refusal>,
) -> v1::AuditEvent {
    v1::AuditEvent {
        time: Some(now.into()),
        actor,
        action: Action::PurgeTenant.into(),
        subject: name.into(),
        detail: match outcome {
            Ok(Purged { rows, archives }) => format!("rows: {rows}, archives: {archives}"),
            Err(_) => "failed halfway".into(),
        },
    }
}

#[tonic::async_trait]
impl operator_server::Operator for Operator {
    async fn purge_tenant(
        &self,
        request: Request<v1::PurgeTenantRequest>,
    ) -> Result<Response<v1::PurgeTenantResponse>, Status> {
        let (purger, actor) = (self.0.clone(), Identity::of(&request)?.label().into());
        // In a task, so that a caller who leaves does not stop it halfway.
        let purge = tokio::spawn(async move { purger.purge(request.into_inner(), actor).await });
        let Purged { rows, archives } = purge.await.map_err(|_| Refusal::PurgeCrashed)??;
        Ok(Response::new(v1::PurgeTenantResponse { rows: Some(rows), archives: Some(archives) }))
    }

    async fn list_purges(
        &self,
        request: Request<v1::ListPurgesRequest>,
    ) -> Result<Response<v1::AuditEvents>, Status> {
        let found = audit::list(self.0.own_shelf().await?, request.get_ref().limit).await;
        found.map(Response::new).or_status()
    }
}
