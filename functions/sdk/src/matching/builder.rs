//! Building a match of teams around one ticket.

use super::{
    Lobby, Obstacle, Roles, Seekers, Shape,
    bench::{Bench, Traits},
    lanes::Lanes,
    packing::Packing,
};
use crate::{Output, Proposal};

/// Searches share an allowance of steps, of about 100 units of fuel each: so many to start with,
/// and so many for each row passed. No pool can then exhaust a run's default fuel.
const FIRST_STEPS: u64 = 2_000_000;
const STEPS_PER_TICKET: u64 = 700;

/// Finds full teams for a ticket among the nearest that it may play with. Parties are never split.
pub struct LobbyBuilder {
    lanes: Lanes,
    traits: Traits,
    bench: Bench,
    prefer_premades: bool,
    steps_taken: u64,
}

/// A function's opinion of a [`Draft`].
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Verdict {
    /// It must not be played.
    Reject,
    /// It will do, at this cost, but look for a cheaper one.
    Keep(f64),
    /// It is good enough.
    Take,
}

/// Why no lobby was built.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shortfall {
    /// The run had no steps left for this ticket.
    Steps,
    /// Only this many players are in reach, the ticket's own included.
    Players(usize),
    /// Too few of the players in reach take this role.
    Role(String),
    /// The parties in reach do not add up to full teams.
    Fit,
    /// Every lobby was rejected.
    Rejected,
}

impl Shortfall {
    /// The one that came nearer to success.
    fn nearer(self, other: Self) -> Self {
        if self.progress() > other.progress() { self } else { other }
    }

    fn progress(&self) -> (u8, usize, &str) {
        match self {
            Self::Steps => (0, 0, ""),
            Self::Players(found) => (1, *found, ""),
            Self::Role(role) => (2, 0, role),
            Self::Fit => (3, 0, ""),
            Self::Rejected => (4, 0, ""),
        }
    }

    pub fn obstacle(&self, shape: Shape) -> Obstacle {
        Obstacle::new(match self {
            Self::Steps => "the queue is too crowded with tickets that do not fit together".into(),
            Self::Players(found) => format!("{found} of {} players are in reach", shape.seats()),
            Self::Role(role) => format!("too few players in reach take the role {role:?}"),
            Self::Fit => "the parties in reach do not fit together into full teams".into(),
            Self::Rejected => "no lobby in reach is good enough".into(),
        })
    }
}

/// A full lobby that is being judged, and can be improved first.
pub struct Draft<'a> {
    lobby: &'a mut Lobby,
    bench: &'a Bench,
    context: (&'a Seekers<'a>, &'a Traits),
    steps: &'a mut usize,
}

impl Draft<'_> {
    pub fn lobby(&self) -> &Lobby {
        self.lobby
    }

    /// Divides the tickets for the smallest team gap. That is exact for two teams of up to 12
    /// tickets in all, and for more teams of up to 9; larger lobbies are equalised.
    pub fn split(&mut self) {
        *self.steps += self.lobby.split(self.context.1.roles.as_ref());
    }

    /// Swaps parties of equal size between teams while that narrows the team gap.
    pub fn equalise(&mut self) {
        *self.steps += self.lobby.equalise(self.context.1.roles.as_ref());
    }

    /// Replaces tickets with like ones that were left out, to bring the team gap in `strengths`
    /// down to `enough`. Gives whether anything changed.
    pub fn substitute(&mut self, strengths: &[f64], enough: f64) -> bool {
        self.bench.substitute(self.lobby, self.context, strengths, enough, self.steps)
    }
}

impl LobbyBuilder {
    /// Tickets with near `values` play together, within their windows. Teams are balanced on
    /// `strengths`. Each has a finite number for every free ticket; usually both are the ratings.
    pub fn new(
        seekers: &Seekers,
        values: Vec<f64>,
        strengths: Vec<f64>,
        roles: Option<Roles>,
    ) -> Self {
        let traits = Traits { values, strengths, roles };
        let kinds: Vec<_> = seekers.tickets().map(|ticket| traits.kind(seekers, ticket)).collect();
        let lanes = Lanes::new(seekers, &traits.values, &kinds);
        Self { lanes, traits, bench: Bench::default(), prefer_premades: true, steps_taken: 0 }
    }

    /// Whether parties are spread over the teams, and set against their like. They are at first.
    pub fn prefer_premades(self, prefer_premades: bool) -> Self {
        Self { prefer_premades, ..self }
    }

    /// The cheapest of up to `tries` full lobbies around a free ticket, from the nearest of its
    /// lanes that has one.
    pub fn build(
        &mut self,
        seekers: &Seekers,
        anchor: usize,
        shape: Shape,
        tries: usize,
        judge: &mut dyn FnMut(&mut Draft) -> Verdict,
    ) -> Result<Lobby, Shortfall> {
        let mut shortfall = Shortfall::Steps;
        if seekers[anchor].size > shape.team_size {
            return Err(Shortfall::Fit);
        }
        for place in 0..self.lanes.of(anchor).len() {
            if self.steps_taken > FIRST_STEPS + STEPS_PER_TICKET * anchor as u64 {
                break;
            }
            self.gather(seekers, anchor, place, shape);
            match self.pack(seekers, shape, tries, judge) {
                Ok(lobby) => return Ok(lobby),
                Err(other) => shortfall = shortfall.nearer(other),
            }
        }
        Err(shortfall)
    }

    /// The fullest lobby around a free ticket that has a region, with a team gap of at most
    /// `max_team_gap`. Bots take the other seats.
    pub fn build_with_bots(
        &mut self,
        seekers: &Seekers,
        anchor: usize,
        shape: Shape,
        max_team_gap: f64,
    ) -> Lobby {
        let mut best = Lobby { shape, members: vec![self.traits.member(seekers, anchor, 0)] };
        // Bots come last in a run, after every ticket has had its own steps.
        let allowed = FIRST_STEPS + STEPS_PER_TICKET * seekers.tickets().len() as u64;
        for place in 0..self.lanes.of(anchor).len() {
            if self.steps_taken > allowed + (FIRST_STEPS + STEPS_PER_TICKET * anchor as u64) / 2 {
                break;
            }
            self.gather(seekers, anchor, place, shape);
            let mut lobby = self.bench.seat_some((seekers, &self.traits), shape);
            let mut steps = self.bench.tickets.len() * (shape.teams + lobby.members.len()) / 4;
            loop {
                steps += lobby.members.len() + lobby.split(self.traits.roles.as_ref());
                let distance =
                    |at: usize| (lobby.members[at].strength - lobby.members[0].strength).abs();
                let farthest =
                    (1..lobby.members.len()).max_by(|&a, &b| distance(a).total_cmp(&distance(b)));
                match farthest {
                    Some(at) if lobby.team_gap() > max_team_gap => lobby.members.remove(at),
                    _ => break,
                };
            }
            self.steps_taken += steps as u64;
            if lobby.players() > best.players() {
                best = lobby;
            }
        }
        best
    }

    /// Takes a lobby's tickets and proposes it, as [`Seekers::propose`] does, with its teams and
    /// bots and its `premade_gap`. Seats get the property `role`, and bots a `rating`.
    pub fn propose<'o>(
        &self,
        lobby: &Lobby,
        seekers: &mut Seekers,
        output: &'o mut Output,
    ) -> Proposal<'o> {
        lobby.propose(seekers, self.traits.roles.as_ref(), output)
    }

    fn gather(&mut self, seekers: &Seekers, anchor: usize, place: usize, shape: Shape) {
        let lane = self.lanes.of(anchor)[place];
        let steps =
            self.bench.gather((&mut self.lanes, lane), (seekers, &self.traits), anchor, shape);
        self.steps_taken += steps as u64;
    }

    fn pack(
        &mut self,
        seekers: &Seekers,
        shape: Shape,
        mut tries: usize,
        judge: &mut dyn FnMut(&mut Draft) -> Verdict,
    ) -> Result<Lobby, Shortfall> {
        let (bench, context) = (&self.bench, (seekers, &self.traits));
        if bench.players < shape.seats() {
            return Err(Shortfall::Players(bench.players));
        }
        let roles = self.traits.roles.as_ref();
        if let Some(role) = roles.and_then(|roles| roles.scarce(&bench.tickets, shape.teams)) {
            return Err(Shortfall::Role(role.into()));
        }
        let (mut best, mut least) = (Err(Shortfall::Fit), f64::INFINITY);
        let mut visit = |packed: &Lobby, steps: &mut usize| {
            let mut lobby = packed.clone();
            *steps += 20 + 2 * lobby.members.len();
            let verdict = judge(&mut Draft { lobby: &mut lobby, bench, context, steps });
            match verdict {
                Verdict::Take => best = Ok(lobby),
                Verdict::Keep(cost) if cost < least => (best, least) = (Ok(lobby), cost),
                _ if best.is_err() => best = Err(Shortfall::Rejected),
                _ => {}
            }
            tries = tries.saturating_sub(1);
            tries == 0 || matches!(verdict, Verdict::Take)
        };
        let steps = Packing::search(bench, context, shape, self.prefer_premades, &mut visit);
        self.steps_taken += steps as u64;
        best
    }
}
