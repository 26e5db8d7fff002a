use bytes::Bytes;
use matchwright_model::{Id, Text};

use super::{
    Ledger,
    stages::{Stage, Ticket},
    unlink,
};
use crate::{
    Beat, Capacity, Cause, Change, Counts, Created, Ending, NewTicket, Searching, Setback, State,
    TicketChange, TicketRecord, capacity::Weight, operation::Scanned,
};

impl Ledger {
    pub(super) fn ticket_is_due(&mut self, id: &Id) {
        match self.tickets.get(id).map(|ticket| &ticket.stage) {
            Some(Stage::Leased { .. }) => self.pull_out(id, Ending::Vanished, Setback::TicketLeft),
            Some(Stage::Assigned { .. } | Stage::Ended { .. }) => self.remove_ticket(id),
            _ => self.enter(id, Stage::Searching, Cause::Returned(Setback::Lapsed)),
        }
    }

    fn remove_ticket(&mut self, id: &Id) {
        let Some(ticket) = self.tickets.remove(id) else { return };
        self.counts.adjust(ticket.stage.state(), -1);
        self.bytes.shift(ticket.weight(), 0);
        ticket.players.iter().for_each(|player| unlink(&mut self.player_tickets, player, id));
        ticket.key.iter().for_each(|key| unlink(&mut self.keys, key, id));
        let last = ticket.change(id, self.now, Cause::Removed);
        let change = TicketChange { state: None, match_id: None, assignment: None, ..last };
        self.log.push(self.now, Change::Ticket(change));
    }

    pub(crate) fn create_ticket(&mut self, new: NewTicket, capacity: Option<Capacity>) -> Created {
        let first = new
            .idempotency_key
            .as_ref()
            .and_then(|key| self.get_ticket(self.keys.get(key)?.clone()));
        if let Some(first) = first.filter(|first| new.repeats_ended || !first.state.has_ended()) {
            return Created::Repeated(first);
        }
        for player in &new.players {
            let unfinished = |id: &&Id| self.state_of(id).is_some_and(|state| !state.is_finished());
            if let Some(ticket) = self.player_tickets.get(player).filter(unfinished) {
                return Created::PlayerBusy { player: player.clone(), ticket: ticket.clone() };
            }
        }
        // The longest, because that is when the party can queue.
        let cooling = new.players.iter().filter_map(|one| Some((one, self.cooldown_left(one)?)));
        if let Some((player, left)) = cooling.max_by_key(|(_, left)| *left) {
            return Created::Cooling { player: player.clone(), left };
        }
        if let Some(excess) = capacity.and_then(|capacity| self.excess(new.weight(), capacity)) {
            return Created::OverQuota(excess);
        }

        self.bytes.shift(0, new.weight());
        self.player_tickets
            .extend(new.players.iter().map(|player| (player.clone(), new.id.clone())));
        self.keys.extend(new.idempotency_key.clone().map(|key| (key, new.id.clone())));
        let ticket = Ticket {
            stage: Stage::Searching,
            since: self.now,
            revision: 1,
            version: 1,
            players: new.players.into(),
            sequence: self.next_sequence(),
            create_time: self.now,
            expires: self.settings.lifetime.map(|lifetime| self.now + lifetime),
            heartbeat_timeout: new.heartbeat_timeout,
            vanishes: new.heartbeat_timeout.map(|timeout| self.now + timeout),
            checked: false,
            due: None,
            key: new.idempotency_key,
            queue: new.queue,
            body: new.body,
        };
        self.tickets.insert(new.id.clone(), ticket);
        self.counts.adjust(State::Searching, 1);
        self.enter(&new.id, Stage::Searching, Cause::Created);
        Created::New { create_time: self.now }
    }

    pub(crate) fn get_ticket(&self, id: Id) -> Option<TicketRecord> {
        let ticket = self.tickets.get(&id)?;
        let state = ticket.stage.state();
        let (assignment, ending, reason) = match &ticket.stage {
            Stage::Assigned { assignment, .. } => (Some(assignment.clone()), None, None),
            Stage::Ended { ending, reason } => (None, Some(*ending), reason.clone()),
            _ => (None, None, None),
        };
        let record = TicketRecord {
            ready_check: (state == State::Confirming).then(|| self.shown_check(&id)).flatten(),
            id,
            state,
            sequence: ticket.sequence,
            revision: ticket.revision,
            version: ticket.version,
            create_time: ticket.create_time,
            waited: if state.is_finished() { ticket.since } else { self.now }
                .since(ticket.create_time),
            body: ticket.body.clone(),
            assignment,
            match_id: ticket.stage.match_id().cloned(),
            ending,
            reason,
        };
        Some(record.explained())
    }

    pub(super) fn is_searching(&self, id: &Id, revision: Option<u64>) -> bool {
        self.tickets.get(id).is_some_and(|ticket| {
            matches!(ticket.stage, Stage::Searching)
                && revision.is_none_or(|seen| seen == ticket.revision)
        })
    }

    pub(crate) fn edit_ticket(
        &mut self,
        id: Id,
        version: u64,
        body: Bytes,
    ) -> Option<TicketRecord> {
        let ticket = self.tickets.get_mut(&id)?;
        if !matches!(ticket.stage, Stage::Searching) || ticket.version != version {
            return None;
        }
        self.bytes.shift(ticket.body.weight(), body.weight());
        (ticket.revision, ticket.version, ticket.body) = (ticket.revision + 1, version + 1, body);
        self.log_again(&id, Cause::Edited);
        self.get_ticket(id)
    }

    /// Starts an unfinished ticket's heartbeat timeout afresh.
    pub(super) fn hear_from(&mut self, id: &Id) {
        if let Some(ticket) = self.tickets.get_mut(id)
            && let Some(timeout) = ticket.heartbeat_timeout
        {
            ticket.vanishes = Some(self.now + timeout);
            self.await_ticket(id);
        }
    }

    pub(crate) fn heartbeat(
        &mut self,
        id: Id,
        refresh: Option<(u64, Bytes)>,
    ) -> Option<(Beat, TicketRecord)> {
        let state = self.state_of(&id)?;
        if state.is_finished() {
            return Some((Beat::Finished, self.get_ticket(id)?));
        }
        self.hear_from(&id);
        let ticket = self.tickets.get_mut(&id)?;
        let beat = match refresh {
            Some((version, _)) if version != ticket.version => Beat::Stale,
            Some((version, body)) => {
                self.bytes.shift(ticket.body.weight(), body.weight());
                (ticket.version, ticket.body) = (version + 1, body);
                // In any other state no index holds it, and its return will be logged.
                if state == State::Searching {
                    self.log_again(&id, Cause::Refreshed);
                }
                Beat::Heard
            }
            None => Beat::Heard,
        };
        Some((beat, self.get_ticket(id)?))
    }

    fn withdraw(&mut self, id: &Id) {
        if self.decline(id, None).is_none() {
            self.pull_out(id, Ending::Cancelled, Setback::TicketLeft);
        }
    }

    pub(crate) fn cancel_ticket(&mut self, id: Id) -> Option<TicketRecord> {
        if !self.state_of(&id)?.is_finished() {
            self.withdraw(&id);
        }
        self.get_ticket(id)
    }

    pub(crate) fn delete_ticket(&mut self, id: Id) {
        if self.state_of(&id).is_some_and(|state| !state.has_ended()) {
            self.withdraw(&id);
        }
    }

    pub(crate) fn give_up_ticket(&mut self, id: Id, revision: u64, reason: Text) -> bool {
        let searching = self.is_searching(&id, Some(revision));
        if searching {
            self.end(&id, Ending::GaveUp, Some(reason));
        }
        searching
    }

    pub(crate) fn count_tickets(&self) -> Counts {
        self.counts
    }

    pub(crate) fn get_searching(&self, ids: Vec<Id>) -> Vec<Searching> {
        ids.iter().filter_map(|id| searching(id, self.tickets.get(id)?)).collect()
    }

    pub(crate) fn scan_searching(&self, _from: Option<Text>) -> Scanned<Vec<Searching>> {
        (self.tickets.iter().filter_map(|(id, ticket)| searching(id, ticket)).collect(), None)
    }
}

fn searching(id: &Id, ticket: &Ticket) -> Option<Searching> {
    matches!(ticket.stage, Stage::Searching).then(|| Searching {
        id: id.clone(),
        sequence: ticket.sequence,
        revision: ticket.revision,
        create_time: ticket.create_time,
        body: ticket.body.clone(),
    })
}
