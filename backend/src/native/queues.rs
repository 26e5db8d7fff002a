//! The queues that this backend runs, kept in step with their definitions and modules.

use std::{
    collections::BTreeMap,
    sync::{Arc, atomic::AtomicU32},
    time::Duration,
};

use futures::future::join_all;
use matchwright_config::QueueConfig;
use matchwright_model::Invalid;
use matchwright_proto::v1;
use matchwright_server::{CancellationToken, telemetry};
use matchwright_store::Error;
use parking_lot::Mutex;
use tokio::sync::Semaphore;

use super::{
    health::Checkup,
    ledger::Ledger,
    plan::Plan,
    queue::{Challenge, Queue, Role},
};
use crate::{
    modules::RETRY_INTERVAL,
    refusal::Refusal,
    round::{LastSamples, Matchmaker},
};

/// Clones share the same queues.
#[derive(Clone)]
pub(crate) struct Queues {
    matchmaker: Arc<Matchmaker>,
    running: Arc<Mutex<BTreeMap<String, Running>>>,
    /// Shadows get at most half of the cores, so that live rounds keep the rest.
    shadow_turns: Arc<Semaphore>,
    pub(super) ledger: Arc<Ledger>,
}

struct Running {
    queue: Arc<Queue>,
    /// Why the queue does not run as its definition says, if it does not.
    problem: Option<String>,
}

impl Queues {
    /// Follows the catalog and the library until `shutdown`.
    pub(crate) fn start(matchmaker: &Arc<Matchmaker>, shutdown: &CancellationToken) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let shadow_turns = Arc::new(Semaphore::new(cores.div_ceil(2)));
        let (running, ledger) = (Arc::default(), Ledger::start(matchmaker, shutdown));
        let queues = Self { matchmaker: matchmaker.clone(), running, shadow_turns, ledger };
        queues.reconcile();
        telemetry::on_scrape(&queues.running, |running| async move {
            let all = Vec::from_iter(running.lock().values().map(|it| it.queue.clone()));
            if let Some(any) = all.first()
                && let Ok(checkup) = Checkup::of(&any.matchmaker).await
            {
                join_all(all.iter().map(|queue| queue.sample_state(&checkup))).await;
            }
            for queue in all {
                queue.sample_waiting().await;
            }
        });
        tokio::spawn(shutdown.clone().run_until_cancelled_owned(queues.clone().follow()));
        queues
    }

    pub(crate) fn list(&self) -> Vec<v1::Queue> {
        self.running.lock().values().map(|running| running.queue.describe()).collect()
    }

    /// The queues of these names, each once. One applied a moment ago is found too. `field` is
    /// where the request has the names.
    pub(crate) async fn named(
        &self,
        field: &str,
        names: &[String],
    ) -> Result<Vec<Arc<Queue>>, Refusal> {
        let is_known =
            self.matchmaker.catalog.applied().is_known() && self.matchmaker.library.is_known();
        // News of a queue may come before that of the module that was pushed for it.
        let is_new = |name: &String| self.get(name).is_none_or(|it| it.plan.modules.is_err());
        if !is_known || names.iter().any(is_new) {
            self.refresh().await?;
        }
        let advice = "ListQueues gives their names";
        let mut found = BTreeMap::new();
        for name in names {
            let unknown = || {
                let name = Invalid::quote(name);
                Refusal::NotFound(format!("{field}: there is no queue {name}; {advice}"))
            };
            found.insert(name, self.get(name).ok_or_else(unknown)?);
        }
        if found.is_empty() {
            return Err(Refusal::Invalid(format!("{field}: name at least one; {advice}")));
        }
        Ok(found.into_values().collect())
    }

    /// Takes in every change that was acknowledged before this call, as far as it is compiled.
    pub(crate) async fn refresh(&self) -> Result<(), Error> {
        tokio::try_join!(
            self.matchmaker.catalog.applied().refresh(),
            self.matchmaker.library.refresh()
        )?;
        self.reconcile();
        Ok(())
    }

    /// How a queue runs on this backend. The caller adds what the shelf knows.
    pub(crate) fn status(&self, name: &str) -> Option<v1::QueueStatus> {
        let running = self.running.lock();
        let Running { queue, problem } = running.get(name)?;
        let labels =
            queue.plan.modules.as_ref().map(|modules| modules.evaluator.module.label.clone());
        Some(v1::QueueStatus {
            queue: Some(queue.describe()),
            pinned: queue.plan.is_pinned,
            evaluator: labels.unwrap_or_else(|_| queue.config.evaluator.to_string()),
            shadow: queue.plan.shadow().map(|it| it.module.label.clone()).unwrap_or_default(),
            fallback: queue.plan.fallback.clone(),
            problem: problem.clone().unwrap_or_default(),
            ..Default::default()
        })
    }

    pub(crate) fn get(&self, name: &str) -> Option<Arc<Queue>> {
        Some(self.running.lock().get(name)?.queue.clone())
    }

    async fn follow(self) {
        loop {
            let (applied, pushed) = (
                self.matchmaker.catalog.applied().next_change(),
                self.matchmaker.library.next_change(),
            );
            let retry =
                if self.reconcile() { Duration::from_secs(60 * 60) } else { RETRY_INTERVAL };
            tokio::select! {
                () = applied => {}
                () = pushed => {}
                () = tokio::time::sleep(retry) => {}
            }
        }
    }

    /// Moves each queue to its present definition and modules, unless a round would then have to
    /// wait for a compile or could not run at all. Says whether all is as it should be.
    fn reconcile(&self) -> bool {
        let mut running = self.running.lock();
        let mut before = std::mem::take(&mut *running);
        for (name, config) in self.matchmaker.catalog.queues() {
            let plan = Plan::of(&name, &config, &self.matchmaker.library);
            let old = before.remove(&name).map(|old| old.queue);
            plan.start_compiling(old.as_ref().map(|old| &old.plan));
            let (delay, problem) =
                (old.as_ref().and_then(|old| plan.delay_after(&old.plan)), plan.problem());
            let queue = match old {
                Some(old) if delay.is_some() || (old.plan == plan && old.config == config) => old,
                old => self.queue(&name, config, plan, old.as_deref()),
            };
            running.insert(name, Running { queue, problem: delay.or(problem) });
        }
        running.values().all(|running| running.problem.is_none())
    }

    fn queue(
        &self,
        name: &str,
        config: Arc<QueueConfig>,
        plan: Plan,
        old: Option<&Queue>,
    ) -> Arc<Queue> {
        let running = |plan, role| Queue {
            name: name.into(),
            config: config.clone(),
            plan,
            role,
            matchmaker: self.matchmaker.clone(),
            last_error: old.map(|old| old.last_error.clone()).unwrap_or_default(),
            reported: Mutex::default(),
            ledger: self.ledger.clone(),
            withheld_since: Mutex::default(),
            failures: AtomicU32::new(0),
            round_size: Mutex::default(),
            backlog: Mutex::default(),
            culprits: Mutex::default(),
            seniority: Mutex::default(),
            sampled: LastSamples::default(),
            shadow_turns: self.shadow_turns.clone(),
            shadowing: old.map(|old| old.shadowing.clone()).unwrap_or_default(),
        };
        let candidate = plan.of_candidate().zip(plan.modules.clone().ok());
        let candidate = candidate.map(|(plan, live)| running(plan, Role::Candidate(live.function)));
        let mut queue = running(plan, Role::Plain);
        if let Some(challenge) = candidate.and_then(|it| Challenge::new(&queue, it)) {
            queue.role = Role::Control(challenge);
        }
        if old.is_some() {
            let (tenant, function) = (self.matchmaker.tenant.name(), queue.function_label());
            tracing::info!(tenant, queue = name, function, "a queue has changed");
        }
        Arc::new(queue)
    }
}
