//! One deployment from start to verdict: the faults under load, a drain, and the audit.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, ensure};
use rand::SeedableRng;
use rand_pcg::Pcg64;
use rustix::process::Signal;
use tokio::time::{Instant, sleep};

use crate::{
    check::{Promise, check, grown},
    inject::Injector,
    ledger::{Habit, Moment, Sizes, State, Ticket},
    load::{Journal, Load},
    plan::{Act, Fault, RedisFault, Role},
    report::Report,
    rig::{COPIES, PATIENCE, Redis, Rig, Stage, within},
};

/// How often a wait for players to finish looks for what it can do to help.
const NUDGE: Duration = Duration::from_secs(1);

pub(crate) async fn play(
    number: usize,
    act: &Act,
    stage: &mut Stage,
    report: &mut Report,
) -> anyhow::Result<()> {
    println!("\nOn {act}");
    let (name, journal) = (format!("act-{number}"), Arc::new(Journal::new()));
    let mut rig = Rig::open(&name, act, stage, journal.clone()).await?;
    let mut starting_sizes = None;
    if rig.redis.is_some() {
        for role in Role::SERVERS {
            rig.start_all(role).await?;
        }
        starting_sizes = Some(rig.redis()?.sizes()?);
        rig.start_all(Role::Director).await?;
    } else {
        rig.start((Role::Director, 0), 0).await?;
    }
    ensure!(
        act.breaks_claim == rig.redis.as_ref().is_some_and(Redis::is_sabotaged),
        "the store's script no longer has the check that rig/sabotage.rs takes out"
    );

    let load = Load::new(journal.clone(), Role::SERVERS.map(|role| rig.addresses(role)), name);
    let _stop = load.stop.clone().drop_guard();
    // A broken claim also strands ready checks, whose players would hold up the arrivals.
    load.start(act.seed, stage.rate, act.breaks_claim.then_some(Habit::Plays));
    let injector = Injector {
        act,
        rig,
        postgres: &mut stage.postgres,
        journal: journal.clone(),
        report,
        random: Pcg64::seed_from_u64(act.seed),
        deaf_client: None,
        redis_repaired: None,
    };
    let mut run = Run { injector, load, flushed: Moment::ZERO, lossy: Vec::new() };
    if run.inject_all().await? && run.drain().await? {
        run.load.count_games().await?;
        if let Some(start) = starting_sizes {
            let sizes = run.age_out(&start).await?;
            journal.ledger().sizes = Some((start, sizes));
        }
    }
    let ledger = journal.ledger();
    run.injector.report.add(act, &ledger, check(&ledger), &run.lossy);
    Ok(())
}

struct Run<'a> {
    injector: Injector<'a>,
    load: Arc<Load>,
    /// When Redis was last flushed. All that came before has been audited.
    flushed: Moment,
    /// The fault behind each of the ledger's losses.
    lossy: Vec<Fault>,
}

impl Run<'_> {
    /// Gives whether the deployment came through every fault.
    async fn inject_all(&mut self) -> anyhow::Result<bool> {
        let (act, journal) = (self.injector.act, self.load.journal.clone());
        let has_matched = || journal.ledger().matches.values().any(|game| game.reported);
        ensure!(within(PATIENCE, has_matched).await, "nobody is matched, even with no fault");
        for &fault in &act.faults {
            let is_flush = fault == Fault::Redis(RedisFault::Flush);
            if is_flush {
                self.load.audit(self.flushed).await?;
            }
            let began = journal.now();
            self.injector.report.faults += 1;
            println!("{:4} {:7.1} s  {fault}", self.injector.report.faults, began.as_secs_f64());
            self.injector.inject(fault).await.with_context(|| fault.to_string())?;
            self.injector.rig.replace_the_dead().await?;
            if is_flush {
                self.flushed = journal.now();
            }
            let has_lost = journal.ledger().losses.len() > self.lossy.len();
            self.lossy.extend(has_lost.then_some(fault));
            let goes_on = if act.breaks_claim {
                self.load.audit(Moment::ZERO).await?;
                check(&journal.ledger()).violations.iter().all(|it| it.0 != Promise::OneMatch)
            } else {
                self.recover((has_lost && !is_flush).then_some(began)).await?
            };
            if !goes_on {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Waits for all who seek a match to finish, so that the next fault cannot free a player whom
    /// this one stranded. After a rollback, those who had left are called back to their tickets.
    async fn recover(&self, rolled_back: Option<Moment>) -> anyhow::Result<bool> {
        let journal = &self.load.journal;
        let (repaired, deadline) = (journal.now(), Instant::now() + PATIENCE);
        let is_due = |it: &Ticket| it.habit.seeks_a_match() && it.created.from < repaired;
        while Instant::now() < deadline {
            if let Some(since) = rolled_back {
                self.load.audit(since).await?;
            }
            if within(NUDGE, || journal.waiting(is_due).is_empty()).await {
                return Ok(true);
            }
        }
        journal.ledger().overdue_before = journal.now() - PATIENCE / 2;
        Ok(false)
    }

    /// Ends the arrivals, but for an opponent for whoever is left over.
    async fn drain(&self) -> anyhow::Result<bool> {
        let (load, journal) = (&self.load, &self.load.journal);
        load.closing.cancel();
        journal.ledger().overdue_before = Moment::MAX;
        let deadline = Instant::now() + PATIENCE;
        while Instant::now() < deadline {
            if within(NUDGE, || load.is_idle()).await {
                self.load.audit(self.flushed).await?;
                if load.is_idle() {
                    return Ok(true);
                }
            }
            for habit in [Habit::Plays, Habit::Accepts] {
                let waiting = journal.waiting(|ticket| ticket.habit.queue() == habit.queue());
                if let [alone] = &waiting[..]
                    && journal.ledger().tickets[alone].state() == Some(State::Searching)
                {
                    load.arrive(habit, Duration::ZERO);
                }
            }
        }
        journal.mishap(format!("some players had not finished {PATIENCE:?} after the last fault"));
        Ok(false)
    }

    /// Gives the store's sizes once they are back where they began, or else as they stay.
    async fn age_out(&mut self, start: &Sizes) -> anyhow::Result<Sizes> {
        let rig = &mut self.injector.rig;
        // Rounds keep notes and turns of their own.
        for copy in 0..COPIES {
            rig.remove((Role::Director, copy))?.end(Signal::KILL).await?;
        }
        let deadline = Instant::now() + PATIENCE / 3;
        loop {
            // More than once, because the removals are logged, and the log must age in its turn.
            rig.redis()?.skip_two_days()?;
            sleep(NUDGE / 2).await;
            let sizes = rig.redis()?.sizes()?;
            if grown(start, &sizes).is_empty() || Instant::now() > deadline {
                rig.replace_the_dead().await?;
                return Ok(sizes);
            }
        }
    }
}
