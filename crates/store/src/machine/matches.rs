//! Native matches, held under a lease until they are assigned.

use std::time::Duration;

use matchwright_model::{Id, PrivateEntry, Text, with_joiners};

use super::{
    Draft,
    checks::{new_check, runs_out},
    draft::RECORD_BYTES,
    stages::{Stage, earlier},
};
use crate::{
    format::{Match, Seats, Table, Ticket},
    records::{
        Cause, HeldMatch, Lease, LeaseState, MatchAssignment, MatchRecord, NewMatch, Setback,
    },
    settings::ENDED_AGE,
};

/// What a director gets after an outage of ours, which would otherwise waste its game servers.
const TIME_TO_RENEW: Duration = Duration::from_millis(1_500);

/// The tickets that a match held, and their players.
type Held = (Vec<(Id, Ticket)>, Vec<Text>);

impl Draft<'_> {
    /// Also reads the seats that the match is to fill, whose deadline would void it.
    pub(super) fn game(&mut self, id: &Id) -> Option<Match> {
        if let Some((_, game)) = self.decoded.take_if(|(known, _)| known == id) {
            return Some(game);
        }
        let game: Match = self.load(id)?;
        if let Some(joins) = &game.joins
            && !self.has_seen(Table::Openings, &joins.match_id)
        {
            self.load::<Seats>(&joins.match_id);
        }
        Some(game)
    }

    /// As [`Self::game`], but the next call need not decode it again.
    pub(super) fn look_at_game(&mut self, id: &Id) -> Option<&Match> {
        if self.decoded.as_ref().is_none_or(|(known, _)| known != id) {
            self.decoded = Some((id.clone(), self.game(id)?));
        }
        self.decoded.as_ref().map(|(_, game)| game)
    }

    fn save_game(&mut self, id: &Id, game: Match) {
        self.save(id, &game);
        self.decoded = Some((id.clone(), game));
    }

    pub(super) fn held_match(&mut self, lease: &Lease) -> Option<Match> {
        self.game(&lease.match_id).filter(|it| it.token == lease.token && it.lease_end.is_some())
    }

    pub(super) fn running(&mut self, id: &Id) -> Option<Match> {
        let (game, body) = (self.game(id), self.get(Table::MatchBodies, id));
        game.filter(|game| game.assignment.is_some() && body.is_some())
    }

    /// Those of its tickets that a match still holds.
    pub(super) fn tickets_of(&mut self, id: &Id, game: &Match) -> Vec<(Id, Ticket)> {
        let held = game.tickets.iter().filter_map(|ticket| {
            Some((ticket.clone(), self.ticket(ticket).filter(|it| it.held_by() == Some(id))?))
        });
        held.collect()
    }

    /// A held match is due when its lease ends or its check runs out, whichever is first.
    pub(super) fn save_held(&mut self, id: &Id, game: Match) {
        self.save_game(id, Match { due: earlier(game.lease_end, runs_out(&game)), ..game });
    }

    /// An ended lease goes by its setback, for as long as that is known.
    pub(super) fn lease_state(&mut self, lease: &Lease) -> LeaseState {
        match self.look_at_game(&lease.match_id) {
            None => LeaseState::Ended(None),
            // Only a private match that has not been called off keeps its booking.
            Some(game) if game.token != lease.token => {
                LeaseState::Ended(game.booking.as_ref().map(|_| Setback::OfferedAgain))
            }
            Some(Match { setback: Some(label), .. }) => {
                LeaseState::Ended(Setback::from_label(label))
            }
            Some(Match { lease_end: None, .. }) => LeaseState::Assigned,
            Some(Match { check: Some(check), .. }) if check.missing > 0 => LeaseState::Confirming,
            Some(_) => LeaseState::Held,
        }
    }

    /// Ends a match's lease. What is left of the match stays for `age`.
    fn let_go(&mut self, id: &Id, game: &mut Match, age: Duration) -> Held {
        let tickets = self.tickets_of(id, game);
        (game.lease_end, game.check, game.joins, game.tickets) = Default::default();
        (game.since, game.due) = (Some(self.now), Some(self.after(age)));
        (tickets, std::mem::take(&mut game.players))
    }

    /// Keeps only what the lease's holder may yet ask about.
    fn save_stub(&mut self, id: &Id, game: Match) {
        self.put(Table::MatchBodies.key(id), None);
        let (traits, shortfall) = Default::default();
        self.save(id, &Match { traits, shortfall, size: RECORD_BYTES, ..game });
    }

    /// Ends a held match, and gives back the tickets and seats that it still holds.
    pub(super) fn void_match(&mut self, id: &Id, setback: Setback) {
        let Some(mut game) = self.game(id).filter(|game| game.lease_end.is_some()) else { return };
        if let Some(booking) = game.booking.take() {
            return self.void_private(id, game, booking, setback);
        }
        if let Some(joins) = &game.joins {
            self.free_seats(id, &joins.match_id);
        }
        for (id, ticket) in self.give_up_match(id, game, setback) {
            self.enter(&id, ticket, Stage::Searching(setback));
        }
    }

    /// Leaves a stub, and gives the tickets that the match still held.
    pub(super) fn give_up_match(
        &mut self,
        id: &Id,
        mut game: Match,
        setback: Setback,
    ) -> Vec<(Id, Ticket)> {
        let (tickets, _) = self.let_go(id, &mut game, ENDED_AGE);
        self.save_stub(id, Match { setback: Some(setback.label().into()), ..game });
        tickets
    }

    pub(crate) fn claim_match(&mut self, new: &NewMatch) -> bool {
        let id = &new.lease.match_id;
        let Some(tickets) = self.claimable(&new.tickets) else { return false };
        if new.joins.as_ref().is_some_and(|joins| self.take_seats(id, joins, &tickets).is_none()) {
            return false;
        }
        let to_open = new.shortfall.as_ref().map_or(0, |it| it.body.len());
        let game = Match {
            token: new.lease.token.clone(),
            tickets: tickets.iter().map(|&(id, _)| id.clone()).collect(),
            players: tickets.iter().flat_map(|(_, ticket)| ticket.players.clone()).collect(),
            lease_end: Some(self.after(new.duration)),
            check: new.ready_check.map(|window| new_check(window, &tickets)),
            joins: new.joins.clone(),
            traits: new.traits.clone(),
            shortfall: new.shortfall.clone(),
            size: RECORD_BYTES + (new.body.len() + new.traits.len() + to_open) as u64,
            ..Match::default()
        };
        self.needs_room_to_finish(game.size);
        self.put(Table::MatchBodies.key(id), Some(new.body.clone()));
        self.save_held(id, game);
        for (ticket_id, ticket) in tickets {
            self.enter(ticket_id, ticket, Stage::Leased(id));
        }
        true
    }

    pub(crate) fn get_held_match(&mut self, lease: &Lease) -> Option<HeldMatch> {
        let (game, body) = (self.held_match(lease), self.get(Table::MatchBodies, &lease.match_id));
        Some(HeldMatch { joins: game?.joins.map(|joins| joins.match_id), body: body? })
    }

    pub(crate) fn get_lease(&mut self, lease: &Lease) -> (LeaseState, Duration) {
        let since = self.game(&lease.match_id).and_then(|game| game.since);
        (self.lease_state(lease), since.map_or(Duration::ZERO, |since| self.now.since(since)))
    }

    pub(crate) fn renew_match(&mut self, lease: &Lease, duration: Duration) -> LeaseState {
        if let Some(game) = self.held_match(lease) {
            self.save_held(
                &lease.match_id,
                Match { lease_end: Some(self.after(duration)), ..game },
            );
        }
        self.lease_state(lease)
    }

    pub(crate) fn release_match(&mut self, lease: &Lease) -> LeaseState {
        if self.held_match(lease).is_some() {
            self.void_match(&lease.match_id, Setback::Released);
        }
        self.lease_state(lease)
    }

    pub(crate) fn assign_match(&mut self, given: &MatchAssignment) -> LeaseState {
        if self.lease_state(&given.lease) == LeaseState::Held
            && let Some(game) = self.held_match(&given.lease)
            && let Err(setback) = self.assign_held(game, given)
        {
            self.void_match(&given.lease.match_id, setback);
        }
        self.lease_state(&given.lease)
    }

    fn assign_held(&mut self, mut game: Match, given: &MatchAssignment) -> Result<(), Setback> {
        let (id, joins, count) = (&given.lease.match_id, game.joins.clone(), game.tickets.len());
        let held = self.let_go(id, &mut game, self.settings.match_retention);
        if held.0.len() < count {
            return Err(Setback::TicketLeft);
        }
        if let Some(joins) = joins {
            let running = self.fill_seats(id, &joins).ok_or(Setback::BackfillClosed)?;
            self.save_stub(id, game);
            self.seat(&joins.match_id, running, held, &given.private, Cause::Joined);
        } else {
            (game.assignment, game.region) = (Some(given.assignment.clone()), given.region.clone());
            (game.revision, game.size) = (1, game.size + given.assignment.len() as u64);
            self.open_shortfall(id, &mut game, &held.1);
            self.seat(id, game, held, &given.private, Cause::Assigned);
        }
        Ok(())
    }

    /// Assigns a claim's tickets to a running match.
    fn seat(
        &mut self,
        id: &Id,
        mut game: Match,
        held: Held,
        private: &[PrivateEntry],
        cause: Cause,
    ) {
        let ((tickets, players), assignment) = (held, game.assignment.clone().unwrap_or_default());
        let private_bytes: usize = private.iter().map(|entry| entry.data.len()).sum();
        self.needs_room_to_finish(((tickets.len() + 1) * assignment.len() + private_bytes) as u64);
        players.iter().for_each(|player| self.link(Table::PlayerMatches, player, id));
        game.players.extend(players);
        game.private.extend_from_slice(private);
        (game.since, game.size) = (Some(self.now), game.size + private_bytes as u64);
        self.save_game(id, game);

        let has_private = !private.is_empty();
        let stage = Stage::Assigned { assignment: &assignment, game: Some(id), cause, has_private };
        for (id, ticket) in tickets {
            self.enter(&id, ticket, stage.clone());
        }
    }

    pub(crate) fn get_match(&mut self, id: &Id) -> Option<MatchRecord> {
        let Match { assignment, region, private, traits, revision, finished, joined, .. } =
            self.running(id)?;
        let Ok(body) = with_joiners(self.get(Table::MatchBodies, id)?, &joined) else {
            return self.set_aside(Table::Matches, id);
        };
        let (id, assignment) = (id.clone(), assignment?);
        Some(MatchRecord { id, body, assignment, region, private, traits, revision, finished })
    }

    pub(crate) fn finish_match(&mut self, id: &Id) -> Option<MatchRecord> {
        let game = self.running(id)?;
        self.save_game(id, Match { finished: true, ..game });
        self.close_seats(id);
        self.get_match(id)
    }

    pub(super) fn match_is_due(&mut self, id: &Id, game: Match) {
        match game.lease_end {
            None => self.remove_match(id, &game),
            // Players are blamed only if their director was there until the end.
            Some(end) if runs_out(&game).is_some_and(|time| time <= end) => {
                self.end_check(id, game)
            }
            Some(end) => match self.reprieve(end, TIME_TO_RENEW) {
                None => self.void_match(id, Setback::Lapsed),
                lease_end => self.save_held(id, Match { lease_end, ..game }),
            },
        }
    }

    pub(super) fn remove_match(&mut self, id: &Id, game: &Match) {
        self.remove_loaded::<Match>(id);
        self.put(Table::MatchBodies.key(id), None);
        game.players.iter().for_each(|player| self.unlink(Table::PlayerMatches, player, id));
        // Only a match whose roster has changed can have had seats open.
        if game.revision > 1 {
            self.close_seats(id);
        }
    }
}
