//! Native matches, held under a lease until they are assigned.

use std::time::Duration;

use bytes::Bytes;
use matchwright_model::{Id, Joiners, PrivateEntry, Text, Time};

use super::{Kind, Ledger, checks::Check, stages::Stage, unlink};
use crate::{
    Cause, HeldMatch, Joining, Lease, LeaseState, MatchAssignment, MatchRecord, NewMatch, Setback,
    capacity::Weight, records::StoredMatch, settings::ENDED_AGE,
};

pub(super) struct Match {
    token: Id,
    due: Option<Time>,
    /// What it counts for in the stored bytes.
    size: u64,
    pub(super) phase: Phase,
}

pub(super) enum Phase {
    Held(Held),
    Running(Running),
    /// Its players entered a running match. Kept so that the assignment is safe to repeat.
    Joined,
    Ended(Setback),
}

pub(super) struct Held {
    pub(super) tickets: Vec<Id>,
    pub(super) lease_end: Time,
    pub(super) check: Option<Check>,
    players: Vec<Text>,
    joins: Option<Joining>,
    body: Bytes,
    traits: Bytes,
}

pub(super) struct Running {
    pub(super) record: MatchRecord,
    pub(super) joined: Vec<Joiners>,
    pub(super) players: Vec<Text>,
}

impl Ledger {
    /// A part of a match that counted for `from` bytes now counts for `to`.
    pub(super) fn resize_match(&mut self, id: &Id, from: u64, to: u64) {
        if let Some(found) = self.matches.get_mut(id) {
            found.size = (found.size + to).saturating_sub(from);
            self.bytes.shift(from, to);
        }
    }

    /// False when the roster has changed since `revision`. The new one has the joiners in it.
    pub(super) fn replace_roster(&mut self, id: &Id, revision: u64, roster: Bytes) -> bool {
        let is_current = |running: &&mut Running| running.record.revision == revision;
        let Some(Running { record, joined, .. }) = self.running(id).filter(is_current) else {
            return false;
        };
        let joiners: u64 = joined.drain(..).map(|joiners| joiners.body.weight()).sum();
        let (from, to) = (record.body.weight() + joiners, roster.weight());
        (record.body, record.revision) = (roster, revision + 1);
        self.resize_match(id, from, to);
        true
    }

    pub(super) fn held(&mut self, id: &Id) -> Option<&mut Held> {
        match &mut self.matches.get_mut(id)?.phase {
            Phase::Held(held) => Some(held),
            _ => None,
        }
    }

    pub(super) fn running(&mut self, id: &Id) -> Option<&mut Running> {
        match &mut self.matches.get_mut(id)?.phase {
            Phase::Running(running) => Some(running),
            _ => None,
        }
    }

    pub(super) fn players_of(&self, ticket: &Id) -> &[Text] {
        self.tickets.get(ticket).map_or(&[], |ticket| &ticket.players)
    }

    pub(crate) fn claim_match(&mut self, new: NewMatch) -> bool {
        if !self.can_claim(&new.tickets) {
            return false;
        }
        let size = new.weight();
        let Lease { match_id, token } = new.lease;
        let tickets: Vec<Id> = new.tickets.into_iter().map(|ticket| ticket.id).collect();
        if new.joins.as_ref().is_some_and(|joins| !self.take_seats(&match_id, joins, &tickets)) {
            return false;
        }
        for id in &tickets {
            self.enter(id, Stage::Leased { match_id: match_id.clone() }, Cause::Claimed);
        }
        let held = Held {
            players: tickets.iter().flat_map(|id| self.players_of(id)).cloned().collect(),
            check: new.ready_check.map(|window| self.new_check(window, &tickets)),
            tickets,
            lease_end: self.now + new.duration,
            joins: new.joins,
            body: new.body,
            traits: new.traits,
        };
        let claimed = Match { token, due: None, size, phase: Phase::Held(held) };
        self.matches.insert(match_id.clone(), claimed);
        self.bytes.shift(0, size);
        self.await_held(&match_id);
        true
    }

    fn keep_match(&mut self, id: &Id, until: Time) {
        if let Some(kept) = self.matches.get_mut(id) {
            self.deadlines.set(Kind::Match, id, &mut kept.due, Some(until));
        }
    }

    /// A held match is due when its lease ends or its check runs out, whichever is first.
    pub(super) fn await_held(&mut self, id: &Id) {
        let Some(held) = self.held(id) else { return };
        let runs_out = held.check.as_ref().and_then(Check::runs_out);
        let due = runs_out.map_or(held.lease_end, |runs_out| runs_out.min(held.lease_end));
        self.keep_match(id, due);
    }

    fn phase_of(&self, lease: &Lease) -> Option<&Phase> {
        let found = self.matches.get(&lease.match_id)?;
        (found.token == lease.token).then_some(&found.phase)
    }

    pub(super) fn lease_state(&self, lease: &Lease) -> LeaseState {
        match self.phase_of(lease) {
            Some(Phase::Held(Held { check: Some(check), .. })) if !check.has_passed() => {
                LeaseState::Confirming
            }
            Some(Phase::Held(_)) => LeaseState::Held,
            Some(Phase::Running(_) | Phase::Joined) => LeaseState::Assigned,
            Some(Phase::Ended(setback)) => LeaseState::Ended(Some(*setback)),
            None => LeaseState::Ended(None),
        }
    }

    pub(super) fn holds(&self, lease: &Lease) -> bool {
        matches!(self.phase_of(lease), Some(Phase::Held(_)))
    }

    pub(crate) fn get_held_match(&self, lease: Lease) -> Option<HeldMatch> {
        let Phase::Held(held) = self.phase_of(&lease)? else { return None };
        let joins = held.joins.as_ref().map(|joins| joins.match_id.clone());
        Some(HeldMatch { body: held.body.clone(), joins })
    }

    pub(crate) fn renew_match(&mut self, lease: Lease, duration: Duration) -> LeaseState {
        let lease_end = self.now + duration;
        if self.holds(&lease)
            && let Some(held) = self.held(&lease.match_id)
        {
            held.lease_end = lease_end;
            self.await_held(&lease.match_id);
        }
        self.lease_state(&lease)
    }

    /// Moves a held match on to another phase, for so long, and gives what it held.
    fn settle(&mut self, id: &Id, phase: Phase, duration: Duration) -> Option<Held> {
        self.held(id)?;
        self.keep_match(id, self.now + duration);
        match std::mem::replace(&mut self.matches.get_mut(id)?.phase, phase) {
            Phase::Held(held) => Some(held),
            _ => None,
        }
    }

    /// The bytes that a held match's tickets would gain by being assigned.
    pub(crate) fn copied_by_match(&self, given: &MatchAssignment) -> u64 {
        let Some(Phase::Held(held)) = self.phase_of(&given.lease) else { return 0 };
        let joined = held.joins.as_ref().and_then(|joins| self.matches.get(&joins.match_id));
        let assignment = match joined.map(|joined| &joined.phase) {
            Some(Phase::Running(running)) => &running.record.assignment,
            _ => &given.assignment,
        };
        assignment.weight() * held.tickets.len() as u64
    }

    pub(crate) fn assign_match(&mut self, given: MatchAssignment) -> LeaseState {
        let MatchAssignment { lease, assignment, region, private } = given;
        let id = &lease.match_id;
        if self.lease_state(&lease) != LeaseState::Held {
            return self.lease_state(&lease);
        }
        let Some(mut held) = self.settle(id, Phase::Joined, self.settings.match_retention) else {
            return self.lease_state(&lease);
        };
        let (body, traits) = (std::mem::take(&mut held.body), std::mem::take(&mut held.traits));
        if let Some(joins) = held.joins.take() {
            self.resize_match(id, body.weight() + traits.weight(), 0);
            self.fill_seats(id, &joins, body);
            self.seat(&joins.match_id, held, private, Cause::Joined);
        } else if let Some(found) = self.matches.get_mut(id) {
            let (id, revision, added) = (id.clone(), 1, assignment.weight());
            let record = MatchRecord {
                id,
                body,
                assignment,
                region,
                traits,
                revision,
                ..Default::default()
            };
            found.phase = Phase::Running(Running { record, joined: vec![], players: vec![] });
            self.resize_match(&lease.match_id, 0, added);
            self.seat(&lease.match_id, held, private, Cause::Assigned);
        }
        LeaseState::Assigned
    }

    /// Assigns a claim's tickets to a running match.
    fn seat(&mut self, id: &Id, held: Held, private: Vec<PrivateEntry>, cause: Cause) {
        self.resize_match(id, 0, private.weight());
        let has_private = !private.is_empty();
        let Some(running) = self.running(id) else { return };
        running.record.private.extend(private);
        running.players.extend_from_slice(&held.players);
        let assignment = running.record.assignment.clone();
        self.player_matches.extend(held.players.into_iter().map(|player| (player, id.clone())));
        for ticket in &held.tickets {
            let (assignment, match_id) = (assignment.clone(), Some(id.clone()));
            self.enter(ticket, Stage::Assigned { assignment, match_id, has_private }, cause);
        }
    }

    pub(crate) fn release_match(&mut self, lease: Lease) -> LeaseState {
        if self.holds(&lease) {
            self.void_match(&lease.match_id, Setback::Released);
        }
        self.lease_state(&lease)
    }

    /// Ends a held match, and gives back the tickets and seats that it still holds.
    pub(super) fn void_match(&mut self, id: &Id, setback: Setback) {
        let Some(held) = self.settle(id, Phase::Ended(setback), ENDED_AGE) else { return };
        self.resize_match(id, held.body.weight() + held.traits.weight(), 0);
        if let Some(joins) = &held.joins {
            self.free_seats(id, joins);
        }
        for ticket in &held.tickets {
            if self.tickets.get(ticket).and_then(|ticket| ticket.stage.held_by()) == Some(id) {
                self.enter(ticket, Stage::Searching, Cause::Returned(setback));
            }
        }
    }

    pub(super) fn match_is_due(&mut self, id: &Id) {
        if let Some(held) = self.held(id) {
            // Players are blamed only if their director was there until the end.
            return match held.check.as_ref().and_then(Check::runs_out) {
                Some(runs_out) if runs_out <= held.lease_end => self.fail_check(id),
                _ => self.void_match(id, Setback::Lapsed),
            };
        }
        let Some(removed) = self.matches.remove(id) else { return };
        self.bytes.shift(removed.size, 0);
        if let Phase::Running(running) = removed.phase {
            running.players.iter().for_each(|player| unlink(&mut self.player_matches, player, id));
            self.close_seats(id.clone());
        }
    }

    pub(crate) fn get_match(&self, id: Id) -> Option<StoredMatch> {
        let Phase::Running(running) = &self.matches.get(&id)?.phase else { return None };
        Some(StoredMatch { record: running.record.clone(), joined: running.joined.clone() })
    }

    pub(crate) fn finish_match(&mut self, id: Id) -> Option<StoredMatch> {
        self.running(&id)?.record.finished = true;
        self.close_seats(id.clone());
        self.get_match(id)
    }
}
