//! The states of a ticket, and the way from one to another.

use bytes::Bytes;
use matchwright_model::{Id, Text, Time};

use super::Draft;
use crate::{
    format::{Backfill, Kind, Table, Ticket},
    records::{Cause, Change, Ending, Setback, State, TicketChange},
    settings::{ENDED_AGE, LOGGED_ASSIGNMENT_BYTES},
};

/// A state, with what a ticket keeps only while it is there.
#[derive(Clone)]
pub(super) enum Stage<'a> {
    Searching(Setback),
    /// By an Open Match caller. The body as the function edited it waits with a backfill.
    Claimed {
        holder: &'a Id,
        backfill: Option<&'a Id>,
        edit: Option<Bytes>,
    },
    Leased(&'a Id),
    Confirming(&'a Id),
    Assigned {
        assignment: &'a Bytes,
        game: Option<&'a Id>,
        cause: Cause,
        has_private: bool,
    },
    Ended(Ending, Option<&'a Text>),
}

impl<'a> Stage<'a> {
    /// By an Open Match caller.
    pub(super) fn assigned(assignment: &'a Bytes) -> Self {
        Self::Assigned { assignment, game: None, cause: Cause::Assigned, has_private: false }
    }
}

/// Of two times, either of which may be absent.
pub(super) fn earlier(one: Option<Time>, other: Option<Time>) -> Option<Time> {
    one.into_iter().chain(other).min()
}

impl Draft<'_> {
    /// Also reads what holds the ticket, whose deadline would move it.
    pub(super) fn ticket(&mut self, id: &Id) -> Option<Ticket> {
        let mut ticket: Ticket = self.load(id)?;
        if let Some(backfill) = &ticket.backfill
            && !self.has_seen(Table::Backfills, backfill)
        {
            self.load::<Backfill>(backfill);
        }
        if let Some(game) = ticket.held_by()
            && !self.has_seen(Table::Matches, game)
            && self.look_at_game(game).is_none()
            && !self.lacks()
        {
            // Its match is lost or damaged, so no lease will lapse for it.
            ticket.due = Some(ticket.since.min(self.now));
            self.note_deadline(ticket.since.min(self.now), Kind::Ticket, id);
        }
        Some(ticket)
    }

    /// The one place where a ticket changes state.
    pub(super) fn enter(&mut self, id: &Id, mut ticket: Ticket, mut stage: Stage<'_>) {
        self.excuse(&mut ticket);
        let last_moment = earlier(ticket.expires, ticket.vanishes).filter(|it| *it <= self.now);
        if matches!(stage, Stage::Searching(_)) && last_moment.is_some() {
            let outlived = last_moment == ticket.expires;
            stage = Stage::Ended(if outlived { Ending::Outlived } else { Ending::Vanished }, None);
        }
        if ticket.state == State::Assigned {
            self.put(Table::Assignments.key(id), None);
        }
        if ticket.backfill.is_some() {
            self.put(Table::Edits.key(id), None);
        }
        if !ticket.state.is_finished() {
            ticket.since = self.now;
        }
        let left = ticket.held_by().cloned();
        (ticket.holder, ticket.backfill, ticket.match_id) = Default::default();

        let (mut attached, mut logged_assignment) = (0, None);
        let (state, cause) = match stage {
            Stage::Searching(setback) => (State::Searching, Cause::Returned(setback)),
            Stage::Claimed { holder, backfill, edit } => {
                (ticket.holder, ticket.backfill) = (Some(holder.clone()), backfill.cloned());
                if let Some(edit) = edit {
                    attached = edit.len();
                    self.put(Table::Edits.key(id), Some(edit));
                }
                (State::Proposed, Cause::Claimed)
            }
            Stage::Leased(game) => {
                ticket.match_id = Some(game.clone());
                (State::Proposed, Cause::Claimed)
            }
            Stage::Confirming(game) => {
                (ticket.match_id, ticket.checked) = (Some(game.clone()), true);
                (State::Confirming, Cause::CheckStarted)
            }
            Stage::Assigned { assignment, game, cause, has_private } => {
                (ticket.match_id, attached) = (game.cloned(), assignment.len());
                self.put(Table::Assignments.key(id), Some(assignment.clone()));
                let is_logged = attached <= LOGGED_ASSIGNMENT_BYTES && !has_private;
                logged_assignment = is_logged.then(|| assignment.clone());
                (State::Assigned, cause)
            }
            Stage::Ended(ending, reason) => {
                (ticket.ending, ticket.reason) = (Some(ending.label().into()), reason.cloned());
                attached = reason.map_or(0, Text::len);
                (ending.state(), Cause::Ended(ending))
            }
        };
        ticket.size = ticket.size.saturating_sub(ticket.attached) + attached as u64;
        ticket.attached = attached as u64;
        self.tally.count(std::mem::replace(&mut ticket.state, state), -1);
        self.tally.count(state, 1);

        let mut change = self.change(id, &ticket, cause);
        // A ticket that leaves a match is logged with the match that it leaves.
        (change.match_id, change.assignment) = (change.match_id.or(left), logged_assignment);
        self.changes.push(Change::Ticket(change));
        self.save_ticket(id, ticket);
    }

    /// Moves a ticket from outside its native match, which cannot go on without it.
    pub(super) fn pull_into(&mut self, id: &Id, ticket: Ticket, stage: Stage<'_>) {
        let setback = match stage {
            Stage::Ended(Ending::Declined, _) => Setback::Declined,
            _ => Setback::TicketLeft,
        };
        let holding = ticket.held_by().cloned();
        self.enter(id, ticket, stage);
        if let Some(game) = holding {
            self.void_match(&game, setback);
        }
    }

    /// Sets its deadline. A ready check has its own, so heartbeats do not count during one.
    pub(super) fn save_ticket(&mut self, id: &Id, mut ticket: Ticket) {
        let settings = self.settings;
        ticket.due = match ticket.state {
            State::Searching => earlier(ticket.expires, ticket.vanishes),
            State::Proposed if ticket.match_id.is_some() => ticket.vanishes,
            State::Proposed => {
                earlier(ticket.vanishes, Some(ticket.since + settings.pending_release_timeout))
            }
            State::Confirming => None,
            State::Assigned => Some(self.after(settings.assigned_delete_timeout)),
            State::Cancelled | State::Expired => Some(self.after(ENDED_AGE)),
        };
        self.save(id, &ticket);
    }

    pub(super) fn log(&mut self, id: &Id, ticket: &Ticket, cause: Cause) {
        self.changes.push(Change::Ticket(self.change(id, ticket, cause)));
    }

    pub(super) fn change(&self, id: &Id, ticket: &Ticket, cause: Cause) -> TicketChange {
        let stays = cause != Cause::Removed;
        TicketChange {
            id: id.clone(),
            state: stays.then_some(ticket.state),
            time: self.now,
            cause,
            match_id: ticket.match_id.clone().filter(|_| stays),
            has_players: !ticket.players.is_empty(),
            queue: ticket.queue.clone(),
            assignment: None,
        }
    }
}
