//! Making a packed lobby cheaper: by splitting it, and by replacing tickets with like ones.

use super::costs::Weights;
use crate::matching::{
    Lobby, Seekers,
    bench::{Bench, Traits},
    lists::{higher, lower},
    lobby::extremes,
    swaps::TIE,
    teammates::TeamRules,
};

/// Passes over the members, and the tickets of its row that are tried for each.
const PASSES: usize = 2;
const SPARES: usize = 8;
/// What each point of team gap over the limit counts as, so that nothing else outweighs it.
const OVER_LIMIT: f64 = 1000.0;

/// What one ticket of the bench would bring to the lobby that is being built.
#[derive(Clone, Copy, Default)]
pub(in crate::matching) struct Terms {
    pub(super) row: usize,
    /// For each of its players: the cost of their ping, and that less their credit.
    pub(super) travel: f64,
    pub(super) charge: f64,
    /// From the ticket that the lobby is built around.
    pub(super) distance: f64,
    /// Lower is better.
    pub(super) rank: f64,
}

pub(super) struct Polish<'a> {
    pub bench: &'a Bench,
    pub seekers: &'a Seekers<'a>,
    pub traits: &'a Traits,
    pub weights: &'a Weights,
    pub terms: &'a [Terms],
}

impl Polish<'_> {
    /// Gives the steps taken. In a crowd it stops once the teams are even.
    pub(super) fn apply(&self, lobby: &mut Lobby, is_crowded: bool) -> usize {
        let rules = &self.traits.team_rules(self.bench.avoids(self.seekers));
        let mut steps = 40 + 4 * lobby.members.len() + lobby.split(rules);
        for _ in 0..PASSES {
            let is_even = |gap| self.weights.is_trifling(gap) && self.excess(gap) == 0.0;
            if (is_crowded && is_even(lobby.team_gap()))
                || !self.substitute(lobby, rules, &mut steps)
            {
                break;
            }
            steps += lobby.split(rules);
        }
        steps
    }

    /// Apart from pings.
    pub(super) fn cost(&self, lobby: &Lobby) -> f64 {
        let gap = lobby.team_gap();
        self.weights.of_teams(lobby, gap) + self.excess(gap)
    }

    #[inline]
    fn excess(&self, gap: f64) -> f64 {
        OVER_LIMIT * higher(gap - self.traits.evenness.within, 0.0)
    }

    /// Gives each member's seats to the spare that saves most, if any does.
    fn substitute(&self, lobby: &mut Lobby, rules: &TeamRules, steps: &mut usize) -> bool {
        let net = |lobby: &Lobby| self.cost(lobby) + lobby.mean(|ticket| self.terms[ticket].charge);
        let (mut totals, mut changed) = (lobby.totals(|member| member.strength), false);
        let mut seated = Vec::from_iter(lobby.tickets());
        for place in 1..lobby.members.len() {
            let Some(spare) = self.best_spare(lobby, place, (&totals, &seated), steps) else {
                continue;
            };
            let before = rules.roles.map(|_| net(lobby));
            *steps += if before.is_some() { 20 + 2 * seated.len() } else { 0 };
            let team = lobby.members[place].team;
            let newcomer = self.traits.member(self.seekers, spare, team);
            let replaced = std::mem::replace(&mut lobby.members[place], newcomer);
            lobby.seat(team, rules, steps);
            *steps += 4 + lobby.members.len() / 2;
            // The spare was chosen before it was known which roles the team's players would get.
            if before.is_some_and(|before| net(lobby) >= before) {
                lobby.members[place] = replaced;
                lobby.seat(team, rules, steps);
            } else {
                (totals, changed) = (lobby.totals(|member| member.strength), true);
                seated[place] = spare;
            }
        }
        changed
    }

    fn best_spare(
        &self,
        lobby: &Lobby,
        place: usize,
        (totals, seated): (&[f64], &[usize]),
        steps: &mut usize,
    ) -> Option<usize> {
        let own = &lobby.members[place];
        let row = &self.bench.tickets[self.bench.rows[self.terms[own.ticket].row].places.clone()];
        if row.len() < 2 {
            return None;
        }
        let others = lobby.members.iter().filter(|other| other.ticket != own.ticket);
        let (lowest, highest) = extremes(others.map(|other| other.strength + other.role_shift));
        let rivals = totals.iter().enumerate().filter(|&(team, _)| team != own.team);
        let (weakest, strongest) = extremes(rivals.map(|(_, &total)| total));
        let (rest, size) = (totals[own.team] - own.total(), own.size as f64);
        let (share, team_size) = (size / lobby.shape.seats() as f64, lobby.shape.team_size as f64);
        let net = |ticket: usize, strength: f64| {
            let total = rest + strength * size;
            let gap = (higher(strongest, total) - lower(weakest, total)) / team_size;
            higher(highest, strength) - lower(lowest, strength)
                + self.weights.of_gap(gap)
                + self.excess(gap)
                + self.terms[ticket].charge * share
        };
        *steps += 3 + seated.len() / 2 + totals.len() / 2 + row.len().min(2 * SPARES);
        let (mut least, mut best) = (net(own.ticket, own.strength + own.role_shift) - TIE, None);
        // Packing seats the first of a row, so in a long one the spares come after those.
        let alike = lobby.members.iter().filter(|other| other.size == own.size).count();
        let start = if row.len() > alike { alike.saturating_sub(SPARES) } else { 0 };
        for &spare in row[start..].iter().take(2 * SPARES) {
            let found = net(spare, self.traits.strengths[spare]);
            if found < least && !seated.contains(&spare) {
                *steps += if self.seekers.any_blocks() { seated.len() } else { 1 };
                if !seated.iter().any(|&other| self.seekers.blocked(spare, other)) {
                    (least, best) = (found, Some(spare));
                }
            }
        }
        best
    }
}
