//! Ready checks.

use std::time::Duration;

use foldhash::HashMap;
use matchwright_model::{Id, Text, Time};

use super::{Ledger, matches::Phase, stages::Stage};
use crate::{
    Answer, Cause, Ending, Lease, LeaseState, ReadyCheck, Setback, TicketRecord,
    settings::MAX_TICKETS_TOLD,
};

pub(super) struct Check {
    window: Duration,
    /// Set when it starts.
    deadline: Option<Time>,
    /// Who has yet to accept, by ticket. A ticket that names no players has one with no name.
    awaited: HashMap<Id, Vec<Text>>,
    players: u64,
    missing: u64,
}

impl Check {
    pub(super) fn has_passed(&self) -> bool {
        self.missing == 0
    }

    /// When it fails, if it is under way.
    pub(super) fn runs_out(&self) -> Option<Time> {
        self.deadline.filter(|_| !self.has_passed())
    }
}

impl Ledger {
    pub(super) fn new_check(&self, window: Duration, tickets: &[Id]) -> Check {
        let awaited = tickets.iter().map(|id| match self.players_of(id) {
            [] => (id.clone(), vec![Text::default()]),
            players => (id.clone(), players.to_vec()),
        });
        let awaited: HashMap<_, _> = awaited.collect();
        let players = awaited.values().map(|party| party.len() as u64).sum();
        Check { window, deadline: None, awaited, players, missing: players }
    }

    pub(crate) fn confirm_match(&mut self, lease: Lease, duration: Duration) -> LeaseState {
        let now = self.now;
        if self.holds(&lease)
            && let Some(held) = self.held(&lease.match_id)
            && let Some(check @ Check { deadline: None, .. }) = &mut held.check
        {
            check.deadline = Some(now + check.window);
            for ticket in held.tickets.clone() {
                let stage = Stage::Confirming { match_id: lease.match_id.clone() };
                self.enter(&ticket, stage, Cause::CheckStarted);
            }
        }
        self.renew_match(lease, duration)
    }

    /// The check that a ticket is in, with its match's id.
    fn check_of(&self, ticket: &Id) -> Option<(&Id, &Check)> {
        let Stage::Confirming { match_id } = &self.tickets.get(ticket)?.stage else { return None };
        let Phase::Held(held) = &self.matches.get(match_id)?.phase else { return None };
        Some((match_id, held.check.as_ref()?))
    }

    pub(super) fn shown_check(&self, ticket: &Id) -> Option<ReadyCheck> {
        let (_, check) = self.check_of(ticket)?;
        let named = check.awaited.get(ticket)?.iter().filter(|player| !player.is_empty());
        Some(ReadyCheck {
            left: check.runs_out().map(|runs_out| runs_out.since(self.now)),
            players: check.players,
            accepted: check.players - check.missing,
            awaited: named.cloned().collect(),
        })
    }

    /// Takes a player's answer by `step`, unless they are a stranger to the ticket.
    fn answer(
        &mut self,
        id: Id,
        player: Option<Text>,
        step: fn(&mut Self, &Id, Option<&Text>) -> Option<Answer>,
    ) -> Option<(Answer, TicketRecord)> {
        let ticket = self.tickets.get(&id)?;
        let otherwise = if ticket.checked { Answer::Late } else { Answer::NoCheck };
        let answer = match &player {
            Some(player) if !ticket.players.contains(player) => Answer::Stranger,
            _ => step(self, &id, player.as_ref()).unwrap_or(otherwise),
        };
        Some((answer, self.get_ticket(id)?))
    }

    pub(crate) fn accept_match(
        &mut self,
        id: Id,
        player: Option<Text>,
    ) -> Option<(Answer, TicketRecord)> {
        self.answer(id, player, Self::accept)
    }

    pub(crate) fn decline_match(
        &mut self,
        id: Id,
        player: Option<Text>,
    ) -> Option<(Answer, TicketRecord)> {
        self.answer(id, player, Self::decline)
    }

    fn accept(&mut self, id: &Id, player: Option<&Text>) -> Option<Answer> {
        let ticket = self.tickets.get(id)?;
        if ticket.checked && matches!(ticket.stage, Stage::Assigned { match_id: Some(_), .. }) {
            return Some(Answer::Repeated);
        }
        let match_id = self.check_of(id)?.0.clone();
        let held = self.held(&match_id)?;
        let check = held.check.as_mut()?;
        let awaited = check.awaited.get_mut(id)?;
        let before = awaited.len();
        awaited.retain(|other| player.is_some_and(|player| player != other));
        if awaited.len() == before {
            return Some(Answer::Repeated);
        }
        check.missing -= (before - awaited.len()) as u64;

        let told = held.tickets.len() <= MAX_TICKETS_TOLD || check.has_passed();
        let others = held.tickets.iter().filter(|other| told && *other != id);
        let others: Vec<Id> = others.cloned().collect();
        self.await_held(&match_id);
        self.hear_from(id);
        self.log_again(id, Cause::Accepted);
        others.iter().for_each(|other| self.log_again(other, Cause::OtherAccepted));
        Some(Answer::Taken)
    }

    /// Accepting does not make leaving free: until the deadline it still spoils the others' match.
    /// After that the game server is overdue, which is not the player's doing.
    pub(super) fn decline(&mut self, id: &Id, player: Option<&Text>) -> Option<Answer> {
        if matches!(self.tickets.get(id)?.stage, Stage::Ended { ending: Ending::Declined, .. }) {
            return Some(Answer::Repeated);
        }
        self.check_of(id)?.1.deadline.filter(|deadline| self.now < *deadline)?;
        let offenders =
            player.map_or_else(|| self.players_of(id).to_vec(), |one| vec![one.clone()]);
        offenders.iter().for_each(|offender| self.penalise(offender));
        self.pull_out(id, Ending::Declined, Setback::Declined);
        Some(Answer::Taken)
    }

    /// Ends the tickets of those who have not accepted, and returns the others.
    pub(super) fn fail_check(&mut self, id: &Id) {
        let Some(held) = self.held(id) else { return };
        let Some(Check { mut awaited, .. }) = held.check.take() else { return };
        for ticket in held.tickets.clone() {
            let Some(absent) = awaited.remove(&ticket).filter(|absent| !absent.is_empty()) else {
                continue;
            };
            absent.iter().filter(|name| !name.is_empty()).for_each(|name| self.penalise(name));
            self.end(&ticket, Ending::NoShow, None);
        }
        self.void_match(id, Setback::NoShow);
    }
}
