//! The task that follows up a queue's failed rounds, for as long as there are any.

use std::{sync::Weak, time::Duration};

use matchwright_host::RunError;
use matchwright_model::Time;
use matchwright_notes::cut;
use rand::seq::SliceRandom;
use tokio::time::Instant;

use super::{
    FailedRound, Recheck,
    search::{Controls, PATIENCE, Verdict, hunt, passes, test_suspect},
    trial::{InputRow, Trials},
};
use crate::{blocking::off_thread, native::queue::Queue};

/// After work that led nowhere it rests this many times as long, so that live rounds keep the core.
const REST_FACTOR: u32 = 3;
const LONGEST_REST: Duration = Duration::from_secs(30);

/// So many suspects are first tried together, which clears them quickly after a general failure.
const BATCH: usize = 256;

const ERROR_BYTES: usize = 500;

pub(super) async fn inquire(queue: Weak<Queue>) {
    let next_work = || {
        let queue = queue.upgrade()?;
        let mut culprits = queue.culprits.lock();
        let work = (culprits.failed.take(), culprits.recheck.take());
        culprits.is_inquiring = work.0.is_some() || work.1.is_some();
        culprits.is_inquiring.then_some(work)
    };
    while let Some((failed, recheck)) = next_work() {
        let (began, mut has_led_somewhere) = (Instant::now(), false);
        if let Some(recheck) = recheck {
            has_led_somewhere |= test_suspects(&queue, recheck).await == Some(true);
        }
        if let Some(failed) = failed {
            has_led_somewhere |= find_suspects(&queue, failed).await.is_some();
        }
        if !has_led_somewhere {
            tokio::time::sleep(LONGEST_REST.min(began.elapsed() * REST_FACTOR)).await;
        }
    }
}

/// `None` if there are none.
async fn find_suspects(queue: &Weak<Queue>, failed: FailedRound) -> Option<()> {
    let FailedRound { input, error, room } = failed;
    let (trials, whole) = (Trials::like(&input, queue), input.clone());
    let mut rows = off_thread(move || InputRow::all_of(&whole)).await;
    // Where it takes two to fail, the suspect is then not always the same one.
    rows.shuffle(&mut rand::rng());
    let found = hunt(&trials, rows, error).await.filter(|it| !it.suspects.is_empty())?;

    let queue = queue.upgrade()?;
    let mut culprits = queue.culprits.lock();
    if found.clears_size {
        queue.round_size.lock().restore(room);
    }
    culprits.suspects.extend(found.suspects.into_iter().map(|it| (it.id().clone(), it)));
    // Rounds that failed meanwhile had the same suspects in them.
    (culprits.failed, culprits.searched) = (None, Some(input.clone()));
    culprits.recheck = Some(Recheck { input, may_clear: false });
    Some(())
}

/// Says whether any suspect was ended or cleared.
async fn test_suspects(queue: &Weak<Queue>, recheck: Recheck) -> Option<bool> {
    let (mut suspects, matched) = {
        let queue = queue.upgrade()?;
        let culprits = queue.culprits.lock();
        let mut matched = culprits.controls.0.clone();
        // A match may have been released since.
        matched.retain(|control| !culprits.is_suspect(control.id()));
        (Vec::from_iter(culprits.suspects.values().cloned()), matched)
    };
    suspects.shuffle(&mut rand::rng());
    let (trials, began) = (Trials::like(&recheck.input, queue), Instant::now());
    let controls = Controls::check(&trials, &matched).await?;
    if controls.is_none() && !recheck.may_clear {
        return Some(false);
    }

    let mut has_settled = false;
    for batch in suspects.chunks(BATCH) {
        let are_clear = batch.len() > 1 && passes(&trials, [batch, &matched].concat()).await?;
        for suspect in batch {
            let verdict = match are_clear {
                true => Verdict::Cleared,
                false => test_suspect(&trials, suspect, controls.as_ref()).await?,
            };
            let queue = queue.upgrade()?;
            let is_settled = match verdict {
                Verdict::Culprit { error, is_alone } => {
                    queue.end(suspect, &error, is_alone, recheck.input.now).await
                }
                Verdict::Cleared => recheck.may_clear,
                Verdict::Unproven => false,
            };
            let mut culprits = queue.culprits.lock();
            if is_settled {
                culprits.suspects.remove(suspect.id());
                has_settled = true;
            }
            if began.elapsed() > PATIENCE {
                // The rest come after any failed round that waits.
                culprits.recheck = culprits.recheck.take().or(has_settled.then_some(recheck));
                return Some(has_settled);
            }
        }
    }
    Some(has_settled)
}

impl Queue {
    /// Says whether it ended. A backfill never does, and goes on sitting out.
    async fn end(&self, culprit: &InputRow, error: &RunError, is_alone: bool, now: Time) -> bool {
        let (Some(ticket), Ok(modules)) = (culprit.ticket(), self.modules()) else { return false };
        let (module, text) = (&modules.function.module, error.to_string());
        // Its players read this, and the error of a run with others in it may name them.
        let cause = if is_alone { cut(&text, ERROR_BYTES) } else { error.label() };
        let reason = format!("the queue's rounds fail with this ticket in them: {cause}");
        let ended = vec![(ticket.id.clone(), ticket.revision, reason.into())];
        let has_ended =
            self.matchmaker.store.give_up_tickets(ended).await.is_ok_and(|it| it == [true]);
        if has_ended {
            let what = format!("ended the ticket {}, which makes rounds fail: {text}", ticket.id);
            self.matchmaker.journal.event(module.author(), &self.name, now, what);
        }
        has_ended
    }
}
