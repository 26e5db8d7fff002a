//! The states of a ticket, and the way from one to another.

use std::time::Duration;

use bytes::Bytes;
use matchwright_model::{Id, Text, Time};

use super::{Kind, Ledger};
use crate::{
    Cause, Change, Counts, Ending, Setback, State, TicketChange,
    capacity::{RECORD_BYTES, Weight},
    settings::{ENDED_AGE, LOGGED_ASSIGNMENT_BYTES},
};

pub(super) struct Ticket {
    pub(super) stage: Stage,
    /// When it entered its state; for a finished ticket, when it first finished.
    pub(super) since: Time,
    pub(super) revision: u64,
    pub(super) version: u64,
    pub(super) players: Box<[Text]>,
    pub(super) sequence: u64,
    pub(super) create_time: Time,
    pub(super) expires: Option<Time>,
    pub(super) heartbeat_timeout: Option<Duration>,
    /// When it is given up for want of a heartbeat.
    pub(super) vanishes: Option<Time>,
    /// Whether it has ever been in a ready check.
    pub(super) checked: bool,
    pub(super) due: Option<Time>,
    pub(super) key: Option<Text>,
    pub(super) queue: Option<Text>,
    pub(super) body: Bytes,
}

impl Ticket {
    /// The ticket as it is now, for the log.
    pub(super) fn change(&self, id: &Id, time: Time, cause: Cause) -> TicketChange {
        let assignment = match &self.stage {
            Stage::Assigned { assignment, has_private: false, .. } => Some(assignment),
            _ => None,
        };
        TicketChange {
            id: id.clone(),
            state: Some(self.stage.state()),
            time,
            cause,
            match_id: self.stage.match_id().cloned(),
            has_players: !self.players.is_empty(),
            queue: self.queue.clone(),
            assignment: assignment.filter(|it| it.len() <= LOGGED_ASSIGNMENT_BYTES).cloned(),
        }
    }

    /// When it can search no longer, and why.
    fn last_moment(&self) -> Option<(Time, Ending)> {
        let ends = [(self.expires, Ending::Outlived), (self.vanishes, Ending::Vanished)];
        ends.into_iter().filter_map(|(end, why)| Some((end?, why))).min_by_key(|(end, _)| *end)
    }
}

/// A state, with what a ticket has only while it is in it.
pub(super) enum Stage {
    Searching,
    Claimed { holder: Id, backfill: Option<Id>, edit: Option<Bytes> },
    Leased { match_id: Id },
    Confirming { match_id: Id },
    Assigned { assignment: Bytes, match_id: Option<Id>, has_private: bool },
    Ended { ending: Ending, reason: Option<Text> },
}

impl Stage {
    pub(super) fn state(&self) -> State {
        match self {
            Self::Searching => State::Searching,
            Self::Claimed { .. } | Self::Leased { .. } => State::Proposed,
            Self::Confirming { .. } => State::Confirming,
            Self::Assigned { .. } => State::Assigned,
            Self::Ended { ending, .. } => ending.state(),
        }
    }

    pub(super) fn held_by(&self) -> Option<&Id> {
        match self {
            Self::Leased { match_id } | Self::Confirming { match_id } => Some(match_id),
            _ => None,
        }
    }

    pub(super) fn match_id(&self) -> Option<&Id> {
        match self {
            Self::Assigned { match_id, .. } => match_id.as_ref(),
            _ => self.held_by(),
        }
    }
}

impl Weight for Ticket {
    fn weight(&self) -> u64 {
        RECORD_BYTES + self.body.weight() + self.stage.weight()
    }
}

impl Weight for Stage {
    fn weight(&self) -> u64 {
        match self {
            Self::Claimed { edit: Some(data), .. } | Self::Assigned { assignment: data, .. } => {
                data.weight()
            }
            Self::Ended { reason: Some(reason), .. } => reason.weight(),
            _ => 0,
        }
    }
}

impl Counts {
    pub(super) fn adjust(&mut self, state: State, by: i64) {
        let count = match state {
            State::Searching => &mut self.searching,
            State::Proposed => &mut self.proposed,
            State::Confirming => &mut self.confirming,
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
    pub(super) fn enter(&mut self, id: &Id, stage: Stage, cause: Cause) {
        let Some(ticket) = self.tickets.get_mut(id) else { return };
        let (stage, cause) = match (stage, ticket.last_moment()) {
            (Stage::Searching, Some((end, ending))) if end <= self.now => {
                (Stage::Ended { ending, reason: None }, Cause::Ended(ending))
            }
            (stage, _) => (stage, cause),
        };
        let (from, to) = (ticket.stage.state(), stage.state());
        if !from.is_finished() {
            ticket.since = self.now;
        }
        // A ticket that leaves a match is logged with the match that it leaves.
        let match_id = stage.match_id().or(ticket.stage.held_by()).cloned();
        ticket.checked |= to == State::Confirming;
        self.bytes.shift(ticket.stage.weight(), stage.weight());
        ticket.stage = stage;
        let change = TicketChange { match_id, ..ticket.change(id, self.now, cause) };
        self.counts.adjust(from, -1);
        self.counts.adjust(to, 1);
        self.await_ticket(id);
        self.log.push(self.now, Change::Ticket(change));
    }

    /// Sets a ticket's deadline. A ready check has its own, so heartbeats do not count during one.
    pub(super) fn await_ticket(&mut self, id: &Id) {
        let Some(ticket) = self.tickets.get_mut(id) else { return };
        let due = match ticket.stage {
            Stage::Searching => ticket.last_moment().map(|(end, _)| end),
            Stage::Claimed { .. } => {
                let lapses = ticket.since + self.settings.pending_release_timeout;
                Some(ticket.vanishes.map_or(lapses, |vanishes| vanishes.min(lapses)))
            }
            Stage::Leased { .. } => ticket.vanishes,
            Stage::Confirming { .. } => None,
            Stage::Assigned { .. } => Some(self.now + self.settings.assigned_delete_timeout),
            Stage::Ended { .. } => Some(self.now + ENDED_AGE),
        };
        self.deadlines.set(Kind::Ticket, id, &mut ticket.due, due);
    }

    /// Logs a ticket whose state stays as it is.
    pub(super) fn log_again(&mut self, id: &Id, cause: Cause) {
        let Some(ticket) = self.tickets.get(id) else { return };
        self.log.push(self.now, Change::Ticket(ticket.change(id, self.now, cause)));
    }

    pub(super) fn end(&mut self, id: &Id, ending: Ending, reason: Option<Text>) {
        self.enter(id, Stage::Ended { ending, reason }, Cause::Ended(ending));
    }

    /// Moves a ticket from outside its native match, which cannot go on without it.
    pub(super) fn pull_into(&mut self, id: &Id, stage: Stage, cause: Cause, setback: Setback) {
        let holding = self.tickets.get(id).and_then(|ticket| ticket.stage.held_by()).cloned();
        self.enter(id, stage, cause);
        if let Some(match_id) = holding {
            self.void_match(&match_id, setback);
        }
    }

    pub(super) fn pull_out(&mut self, id: &Id, ending: Ending, setback: Setback) {
        self.pull_into(id, Stage::Ended { ending, reason: None }, Cause::Ended(ending), setback);
    }
}
