//! Makes room in a full store, by removing finished tickets and matches before their time.
//!
//! Nothing lists them in the order in which they go, which would cost every ticket something. So a
//! pass scans for them, and then frees enough to be worth the scan.

use std::time::Duration;

use foldhash::HashSet;
use futures::future::BoxFuture;
use matchwright_model::{Time, storage::Error};
use tokio::time::{Instant, sleep, timeout_at};

use super::{Store, runner::no_answer};
use crate::{
    format::{Match, Table, Ticket},
    machine::{Spare, Usefulness},
};

/// How long a call waits for room.
pub(super) const PATIENCE: Duration = Duration::from_secs(3);
const LOOK_AGAIN: Duration = Duration::from_millis(200);

/// History that is further behind is away, and not worth waiting for.
const HISTORY_LAG: Duration = Duration::from_secs(15);

/// A large store is slow to scan, so it is cleared ahead of need, from this share down to that.
const NEARLY_FULL: f64 = 0.9;
const ROOMY: f64 = 0.8;
const AHEAD_INTERVAL: Duration = Duration::from_secs(30);

/// After a pass that freed nothing, the next waits this long for each record that it scanned.
const REST_PER_RECORD: Duration = Duration::from_micros(20);

const MOST_PER_PASS: usize = 250_000;

/// How the last pass ended.
pub(super) struct Pass {
    ended: Instant,
    freed: bool,
    /// Some will be old enough, or in history, in a moment.
    more_soon: bool,
    scanned: u32,
}

/// What a pass is to free of each usefulness, counting what it has freed already.
struct Goal {
    /// It frees nothing unless it could free this much.
    at_least: u64,
    /// Bytes, and how long ago they must have finished.
    over: (u64, Duration),
    playing: (u64, Duration),
}

impl Store {
    /// Says that history has all that happened until then. While these calls keep coming, nothing that
    /// it records and that finished later is removed to make room.
    pub async fn recorded_until(&self, time: Time) -> Result<(), Error> {
        self.one(time, |draft, time| draft.record_until(*time)).await
    }

    /// Whether some room has been made, for steps that lack at least and at most so many bytes.
    /// Boxed, so that every call's future need not have room for it.
    pub(super) fn make_room(&self, least: u64, most: u64, give_up: Instant) -> BoxFuture<'_, bool> {
        Box::pin(async move {
            let (store, asked) = (self.clone(), Instant::now());
            // In a task, so that a long scan outlasts the patience of whoever asked for it.
            let made = tokio::spawn(async move {
                let mut last = store.parts.last_pass.lock().await;
                match &*last {
                    Some(pass) if pass.freed && pass.ended > asked => return Ok(true),
                    Some(pass)
                        if !pass.freed && pass.ended + REST_PER_RECORD * pass.scanned > asked =>
                    {
                        return Ok(false);
                    }
                    _ => {}
                }
                loop {
                    let stored = store.tables().meta().unwrap_or_default().bytes;
                    // A second is enough for players who are watching to hear of their assignment.
                    let playing = (most.max(stored / 50), Duration::from_secs(1));
                    let goal = Goal {
                        at_least: least,
                        over: (most.max(stored / 10), Duration::ZERO),
                        playing,
                    };
                    let pass = last.insert(store.pass(goal).await?);
                    if pass.freed || !pass.more_soon || Instant::now() + LOOK_AGAIN > give_up {
                        return Ok::<_, Error>(pass.freed);
                    }
                    sleep(LOOK_AGAIN).await;
                }
            });
            matches!(timeout_at(give_up, made).await, Ok(Ok(Ok(true))))
        })
    }

    /// Starts a pass ahead of need, if the store is nearly full. It spares what is still of any use.
    pub(super) fn keep_room(&self) {
        let stored = self.tables().meta().unwrap_or_default().bytes;
        let capacity = self.parts.runner.common.rules.read().capacity;
        let of_quota =
            capacity.map_or(0.0, |capacity| stored as f64 / capacity.bytes.max(1) as f64);
        let fullness = of_quota.max(self.tables().fullness());
        if fullness < NEARLY_FULL || stored == 0 {
            return;
        }
        let (store, bytes) = (self.clone(), (stored as f64 * (1.0 - ROOMY / fullness)) as u64);
        tokio::spawn(async move {
            let Ok(_only_pass) = store.parts.last_pass.try_lock() else { return };
            if store.take_turn("making:room".into(), AHEAD_INTERVAL).await == Ok(None) {
                let (over, playing) =
                    ((bytes, Duration::from_secs(60)), (bytes, Duration::from_hours(1)));
                _ = store.pass(Goal { at_least: 0, over, playing }).await;
            }
        });
    }

    async fn pass(&self, goal: Goal) -> Result<Pass, Error> {
        let (mut spares, scanned) = self.find_spares().await?;
        if spares.iter().map(|spare| spare.bytes).sum::<u64>() < goal.at_least {
            spares.clear();
        }
        let runner = &self.parts.runner;
        let recorded = runner.run(vec![()], 0, |draft, ()| draft.recorded_until()).await?.pop();
        let recorded = recorded.ok_or_else(no_answer)?.1.map_err(|refusal| refusal.error)?;
        let (now, mut bytes, mut more_soon) = (self.now().await?, 0, false);
        spares.retain(|spare| {
            let is_over = spare.usefulness == Usefulness::Over;
            let (wanted, age) = if is_over { goal.over } else { goal.playing };
            let unrecorded = recorded.filter(|until| spare.is_recorded && spare.since > *until);
            more_soon |= unrecorded.is_none_or(|until| now.since(until) < HISTORY_LAG);
            let goes = bytes < wanted && now.since(spare.since) >= age && unrecorded.is_none();
            bytes += if goes { spare.bytes } else { 0 };
            goes
        });

        let outcomes = runner.run(spares, 0, |draft, spare| draft.remove_spare(spare)).await?;
        let health = &mut *runner.common.health.lock();
        for (spare, _) in outcomes.iter().filter(|(_, outcome)| matches!(outcome, Ok(Some(())))) {
            match spare.usefulness {
                Usefulness::Over => health.removed_finished += 1,
                Usefulness::Playing => health.removed_playing += 1,
            }
        }
        // Those that another server removed first have made room too.
        Ok(Pass { ended: Instant::now(), freed: !outcomes.is_empty(), more_soon, scanned })
    }

    /// The first to go, in order, and how many records were looked at.
    async fn find_spares(&self) -> Result<(Vec<Spare>, u32), Error> {
        let (mut spares, mut scanned) = (Vec::new(), 0);
        let mut add = |spare: Option<Spare>| {
            scanned += 1;
            spares.extend(spare);
            if spares.len() == 2 * MOST_PER_PASS {
                spares.select_nth_unstable(MOST_PER_PASS);
                spares.truncate(MOST_PER_PASS);
            }
        };
        let settings = self.parts.runner.common.rules.read().settings.clone();
        let (now, mut in_play) = (self.now().await?, HashSet::default());
        self.scan(Table::Matches, |id, game: Match| {
            let spare = Spare::of_match(&id, &game, settings.match_retention);
            let is_old = spare
                .as_ref()
                .is_some_and(|it| now.since(it.since) > settings.assigned_delete_timeout);
            add(spare);
            if !game.finished && !is_old {
                in_play.insert(id);
            }
        })
        .await?;
        self.scan(Table::Tickets, |id, ticket: Ticket| {
            let mut spare = Spare::of_ticket(&id, &ticket);
            // Its match has a result or has gone, unless that is newer than the scan.
            if ticket.since < now && ticket.match_id.is_some_and(|game| !in_play.contains(&game)) {
                spare.iter_mut().for_each(|spare| spare.usefulness = Usefulness::Over);
            }
            add(spare);
        })
        .await?;
        spares.sort_unstable();
        spares.dedup();
        Ok((spares, scanned))
    }
}
