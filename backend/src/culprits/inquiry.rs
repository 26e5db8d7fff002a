//! The task that follows up failed rounds, for as long as there are any.

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use matchwright_host::{Input, RunError};
use matchwright_notes::cut;
use rand::seq::SliceRandom;
use tokio::time::Instant;

use super::{
    FailedRound, Recheck, Rounds,
    search::{Controls, PATIENCE, Verdict, hunt, passes, test_suspect},
    trial::{InputRow, Trials},
};
use crate::blocking::off_thread;

/// After work that led nowhere it rests this many times as long, so that live rounds keep the core.
const REST_FACTOR: u32 = 3;
const LONGEST_REST: Duration = Duration::from_secs(30);

/// So many suspects are first tried together, which clears them quickly after a general failure.
const BATCH: usize = 256;

const ERROR_BYTES: usize = 500;

pub(super) async fn inquire(rounds: Weak<impl Rounds>) {
    let next_work = || {
        let rounds = rounds.upgrade()?;
        let mut culprits = rounds.culprits().lock();
        let work = (culprits.failed.take(), culprits.recheck.take());
        culprits.is_inquiring = work.0.is_some() || work.1.is_some();
        culprits.is_inquiring.then_some(work)
    };
    while let Some((failed, recheck)) = next_work() {
        let (began, mut has_led_somewhere) = (Instant::now(), false);
        if let Some(recheck) = recheck {
            has_led_somewhere |= test_suspects(&rounds, recheck).await == Some(true);
        }
        if let Some(failed) = failed {
            has_led_somewhere |= find_suspects(&rounds, failed).await.is_some();
        }
        if !has_led_somewhere {
            tokio::time::sleep(LONGEST_REST.min(began.elapsed() * REST_FACTOR)).await;
        }
    }
}

/// `None` if there are none.
async fn find_suspects(rounds: &Weak<impl Rounds>, failed: FailedRound) -> Option<()> {
    let FailedRound { input, error, room } = failed;
    let (trials, whole) = (Trials::like(&input, rounds), input.clone());
    let mut rows = off_thread(move || InputRow::all_of(&whole)).await;
    // Where it takes two to fail, the suspect is then not always the same one.
    rows.shuffle(&mut rand::rng());
    let found = hunt(&trials, rows, error).await.filter(|it| !it.suspects.is_empty())?;

    let rounds = rounds.upgrade()?;
    let mut culprits = rounds.culprits().lock();
    if found.clears_size {
        rounds.restore_room(room);
    }
    culprits.suspects.extend(found.suspects.into_iter().map(|it| (it.id().clone(), it)));
    // Rounds that failed meanwhile had the same suspects in them.
    (culprits.failed, culprits.searched) = (None, Some(input.clone()));
    culprits.recheck = Some(Recheck { input, may_clear: false });
    Some(())
}

/// Says whether any suspect was ended, spared or cleared.
async fn test_suspects<R: Rounds>(rounds: &Weak<R>, recheck: Recheck) -> Option<bool> {
    let (mut suspects, matched) = {
        let rounds = rounds.upgrade()?;
        let culprits = &mut *rounds.culprits().lock();
        culprits.spared.retain(|id| culprits.suspects.contains_key(id));
        let mut matched = culprits.controls.0.clone();
        // A match may have been released since.
        matched.retain(|control| !culprits.is_suspect(control.id()));
        let open = culprits.suspects.values().filter(|it| !culprits.spared.contains(it.id()));
        (Vec::from_iter(open.cloned()), matched)
    };
    if suspects.is_empty() {
        return Some(false);
    }
    suspects.shuffle(&mut rand::rng());
    let (trials, began) = (Trials::like(&recheck.input, rounds), Instant::now());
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
            let spares = matches!(verdict, Verdict::Culprit { .. })
                && (!R::ENDS_CULPRITS || is_spared(&trials, suspect, controls.as_ref()).await?);
            let rounds = rounds.upgrade()?;
            let is_settled = match verdict {
                Verdict::Culprit { error, .. } if spares => {
                    let why = match R::ENDS_CULPRITS {
                        true => "this version but not the one before; roll back to let it play",
                        false => "this profile's calls",
                    };
                    let what = format!("leaves out {}, which fails {why}: {error}", suspect.id());
                    log(&*rounds, &recheck.input, what);
                    rounds.culprits().lock().spared.insert(suspect.id().clone());
                    has_settled = true;
                    false
                }
                Verdict::Culprit { error, is_alone } => {
                    end(&*rounds, &recheck.input, suspect, &error, is_alone).await
                }
                Verdict::Cleared => recheck.may_clear,
                Verdict::Unproven => false,
            };
            let mut culprits = rounds.culprits().lock();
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

/// Whether a rollback might let it play, so that the fault is the push's.
async fn is_spared<R: Rounds>(
    trials: &Trials<R>,
    culprit: &Arc<InputRow>,
    controls: Option<&Controls<Arc<InputRow>>>,
) -> Option<bool> {
    let Some(earlier) = trials.rolled_back() else { return Some(false) };
    Some(!matches!(test_suspect(&earlier, culprit, controls).await?, Verdict::Culprit { .. }))
}

/// Says whether it ended. A backfill never does, and goes on sitting out.
async fn end(
    rounds: &impl Rounds,
    round: &Input,
    culprit: &InputRow,
    error: &RunError,
    is_alone: bool,
) -> bool {
    let (Some(ticket), text) = (culprit.ticket(), error.to_string()) else { return false };
    // Its players read this, and the error of a run with others in it may name them.
    let cause = if is_alone { cut(&text, ERROR_BYTES) } else { error.label() };
    let reason = format!("rounds fail with this ticket in them: {cause}");
    let ended = vec![(ticket.id.clone(), ticket.revision, reason.into())];
    let given_up = rounds.matchmaker().store.give_up_tickets(ended).await;
    let has_ended = given_up.is_ok_and(|it| it == [true]);
    if has_ended {
        let what = format!("ended the ticket {}, which makes rounds fail: {text}", ticket.id);
        log(rounds, round, what);
    }
    has_ended
}

/// For the function's author.
fn log(rounds: &impl Rounds, round: &Input, what: String) {
    if let Some((function, _)) = rounds.played_with() {
        rounds.matchmaker().journal.event(function.module.author(), &round.name, round.now, what);
    }
}
