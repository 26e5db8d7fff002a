//! The tickets of one match, and their teams.

use std::sync::Arc;

use super::{
    Roles, Seekers, Side,
    lists::{higher, lower},
    marks::MarkCounts,
    seating::Seating,
    teammates::TeamRules,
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
    pub(super) const MAX_SEATS: usize = 1000;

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
    /// The seats that it takes.
    pub size: usize,
    /// What each of its players adds to a team.
    pub strength: f64,
    /// What their ratings in the roles or the side that they are seated in add to `strength`.
    pub role_shift: f64,
    /// How many of them are not seated in a favourite role.
    pub off_role: u16,
    pub players: u16,
    /// As of the latest [`Lobby::mark`].
    pub marks: MarkCounts,
}

impl Member {
    #[inline]
    pub(super) fn new(seekers: &Seekers, ticket: usize, team: usize, strength: f64) -> Self {
        let (size, players) = (seekers[ticket].seats, seekers[ticket].size as u16);
        let marks = MarkCounts::default();
        Self { ticket, team, size, strength, role_shift: 0.0, off_role: 0, players, marks }
    }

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
    /// Where teams are not alike. The shape's `team_size` is then that of the largest.
    pub(super) sides: Option<Arc<[Side]>>,
}

impl Lobby {
    #[inline]
    pub(super) fn new(shape: Shape, members: Vec<Member>) -> Self {
        Self { shape, members, sides: None }
    }

    /// The ticket that the lobby was built around comes first.
    pub fn tickets(&self) -> impl ExactSizeIterator<Item = usize> + Clone {
        self.members.iter().map(|member| member.ticket)
    }

    pub fn shape(&self) -> Shape {
        self.shape
    }

    pub fn players(&self) -> usize {
        self.members.iter().map(|member| usize::from(member.players)).sum()
    }

    /// The seats that are not left for bots.
    pub fn seats_taken(&self) -> usize {
        self.members.iter().map(|member| member.size).sum()
    }

    pub fn has_bots(&self) -> bool {
        self.seats_taken() < self.seats()
    }

    fn seats(&self) -> usize {
        self.sides.as_deref().map_or(self.shape.seats(), Side::seats)
    }

    fn size_of(&self, team: usize) -> usize {
        self.sides.as_ref().map_or(self.shape.team_size, |sides| sides[team].size)
    }

    /// The mean, over the players, of a number that each ticket has.
    pub fn mean(&self, of: impl Fn(usize) -> f64) -> f64 {
        let total: f64 = self.members.iter().map(|m| of(m.ticket) * f64::from(m.players)).sum();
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
        if let Some(sides) = &self.sides {
            let means = totals.iter().zip(&**sides).map(|(total, side)| total / side.size as f64);
            let (weakest, strongest) = extremes(means);
            return strongest - weakest;
        }
        let (weakest, strongest) = extremes(totals.into_iter());
        (strongest - weakest) / self.shape.team_size as f64
    }

    /// By how many players the teams' largest parties differ. Sides are not compared.
    pub fn premade_gap(&self) -> usize {
        self.difference(1, |largest, member| largest.max(member.players))
    }

    /// By how many the teams' counts of players who are off their favourite role differ.
    pub fn off_role_gap(&self) -> usize {
        self.difference(0, |count, member| count + member.off_role)
    }

    /// The highest less the lowest of a count that each team has.
    #[inline]
    fn difference(&self, start: u16, add: impl Fn(u16, &Member) -> u16) -> usize {
        if self.sides.is_some() {
            return 0;
        }
        // Two teams are so usual that they are spared an allocation.
        let (mut two, mut many) = ([start; 2], Vec::new());
        let counts = match self.shape.teams {
            2 => &mut two[..],
            teams => {
                many.resize(teams, start);
                &mut many[..]
            }
        };
        self.members.iter().for_each(|m| counts[m.team] = add(counts[m.team], m));
        usize::from(counts.iter().max().unwrap_or(&0) - counts.iter().min().unwrap_or(&0))
    }

    /// Each team's total of these strengths, in the seated roles.
    pub(super) fn totals(&self, strength: impl Fn(&Member) -> f64) -> Vec<f64> {
        let (mut totals, players) = (vec![0.0; self.shape.teams], self.seats_taken());
        for member in &self.members {
            totals[member.team] += (strength(member) + member.role_shift) * member.size as f64;
        }
        if players < self.seats() {
            let mean = totals.iter().sum::<f64>() / players as f64;
            (0..totals.len()).for_each(|team| totals[team] += mean * self.size_of(team) as f64);
            self.members.iter().for_each(|member| totals[member.team] -= mean * member.size as f64);
        }
        totals
    }

    /// The seats that are taken in each team.
    pub(super) fn head_counts(&self) -> Vec<usize> {
        let mut heads = vec![0; self.shape.teams];
        self.members.iter().for_each(|member| heads[member.team] += member.size);
        heads
    }

    /// How many players are not seated in a favourite role.
    pub(super) fn off_role(&self) -> usize {
        self.members.iter().map(|member| usize::from(member.off_role)).sum()
    }

    /// If the team gap is over a limit, takes out the member that is least like the first.
    pub(super) fn drop_farthest(&mut self, max_team_gap: f64) -> Option<Member> {
        let strength = |at: usize| self.members[at].strength + self.members[at].role_shift;
        let distance = |at: usize| (strength(at) - strength(0)).abs();
        let farthest = (1..self.members.len()).max_by(|&a, &b| distance(a).total_cmp(&distance(b)));
        farthest.filter(|_| self.team_gap() > max_team_gap).map(|at| self.members.remove(at))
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
    /// fit, or if one avoids another.
    pub(super) fn seat(&mut self, team: usize, rules: &TeamRules, steps: &mut usize) -> bool {
        if rules.avoids.is_some_and(|avoids| avoids.within(self.team(team), steps)) {
            return false;
        }
        let Some(roles) = rules.roles else { return true };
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
            member.off_role = roles.off_role(member.ticket, given) as u16;
        }
        true
    }

    pub(super) fn seat_all(&mut self, rules: &TeamRules, steps: &mut usize) -> bool {
        !rules.bind() || (0..self.shape.teams).all(|team| self.seat(team, rules, steps))
    }

    pub(super) fn team(&self, team: usize) -> impl Iterator<Item = usize> + Clone {
        self.members.iter().filter(move |member| member.team == team).map(|member| member.ticket)
    }

    /// Takes the tickets and proposes the match, as [`Seekers::propose`] does, with its teams,
    /// bots and roles. Seats get their role or side as the property `role`, and bots the players'
    /// mean `rating`.
    pub(super) fn propose<'o>(
        &self,
        seekers: &mut Seekers,
        roles: Option<&Roles>,
        output: &'o mut Output,
    ) -> Proposal<'o> {
        let mut tickets: Vec<_> = self.tickets().collect();
        let mut proposal = seekers.propose(&tickets, output);
        let bots = self.seats() - self.seats_taken();
        let seated = |m: &Member| (seekers[m.ticket].rating + m.role_shift) * m.size as f64;
        let rating = match bots {
            0 => f64::NAN,
            _ => self.members.iter().map(seated).sum::<f64>() / self.seats_taken() as f64,
        };
        for team in 0..self.shape.teams {
            tickets.clear();
            tickets.extend(self.team(team));
            proposal.team(&tickets);
            if bots == 0 && roles.is_none() && self.sides.is_none() {
                continue;
            }
            let names = match &self.sides {
                Some(sides) => vec![&*sides[team].name; sides[team].size],
                None => roles.map(|roles| roles.assign(&tickets)).unwrap_or_default(),
            };
            let mut names = names.into_iter();
            let players = tickets.iter().flat_map(|&ticket| seekers.parties().players(ticket));
            for (player, role) in players.zip(&mut names) {
                proposal.player_property(player, "role", role);
            }
            for _ in tickets.iter().map(|&t| seekers[t].seats).sum()..self.size_of(team) {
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
        if seekers.any_alone && self.players() < self.seats_taken() {
            proposal.explain("unfilled_seats", (self.seats_taken() - self.players()) as f64);
        }
        if roles.is_some() {
            proposal.explain("off_role_gap", self.off_role_gap() as f64);
        }
        match &self.sides {
            Some(sides) => {
                proposal.property("team_names", Vec::from_iter(sides.iter().map(|side| &side.name)))
            }
            None => proposal.explain("premade_gap", self.premade_gap() as f64),
        };
        proposal
    }
}

#[inline]
pub(super) fn extremes(numbers: impl Iterator<Item = f64>) -> (f64, f64) {
    numbers.fold((f64::INFINITY, f64::NEG_INFINITY), |(lowest, highest), number| {
        (lower(number, lowest), higher(number, highest))
    })
}
