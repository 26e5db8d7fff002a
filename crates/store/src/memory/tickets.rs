use bytes::Bytes;
use matchwright_model::{Id, Text, Time};

use super::{Kind, Ledger, unlink};
use crate::{
    Change, Counts, Created, NewTicket, PlayerRecord, State, TicketRecord, operation::Scanned,
    settings::ENDED_TICKET_AGE,
};

const OUTLIVED: &str = "no match was found within the ticket's lifetime";

pub(super) struct Ticket {
    pub(super) stage: Stage,
    /// When it entered its state; for a finished ticket, when it first finished.
    pub(super) since: Time,
    pub(super) revision: u64,
    pub(super) players: Box<[Text]>,
    sequence: u64,
    create_time: Time,
    expires: Option<Time>,
    due: Option<Time>,
    key: Option<Text>,
    body: Bytes,
}

/// A state, with what a ticket has only while it is in it.
pub(super) enum Stage {
    Searching,
    Claimed { holder: Id, backfill: Option<Id>, edit: Option<Bytes> },
    Leased { match_id: Id },
    Assigned { assignment: Bytes, match_id: Option<Id> },
    Cancelled,
    Expired { reason: Text },
}

impl Stage {
    pub(super) fn state(&self) -> State {
        match self {
            Self::Searching => State::Searching,
            Self::Claimed { .. } | Self::Leased { .. } => State::Proposed,
            Self::Assigned { .. } => State::Assigned,
            Self::Cancelled => State::Cancelled,
            Self::Expired { .. } => State::Expired,
        }
    }
}

impl Counts {
    fn adjust(&mut self, state: State, by: i64) {
        let count = match state {
            State::Searching => &mut self.searching,
            State::Proposed => &mut self.proposed,
            State::Assigned => &mut self.assigned,
            State::Cancelled | State::Expired => return,
        };
        *count = count.saturating_add_signed(by);
    }
}

impl Ledger {
    pub(super) fn state_of(&self, id: &Id) -> Option<State> {
        self.tickets.get(id).map(|ticket| ticket.stage.state())
    }

    /// The one place where a ticket changes state.
    pub(super) fn enter(&mut self, id: &Id, stage: Stage) {
        let Some(ticket) = self.tickets.get_mut(id) else { return };
        let stage = match stage {
            Stage::Searching if ticket.expires.is_some_and(|end| end <= self.now) => {
                Stage::Expired { reason: Text::const_new(OUTLIVED) }
            }
            stage => stage,
        };
        let due = match stage {
            Stage::Searching => ticket.expires,
            Stage::Claimed { .. } => Some(self.now + self.settings.pending_release_timeout),
            Stage::Leased { .. } => None,
            Stage::Assigned { .. } => Some(self.now + self.settings.assigned_delete_timeout),
            Stage::Cancelled | Stage::Expired { .. } => Some(self.now + ENDED_TICKET_AGE),
        };
        let (from, to) = (ticket.stage.state(), stage.state());
        if !from.is_finished() {
            ticket.since = self.now;
        }
        ticket.stage = stage;
        self.counts.adjust(from, -1);
        self.counts.adjust(to, 1);
        self.deadlines.set(Kind::Ticket, id, &mut ticket.due, due);
        self.log.push(self.now, Change::Ticket(id.clone(), Some(to)));
    }

    /// Moves a ticket from outside its native match, which cannot go on without it.
    pub(super) fn pull_into(&mut self, id: &Id, stage: Stage) {
        let holding = match self.tickets.get(id).map(|ticket| &ticket.stage) {
            Some(Stage::Leased { match_id }) => Some(match_id.clone()),
            _ => None,
        };
        self.enter(id, stage);
        if let Some(match_id) = holding {
            self.remove_match(&match_id);
        }
    }

    pub(super) fn ticket_is_due(&mut self, id: &Id) {
        if self.state_of(id).is_some_and(|state| !state.is_finished()) {
            return self.enter(id, Stage::Searching);
        }
        let Some(ticket) = self.tickets.remove(id) else { return };
        self.counts.adjust(ticket.stage.state(), -1);
        ticket.players.iter().for_each(|player| unlink(&mut self.player_tickets, player, id));
        ticket.key.iter().for_each(|key| unlink(&mut self.keys, key, id));
        self.log.push(self.now, Change::Ticket(id.clone(), None));
    }

    pub(crate) fn create_ticket(&mut self, new: NewTicket) -> Created {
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

        self.player_tickets
            .extend(new.players.iter().map(|player| (player.clone(), new.id.clone())));
        self.keys.extend(new.idempotency_key.clone().map(|key| (key, new.id.clone())));
        let ticket = Ticket {
            stage: Stage::Searching,
            since: self.now,
            revision: 1,
            players: new.players.into(),
            sequence: self.next_sequence(),
            create_time: self.now,
            expires: self.settings.lifetime.map(|lifetime| self.now + lifetime),
            due: None,
            key: new.idempotency_key,
            body: new.body,
        };
        self.tickets.insert(new.id.clone(), ticket);
        self.counts.adjust(State::Searching, 1);
        self.enter(&new.id, Stage::Searching);
        Created::New { create_time: self.now }
    }

    pub(crate) fn get_ticket(&self, id: Id) -> Option<TicketRecord> {
        let ticket = self.tickets.get(&id)?;
        let state = ticket.stage.state();
        let (assignment, match_id, reason) = match &ticket.stage {
            Stage::Leased { match_id } => (None, Some(match_id.clone()), None),
            Stage::Assigned { assignment, match_id } => {
                (Some(assignment.clone()), match_id.clone(), None)
            }
            Stage::Expired { reason } => (None, None, Some(reason.clone())),
            Stage::Searching | Stage::Claimed { .. } | Stage::Cancelled => (None, None, None),
        };
        Some(TicketRecord {
            id,
            state,
            sequence: ticket.sequence,
            revision: ticket.revision,
            create_time: ticket.create_time,
            waited: if state.is_finished() { ticket.since } else { self.now }
                .since(ticket.create_time),
            body: ticket.body.clone(),
            assignment,
            match_id,
            reason,
        })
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
        revision: u64,
        body: Bytes,
    ) -> Option<TicketRecord> {
        if !self.is_searching(&id, Some(revision)) {
            return None;
        }
        let ticket = self.tickets.get_mut(&id)?;
        (ticket.revision, ticket.body) = (revision + 1, body);
        self.enter(&id, Stage::Searching);
        self.get_ticket(id)
    }

    pub(crate) fn cancel_ticket(&mut self, id: Id) -> Option<TicketRecord> {
        if !self.state_of(&id)?.is_finished() {
            self.pull_into(&id, Stage::Cancelled);
        }
        self.get_ticket(id)
    }

    pub(crate) fn delete_ticket(&mut self, id: Id) {
        if self.state_of(&id).is_some_and(|state| !state.has_ended()) {
            self.pull_into(&id, Stage::Cancelled);
        }
    }

    pub(crate) fn give_up_ticket(&mut self, id: Id, revision: u64, reason: Text) -> bool {
        let searching = self.is_searching(&id, Some(revision));
        if searching {
            self.enter(&id, Stage::Expired { reason });
        }
        searching
    }

    pub(crate) fn get_player(&self, id: Text) -> PlayerRecord {
        PlayerRecord {
            ticket: self.player_tickets.get(&id).and_then(|ticket| self.get_ticket(ticket.clone())),
            latest_match: self
                .player_matches
                .get(&id)
                .and_then(|latest| self.get_match(latest.clone())),
        }
    }

    pub(crate) fn count_tickets(&self) -> Counts {
        self.counts
    }

    pub(crate) fn scan_searching(&self, _from: Option<Text>) -> Scanned<Vec<TicketRecord>> {
        let searching =
            self.tickets.iter().filter(|(_, ticket)| matches!(ticket.stage, Stage::Searching));
        (searching.filter_map(|(id, _)| self.get_ticket(id.clone())).collect(), None)
    }
}
