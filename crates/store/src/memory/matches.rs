//! Native matches, held under a lease until they are assigned.

use std::time::Duration;

use bytes::Bytes;
use matchwright_model::{Id, Text, Time};

use super::{Kind, Ledger, tickets::Stage, unlink};
use crate::{Lease, LeaseState, MatchRecord, NewMatch};

pub(super) struct Match {
    token: Id,
    tickets: Vec<Id>,
    players: Vec<Text>,
    due: Option<Time>,
    body: Bytes,
    /// The assignment and its region.
    assigned: Option<(Bytes, Text)>,
}

impl Ledger {
    pub(crate) fn claim_match(&mut self, new: NewMatch) -> bool {
        if !self.can_claim(&new.tickets) {
            return false;
        }
        let Lease { match_id, token } = new.lease;
        let tickets: Vec<Id> = new.tickets.into_iter().map(|ticket| ticket.id).collect();
        for id in &tickets {
            self.enter(id, Stage::Leased { match_id: match_id.clone() });
        }
        let players = tickets
            .iter()
            .filter_map(|id| self.tickets.get(id))
            .flat_map(|ticket| ticket.players.to_vec());
        let held = Match {
            token,
            players: players.collect(),
            tickets,
            due: None,
            body: new.body,
            assigned: None,
        };
        self.matches.insert(match_id.clone(), held);
        self.keep_match(&match_id, new.duration);
        true
    }

    fn keep_match(&mut self, id: &Id, duration: Duration) {
        if let Some(kept) = self.matches.get_mut(id) {
            self.deadlines.set(Kind::Match, id, &mut kept.due, Some(self.now + duration));
        }
    }

    fn lease_state(&self, lease: &Lease) -> LeaseState {
        match self.matches.get(&lease.match_id).filter(|found| found.token == lease.token) {
            None => LeaseState::Ended,
            Some(Match { assigned: None, .. }) => LeaseState::Held,
            Some(Match { assigned: Some(_), .. }) => LeaseState::Assigned,
        }
    }

    pub(crate) fn renew_match(&mut self, lease: Lease, duration: Duration) -> LeaseState {
        let state = self.lease_state(&lease);
        if state == LeaseState::Held {
            self.keep_match(&lease.match_id, duration);
        }
        state
    }

    pub(crate) fn assign_match(
        &mut self,
        lease: Lease,
        assignment: Bytes,
        region: Text,
    ) -> LeaseState {
        let id = &lease.match_id;
        if self.lease_state(&lease) == LeaseState::Held
            && let Some(held) = self.matches.get_mut(id)
        {
            held.assigned = Some((assignment.clone(), region));
            self.player_matches
                .extend(held.players.iter().map(|player| (player.clone(), id.clone())));
            for ticket in std::mem::take(&mut held.tickets) {
                self.enter(
                    &ticket,
                    Stage::Assigned { assignment: assignment.clone(), match_id: Some(id.clone()) },
                );
            }
            self.keep_match(id, self.settings.match_retention);
        }
        self.lease_state(&lease)
    }

    pub(crate) fn release_match(&mut self, lease: Lease) -> LeaseState {
        if self.lease_state(&lease) == LeaseState::Held {
            self.remove_match(&lease.match_id);
        }
        self.lease_state(&lease)
    }

    /// Forgets a match, and releases the tickets that it still holds.
    pub(super) fn remove_match(&mut self, id: &Id) {
        let Some(mut removed) = self.matches.remove(id) else { return };
        self.deadlines.set(Kind::Match, id, &mut removed.due, None);
        removed.players.iter().for_each(|player| unlink(&mut self.player_matches, player, id));
        for ticket in &removed.tickets {
            if self
                .tickets
                .get(ticket)
                .is_some_and(|ticket| matches!(ticket.stage, Stage::Leased { .. }))
            {
                self.enter(ticket, Stage::Searching);
            }
        }
    }

    pub(crate) fn get_match(&self, id: Id) -> Option<MatchRecord> {
        let found = self.matches.get(&id)?;
        let (assignment, region) = found.assigned.clone()?;
        Some(MatchRecord { id, body: found.body.clone(), assignment, region })
    }

    pub(crate) fn take_turn(&mut self, queue: Text, tick: Duration) -> Option<Duration> {
        let left = self.turns.get(&queue).map(|due| due.since(self.now));
        // More than a tick is left only when the tick was shortened since.
        let left = left.filter(|left| !left.is_zero() && *left <= tick);
        if left.is_none() {
            self.turns.insert(queue, self.now + tick);
        }
        left
    }
}
