//! Judges a ledger. It does no I/O and reads no clock.

#[cfg(test)]
mod tests;
mod tickets;

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

pub(crate) use tickets::ENDED_AGE;

use crate::ledger::{Habit, Ledger, Loss, Match, Sizes, Span, Ticket};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Promise {
    OneMatch,
    NotLost,
    NotStranded,
    FreedSoon,
    OutcomeStands,
    WaitKept,
    OneTicketPerKey,
    ListedTruly,
    ResultCountedOnce,
    OpenMatchHolds,
    RestartDropsNothing,
    NothingLeaks,
    NoMishap,
}

impl fmt::Display for Promise {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OneMatch => "two live matches",
            Self::NotLost => "lost",
            Self::NotStranded => "stranded",
            Self::FreedSoon => "freed late",
            Self::OutcomeStands => "undone",
            Self::WaitKept => "wait not kept",
            Self::OneTicketPerKey => "two tickets for one key",
            Self::ListedTruly => "stale index",
            Self::ResultCountedOnce => "result miscounted",
            Self::OpenMatchHolds => "Open Match's calls",
            Self::RestartDropsNothing => "dropped by a rolling restart",
            Self::NothingLeaks => "leak",
            Self::NoMishap => "mishap",
        })
    }
}

/// What a loss by Redis excused.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Toll {
    pub(crate) tickets_lost: usize,
    /// Of those, how many were submitted again with their key, and got one new ticket.
    pub(crate) resubmitted: usize,
    /// Assignments, cancellations and expiries that a player had seen.
    pub(crate) outcomes_undone: usize,
    pub(crate) matched_twice: usize,
}

#[derive(Debug, Default)]
pub(crate) struct Verdict {
    pub(crate) violations: Vec<(Promise, String)>,
    /// One for each of the ledger's losses.
    pub(crate) tolls: Vec<Toll>,
}

struct Judge<'a> {
    ledger: &'a Ledger,
    verdict: Verdict,
}

pub(crate) fn check(ledger: &Ledger) -> Verdict {
    let tolls = vec![Toll::default(); ledger.losses.len()];
    let mut judge = Judge { ledger, verdict: Verdict { violations: Vec::new(), tolls } };
    judge.matches();
    judge.tickets();
    judge.listings();
    judge.results();
    judge.open_match();
    judge.rolling_restarts();
    for key in ledger.sizes.iter().flat_map(|(before, after)| grown(before, after)) {
        judge.blame(Promise::NothingLeaks, key);
    }
    for mishap in &ledger.mishaps {
        judge.blame(Promise::NoMishap, mishap.clone());
    }
    judge.verdict
}

/// Describes each key that holds more than it did.
pub(crate) fn grown(before: &Sizes, after: &Sizes) -> Vec<String> {
    let describe = |(key, size): (&String, &u64)| {
        let start = before.get(key).unwrap_or(&0);
        (size > start).then(|| format!("{key} has {size} entries, and began with {start}"))
    };
    after.iter().filter_map(describe).collect()
}

impl Judge<'_> {
    fn blame(&mut self, promise: Promise, evidence: String) {
        self.verdict.violations.push((promise, evidence));
    }

    /// The earliest loss that explains something.
    fn excuse(&self, explains: impl Fn(&Loss) -> bool) -> Option<usize> {
        self.ledger.losses.iter().position(explains)
    }

    /// The loss that took an assigned match out of the store.
    fn taker_of(&self, game: &Match) -> Option<usize> {
        let (written, missed) =
            (Span { from: game.allocated, until: game.assigned? }, game.missed?);
        self.excuse(|loss| loss.covers(written, missed))
    }

    fn matches(&mut self) {
        let mut by_ticket = BTreeMap::<&str, Vec<(&str, Option<usize>)>>::new();
        for (id, game) in self.ledger.matches.iter().filter(|(_, game)| game.assigned.is_some()) {
            let taker = self.taker_of(game);
            if game.missed.is_some() && taker.is_none() {
                self.blame(Promise::NotLost, format!("the assigned match {id} is gone: {game:?}"));
            }
            if game.freed && taker.is_none() {
                let evidence = format!("the server of the assigned match {id} was freed");
                self.blame(Promise::OutcomeStands, evidence);
            }
            let rollback = taker.filter(|&loss| self.ledger.losses[loss].rolls_back());
            for (ticket, _) in &game.seats {
                by_ticket.entry(ticket).or_default().push((id, rollback));
            }
        }
        for (ticket, games) in by_ticket.into_iter().filter(|(_, games)| games.len() > 1) {
            let live = Vec::from_iter(games.iter().filter(|it| it.1.is_none()).map(|it| it.0));
            if live.len() > 1 {
                self.blame(Promise::OneMatch, format!("ticket {ticket} is in {live:?}"));
            } else if let Some(loss) = games.iter().find_map(|game| game.1) {
                self.verdict.tolls[loss].matched_twice += 1;
            }
        }
    }

    /// A query sees every write that was acknowledged before it began.
    fn listings(&mut self) {
        // What became of the others is judged with the tickets.
        let is_plain = |ticket: &Ticket| {
            let vanished = ticket.sightings.iter().any(|sighting| sighting.shown.is_none());
            ticket.habit == Habit::Parks && !vanished && !ticket.was_undone()
        };
        let parked = Vec::from_iter(self.ledger.tickets.iter().filter(|(_, it)| is_plain(it)));
        for listing in &self.ledger.listings {
            let asked = listing.asked;
            // A deposed primary may answer until it learns of its successor.
            if self.excuse(|loss| loss.rolls_back() && loss.span.overlaps(asked)).is_some() {
                continue;
            }
            for (id, ticket) in &parked {
                let waited = ticket.created.until < asked.from
                    && ticket.left.is_none_or(|left| left > asked.until);
                let ended = ticket.sightings.last().filter(|last| last.is_finished());
                let had_ended = ended.is_some_and(|ended| ended.at < asked.from);
                let problem = match listing.tickets.contains(id) {
                    false if waited => "left out the searching",
                    true if had_ended => "listed the cancelled",
                    _ => continue,
                };
                let evidence = format!("a query at {:.3?} {problem} ticket {id}", asked.from);
                self.blame(Promise::ListedTruly, evidence);
            }
        }
    }

    fn results(&mut self) {
        // A ticket that Redis let into two matches still counts only once.
        let mut reported = BTreeMap::<&str, BTreeSet<&str>>::new();
        for game in self.ledger.matches.values().filter(|game| game.reported) {
            for (ticket, player) in &game.seats {
                reported.entry(player).or_default().insert(ticket);
            }
        }
        for (player, &games) in &self.ledger.games {
            let results = reported.get(player.as_str()).map_or(0, BTreeSet::len) as u32;
            if games != results {
                let evidence =
                    format!("{player} has {games} games for {results} tickets with a result");
                self.blame(Promise::ResultCountedOnce, evidence);
            }
        }
    }

    fn open_match(&mut self) {
        for (span, outcome) in &self.ledger.open_match {
            if let Err(evidence) = outcome
                && self.excuse(|loss| loss.covers(*span, span.until)).is_none()
            {
                self.blame(Promise::OpenMatchHolds, evidence.clone());
            }
        }
    }

    fn rolling_restarts(&mut self) {
        for (call, failure) in &self.ledger.failures {
            if self.ledger.rolling_restarts.iter().any(|restart| restart.contains(*call)) {
                let evidence = format!("at {:.3?}, {failure}", call.until);
                self.blame(Promise::RestartDropsNothing, evidence);
            }
        }
    }
}
