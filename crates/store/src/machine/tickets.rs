//! What a game does with its ticket.

use std::time::Duration;

use bytes::Bytes;
use matchwright_model::{
    Id, Text,
    storage::{Error, Excess},
};

use super::{Draft, draft::RECORD_BYTES, stages::Stage};
use crate::{
    format::{Pack, Table, Ticket},
    records::{Beat, Cause, Created, Ending, NewTicket, Setback, State, TicketRecord},
};

/// An idempotency key as it is stored.
pub(super) fn leaders_key(new: &NewTicket, key: &str) -> Text {
    let leader = new.players.first().map_or("", Text::as_str);
    format!("{}:{leader}{key}", leader.len()).into()
}

impl Draft<'_> {
    pub(crate) fn get_ticket(&mut self, id: &Id) -> Option<TicketRecord> {
        // All at once, so that one read is enough.
        let (status, body) = (self.get_status(id), self.get(Table::TicketBodies, id));
        Some(TicketRecord { body: body?, ..status? })
    }

    /// A ticket with its body left empty and unread.
    pub(crate) fn get_status(&mut self, id: &Id) -> Option<TicketRecord> {
        let (ticket, assignment) = (self.ticket(id), self.get(Table::Assignments, id));
        let ticket = ticket?;
        let end = if ticket.state.is_finished() { ticket.since } else { self.now };
        let ending =
            ticket.ending.as_ref().map(|it| Ending::from_label(it).unwrap_or(Ending::Other));
        Some(TicketRecord {
            id: id.clone(),
            state: ticket.state,
            sequence: ticket.sequence,
            revision: ticket.revision,
            version: ticket.version,
            create_time: ticket.created,
            waited: end.since(ticket.created),
            body: Bytes::new(),
            assignment,
            ready_check: self.shown_check(id, &ticket),
            match_id: ticket.match_id,
            ending,
            reason: ticket.reason.or_else(|| ending?.reason()),
        })
    }

    pub(crate) fn create_ticket(&mut self, new: &NewTicket) -> Created {
        let key = new.idempotency_key.as_ref().map(|key| leaders_key(new, key));
        if let Some(refusal) = self.stands_in_the_way(new, key.as_ref()) {
            return refusal;
        }
        // The rest reads nothing, and would only be thrown away.
        if !self.lacks() {
            self.needs_room_for_tickets(std::slice::from_ref(new), 0);
            let ticket = self.new_ticket(new, key);
            self.save_ticket(&new.id, ticket);
        }
        Created::New { create_time: self.now }
    }

    pub(super) fn needs_room_for_tickets(&mut self, new: &[NewTicket], more_bytes: u64) {
        let size = new.iter().map(|it| RECORD_BYTES + it.body.len() as u64).sum::<u64>();
        match self.capacity.map(|capacity| capacity.tickets) {
            Some(limit) if self.totals.unfinished() + new.len() as u64 > limit => {
                self.refuse(Error::OverQuota(Excess::Tickets { limit }));
            }
            _ => self.needs_room_to_begin(size + more_bytes),
        }
    }

    /// Writes all but the record itself.
    pub(super) fn new_ticket(&mut self, new: &NewTicket, key: Option<Text>) -> Ticket {
        let (id, settings) = (&new.id, self.settings);
        new.players.iter().for_each(|player| self.link(Table::PlayerTickets, player, id));
        key.iter().for_each(|key| self.link(Table::IdempotencyKeys, key, id));
        self.put(Table::TicketBodies.key(id), Some(new.body.clone()));
        let lifetime = if new.is_native { settings.native_lifetime } else { settings.lifetime };
        let ticket = Ticket {
            sequence: self.next_sequence(),
            revision: 1,
            version: 1,
            created: self.now,
            since: self.now,
            expires: lifetime.map(|lifetime| self.after(lifetime)),
            players: new.players.clone(),
            idempotency_key: key,
            heartbeat_timeout: new.heartbeat_timeout,
            vanishes: new.heartbeat_timeout.map(|timeout| self.after(timeout)),
            size: RECORD_BYTES + new.body.len() as u64,
            queue: new.queue.clone(),
            ..Ticket::default()
        };
        self.tally.count(State::Searching, 1);
        self.log(id, &ticket, Cause::Created);
        ticket
    }

    pub(super) fn stands_in_the_way(
        &mut self,
        new: &NewTicket,
        key: Option<&Text>,
    ) -> Option<Created> {
        let first = key.and_then(|key| self.follow(Table::IdempotencyKeys, key));
        if let Some(first) = first.and_then(|first| self.get_ticket(&first))
            && (new.is_native || !first.state.has_ended())
        {
            return Some(Created::Repeated(first));
        }
        let mut longest: Option<(Duration, &Text)> = None;
        for player in &new.players {
            if let Some(ticket) = self.follow(Table::PlayerTickets, player)
                && self.ticket(&ticket).is_some_and(|it| !it.state.is_finished())
                && self.get(Table::TicketBodies, &ticket).is_some()
            {
                return Some(Created::PlayerBusy { player: player.clone(), ticket });
            }
            // The longest, because that is when the party can queue.
            longest = longest.max(self.cooldown_left(player).map(|left| (left, player)));
        }
        longest.map(|(left, player)| self.turned_away(player, left))
    }

    pub(crate) fn edit_ticket(
        &mut self,
        id: &Id,
        version: u64,
        body: &Bytes,
    ) -> Option<TicketRecord> {
        let ticket = self.editable(id, version)?;
        self.needs_room_to_begin(body.len() as u64);
        self.rewrite(id, ticket, body)
    }

    pub(super) fn editable(&mut self, id: &Id, version: u64) -> Option<Ticket> {
        self.get_ticket(id).filter(|it| it.state == State::Searching && it.version == version)?;
        self.ticket(id)
    }

    pub(super) fn rewrite(
        &mut self,
        id: &Id,
        mut ticket: Ticket,
        body: &Bytes,
    ) -> Option<TicketRecord> {
        ticket.revision += 1;
        self.replace_body(id, &mut ticket, body);
        self.log(id, &ticket, Cause::Edited);
        self.save(id, &ticket);
        self.get_ticket(id)
    }

    fn replace_body(&mut self, id: &Id, ticket: &mut Ticket, body: &Bytes) {
        ticket.version += 1;
        ticket.size = RECORD_BYTES + body.len() as u64 + ticket.attached;
        self.put(Table::TicketBodies.key(id), Some(body.clone()));
    }

    pub(crate) fn heartbeat(
        &mut self,
        id: &Id,
        refresh: Option<&(u64, Bytes)>,
    ) -> Option<(Beat, TicketRecord)> {
        let before = self.get_ticket(id)?;
        if before.state.is_finished() {
            return Some((Beat::Finished, before));
        }
        let mut ticket = self.ticket(id)?;
        let beat = match refresh {
            Some((version, _)) if *version != ticket.version => Beat::Stale,
            Some((_, body)) => {
                self.needs_room_to_finish(body.len() as u64);
                self.replace_body(id, &mut ticket, body);
                // In any other state no index holds it, and its return will be logged.
                if ticket.state == State::Searching {
                    self.log(id, &ticket, Cause::Refreshed);
                }
                self.save(id, &ticket);
                Beat::Heard
            }
            None => Beat::Heard,
        };
        self.hear_from(id, ticket);
        Some((beat, self.get_ticket(id)?))
    }

    /// Starts an unfinished ticket's heartbeat timeout afresh.
    pub(super) fn hear_from(&mut self, id: &Id, ticket: Ticket) {
        if let Some(timeout) = ticket.heartbeat_timeout {
            self.save_ticket(id, Ticket { vanishes: Some(self.after(timeout)), ..ticket });
        }
    }

    pub(crate) fn cancel_ticket(&mut self, id: &Id) -> Option<TicketRecord> {
        self.cancel_unread(id);
        self.get_ticket(id)
    }

    /// Gives the ticket as [`Self::get_status`] does.
    pub(crate) fn cancel_unread(&mut self, id: &Id) -> Option<TicketRecord> {
        if self.get_status(id).is_none_or(|ticket| !ticket.state.is_finished()) {
            self.delete_ticket(id);
        }
        self.get_status(id)
    }

    pub(crate) fn delete_ticket(&mut self, id: &Id) {
        let Some(ticket) = self.ticket(id) else { return self.discard_if_damaged(id) };
        if !ticket.state.has_ended() && self.decline(id, &ticket, None).is_none() {
            self.pull_into(id, ticket, Stage::Ended(Ending::Cancelled, None));
        }
    }

    /// What it counted for is unknown, and so stays in the totals.
    pub(super) fn discard_if_damaged(&mut self, id: &Id) {
        if self
            .get(Table::Tickets, id)
            .is_some_and(|stored| Ticket::unpack(&mut &*stored).is_none())
        {
            self.log(id, &Ticket::default(), Cause::Removed);
            for table in [Table::Tickets, Table::TicketBodies, Table::Assignments, Table::Edits] {
                self.put(table.key(id), None);
            }
        }
    }

    pub(crate) fn give_up_ticket(&mut self, id: &Id, revision: u64, reason: &Text) -> bool {
        let Some(ticket) = self.searching(id, Some(revision)) else { return false };
        self.needs_room_to_finish(reason.len() as u64);
        self.enter(id, ticket, Stage::Ended(Ending::GaveUp, Some(reason)));
        true
    }

    pub(super) fn searching(&mut self, id: &Id, revision: Option<u64>) -> Option<Ticket> {
        let ticket = self.ticket(id).filter(|ticket| ticket.state == State::Searching)?;
        revision.is_none_or(|revision| revision == ticket.revision).then_some(ticket)
    }

    /// Reading a ticket is enough to free it from a match that is gone.
    pub(crate) fn look_at_ticket(&mut self, id: &Id) {
        self.ticket(id);
    }

    pub(super) fn ticket_is_due(&mut self, id: &Id, mut ticket: Ticket) {
        let has_vanished = ticket.vanishes.is_some_and(|time| time <= self.now);
        if ticket.state.is_finished() {
            self.remove_ticket(id, &ticket);
        } else if self.excuse(&mut ticket) {
            self.save_ticket(id, ticket);
        } else if ticket.match_id.is_some() && has_vanished {
            self.pull_into(id, ticket, Stage::Ended(Ending::Vanished, None));
        } else {
            self.pull_into(id, ticket, Stage::Searching(Setback::Lapsed));
        }
    }

    pub(super) fn remove_ticket(&mut self, id: &Id, ticket: &Ticket) {
        self.log(id, ticket, Cause::Removed);
        self.tally.count(ticket.state, -1);
        ticket.players.iter().for_each(|player| self.unlink(Table::PlayerTickets, player, id));
        ticket.idempotency_key.iter().for_each(|key| self.unlink(Table::IdempotencyKeys, key, id));
        if ticket.state == State::Assigned {
            self.put(Table::Assignments.key(id), None);
        }
        self.put(Table::TicketBodies.key(id), None);
        self.remove_loaded::<Ticket>(id);
    }
}
