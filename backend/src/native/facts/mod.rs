//! The facts that a queue adds to a round's input, and the waits and obstacles that it publishes
//! for frontends to show to players.

mod discreet;

use std::{borrow::Cow, time::Duration};

use matchwright_config::QueueConfig;
use matchwright_host::{Decision, Input};
use matchwright_model::{
    Segment, Time,
    outlook::{Report, Searches, Waits},
};
use matchwright_store::{Error, Store};
use prost::Message;

/// A report costs a function about as much as a search, so it is asked only about the tickets that
/// have waited longest, whose players most want to know why, and about a spread of the others.
const OLDEST_ASKED: usize = 900;
const OTHERS_ASKED: usize = 100;

/// A queue with a shorter tick is asked only this often, which is as often as frontends look.
const ASK_INTERVAL: Duration = Duration::from_millis(500);

/// Adds unavailable regions, ping ages, estimated pings, recent opponents and the rows to report
/// on, to an input that has its name, time, tickets and pools.
pub(crate) async fn add(
    input: &mut Input,
    queue: &QueueConfig,
    store: &Store,
) -> Result<(), Error> {
    let is_due = async {
        // Rounds take turns under their queue's name, which never has a colon.
        let turn = format!("reports:{}", input.name).into();
        Ok(queue.tick >= ASK_INTERVAL || store.take_turn(turn, ASK_INTERVAL).await?.is_none())
    };
    let (unavailable, is_due) =
        tokio::try_join!(store.unavailable_regions(input.name.as_str().into()), is_due)?;
    input.unavailable_regions = unavailable.into_iter().map(Into::into).collect();
    if is_due {
        input.asked_about = rows_to_ask_about(input.tickets.len());
    }
    add_backgrounds(input);
    Ok(())
}

pub(super) fn rows_to_ask_about(tickets: usize) -> Vec<usize> {
    let oldest = tickets.min(OLDEST_ASKED);
    let stride = (tickets - oldest).div_ceil(OTHERS_ASKED).max(1);
    // Counted from the newest, so that a new ticket's status can borrow from one of its own age.
    (0..oldest).chain((oldest..tickets).rev().step_by(stride).rev()).collect()
}

pub(super) fn add_backgrounds(input: &mut Input) {
    input.ping_ages = Vec::with_capacity(input.tickets.len());
    for ticket in &input.tickets {
        input.ping_ages.push(input.now.since(ticket.rtt_time()));
        for (background, player) in ticket.backgrounds().iter().zip(ticket.players()) {
            for (by_player, list) in [
                (&mut input.recent_opponents, &background.recent_opponents),
                (&mut input.estimated_pings, &background.estimated_regions),
            ] {
                if !list.is_empty() {
                    by_player.insert(player.id.clone(), list.to_vec());
                }
            }
        }
    }
}

/// Publishes the waits of tickets that were just assigned, for frontends to estimate others by.
pub(crate) async fn publish_waits(
    name: &str,
    assigned: &[(Segment, Duration)],
    now: Time,
    store: &Store,
) {
    let record = |waits: &mut Waits| waits.record(assigned, now);
    amend(store, Waits::note_name(name), Waits::LIFE, record).await;
}

/// Publishes windows and obstacles for frontends to show. A failure here fails no round.
pub(crate) async fn publish_searches(input: &Input, decision: &Decision, store: &Store) {
    let mut waiting = Vec::from_iter(&decision.output.waiting);
    waiting.retain(|report| input.asked_about.binary_search(&report.row).is_ok());
    waiting.sort_by_key(|report| report.row);
    waiting.dedup_by_key(|report| report.row);
    if waiting.is_empty() {
        return;
    }
    let mut obstacles = Vec::from_iter(waiting.iter().map(|report| Cow::from(&report.obstacle)));
    discreet::hide_ids(&mut obstacles, &input.tickets);
    let reports = waiting.iter().zip(&obstacles).map(|(report, obstacle)| {
        let ticket = &input.tickets[report.row];
        Report {
            ticket: &ticket.id,
            waited: input.now.since(ticket.fields.create_time),
            windows: &report.windows,
            obstacle,
            clears_in_seconds: report.clears_in_seconds,
        }
    });
    let reports = Vec::from_iter(reports);
    let record = |searches: &mut Searches| searches.record(&reports, input.now);
    amend(store, Searches::note_name(&input.name), Searches::LIFE, record).await;
}

/// Reads a note, changes it and writes it back. Two backends seldom write at once, and then the
/// samples of one are lost.
async fn amend<N: Message + Default>(
    store: &Store,
    name: String,
    life: Duration,
    change: impl FnOnce(&mut N),
) {
    let amended = async {
        let stored = store.note(name.as_str().into()).await?;
        let mut note = N::decode(stored.unwrap_or_default()).unwrap_or_default();
        change(&mut note);
        store.post_note(name.as_str().into(), note.encode_to_vec().into(), life).await
    };
    if let Err(error) = amended.await {
        tracing::debug!(note = name, %error, "cannot publish what a round found");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_round_asks_about_everyone_or_about_a_thousand() {
        for tickets in [0, 1, 900, 1_000] {
            assert_eq!(rows_to_ask_about(tickets), Vec::from_iter(0..tickets));
        }
        let rows = rows_to_ask_about(100_000);
        assert!(rows.is_sorted());
        assert_eq!((rows.len(), rows[899], rows.last()), (1_000, 899, Some(&99_999)));
    }
}
