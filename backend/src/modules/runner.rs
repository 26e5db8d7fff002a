//! Where one tenant's modules run: under its limits, and in its share of the processor.

use std::{
    sync::{
        Arc, LazyLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    thread::available_parallelism,
};

use matchwright_config::SandboxConfig;
use matchwright_host::{Cores, Limits, Share, Stopwatch};
use matchwright_server::quota::{Account, Quota};
use tokio::sync::Notify;

use crate::blocking::off_thread;

/// The cores that all tenants' modules share. One is left for answering calls.
static CORES: LazyLock<Cores> =
    LazyLock::new(|| Cores::new(available_parallelism().map_or(1, usize::from) - 1));

pub(super) struct Runner {
    pub(super) account: Account,
    /// The config's `sandbox.*`.
    limits: Limits,
    pub(super) share: Share,
    runs: Arc<Runs>,
}

/// A semaphore would not do, since the quota may change while runs wait.
#[derive(Default)]
struct Runs {
    count: AtomicU64,
    ended: Notify,
}

/// Held by the run itself, which goes on even if its caller leaves.
struct Turn(Arc<Runs>);

impl Drop for Turn {
    fn drop(&mut self) {
        self.0.count.fetch_sub(1, Relaxed);
        self.0.ended.notify_one();
    }
}

/// The sandbox's default limits, with those that the config sets in their place.
pub fn limits(config: &SandboxConfig) -> Limits {
    let default = Limits::default();
    Limits {
        fuel_base: config.fuel_base.unwrap_or(default.fuel_base),
        fuel_per_ticket: config.fuel_per_ticket.unwrap_or(default.fuel_per_ticket),
        deadline: config.deadline.unwrap_or(default.deadline),
        memory_bytes: config.memory_bytes.unwrap_or(default.memory_bytes),
        output_bytes: config.output_bytes.unwrap_or(default.output_bytes),
        log_bytes: config.log_bytes.unwrap_or(default.log_bytes),
    }
}

impl Runner {
    pub(super) fn new(account: &Account, limits: Limits) -> Self {
        let runs = Arc::<Runs>::default();
        let watched = runs.clone();
        account.observe(Quota::SandboxRuns, move || watched.count.load(Relaxed));
        Self { account: account.clone(), limits, share: CORES.share(), runs }
    }

    /// The config's limits, with the tenant's present quotas in their place.
    pub(super) fn limits(&self) -> Limits {
        let limits = self.limits.clone();
        let Some(quotas) = self.account.quotas() else { return limits };
        Limits {
            fuel_base: quotas.fuel_base.unwrap_or(limits.fuel_base),
            fuel_per_ticket: quotas.fuel_per_ticket.unwrap_or(limits.fuel_per_ticket),
            memory_bytes: quotas.memory_bytes.unwrap_or(limits.memory_bytes),
            ..limits
        }
    }

    /// Does `work`, which calls modules, off the async threads.
    pub(super) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Limits) -> T + Send + 'static,
    ) -> T {
        let turn = self.turn().await;
        let (account, limits) = (self.account.clone(), self.limits());
        let share = account.quotas().map(|_| self.share.clone());
        let timed = move || {
            let (_turn, stopwatch) = (turn, Stopwatch::start());
            let done = work(&limits);
            account.spend_sandbox_time(stopwatch.elapsed());
            done
        };
        off_thread(move || match share {
            Some(share) => share.run(timed),
            None => timed(),
        })
        .await
    }

    /// Each run that has begun has a thread and its memory, so a tenant may have only so many.
    async fn turn(&self) -> Turn {
        loop {
            let most = self.account.quotas().map_or(u64::MAX, |quotas| quotas.sandbox_runs);
            let one_more = |count| (count < most).then_some(count + 1);
            if let Ok(before) = self.runs.count.try_update(Relaxed, Relaxed, one_more) {
                // Wake-ups may have merged, or the quota risen.
                if before + 1 < most {
                    self.runs.ended.notify_one();
                }
                return Turn(self.runs.clone());
            }
            self.runs.ended.notified().await;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use futures::FutureExt;
    use matchwright_config::{Config, Quotas};
    use matchwright_server::open_store;

    use super::*;

    fn runner(quotas: Quotas) -> Runner {
        let store = open_store(&Config::default()).unwrap();
        Runner::new(&Account::new("red", &store, Some(quotas)), Limits::default())
    }

    #[tokio::test]
    async fn a_run_keeps_its_turn_after_its_caller_has_left_and_holds_up_no_other_tenant() {
        let one_at_once = Quotas { sandbox_runs: 1, ..Quotas::default() };
        let (red, blue) = (runner(one_at_once), runner(one_at_once));
        let (finish, told) = mpsc::channel();
        assert!(red.run(move |_| told.recv().unwrap()).now_or_never().is_none());
        assert_eq!(red.account.usage().of(Quota::SandboxRuns).used, Some(1));
        assert!(red.turn().now_or_never().is_none());

        assert_eq!(blue.run(|_| 7).await, 7);
        finish.send(()).unwrap();
        assert_eq!(red.run(|_| 8).await, 8);
    }

    #[tokio::test]
    async fn a_tenants_own_limits_take_the_place_of_the_configs() {
        let runner = runner(Quotas { fuel_base: Some(5), ..Quotas::default() });
        assert_eq!(runner.run(Limits::clone).await, Limits { fuel_base: 5, ..Limits::default() });
        runner.account.set_quotas(Some(Quotas { memory_bytes: Some(9), ..Quotas::default() }));
        assert_eq!(runner.limits(), Limits { memory_bytes: 9, ..Limits::default() });
    }
}
