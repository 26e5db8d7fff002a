//! Ready checks.

use std::{collections::BTreeMap, time::Duration};

use matchwright_model::{Id, Text, Time};

use super::{Draft, stages::Stage};
use crate::{
    format::{Check, Match, Ticket},
    records::{
        Answer, Cause, Change, Ending, Lease, LeaseState, ReadyCheck, Setback, State, TicketChange,
        TicketRecord,
    },
    settings::MAX_TICKETS_TOLD,
};

/// A repeated Confirm leaves alone a lease that has up to this many times what it asks for. So a
/// director can ask after a check without a write, with which the players' accepts would conflict.
const LEASE_SLACK: u32 = 3;

pub(super) fn new_check(window: Duration, tickets: &[(&Id, Ticket)]) -> Check {
    let awaited = BTreeMap::from_iter(tickets.iter().map(|&(id, ref ticket)| {
        let nameless = ticket.players.is_empty().then(Text::default);
        (id.clone(), Vec::from_iter(ticket.players.iter().cloned().chain(nameless)))
    }));
    let players = awaited.values().map(|party| party.len() as u64).sum();
    Check { window, deadline: None, awaited, players, missing: players }
}

/// When a match's ready check fails, if it is under way.
pub(super) fn runs_out(game: &Match) -> Option<Time> {
    game.check.as_ref().filter(|check| check.missing > 0)?.deadline
}

fn awaited_of<'a>(check: &'a Check, ticket: &Id) -> &'a [Text] {
    check.awaited.get(ticket).map_or(&[], Vec::as_slice)
}

fn named(players: &[Text]) -> impl Iterator<Item = &Text> {
    players.iter().filter(|player| !player.is_empty())
}

type Answered = Option<(Answer, TicketRecord)>;

impl Draft<'_> {
    pub(crate) fn confirm_match(&mut self, lease: &Lease, duration: Duration) -> LeaseState {
        let (id, end) = (&lease.match_id, self.after(duration));
        let Some(mut game) = self.held_match(lease) else { return self.lease_state(lease) };
        if let Some(check) = game.check.as_mut().filter(|check| check.deadline.is_none()) {
            check.deadline = Some(self.after(check.window));
            for (ticket_id, ticket) in self.tickets_of(id, &game) {
                self.enter(&ticket_id, ticket, Stage::Confirming(id));
            }
        } else if (Some(end)..=Some(self.after(LEASE_SLACK * duration))).contains(&game.lease_end) {
            return self.lease_state(lease);
        }
        self.save_held(id, Match { lease_end: Some(end), ..game });
        self.lease_state(lease)
    }

    /// The match whose check a ticket is in.
    fn checking(&mut self, ticket: &Ticket) -> Option<&Match> {
        self.look_at_game(ticket.held_by().filter(|_| ticket.state == State::Confirming)?)
    }

    pub(super) fn shown_check(&mut self, id: &Id, ticket: &Ticket) -> Option<ReadyCheck> {
        let (now, game) = (self.now, self.checking(ticket)?);
        let check = game.check.as_ref()?;
        Some(ReadyCheck {
            left: runs_out(game).map(|deadline| deadline.since(now)),
            players: check.players,
            accepted: check.players.saturating_sub(check.missing),
            awaited: named(awaited_of(check, id)).cloned().collect(),
        })
    }

    pub(crate) fn accept_match(&mut self, id: &Id, player: Option<&Text>) -> Answered {
        self.take_answer(id, player, Self::accept)
    }

    pub(crate) fn decline_match(&mut self, id: &Id, player: Option<&Text>) -> Answered {
        self.take_answer(id, player, Self::decline)
    }

    /// `step` gives `None` if the ticket is in no check.
    fn take_answer(
        &mut self,
        id: &Id,
        player: Option<&Text>,
        step: fn(&mut Self, &Id, &Ticket, Option<&Text>) -> Option<Answer>,
    ) -> Answered {
        self.get_ticket(id)?;
        let ticket = self.ticket(id)?;
        let otherwise = if ticket.checked { Answer::Late } else { Answer::NoCheck };
        let answer = match player {
            Some(player) if !ticket.players.contains(player) => Answer::Stranger,
            _ => step(self, id, &ticket, player).unwrap_or(otherwise),
        };
        Some((answer, self.get_ticket(id)?))
    }

    fn accept(&mut self, id: &Id, ticket: &Ticket, player: Option<&Text>) -> Option<Answer> {
        let match_id = ticket.match_id.as_ref()?;
        if ticket.checked && ticket.state == State::Assigned {
            return Some(Answer::Repeated);
        }
        self.checking(ticket)?;
        let mut game = self.game(match_id)?;
        let check = game.check.as_mut()?;
        let awaited = check.awaited.get_mut(id)?;
        let accepted = awaited.extract_if(.., |it| player.is_none_or(|one| one == it)).count();
        if accepted == 0 {
            return Some(Answer::Repeated);
        }
        check.missing = check.missing.saturating_sub(accepted as u64);

        self.log(id, ticket, Cause::Accepted);
        if game.tickets.len() <= MAX_TICKETS_TOLD || check.missing == 0 {
            // A match holds all of its tickets or none, so they need not be read.
            let news = self.change(id, ticket, Cause::OtherAccepted);
            let others = game.tickets.iter().filter(|other| *other != id);
            self.changes.extend(others.map(|other| {
                Change::Ticket(TicketChange { id: other.clone(), queue: None, ..news.clone() })
            }));
        }
        self.save_held(match_id, game);
        self.hear_from(id, ticket.clone());
        Some(Answer::Taken)
    }

    /// Accepting does not make leaving free: until the deadline it still spoils the others' match.
    /// After that the game server is overdue, which is not the player's doing.
    pub(super) fn decline(
        &mut self,
        id: &Id,
        ticket: &Ticket,
        player: Option<&Text>,
    ) -> Option<Answer> {
        if ticket.ending.as_deref() == Some(Ending::Declined.label()) {
            return Some(Answer::Repeated);
        }
        let deadline = self.checking(ticket)?.check.as_ref()?.deadline;
        deadline.filter(|deadline| *deadline > self.now)?;
        for offender in player.map_or(&ticket.players[..], std::slice::from_ref) {
            self.penalise(offender);
        }
        self.pull_into(id, ticket.clone(), Stage::Ended(Ending::Declined, None));
        Some(Answer::Taken)
    }

    /// A check that has run out starts over if an outage may have kept answers from us.
    pub(super) fn end_check(&mut self, id: &Id, mut game: Match) {
        if let Some(check) = &mut game.check
            && let Some(later) = check.deadline.and_then(|end| self.reprieve(end, check.window))
        {
            check.deadline = Some(later);
            return self.save_held(id, game);
        }
        self.fail_check(id, &game);
    }

    /// Ends the tickets of those who have not accepted, and returns the others.
    fn fail_check(&mut self, id: &Id, game: &Match) {
        for (ticket_id, ticket) in self.tickets_of(id, game) {
            let absent = game.check.as_ref().map_or(&[][..], |it| awaited_of(it, &ticket_id));
            named(absent).for_each(|player| self.penalise(player));
            if !absent.is_empty() {
                self.enter(&ticket_id, ticket, Stage::Ended(Ending::NoShow, None));
            }
        }
        self.void_match(id, Setback::NoShow);
    }
}
