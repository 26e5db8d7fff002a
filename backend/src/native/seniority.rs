//! The order in which matches get a director's room, when there is too little for all.
//!
//! The oldest go first. But tickets whose matches keep falling through stay oldest, and would take
//! all of it for good. So those that have had a turn share half of it, and the rest get the other.

use foldhash::HashMap;
use matchwright_model::Id;

use super::backfills::Claimable;

/// Up to twice as many are remembered. One that is forgotten merely gets a turn early.
const TICKETS_REMEMBERED: usize = 20_000;

#[derive(Default)]
pub(super) struct Seniority {
    rounds: u64,
    /// The round in which each ticket last had a turn.
    recent: HashMap<Id, u64>,
    earlier: HashMap<Id, u64>,
}

impl Seniority {
    pub(super) fn sort(&self, accepted: &mut Vec<Claimable>) {
        accepted.sort_by_cached_key(|next| {
            let oldest = next.proposal.tickets().map(|ticket| ticket.fields.create_time).min();
            (self.last_turn(next), oldest)
        });
        if accepted.last().is_none_or(|last| self.last_turn(last).is_none()) {
            return;
        }
        let mut lines = HashMap::<(String, bool), usize>::default();
        let placed = accepted.drain(..).map(|next| {
            let region = next.proposal.regions().next().unwrap_or_default().to_owned();
            let is_repeat = self.last_turn(&next).is_some();
            let place = lines.entry((region, is_repeat)).or_default();
            *place += 1;
            // The two lines lead by turns, since there may be room for only one match.
            ((*place, is_repeat == self.rounds.is_multiple_of(2)), next)
        });
        let mut placed = Vec::from_iter(placed);
        placed.sort_by_key(|(place, _)| *place);
        accepted.extend(placed.into_iter().map(|(_, next)| next));
    }

    /// Of a round that `made` so many matches, these got room.
    pub(super) fn note(&mut self, chosen: &[Claimable], made: usize) {
        if chosen.len() == made {
            *self = Self::default();
        } else if !chosen.is_empty() {
            if self.recent.len() >= TICKETS_REMEMBERED {
                self.earlier = std::mem::take(&mut self.recent);
            }
            self.rounds += 1;
            for ticket in chosen.iter().flat_map(|next| next.proposal.tickets()) {
                self.recent.insert(ticket.id.clone(), self.rounds);
            }
        }
    }

    fn last_turn(&self, next: &Claimable) -> Option<u64> {
        let of = |id: &Id| self.recent.get(id).or_else(|| self.earlier.get(id)).copied();
        next.proposal.tickets().filter_map(|ticket| of(&ticket.id)).max()
    }
}
