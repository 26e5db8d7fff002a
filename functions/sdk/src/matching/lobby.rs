//! The tickets of one match, and their teams.

use super::{
    Roles, Seekers,
    lists::{higher, lower},
    seating::Seating,
};
use crate::{Output, Proposal, Result};

/// How many teams a match has, and how many players each.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shape {
    pub teams: usize,
    pub team_size: usize,
}

impl Shape {
    const MAX_SEATS: usize = 1000;

    pub const fn new(teams: usize, team_size: usize) -> Self {
        Self { teams, team_size }
    }

    pub fn seats(self) -> usize {
        self.teams.saturating_mul(self.team_size)
    }

    /// Refuses parameters `teams` and `team_size` that make no match, or too large a one.
    pub fn validate(self) -> Result {
        let (seats, most) = (self.seats(), Self::MAX_SEATS);
        if !(1..=most).contains(&seats) {
            let problem = format!("teams times team_size is {seats}; a match seats 1 to {most}");
            return Err(problem.into());
        }
        Ok(())
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Member {
    pub ticket: usize,
    pub team: usize,
    pub size: usize,
    /// What each of its players adds to a team.
    pub strength: f64,
    /// What their ratings in the roles that they are seated in add to `strength`.
    pub role_shift: f64,
    /// How many of them are not seated in a favourite role.
    pub off_role: usize,
}

impl Member {
    #[inline]
    pub(super) fn total(&self) -> f64 {
        (self.strength + self.role_shift) * self.size as f64
    }
}

/// Tickets in teams. Empty seats go to bots, who count as the mean of the players.
#[derive(Debug, Clone)]
pub struct Lobby {
    pub(super) shape: Shape,
    /// The ticket that the lobby was built around comes first.
    pub(super) members: Vec<Member>,
}

impl Lobby {
    /// The ticket that the lobby was built around comes first.
    pub fn tickets(&self) -> impl ExactSizeIterator<Item = usize> + Clone {
        self.members.iter().map(|member| member.ticket)
    }

    pub fn shape(&self) -> Shape {
        self.shape
    }

    pub fn players(&self) -> usize {
        self.members.iter().map(|member| member.size).sum()
    }

    /// The mean, over the players, of a number that each ticket has.
    pub fn mean(&self, of: impl Fn(usize) -> f64) -> f64 {
        let total: f64 = self.members.iter().map(|m| of(m.ticket) * m.size as f64).sum();
        total / self.players() as f64
    }

    /// The highest less the lowest of a number that each ticket has.
    pub fn spread(&self, of: impl Fn(usize) -> f64) -> f64 {
        let (lowest, highest) = extremes(self.tickets().map(of));
        highest - lowest
    }

    /// The strongest team's mean strength less the weakest's. With [`Roles::with_ratings`], players
    /// count as in the roles that they are seated in.
    pub fn team_gap(&self) -> f64 {
        self.gap(self.totals(|member| member.strength))
    }

    /// The team gap if the tickets had these strengths.
    pub fn team_gap_in(&self, strengths: &[f64]) -> f64 {
        self.gap(self.totals(|member| strengths[member.ticket]))
    }

    fn gap(&self, totals: Vec<f64>) -> f64 {
        let (weakest, strongest) = extremes(totals.into_iter());
        (strongest - weakest) / self.shape.team_size as f64
    }

    /// By how many players the teams' largest parties differ.
    pub fn premade_gap(&self) -> usize {
        let mut largest = vec![1; self.shape.teams];
        self.members.iter().for_each(|m| largest[m.team] = largest[m.team].max(m.size));
        largest.iter().max().unwrap_or(&0) - largest.iter().min().unwrap_or(&0)
    }

    /// Each team's total of these strengths, in the seated roles.
    pub(super) fn totals(&self, strength: impl Fn(&Member) -> f64) -> Vec<f64> {
        let (mut totals, players) = (vec![0.0; self.shape.teams], self.players());
        for member in &self.members {
            totals[member.team] += (strength(member) + member.role_shift) * member.size as f64;
        }
        if players < self.shape.seats() {
            let mean = totals.iter().sum::<f64>() / players as f64;
            totals.iter_mut().for_each(|total| *total += mean * self.shape.team_size as f64);
            self.members.iter().for_each(|member| totals[member.team] -= mean * member.size as f64);
        }
        totals
    }

    /// The people in each team.
    pub(super) fn head_counts(&self) -> Vec<usize> {
        let mut heads = vec![0; self.shape.teams];
        self.members.iter().for_each(|member| heads[member.team] += member.size);
        heads
    }

    /// How many players are not seated in a favourite role.
    pub(super) fn off_role(&self) -> usize {
        self.members.iter().map(|member| member.off_role).sum()
    }

    /// Makes a ticket the first member, and its team the first team.
    pub(super) fn lead_with(&mut self, ticket: usize) {
        let place = self.tickets().position(|other| other == ticket).unwrap_or_default();
        self.members[..=place].rotate_right(1);
        let first = self.members[0].team;
        for member in self.members.iter_mut().filter(|m| m.team == 0 || m.team == first) {
            member.team = first - member.team;
        }
    }

    /// Gives a team's players their roles, as is due after any change to it. False if they do not
    /// fit.
    pub(super) fn seat(&mut self, team: usize, roles: Option<&Roles>, steps: &mut usize) -> bool {
        let Some(roles) = roles else { return true };
        *steps += self.members.len() / 4;
        let mut seating = Seating::new(roles, u64::MAX);
        let fits = self.team(team).all(|ticket| seating.add_ticket(ticket));
        *steps += seating.steps();
        if !fits {
            return false;
        }
        let mut rest = seating.given();
        *steps += rest.len();
        for member in self.members.iter_mut().filter(|member| member.team == team) {
            let given;
            (given, rest) = rest.split_at(member.size);
            member.role_shift = roles.rating_shift(member.ticket, given);
            member.off_role = roles.off_role(member.ticket, given);
        }
        true
    }

    pub(super) fn seat_all(&mut self, roles: Option<&Roles>, steps: &mut usize) -> bool {
        roles.is_none() || (0..self.shape.teams).all(|team| self.seat(team, roles, steps))
    }

    pub(super) fn team(&self, team: usize) -> impl Iterator<Item = usize> {
        self.members.iter().filter(move |member| member.team == team).map(|member| member.ticket)
    }

    /// Takes the tickets and proposes the match, as [`Seekers::propose`] does, with its teams,
    /// bots and roles. Seats get the property `role`, and bots the players' mean `rating`.
    pub(super) fn propose<'o>(
        &self,
        seekers: &mut Seekers,
        roles: Option<&Roles>,
        output: &'o mut Output,
    ) -> Proposal<'o> {
        let mut tickets: Vec<_> = self.tickets().collect();
        let mut proposal = seekers.propose(&tickets, output);
        let bots = self.shape.seats() - self.players();
        let seated = |m: &Member| (seekers[m.ticket].rating + m.role_shift) * m.size as f64;
        let rating = match bots {
            0 => f64::NAN,
            _ => self.members.iter().map(seated).sum::<f64>() / self.players() as f64,
        };
        for team in 0..self.shape.teams {
            tickets.clear();
            tickets.extend(self.team(team));
            proposal.team(&tickets);
            if bots == 0 && roles.is_none() {
                continue;
            }
            let mut names =
                roles.map(|roles| roles.assign(&tickets)).unwrap_or_default().into_iter();
            let players = tickets.iter().flat_map(|&ticket| seekers.parties().players(ticket));
            for (player, role) in players.zip(&mut names) {
                proposal.player_property(player, "role", role);
            }
            for _ in tickets.iter().map(|&t| seekers[t].size).sum()..self.shape.team_size {
                let mut bot = proposal.bot(team);
                if let Some(role) = names.next() {
                    bot.property("role", role);
                }
                if rating.is_finite() {
                    bot.property("rating", rating);
                }
            }
        }
        if bots > 0 {
            proposal
                .explain("bots", bots as f64)
                .note("bots fill the seats left empty at max_wait");
        }
        proposal.explain("premade_gap", self.premade_gap() as f64);
        proposal
    }
}

#[inline]
pub(super) fn extremes(numbers: impl Iterator<Item = f64>) -> (f64, f64) {
    numbers.fold((f64::INFINITY, f64::NEG_INFINITY), |(lowest, highest), number| {
        (lower(number, lowest), higher(number, highest))
    })
}
