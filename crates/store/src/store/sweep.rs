//! Applies the deadlines of records that nobody reads. No answer depends on it: it frees memory, and
//! tells the log's readers.

use std::{sync::Weak, time::Duration};

use matchwright_model::{Id, Text, Time, storage::Error};
use matchwright_shelf::Shelf;
use tokio::time::{Instant, sleep};

use super::{Parts, Store};
use crate::format::{Deadline, Kind, Table};

/// Other calls wait for no more deadlines than these, however many are due.
const SLICE: usize = 200;

/// A sweep that finds no more than these already applied has not wasted much.
const FEW_LOST: usize = 20;

/// Between slices that find nothing more. Another server may set an earlier deadline meanwhile.
const SHORTEST_REST: Duration = Duration::from_millis(100);
const LONGEST_REST: Duration = Duration::from_millis(500);

/// Also how much a power cut can take from a data folder.
const TIDY_INTERVAL: Duration = Duration::from_millis(450);

/// How long a record may be held for a step that never comes.
const HELD_AGE: Duration = Duration::from_secs(60);

impl Store {
    /// Applies the first of the deadlines that are due, and says how soon it is worth doing again.
    pub async fn apply_deadlines(&self) -> Result<Duration, Error> {
        let (meta, first) = self.tables().deadlines(Time::default(), 1).await?;
        let next = first.first().map_or(LONGEST_REST, |(_, due)| due.since(meta.now));
        if !next.is_zero() {
            return Ok(next.clamp(SHORTEST_REST, LONGEST_REST));
        }
        // One at a time, since two would take the same deadlines.
        let mut not_before = self.parts.sweeps_again.lock().await;
        if Instant::now() < *not_before {
            return Ok(*not_before - Instant::now());
        }
        let (meta, mut due) = self.tables().deadlines(Time::default(), SLICE).await?;
        due.retain(|(_, due)| *due <= meta.now);
        let (is_backlog, damaged_before) = (due.len() == SLICE, self.health().unreadable);
        let names = Vec::from_iter(due.iter().map(|(name, _)| name.clone()));
        let applied = self.each(due, |draft, (name, due)| draft.sweep(name, *due)).await?;
        if self.health().unreadable > damaged_before {
            self.free_tickets_of(&names).await?;
        }
        let won = applied.iter().filter(|is_applied| **is_applied).count();
        if applied.len() - won > won.max(FEW_LOST) {
            // Another server is at work on the same ones, and is left to it.
            *not_before = Instant::now() + LONGEST_REST;
            return Ok(LONGEST_REST);
        }
        Ok(if is_backlog { Duration::ZERO } else { SHORTEST_REST })
    }

    /// A damaged match cannot say which tickets it holds, so they are looked for.
    async fn free_tickets_of(&self, deadlines: &[Text]) -> Result<(), Error> {
        let is_due = |id: &Id| deadlines.contains(&Deadline::key(Kind::Match, id).1);
        let held = self.find_tickets(|ticket| ticket.held_by().is_some_and(is_due)).await?;
        self.each(held, |draft, id| draft.look_at_ticket(id)).await.map(drop)
    }

    /// Makes the matches that were assigned under a longer retention keep to this store's. It is for
    /// the servers that assign matches, whose setting is the one that counts.
    pub async fn shorten_retention(&self) -> Result<(), Error> {
        let retention = self.parts.runner.common.rules.read().settings.match_retention;
        let is_match = |name: &str| {
            Deadline::named(name, Time::default()).is_some_and(|it| it.kind == Kind::Match)
        };
        // A held match is due when its lease ends, which is well within a minute.
        let mut from = self.now().await? + retention.max(Duration::from_secs(60));
        loop {
            let (_, later) = self.tables().deadlines(from, 1_000).await?;
            match later.last() {
                _ if later.iter().any(|(name, _)| is_match(name)) => break,
                Some((_, due)) => from = *due + Duration::from_micros(1),
                None => return Ok(()),
            }
        }
        let mut from = Some(0);
        while let Some(start) = from {
            let (part, next) = self.tables().scan(Table::Matches, start).await?;
            let ids = part.into_iter().map(|(id, _)| Id::from(id.as_str())).collect();
            self.each(ids, |draft, id| draft.shorten_retention(id)).await?;
            from = next;
        }
        Ok(())
    }
}

/// Until the last clone of the store is dropped. The store logs its own outages.
pub(super) async fn run(parts: Weak<Parts>) {
    let (mut rest, mut tidied, mut forgot) = (LONGEST_REST, Instant::now(), Instant::now());
    loop {
        if rest.is_zero() {
            tokio::task::yield_now().await;
        } else {
            sleep(rest).await;
        }
        let Some(parts) = parts.upgrade() else { return };
        let store = Store { parts, shelf: Shelf::default() };
        rest = store.apply_deadlines().await.unwrap_or(LONGEST_REST);
        if tidied.elapsed() >= TIDY_INTERVAL {
            tidied = Instant::now();
            _ = store.tables().tidy().await;
            store.keep_room();
        }
        if forgot.elapsed() >= HELD_AGE {
            forgot = Instant::now();
            store.parts.runner.common.held.lock().forget();
        }
    }
}
