//! A match from its claim, through the ready check and the game, to its players' return.

use std::time::Duration;

use matchwright_host::Proposal;
use matchwright_model::Id;
use rand::RngExt;

use super::{
    Engine, Event,
    games::{Answer, Played, play},
    party::remember_opponents,
};
use crate::{
    record::{Ending, MatchRow, pings},
    seats::{Seats, off_role},
};

impl Engine<'_> {
    pub(super) fn offer(&mut self, proposal: Proposal) {
        let scenario = &self.simulation.scenario;
        if proposal.backfill().is_some() {
            self.run
                .note("the function opens backfills, which are not simulated; nobody joins one");
        }
        if scenario.queue.auto_backfill.is_some() {
            self.run.note("auto_backfill is not simulated; a match that starts short stays so");
        }
        let Some(limit) = scenario.queue.ready_check else { return self.start(&proposal) };

        let answers = Vec::from_iter(proposal.tickets().filter_map(|ticket| {
            let live = self.live.get_mut(&ticket.id)?;
            live.is_claimed = true;
            self.line.remove(live.place);
            let (habits, players) = (&scenario.world.players, ticket.players().len());
            Some((&ticket.id, Answer::draw(habits, players, limit, &mut live.party.dice)))
        }));
        let outcome = Answer::together(answers.iter().map(|&(_, answer)| answer));
        let to_blame = answers.iter().filter(|&&(_, answer)| answer == outcome);
        let to_blame = Vec::from_iter(to_blame.map(|&(id, _)| id.clone()));
        let (after, failed) = match outcome {
            Answer::Accepts(after) => (after, Vec::new()),
            Answer::Declines(after) => (after, to_blame),
            Answer::Silent => (limit, to_blame),
        };
        self.plan(after, Event::CheckEnds(proposal, failed));
    }

    /// Ends a ready check. If it failed, the parties that accepted search again and keep their wait.
    pub(super) fn end_check(&mut self, proposal: &Proposal, failed: &[Id]) {
        if failed.is_empty() {
            return self.start(proposal);
        }
        for ticket in proposal.tickets() {
            let Some(live) = self.live.get_mut(&ticket.id) else { continue };
            live.is_claimed = false;
            self.line.add(live.place, ticket.clone());
            if let Some(row) = live.row {
                self.run.tickets[row].failed_checks += 1;
            }
            if failed.contains(&ticket.id) {
                self.end(&ticket.id, Ending::Declined);
            } else {
                self.end_if_run_out(&ticket.id);
            }
        }
    }

    fn start(&mut self, proposal: &Proposal) {
        let (queue, world) = (&self.simulation.scenario.queue, &self.simulation.scenario.world);
        let region = proposal.regions().next().unwrap_or_default();
        let (seats, mut is_measured) = (Seats::of(proposal, queue), false);
        let mut teams = Vec::from_iter(proposal.teams().map(|rows| Vec::with_capacity(rows.len())));
        for (ticket, seats) in proposal.tickets().zip(seats.parties()) {
            let Some(mut live) = self.end(&ticket.id, Ending::Matched) else { continue };
            if let Some(row) = live.row {
                let (row, first) = (&mut self.run.tickets[row], self.run.pings.len() as u32);
                self.run.pings.extend(pings(ticket, region).map(|ms| ms as f32));
                row.pings = first..self.run.pings.len() as u32;
                row.game = Some(self.run.matches.len() as u32);
                row.off_role = off_role(seats);
                is_measured = true;
            }
            live.party.take_roles(queue, seats.iter().map(|seat| seat.role));
            teams[seats[0].team].push(live.party);
        }

        let model = queue.rating.as_ref().map(|ladder| &ladder.model);
        let Played { skill_gap, favourite_won } = play(&mut teams, model, &mut self.game_dice);
        if is_measured {
            let at = self.timing.shown(self.now);
            self.run.add_match(proposal, MatchRow { at, skill_gap, favourite_won, ..seats.row() });
            self.observer.matched(at, proposal);
        }

        let games = &world.games;
        if let Some(ladder) = queue.rating.as_ref().filter(|ladder| ladder.recent_matches > 0) {
            remember_opponents(&mut teams, ladder.recent_matches as usize);
        }
        let length = games.length.sample(&mut self.game_dice);
        for mut party in teams.into_iter().flatten().filter(|party| !party.members.is_empty()) {
            if party.dice.random::<f64>() * games.per_session >= 1.0 {
                let away = Duration::from_secs_f64(length + games.pause.sample(&mut party.dice));
                self.plan(away, Event::Returns(party));
            }
        }
    }
}
