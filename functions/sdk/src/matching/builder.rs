//! Building a match of teams around one ticket.

use super::{
    Lobby, Roles, Seekers, Shape, Shortfall,
    bench::{Bench, Shelving, Traits},
    lanes::Lanes,
    marks::Marks,
    packing::Packing,
    spreading::{Spreading, Steps},
    target::Terms,
    teammates::{Evenness, TeamRules},
};
use crate::{Output, Proposal};

/// Searches share an allowance of steps, of about 100 units of fuel each: so many to start with,
/// and so many for each row passed. No pool can then exhaust a run's default fuel.
const FIRST_STEPS: u64 = 2_000_000;
const STEPS_PER_TICKET: u64 = 700;
/// Further steps for a run's few hard searches. Each may take a share of what is left.
const RESERVE: usize = 400_000;
const RESERVE_SHARES: usize = 8;
/// The steps that a lobby with bots may take to become fuller or more even, before the reserve.
const SPREADING_STEPS: usize = 300;

/// The steps that searches may have taken once they have come to this place among the tickets.
pub(super) fn steps_allowed(place: usize) -> u64 {
    FIRST_STEPS + STEPS_PER_TICKET * place as u64
}

/// As [`steps_allowed`], for lobbies with bots. They come last in a run, after every ticket has
/// had its own steps.
pub(super) fn steps_allowed_with_bots(seekers: &Seekers, anchor: usize) -> u64 {
    steps_allowed(seekers.tickets().len()) + steps_allowed(seekers.place(anchor)) / 2
}

/// Finds full teams for a ticket among the nearest that it may play with. Parties are never split.
pub struct LobbyBuilder {
    pub(super) lanes: Lanes,
    /// The same tickets with parties shelved by their roles, once that has been needed.
    lanes_by_roles: Option<Lanes>,
    pub(super) traits: Traits,
    pub(super) bench: Bench,
    /// By ticket, for those on the bench of a search for the cheapest lobby.
    pub(super) terms: Vec<Terms>,
    pub(super) prefer_premades: bool,
    pub(super) steps_taken: u64,
    /// The latest place, by wait, of a ticket that a lobby was to be built around.
    pub(super) rows_passed: usize,
    reserve: usize,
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

/// A full lobby that is being judged, and can be improved first.
pub struct Draft<'a> {
    lobby: &'a mut Lobby,
    bench: &'a Bench,
    context: (&'a Seekers<'a>, &'a Traits),
    rules: &'a TeamRules<'a>,
    steps: &'a mut usize,
}

impl Draft<'_> {
    pub fn lobby(&self) -> &Lobby {
        self.lobby
    }

    /// Divides the tickets so as to spread marked players, then for the smallest team gap, then the
    /// smallest premade gap, and then the most favourite roles. That is exact for two teams of up to 12 tickets in all, and for more
    /// teams of up to 9; larger lobbies are equalised.
    pub fn split(&mut self) {
        *self.steps += self.lobby.split(self.rules);
    }

    /// Swaps parties of equal size between teams while that narrows the team gap, or seats more
    /// players in their favourite roles without widening it.
    pub fn equalise(&mut self) {
        *self.steps += self.lobby.equalise(self.rules);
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
        let traits = Traits { values, strengths, roles, marks: None, evenness: Evenness::NONE };
        Self {
            lanes: traits.lanes(seekers, Shelving::BySize),
            lanes_by_roles: None,
            traits,
            bench: Bench::default(),
            terms: Vec::new(),
            prefer_premades: true,
            steps_taken: 0,
            rows_passed: 0,
            reserve: RESERVE,
        }
    }

    /// Whether parties are spread over the teams, and set against their like. They are at first.
    pub fn prefer_premades(self, prefer_premades: bool) -> Self {
        Self { prefer_premades, ..self }
    }

    /// Makes a split accept a team gap wider by `points` for each player by which it evens out the
    /// teams' counts of those off their favourite role, as long as the gap stays `within` a limit.
    pub fn even_out_roles(mut self, points: f64, within: f64) -> Self {
        self.traits.evenness = Evenness { roles: points, premades: 0.0, within };
        self
    }

    /// Makes a split spread these players over the teams, before it looks at the team gap.
    pub fn spread(mut self, marks: Option<Marks>) -> Self {
        self.traits.marks = marks;
        self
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
        if seekers[anchor].seats > shape.team_size {
            return Err(Shortfall::Fit);
        }
        self.rows_passed = self.rows_passed.max(seekers.place(anchor));
        for place in 0..self.lanes.of(anchor).len() {
            if self.steps_taken > steps_allowed(self.rows_passed) {
                break;
            }
            self.gather(seekers, anchor, place, shape, Shelving::BySize);
            let mut built = self.pack(seekers, shape, tries, false, judge);
            if self.may_hide_roles() && !matches!(built, Ok(_) | Err(Shortfall::Rejected)) {
                self.gather(seekers, anchor, place, shape, Shelving::ByRoles);
                built = self.pack(seekers, shape, tries, false, judge);
            }
            if matches!(built, Err(Shortfall::Undecided)) && self.has_reserve() {
                built = self.pack(seekers, shape, tries, true, judge);
            }
            match built {
                Ok(lobby) => return Ok(lobby),
                Err(other) => shortfall = shortfall.nearer(other),
            }
        }
        Err(shortfall)
    }

    /// The fullest lobby around a free ticket that has a region, with a team gap of at most
    /// `max_team_gap`. Its people are spread as evenly as their parties allow, and bots take the
    /// other seats.
    pub fn build_with_bots(
        &mut self,
        seekers: &Seekers,
        anchor: usize,
        shape: Shape,
        max_team_gap: f64,
    ) -> Lobby {
        let mut alone = Lobby::new(shape, vec![self.traits.member(seekers, anchor, 0)]);
        alone.seat(0, &self.traits.team_rules(None), &mut 0);
        let mut best = alone.clone();
        for place in 0..self.lanes.of(anchor).len() {
            if self.steps_taken > steps_allowed_with_bots(seekers, anchor) {
                break;
            }
            self.gather(seekers, anchor, place, shape, Shelving::BySize);
            if self.may_hide_roles() {
                self.gather(seekers, anchor, place, shape, Shelving::ByRoles);
            }
            let (mut lobby, tickets) = (alone.clone(), self.bench.anchor_first());
            let context = (seekers, &self.traits);
            self.charge(Spreading::improve(&mut lobby, &tickets, context, self.patience()));
            loop {
                self.charge(Spreading::even_out(
                    &mut lobby,
                    (seekers, &self.traits),
                    self.patience(),
                ));
                if !self.balance_with_bots(&mut lobby, seekers, max_team_gap) {
                    break;
                }
            }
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

    /// Splits a lobby, and drops the tickets farthest from the first until its team gap is allowed.
    /// Gives whether it dropped any.
    fn balance_with_bots(
        &mut self,
        lobby: &mut Lobby,
        seekers: &Seekers,
        max_team_gap: f64,
    ) -> bool {
        let rules = &self.traits.team_rules(self.bench.avoids(seekers));
        let (tickets, mut steps) = (lobby.members.len(), 0);
        lobby.seat_all(rules, &mut steps);
        loop {
            // One lobby must not use up a run's fuel, however many tickets it drops.
            if steps < 4 * lobby.most_steps() {
                steps += lobby.split(rules);
            }
            steps += lobby.members.len();
            let Some(dropped) = lobby.drop_farthest(max_team_gap) else { break };
            lobby.seat(dropped.team, rules, &mut steps);
        }
        self.steps_taken += steps as u64;
        lobby.members.len() < tickets
    }

    pub(super) fn has_reserve(&self) -> bool {
        self.reserve > RESERVE / RESERVE_SHARES
    }

    fn patience(&self) -> usize {
        SPREADING_STEPS + self.reserve / RESERVE_SHARES
    }

    fn charge(&mut self, steps: Steps) {
        let from_reserve = steps.further.saturating_sub(SPREADING_STEPS).min(self.reserve);
        self.reserve -= from_reserve;
        self.steps_taken += (steps.first + steps.further - from_reserve) as u64;
    }

    /// Whether parties in reach, with roles unlike those on the bench, may have been passed over.
    pub(super) fn may_hide_roles(&self) -> bool {
        self.traits.roles.is_some() && self.bench.left_parties_out
    }

    /// Fills the bench from the ticket's lane at `place`.
    pub(super) fn gather(
        &mut self,
        seekers: &Seekers,
        anchor: usize,
        place: usize,
        shape: Shape,
        shelving: Shelving,
    ) {
        let lanes = match shelving {
            Shelving::BySize => &mut self.lanes,
            Shelving::ByRoles => {
                self.lanes_by_roles.get_or_insert_with(|| self.traits.lanes(seekers, shelving))
            }
        };
        let (lane, context) = (lanes.of(anchor)[place], (seekers, &self.traits));
        self.steps_taken +=
            self.bench.gather((lanes, lane, shelving), context, anchor, shape) as u64;
    }

    /// What to say of a bench that has too few.
    pub(super) fn lack_of_players(&self) -> Shortfall {
        match &self.bench {
            bench if bench.left_avoided_out => Shortfall::Avoided,
            bench if bench.left_parties_out => Shortfall::Seats(bench.players),
            bench => Shortfall::Players(bench.players),
        }
    }

    /// The best lobby from the bench. A search `on_reserve` goes on for longer.
    pub(super) fn pack(
        &mut self,
        seekers: &Seekers,
        shape: Shape,
        mut tries: usize,
        on_reserve: bool,
        judge: &mut dyn FnMut(&mut Draft) -> Verdict,
    ) -> Result<Lobby, Shortfall> {
        let (bench, context) = (&self.bench, (seekers, &self.traits));
        if bench.players < shape.seats() {
            return Err(self.lack_of_players());
        }
        let roles = self.traits.roles.as_ref();
        let scarce =
            roles.and_then(|r| r.scarce(&bench.tickets, shape.teams, bench.roles_left_out));
        if let Some(role) = scarce {
            return Err(Shortfall::Role(role.into()));
        }
        let rules = &self.traits.team_rules(bench.avoids(seekers));
        let (mut best, mut least) = (Err(Shortfall::Fit), f64::INFINITY);
        let mut visit = |packed: &Lobby, steps: &mut usize| {
            let mut lobby = packed.clone();
            *steps += 20 + 2 * lobby.members.len();
            lobby.seat_all(rules, steps);
            let verdict = judge(&mut Draft { lobby: &mut lobby, bench, context, rules, steps });
            match verdict {
                Verdict::Take => best = Ok(lobby),
                Verdict::Keep(cost) if cost < least => (best, least) = (Ok(lobby), cost),
                _ if best.is_err() => best = Err(Shortfall::Rejected),
                _ => {}
            }
            tries = tries.saturating_sub(1);
            tries == 0 || matches!(verdict, Verdict::Take)
        };
        let extra = if on_reserve { self.reserve / RESERVE_SHARES } else { 0 };
        let (steps, shortfall) =
            Packing::search(bench, context, shape, self.prefer_premades, extra, &mut visit);
        let from_reserve = if on_reserve { steps.min(self.reserve) } else { 0 };
        self.reserve -= from_reserve;
        self.steps_taken += (steps - from_reserve) as u64;
        match best {
            Err(Shortfall::Fit) => Err(shortfall),
            best => best,
        }
    }
}
