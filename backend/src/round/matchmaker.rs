//! All that one tenant's rounds work with: its tickets, queues and modules, and where they report.

use std::sync::Arc;

use matchwright_config::Config;
use matchwright_query::Index;
use matchwright_server::{CancellationToken, Tenant, catalog::Catalog, quota::Quota};
use matchwright_store::Store;

use super::record::Recorder;
use crate::{
    history::{History, Source},
    journal::Journal,
    modules::{Configured, Library, ModuleUse},
};

pub(crate) struct Matchmaker {
    pub(crate) tenant: Arc<Tenant>,
    pub(crate) store: Store,
    pub(crate) index: Index,
    pub(crate) catalog: Catalog,
    pub(crate) library: Arc<Library>,
    pub(crate) journal: Arc<Journal>,
    pub(crate) recorder: Recorder,
    pub(crate) history: History,
}

impl Matchmaker {
    /// Also checks the config's modules and parameters.
    pub(crate) async fn open(
        config: &Config,
        tenant: &Arc<Tenant>,
        history: &Source,
        shutdown: &CancellationToken,
    ) -> anyhow::Result<Arc<Self>> {
        let store = tenant.store();
        let journal = Journal::start(tenant.name(), store.shelf(), shutdown);
        let (library, catalog) = tokio::try_join!(
            Library::open(config, store, tenant.account(), &journal, shutdown),
            Catalog::open(config, store, shutdown)
        )?;
        let counted = catalog.clone();
        tenant.account().observe(Quota::Queues, move || counted.applied().all().len() as u64);
        let (index, recorder) =
            (Index::new(store.clone()), Recorder::start(&config.recordings, store, shutdown));
        let matchmaker = Arc::new(Self {
            tenant: tenant.clone(),
            store: store.clone(),
            index,
            catalog,
            library,
            journal,
            recorder,
            history: History::new(history, tenant),
        });
        // A cache outside the data folder is shared, and is filled by whoever needs a module.
        let keeps_code = config.data_dir.is_some() && config.sandbox.cache_dir.is_none();
        let warming = matchmaker.clone().warm_up(keeps_code);
        tokio::spawn(shutdown.clone().run_until_cancelled_owned(warming));
        for used in Vec::from_iter(ModuleUse::all_in(config)) {
            matchmaker.check(used).await?;
        }
        Ok(matchmaker)
    }

    /// A missing module or wrong parameters stop the start, unless a push could mend that or may
    /// have done so. Otherwise an emptied or absent store would stop the other queues too.
    async fn check(&self, used: ModuleUse) -> anyhow::Result<()> {
        let (key, mistake, may_be_pushed) = match self.library.find(&used.module, used.kind) {
            // Its parameters were checked at the push, and compiling it need not hold up the start.
            Ok(module) if module.code.is_pushed() => return Ok(()),
            Ok(module) => {
                let configured = Configured { module, parameters: used.parameters.clone() };
                let Err(mistake) = configured.check().await else { return Ok(()) };
                (used.parameters_key(), mistake.to_string(), !self.library.is_known())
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
