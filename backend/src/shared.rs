//! What both doors of the backend, and its calls for studios, work with for one tenant.

use std::sync::Arc;

use matchwright_query::Index;
use matchwright_service::{CancellationToken, Config, Tenant, catalog::Catalog, quota::Quota};
use matchwright_store::Store;

use crate::{
    activity::Activity,
    recorder::Recorder,
    registry::{Registry, Use},
    sandbox::Configured,
};

pub(crate) struct Shared {
    pub(crate) tenant: Arc<Tenant>,
    pub(crate) store: Store,
    pub(crate) index: Index,
    pub(crate) catalog: Catalog,
    pub(crate) registry: Arc<Registry>,
    pub(crate) activity: Arc<Activity>,
    pub(crate) recorder: Recorder,
}

impl Shared {
    /// Also checks the config's modules and parameters.
    pub(crate) async fn open(
        config: &Config,
        tenant: &Arc<Tenant>,
        shutdown: &CancellationToken,
    ) -> anyhow::Result<Arc<Self>> {
        let store = tenant.store();
        let activity = Activity::start(tenant.name(), store.shelf(), shutdown);
        let (registry, catalog) = tokio::try_join!(
            Registry::open(config, store, tenant.account(), &activity, shutdown),
            Catalog::open(config, store, shutdown)
        )?;
        let counted = catalog.clone();
        tenant.account().observe(Quota::Queues, move || counted.applied().all().len() as u64);
        let (index, recorder) =
            (Index::new(store.clone()), Recorder::start(&config.recordings, store, shutdown));
        let shared = Self {
            tenant: tenant.clone(),
            store: store.clone(),
            index,
            catalog,
            registry,
            activity,
            recorder,
        };
        for used in Vec::from_iter(Use::all_in(config)) {
            shared.check(used).await?;
        }
        Ok(Arc::new(shared))
    }

    /// A mistake stops the start only if no push could mend it or be hiding behind it. Otherwise a
    /// store that is flushed or away would keep the config's other queues from running too.
    async fn check(&self, used: Use) -> anyhow::Result<()> {
        let (key, mistake, may_be_pushed) = match self.registry.find(&used.module, used.kind) {
            // Its parameters were checked at the push, and compiling it need not hold up the start.
            Ok(entry) if entry.code.is_pushed() => return Ok(()),
            Ok(entry) => {
                let configured = Configured { entry, parameters: used.parameters.clone() };
                let Err(mistake) = configured.check().await else { return Ok(()) };
                (used.parameters_key(), mistake.to_string(), !self.registry.is_known())
            }
            Err(mistake) => {
                (used.module_key(), mistake.to_string(), self.store.shelf().is_lasting())
            }
        };
        anyhow::ensure!(may_be_pushed, "{key}: {mistake}");
        tracing::warn!(
            tenant = self.tenant.name(),
            key,
            mistake,
            "this cannot run until a module is pushed for it"
        );
        Ok(())
    }
}
