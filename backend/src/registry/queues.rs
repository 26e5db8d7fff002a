//! The calls about queues.

use futures::future::try_join_all;
use matchwright_config::{QueueConfig, Quotas};
use matchwright_model::{Invalid, hint, limits::check_bytes};
use matchwright_proto::v1::{self, audit_event::Action};
use matchwright_server::{
    catalog::{QueueRecord, from_stored, to_stored},
    quota::Quota,
};

use super::{RegistryApi, audit::Actor, valid_name};
use crate::{
    modules::{Configured, ModuleError, ModuleUse},
    native::Checkup,
    refusal::Refusal,
};

/// Room for the longest rule set that FlexMatch takes, with comments.
const DEFINITION_BYTES: usize = 256 << 10;

impl RegistryApi {
    pub(super) async fn apply(
        self,
        by: Actor,
        request: v1::ApplyQueueRequest,
    ) -> Result<v1::QueueChange, Refusal> {
        let v1::ApplyQueueRequest { name, definition, check_only } = &request;
        valid_name(name)?;
        check_bytes("definition", definition.len(), DEFINITION_BYTES)?;
        self.catch_up().await?;
        let applied = self.matchmaker.catalog.applied();
        if applied.get(name).is_none() {
            let total = applied.all().len() as u64 + 1;
            self.matchmaker.library.account().check_room(Quota::Queues, total)?;
            if total > Quotas::MOST_QUEUES {
                let problem =
                    format!("{} queues have been applied, which is the limit", Quotas::MOST_QUEUES);
                return Err(Refusal::Full(format!("{problem}; delete those that are not used")));
            }
        }
        self.check(name, &self.read(name, definition)?).await?;
        let now = self.matchmaker.store.now().await?;
        if *check_only {
            let (before, mut after) = (self.record(name), self.record(name));
            after.apply(definition, now);
            let status = self.status(name).await.ok();
            return Ok(v1::QueueChange {
                status,
                changed: after != before,
                previous_version: before.live,
                changes: self.differences(name, &before, &after),
            });
        }
        self.change(&by, Action::ApplyQueue, name, |record| {
            record.apply(definition, now);
            Ok(())
        })
        .await
    }

    pub(super) async fn make_definition_live(
        self,
        by: Actor,
        request: v1::RollBackQueueRequest,
    ) -> Result<v1::QueueChange, Refusal> {
        let name = &request.name;
        self.status(name).await?;
        let (record, configured) = (self.record(name), self.matchmaker.catalog.configured(name));
        let before = record.before_live().filter(|&version| version != 0 || configured.is_some());
        let first = || Refusal::Conflict(format!("{name} has no earlier version to roll back to"));
        let target = request.version.or(before).ok_or_else(first)?;
        let missing = || {
            let kept = record.versions.iter().rev().map(|it| it.version.to_string());
            let kept =
                Vec::from_iter(kept.chain(configured.iter().map(|_| "0 (the config's)".into())));
            Refusal::NotFound(format!("{name} has no version {target}; it has {}", kept.join(", ")))
        };
        match (record.version(target), &configured) {
            (Some(version), _) => self.check(name, &self.read(name, &version.definition)?).await?,
            (None, Some(queue)) if target == 0 => self.check(name, queue).await?,
            (None, _) => return Err(missing()),
        }
        self.change(&by, Action::RollBackQueue, name, |record| {
            record.live = target;
            (target == 0 || record.version(target).is_some()).then_some(()).ok_or_else(missing)
        })
        .await
    }

    pub(super) async fn set_paused(
        self,
        by: Actor,
        name: String,
        paused: bool,
    ) -> Result<v1::QueueChange, Refusal> {
        self.status(&name).await?;
        let action = if paused { Action::PauseQueue } else { Action::ResumeQueue };
        self.change(&by, action, &name, |record| {
            record.paused = paused;
            Ok(())
        })
        .await
    }

    pub(super) async fn delete_applied(
        self,
        by: Actor,
        request: v1::DeleteQueueRequest,
    ) -> Result<v1::DeleteQueueResponse, Refusal> {
        let (name, catalog) = (&request.name, &self.matchmaker.catalog);
        let in_config = self.status(name).await?.in_config;
        if catalog.applied().get(name).is_none() {
            let problem = format!("{name} comes from the config, and nothing was applied over it");
            return Err(Refusal::Conflict(format!("{problem}; pause it instead")));
        }
        let pools = catalog.known(name).filter(|_| !in_config && !request.force);
        for pool in pools.iter().flat_map(|queue| &queue.pools) {
            if !self.matchmaker.index.tickets(pool).await?.is_empty() {
                let advice = "let them match or cancel them first, or delete it by force";
                return Err(Refusal::Conflict(format!("tickets are waiting in {name}; {advice}")));
            }
        }
        catalog.applied().edit(name, |_| Ok::<_, Refusal>((None, ()))).await?;
        let detail = if in_config { "the config's is live" } else { "" };
        self.audit(&by, Action::DeleteQueue, name, detail.into()).await;
        self.experiments.settle(name).await?;
        if !in_config {
            self.experiments.forget(name).await?;
            self.matchmaker.forget(name).await?;
        }
        Ok(v1::DeleteQueueResponse { in_config })
    }

    pub(super) async fn statuses(&self) -> Result<Vec<v1::QueueStatus>, Refusal> {
        self.catch_up().await?;
        let (names, checkup) =
            (self.matchmaker.catalog.names(), Checkup::of(&self.matchmaker).await?);
        try_join_all(names.iter().map(|name| self.summary(name, &checkup))).await
    }

    pub(super) async fn status(&self, name: &str) -> Result<v1::QueueStatus, Refusal> {
        valid_name(name)?;
        self.catch_up().await?;
        let (catalog, names) = (&self.matchmaker.catalog, self.matchmaker.catalog.names());
        if !names.contains(name) {
            let hint = hint(name, names);
            return Err(Refusal::NotFound(format!("there is no queue {name}; {hint}")));
        }
        let summary = self.summary(name, &Checkup::of(&self.matchmaker).await?).await?;
        let versions = self.record(name).versions.into_iter().rev().map(|it| v1::QueueVersion {
            version: it.version,
            apply_time: Some(it.apply_time().into()),
            definition: it.definition,
        });
        let params = catalog.known(name).map(|queue| ModuleUse::function(name, &queue).parameters);
        Ok(v1::QueueStatus {
            versions: versions.collect(),
            params: params.unwrap_or_default(),
            ..summary
        })
    }

    pub(super) async fn shadow(&self, name: &str) -> Result<v1::ShadowReport, Refusal> {
        let problem = self.status(name).await?.problem;
        self.queues.get(name).ok_or(Refusal::Conflict(problem))?.shadow_report().await
    }

    pub(super) async fn experiment(
        &self,
        request: v1::GetExperimentRequest,
    ) -> Result<v1::ExperimentReport, Refusal> {
        self.status(&request.name).await?;
        let api = self.clone();
        // In a task, since it may start the experiment, which is then audited.
        let report = async move { api.experiments.report(&request.name, request.previous).await };
        tokio::spawn(report).await.map_err(|_| Refusal::Crashed("report"))?
    }

    async fn summary(&self, name: &str, checkup: &Checkup) -> Result<v1::QueueStatus, Refusal> {
        let (catalog, applied) =
            (&self.matchmaker.catalog, self.matchmaker.catalog.applied().get(name));
        let mut running = self.queues.status(name).unwrap_or_else(|| v1::QueueStatus {
            queue: Some(v1::Queue { name: name.into(), ..Default::default() }),
            problem: "it has left the config, and no applied version is live".into(),
            state: v1::queue_status::State::Failing.into(),
            cause: "it has no definition".into(),
            ..Default::default()
        });
        if let Some(queue) = self.queues.get(name) {
            queue.add_health(&mut running, checkup).await?;
        }
        self.experiments.add_to(name, &mut running).await?;
        let function = running.queue.as_ref().and_then(|queue| queue.function.split('@').next());
        let fallback = self.with_cause(running.fallback, function.unwrap_or_default()).await?;
        Ok(v1::QueueStatus {
            fallback,
            version: applied.as_ref().map_or(0, |applied| applied.record.live),
            in_config: catalog.configured(name).is_some(),
            problem: applied.and_then(|applied| applied.problem.clone()).unwrap_or(running.problem),
            ..running
        })
    }

    fn record(&self, name: &str) -> QueueRecord {
        self.matchmaker.catalog.applied().get(name).map(|it| it.record.clone()).unwrap_or_default()
    }

    fn read(&self, name: &str, definition: &str) -> Result<QueueConfig, Refusal> {
        let queue = QueueConfig::from_definition(name, definition, Some(&self.allocators));
        queue.map_err(|mistakes| Refusal::Invalid(mistakes.of("the definition")))
    }

    /// Has each of a queue's modules check its parameters.
    async fn check(&self, name: &str, queue: &QueueConfig) -> Result<(), Refusal> {
        if let Some(missing) = self.experiments.unguarded(queue).await {
            return Err(Refusal::Conflict(format!(
                "experiment.stop_if needs history, and {missing}"
            )));
        }
        for ModuleUse { kind, module, parameters, keys: [module_key, parameters_key], .. } in
            ModuleUse::of_queue(name, queue)
        {
            let found = self.matchmaker.library.find(&module, kind);
            let module = found.map_err(|error| Invalid::new(module_key, error.to_string()))?;
            // Even where there is nothing to check, so that the change takes effect at once here.
            let compiled = module.code.module().await;
            let configured = Configured { module, parameters };
            let label = &configured.module.label;
            compiled.map_err(|error| error.refusal(label))?;
            configured.check().await.map_err(|error| match error {
                ModuleError::Run(error) => {
                    Invalid::new(parameters_key, format!("{label}: {error}")).into()
                }
                error => error.refusal(label),
            })?;
        }
        Ok(())
    }

    async fn change(
        &self,
        by: &Actor,
        action: Action,
        name: &str,
        change: impl Fn(&mut QueueRecord) -> Result<(), Refusal>,
    ) -> Result<v1::QueueChange, Refusal> {
        let edited = self.matchmaker.catalog.applied().edit(name, |stored| {
            let before: QueueRecord = stored
                .map(from_stored)
                .transpose()
                .map_err(|cause| {
                    Refusal::Conflict(format!(
                        "what was applied as {name} cannot be read: {cause}; delete it first"
                    ))
                })?
                .unwrap_or_default();
            let mut after = before.clone();
            change(&mut after)?;
            let stored = (after != QueueRecord::default()).then(|| to_stored(&after));
            Ok::<_, Refusal>((stored, (before, after)))
        });
        let (before, after) = edited.await?;
        let (changed, previous_version, live) = (after != before, before.live, after.live);
        if changed {
            let detail = (live != previous_version)
                .then(|| format!("version {live}, live in place of {previous_version}"));
            self.audit(by, action, name, detail.unwrap_or_default()).await;
        }
        self.experiments.settle(name).await?;
        // Resuming a queue that has left the config leaves nothing of it.
        let status = match self.status(name).await {
            Err(Refusal::NotFound(_)) => None,
            status => Some(status?),
        };
        let changes = self.differences(name, &before, &after);
        Ok(v1::QueueChange { status, changed, previous_version, changes })
    }

    fn differences(
        &self,
        name: &str,
        before: &QueueRecord,
        after: &QueueRecord,
    ) -> Vec<v1::SettingChange> {
        let [old, new] = [before, after].map(|record| match record.version(record.live) {
            Some(live) => QueueConfig::from_definition(name, &live.definition, None).ok(),
            None => self.matchmaker.catalog.configured(name).as_deref().cloned(),
        });
        QueueConfig::changes(old.as_ref(), new.as_ref())
    }
}
