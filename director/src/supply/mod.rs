//! An allocator with what makes it dependable: bounded calls, retries, and failover among regions.

mod health;
mod measures;
mod refusals;
mod regions;
mod room;
mod vacancies;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use anyhow::Context;
use health::{Era, Standing, Turn};
use matchwright_config::{AllocationConfig, Config};
use matchwright_proto::v1::Match;
use regions::{Region, Regions};
use room::Lane;
use tokio::{
    sync::Notify,
    task::JoinSet,
    time::{Instant, sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use crate::{
    allocator::{self, Allocation, Allocator, ByMatchId, Cause, Failure, Order},
    leases::{Held, Leases},
    trouble::Trouble,
};

/// The longest pause before a first retry. It doubles with each further one.
const RETRY_PAUSE: Duration = Duration::from_millis(100);
/// How long a call that has been given up on is still left open, to learn whether it lands.
const LATE_ANSWER: Duration = Duration::from_secs(60);
/// The most regions that are tried for one match. The stock functions list no more.
const MAX_REGIONS_TRIED: usize = 32;

/// By the name that queues know them by. The empty name is that of a queue with no allocator.
pub(crate) type Supplies = BTreeMap<String, Arc<Supply>>;

pub(crate) fn from_config(config: &Config, tenant: &str) -> anyhow::Result<Supplies> {
    let plain = Supply::new(tenant, "", Box::new(ByMatchId), config);
    let mut supplies = Supplies::from([(String::new(), Arc::new(plain))]);
    for (name, settings) in &config.allocators {
        let allocator =
            allocator::open(settings, tenant).with_context(|| format!("allocators.{name}"))?;
        supplies.insert(name.clone(), Arc::new(Supply::new(tenant, name, allocator, config)));
    }
    supplies.values().for_each(Supply::watch_regions);
    Ok(supplies)
}

/// Why a match got no server, in words for the operator.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct NoServer(pub(crate) String);

/// One match's dealings with its allocator.
pub(crate) struct Placement {
    pub(crate) game: Arc<Match>,
    /// Cancelled when the match is no more.
    ended: CancellationToken,
    /// Where its lease is kept.
    leases: Option<Arc<Leases>>,
    /// Its place in a region's line, until it asks for a server.
    lane: Option<Arc<Lane>>,
    /// Whether any call may have allocated a server.
    pub(crate) may_hold_a_server: bool,
    /// The regions that have failed it, and why.
    failed: Vec<(String, String)>,
    /// The calls that it gave up on. Each tells whether it may have allocated a server.
    late_calls: JoinSet<bool>,
}

impl Placement {
    pub(crate) fn new(game: Match) -> Self {
        let (ended, leases, lane, failed, late_calls) = Default::default();
        Self {
            game: game.into(),
            ended,
            leases,
            lane,
            may_hold_a_server: false,
            failed,
            late_calls,
        }
    }

    pub(crate) fn under(self, held: &Held) -> Self {
        Self { ended: held.ended.clone(), leases: Some(held.leases.clone()), ..self }
    }

    pub(crate) fn leave_lane(&mut self) {
        self.lane = None;
    }

    fn no_server(&self, last_word: Option<&str>) -> NoServer {
        let reasons = self.failed.iter().map(|(region, reason)| match &**region {
            "" => reason.clone(),
            _ => format!("{region}: {reason}"),
        });
        NoServer(Vec::from_iter(reasons.chain(last_word.map(String::from))).join("; "))
    }
}

pub(crate) struct Supply {
    tenant: String,
    name: String,
    allocator: Arc<dyn Allocator>,
    pub(crate) join_tokens: bool,
    call_timeout: Duration,
    attempts: u32,
    rules: AllocationConfig,
    regions: Regions,
    /// Notified when a region is taken out.
    pub(crate) taken_out: Notify,
    unfreed: Trouble,
    untold: Trouble,
}

impl Supply {
    pub(crate) fn new(
        tenant: &str,
        name: &str,
        allocator: Box<dyn Allocator>,
        config: &Config,
    ) -> Self {
        let settings = config.allocators.get(name);
        Self {
            tenant: tenant.into(),
            name: name.into(),
            allocator: allocator.into(),
            join_tokens: settings.is_some_and(|settings| settings.join_tokens),
            call_timeout: settings.map_or(Duration::from_secs(1), |settings| settings.timeout),
            attempts: settings.map_or(1, |settings| settings.attempts),
            rules: config.director.allocation.clone(),
            regions: Regions::new(settings.map_or(100, |settings| settings.concurrency)),
            taken_out: Notify::new(),
            unfreed: Trouble::default(),
            untold: Trouble::default(),
        }
    }

    /// Asks the match's regions, best first, until one gives a server.
    pub(crate) async fn find(&self, placement: &mut Placement) -> Result<Allocation, NoServer> {
        let found = self.search(placement, false).await?;
        found.ok_or_else(|| placement.no_server(None))
    }

    /// Spares players a ready check for a match that can get no server. While no region is known to
    /// work, it allocates first, one match at a time. Otherwise it gives `None`.
    pub(crate) async fn find_if_in_doubt(
        &self,
        placement: &mut Placement,
    ) -> Result<Option<Allocation>, NoServer> {
        self.search(placement, true).await
    }

    async fn search(
        &self,
        placement: &mut Placement,
        only_in_doubt: bool,
    ) -> Result<Option<Allocation>, NoServer> {
        let deadline = Instant::now() + self.rules.timeout;
        let mut left = self.regions_for(&placement.game)?;
        loop {
            left.retain(|region| {
                let tried = placement.failed.iter().any(|(name, _)| *name == region.name);
                if !tried && let Some(problem) = region.problem() {
                    placement.failed.push((region.name.clone(), problem));
                    return false;
                }
                !tried && !region.is_out()
            });
            if only_in_doubt && left.iter().any(|region| region.standing() == Standing::Good) {
                return Ok(None);
            }
            let Some(region) = left.iter().find(|region| region.is_open()).or(left.first()) else {
                let all_out =
                    placement.failed.is_empty().then_some("all its regions are taken out");
                return Err(placement.no_server(all_out));
            };

            let lane = region.lanes.join(&placement.game.queue);
            placement.leave_lane();
            let leases = placement.leases.as_deref().filter(|_| !self.allocator.is_instant());
            let match_id = &placement.game.id;
            let turn = async {
                let on_trial = region.standing() != Standing::Good;
                let trial = if on_trial { region.trial.acquire().await.ok() } else { None };
                let first_in_lane = lane.lock().await;
                let call = region.calls.acquire().await;
                drop(first_in_lane);
                if let Some(leases) = leases {
                    leases.secure(match_id).await;
                }
                (trial, call)
            };
            let (mut trial, _call) = tokio::select! {
                biased;
                () = placement.ended.cancelled() => return Err(NoServer("the match ended".into())),
                () = tokio::time::sleep_until(deadline) => {
                    return Err(placement.no_server(Some("director.allocation_timeout has passed")));
                }
                turn = turn => turn,
            };
            // Its standing may have changed during the wait.
            let era = region.health.lock().era();
            match region.standing() {
                Standing::Good if !only_in_doubt => drop(trial.take()),
                Standing::OnTrial if trial.is_some() => {}
                _ => continue,
            }
            let (began, asking) = (Instant::now(), self.ask(placement, region, deadline));
            let outcome = self.measured(&region.name, asking).await;
            let is_refused = outcome.as_ref().is_err_and(|failure| failure.kind == Cause::Refused);
            region.pace.lock().time(began.elapsed());
            // Refusals count, or a few bad matches could take all of a region's room for good.
            if (outcome.is_ok() || is_refused) && region.health.lock().era() == era {
                region.pace.lock().trust();
            }
            if !is_refused || region.refusals.lock().is_news(&placement.game) {
                self.record(region, era, outcome.as_ref().err());
            }
            match outcome {
                Ok(allocation) => return Ok(Some(allocation)),
                Err(failure) => placement.failed.push((region.name.clone(), failure.reason)),
            }
        }
    }

    /// When the allocator has none of them they are taken out, so that functions look elsewhere.
    fn regions_for(&self, game: &Match) -> Result<Vec<Arc<Region>>, NoServer> {
        let known = |names: &[String]| {
            Vec::from_iter(names.iter().take(MAX_REGIONS_TRIED).map(|name| self.regions.get(name)))
        };
        let served = known(&self.allocator.regions_for(game));
        if let Some(first) = served.first() {
            // Once the regions that it passed over are known, polls pass over them too.
            known(game.regions.split(|name| *name == first.name).next().unwrap_or_default());
            return Ok(served);
        }
        // With no log line of their own, since players can make up any number of names.
        for region in known(&game.regions).iter().filter(|region| !region.is_out()) {
            let mut health = region.health.lock();
            let era = health.era();
            health.failed(era, Cause::Fatal, Instant::now(), &self.rules.failover);
            self.taken_out.notify_one();
        }
        Err(NoServer(format!("no server is in any of the match's regions {:?}", game.regions)))
    }

    /// A call under way is left to finish, so that what it allocates is known.
    async fn ask(
        &self,
        placement: &mut Placement,
        region: &Region,
        deadline: Instant,
    ) -> Result<Allocation, Failure> {
        let (mut attempt, mut tls_failure) = (1, None);
        loop {
            let repeat = std::mem::replace(&mut placement.may_hold_a_server, true);
            let failure = match self.call(placement, region, repeat).await {
                Ok(allocation) => return Ok(allocation),
                Err(failure) => failure,
            };
            placement.may_hold_a_server = repeat || failure.kind.may_have_allocated();
            // A server that rejects a certificate may hang up before its reason has been read.
            if failure.kind == Cause::Handshake {
                tls_failure = Some(failure.clone());
            }
            let wanted =
                !placement.ended.is_cancelled() && !region.is_out() && Instant::now() < deadline;
            if !wanted || !self.pause_to_retry(&failure, &mut attempt).await {
                return Err(tls_failure
                    .filter(|_| failure.kind.worth_retrying())
                    .unwrap_or(failure));
            }
        }
    }

    async fn call(
        &self,
        placement: &mut Placement,
        region: &Region,
        repeat: bool,
    ) -> Result<Allocation, Failure> {
        let (allocator, game, name) =
            (self.allocator.clone(), placement.game.clone(), region.name.clone());
        let mut call = Box::pin(async move {
            allocator.allocate(Order { game: &game, region: &name, repeat }).await
        });
        if let Ok(answer) = timeout(self.call_timeout, &mut call).await {
            return answer;
        }
        if !self.allocator.is_idempotent() {
            // This match must wait, and the next ones need not.
            region.health.lock().doubt();
            return call.await;
        }
        placement.late_calls.spawn(async move {
            let answer = timeout(LATE_ANSWER, call).await;
            !matches!(answer, Ok(Err(failure)) if !failure.kind.may_have_allocated())
        });
        Err(Failure::silence(self.call_timeout))
    }

    fn record(&self, region: &Region, era: Era, failure: Option<&Failure>) {
        if let Some(failure) = failure {
            region.last_failure.lock().clone_from(&failure.reason);
        }
        let (mut health, now, rules) = (region.health.lock(), Instant::now(), &self.rules.failover);
        let turn = match failure {
            Some(failure) => health.failed(era, failure.kind, now, rules),
            None => health.succeeded(era, now, rules),
        };
        drop(health);
        let is_full = failure.is_some_and(|failure| failure.kind == Cause::Full);
        if is_full || matches!(turn, Some(Turn::TakenOut { .. })) {
            region.pace.lock().distrust();
        }
        let (allocator, region) = (&self.name, &region.name);
        match (turn, failure) {
            (Some(Turn::TakenOut { hold_off, news }), Some(Failure { kind, reason })) => {
                self.taken_out.notify_one();
                if !news {
                    tracing::debug!(allocator, region, reason, ?hold_off, "a region stays out");
                } else if kind.needs_the_operator() {
                    tracing::error!(
                        allocator,
                        region,
                        reason,
                        "a region is out until this is mended"
                    );
                } else {
                    tracing::warn!(allocator, region, reason, ?hold_off, "taking a region out");
                }
            }
            (Some(Turn::BroughtBack), _) => tracing::info!(allocator, region, "a region is back"),
            _ => {}
        }
    }

    /// Frees a match again once its slow calls have ended, as the first release may have passed them.
    pub(crate) async fn free_after_late_calls(&self, placement: Placement, reason: &str) {
        if placement.late_calls.join_all().await.contains(&true) {
            self.free(&placement.game, reason).await;
        }
    }

    /// For a match that is known not to be played.
    pub(crate) async fn free(&self, game: &Match, reason: &str) {
        if let Err(failure) = self.insist(|| self.allocator.free(game, reason)).await
            && let Some(matches) = self.unfreed.failed()
        {
            let (allocator, match_id, reason) = (&self.name, &game.id, failure.reason);
            tracing::warn!(allocator, match_id, reason, matches, "a server may be left allocated");
        }
    }

    /// Tells a running match's server who plays in it now.
    pub(crate) async fn update(&self, game: &Match) {
        if let Err(failure) = self.insist(|| self.allocator.update(game)).await
            && let Some(matches) = self.untold.failed()
        {
            let (allocator, match_id, reason) = (&self.name, &game.id, failure.reason);
            tracing::warn!(
                allocator,
                match_id,
                reason,
                matches,
                "a server was not told of joiners"
            );
        }
    }

    async fn insist<Call>(&self, call: impl Fn() -> Call) -> Result<(), Failure>
    where
        Call: Future<Output = Result<(), Failure>>,
    {
        let mut attempt = 1;
        loop {
            let answer = timeout(self.call_timeout, call()).await;
            match answer.unwrap_or_else(|_| Err(Failure::silence(self.call_timeout))) {
                Err(failure) if self.pause_to_retry(&failure, &mut attempt).await => {}
                outcome => return outcome,
            }
        }
    }

    /// Whether to call again. The pause is random, so that calls which collided do not again.
    async fn pause_to_retry(&self, failure: &Failure, attempt: &mut u32) -> bool {
        if !failure.kind.worth_retrying() || *attempt >= self.attempts {
            return false;
        }
        let longest = RETRY_PAUSE * 2_u32.pow((*attempt - 1).min(4));
        sleep(longest.mul_f64(rand::random_range(0.25..=1.0))).await;
        *attempt += 1;
        true
    }

    /// The regions that functions should avoid, each with for how long.
    pub(crate) fn out(&self) -> Vec<(String, Duration)> {
        self.regions.out()
    }

    /// Takes another director's word that a region is failing, until it has been tried here.
    pub(crate) fn doubt(&self, region: &str) {
        self.regions.get(region).health.lock().doubt();
    }
}
