//! The promises that concern one ticket, or the tickets of one idempotency key.

use std::{collections::BTreeMap, time::Duration};

use super::{Judge, Promise};
use crate::ledger::{Habit, Moment, Span, State, Ticket};

/// How long a cancelled or expired ticket stays readable.
pub(crate) const ENDED_AGE: Duration = Duration::from_secs(60);

/// Between Redis's clock and ours, which is the same machine's. Less than a lease or any skew.
const SLACK: Duration = Duration::from_millis(500);

impl Judge<'_> {
    pub(super) fn tickets(&mut self) {
        let mut by_key = BTreeMap::<&str, Vec<(&str, &Ticket, Option<usize>)>>::new();
        for (id, ticket) in &self.ledger.tickets {
            let taker = self.loss(id, ticket);
            self.outcomes(id, ticket);
            self.wait(id, ticket);
            if ticket.is_waiting() && ticket.created.until < self.ledger.overdue_before {
                self.blame_ticket(Promise::NotStranded, id, "never finished");
            }
            by_key.entry(&ticket.player).or_default().push((id, ticket, taker));
        }
        for mut tickets in by_key.into_values() {
            // Those that were lost come first.
            tickets.sort_by_key(|(_, ticket, taker)| (taker.is_none(), ticket.created.until));
            for (&(first, _, taker), &(second, next, _)) in tickets.iter().zip(&tickets[1..]) {
                match taker.filter(|&loss| self.ledger.losses[loss].span.from <= next.created.until)
                {
                    Some(loss) => self.verdict.tolls[loss].resubmitted += 1,
                    None => {
                        let problem = format!("has the key of {second}");
                        self.blame_ticket(Promise::OneTicketPerKey, first, &problem);
                    }
                }
            }
        }
    }

    fn blame_ticket(&mut self, promise: Promise, id: &str, problem: &str) {
        let ticket = &self.ledger.tickets[id];
        let steps = ticket.sightings.iter().map(|sighting| {
            let state = sighting.state().map_or("NOT_FOUND", |state| state.as_str_name());
            format!("{state} at {:.3?}", sighting.at)
        });
        let (habit, steps) = (ticket.habit, Vec::from_iter(steps).join(", "));
        self.blame(promise, format!("ticket {id} ({habit:?}) {problem}: {steps}"));
    }

    /// Gives the loss by Redis that took the ticket, if one did.
    fn loss(&mut self, id: &str, ticket: &Ticket) -> Option<usize> {
        let missed = ticket.sightings.iter().position(|sighting| sighting.shown.is_none())?;
        let noticed = ticket.sightings[missed].at;
        let had_ended = ticket.sightings[..missed].last().and_then(|last| last.state());
        if had_ended > Some(State::Assigned) && noticed >= ticket.created.from + ENDED_AGE {
            return None;
        }
        let taker = self.excuse(|loss| loss.covers(ticket.created, noticed));
        match taker {
            Some(loss) => self.verdict.tolls[loss].tickets_lost += 1,
            None => self.blame_ticket(Promise::NotLost, id, "vanished"),
        }
        taker
    }

    fn outcomes(&mut self, id: &str, ticket: &Ticket) {
        for sighting in &ticket.sightings {
            let Some(shown) = &sighting.shown else { continue };
            // A frontend reads the ticket and then its match, and a loss may fall between the two.
            let is_torn = shown.match_id.is_none()
                && self
                    .excuse(|loss| {
                        loss.span.overlaps(Span { from: ticket.created.from, until: sighting.at })
                    })
                    .is_some();
            let game = shown.match_id.as_ref().and_then(|id| self.ledger.matches.get(id));
            let is_seated = game.is_some_and(|game| game.seats.iter().any(|seat| seat.0 == id));
            let problem = match shown.state {
                State::Cancelled if ticket.left.is_none() => "was cancelled unasked",
                State::Expired if ticket.habit != Habit::FallsSilent => "expired",
                State::Assigned if !is_seated && !is_torn => "was assigned to no match that has it",
                _ => continue,
            };
            self.blame_ticket(Promise::NotLost, id, problem);
        }
        for (before, after) in ticket.reversals() {
            let from = match before.standing() {
                Some((State::Cancelled, _)) => ticket.left,
                Some((_, Some(game))) => self.allocated(game),
                _ => None,
            };
            let written = Span { from: from.unwrap_or(ticket.created.from), until: before.at };
            let excuse = self.excuse(|loss| loss.rolls_back() && loss.covers(written, after.at));
            match excuse {
                Some(loss) => self.verdict.tolls[loss].outcomes_undone += 1,
                None => self.blame_ticket(Promise::OutcomeStands, id, "changed after it finished"),
            }
        }
    }

    fn allocated(&self, game: &str) -> Option<Moment> {
        self.ledger.matches.get(game).map(|game| game.allocated)
    }

    fn wait(&mut self, id: &str, ticket: &Ticket) {
        let Span { from: sent, until: acknowledged } = ticket.created;
        let mut first = None;
        for sighting in &ticket.sightings {
            let Some(shown) = &sighting.shown else { continue };
            let (created, waited) = (shown.create_time, shown.waited);
            let waited_until = shown.match_id.as_deref().and_then(|game| self.allocated(game));
            let problem = if created != *first.get_or_insert(created) {
                "changed its create time".into()
            } else if created + SLACK < sent || created > acknowledged + SLACK {
                format!("has the create time {created:.3?}")
            } else if acknowledged + waited + SLACK < waited_until.unwrap_or_default()
                || sent + waited > sighting.at + SLACK
            {
                format!("shows a wait of {waited:.3?}")
            } else {
                continue;
            };
            return self.blame_ticket(Promise::WaitKept, id, &problem);
        }
    }
}
