//! Dividing a small lobby's tickets so that the teams are as even as can be.

use super::{
    Lobby,
    lists::{higher, lower},
    swaps::TIE,
    teammates::TeamRules,
};

/// The most tickets whose every split is tried: between two teams, and among more.
const EXACT_FOR_TWO_TEAMS: usize = 12;
const EXACT_FOR_MORE_TEAMS: usize = 9;

impl Lobby {
    /// Finds the best split that leaves the teams with as many people as they have. A lobby that is
    /// too large for that is equalised. Gives the steps taken.
    pub(super) fn split(&mut self, rules: &TeamRules) -> usize {
        let most = if self.shape.teams == 2 { EXACT_FOR_TWO_TEAMS } else { EXACT_FOR_MORE_TEAMS };
        if self.members.len() > most {
            return self.equalise(rules);
        }
        let mut heads = self.head_counts();
        heads.retain(|&heads| heads > 0);
        if heads.len() < 2 || self.members.len() == heads.len() {
            return 0;
        }
        self.mark(rules.marks);
        // Bots count as the mean, so measured from there they add nothing to a team.
        let total: f64 = self.members.iter().map(|member| member.total()).sum();
        let mean = total / self.seats_taken() as f64;
        let mut parties = [(0, 0.0); EXACT_FOR_TWO_TEAMS];
        for (party, member) in parties.iter_mut().zip(&self.members) {
            *party = (member.size, member.total() - mean * member.size as f64);
        }
        let mut bound = [0; EXACT_FOR_TWO_TEAMS];
        if let Some(roles) = rules.roles {
            bound.iter_mut().zip(self.tickets()).for_each(|(own, t)| *own = roles.bound_to(t));
        }
        let unplaced = (1 << self.members.len()) - 1;
        let mut search = Search {
            best: Merit::of(self, rules),
            least_crowding: if rules.marks.is_some() { self.least_crowding() } else { 0 },
            totals_vary: rules
                .roles
                .is_some_and(|roles| self.tickets().any(|t| roles.rates_by_role(t))),
            trial: self.clone(),
            chosen: [0; EXACT_FOR_TWO_TEAMS],
            steps: 0,
            lobby: self,
            parties,
            bound,
            heads,
            rules,
        };
        // The totals add up to 0, so it lies between the least and the greatest.
        search.open(Progress { team: 0, unplaced, rest: 0.0, low: 0.0, high: 0.0 });
        search.steps
    }
}

/// What splits are compared by, in this order. Less is better.
#[derive(Clone, Copy)]
struct Merit {
    crowding: u32,
    /// See [`TeamRules::cost`].
    cost: f64,
    premade_gap: usize,
    off_role: usize,
}

impl Merit {
    fn of(lobby: &Lobby, rules: &TeamRules) -> Self {
        let gap = lobby.team_gap() * lobby.shape.team_size as f64;
        Self::with_gap(lobby, rules, lobby.crowding(rules.marks), gap)
    }

    #[inline]
    fn with_gap(lobby: &Lobby, rules: &TeamRules, crowding: u32, gap: f64) -> Self {
        let (cost, premade_gap) = (rules.cost(lobby, gap), lobby.premade_gap());
        let off_role = if rules.roles.is_some() { lobby.off_role() } else { 0 };
        Self { crowding, cost, premade_gap, off_role }
    }

    #[inline]
    fn beats(self, other: Self) -> bool {
        if self.crowding != other.crowding {
            return self.crowding < other.crowding;
        }
        self.cost < other.cost - TIE
            || self.cost <= other.cost + TIE
                && (self.premade_gap, self.off_role) < (other.premade_gap, other.off_role)
    }
}

/// Tries every split. The first ticket not yet placed starts each team, so none comes up twice.
struct Search<'a> {
    lobby: &'a mut Lobby,
    rules: &'a TeamRules<'a>,
    /// That of `lobby`.
    best: Merit,
    /// No split has less.
    least_crowding: u32,
    /// Each member's size, and its total strength above the mean.
    parties: [(usize, f64); EXACT_FOR_TWO_TEAMS],
    /// Each member's [`Roles::bound_to`](super::Roles::bound_to).
    bound: [u64; EXACT_FOR_TWO_TEAMS],
    /// Whether the totals depend on the roles given, so that only seating a split tells its gap.
    totals_vary: bool,
    /// The people in each team that has any.
    heads: Vec<usize>,
    trial: Lobby,
    /// The members that were unplaced when each team was opened.
    chosen: [u32; EXACT_FOR_TWO_TEAMS],
    steps: usize,
}

/// Where a split stands when a team is opened.
#[derive(Clone, Copy)]
struct Progress {
    team: usize,
    /// A bit for each member, and their total strength.
    unplaced: u32,
    rest: f64,
    /// The least and the greatest total of the earlier teams.
    low: f64,
    high: f64,
}

impl Search<'_> {
    fn open(&mut self, at: Progress) {
        self.chosen[at.team] = at.unplaced;
        let (size, total) = self.parties[at.unplaced.trailing_zeros() as usize];
        let others = at.unplaced & (at.unplaced - 1);
        // Beside bots, teams differ in their people. The new team may be any that is left.
        for place in at.team..self.heads.len() {
            let heads = self.heads[place];
            if heads >= size && !self.heads[at.team..place].contains(&heads) {
                self.heads.swap(at.team, place);
                self.fill(&at, others, others, heads - size, total);
                self.heads.swap(at.team, place);
            }
        }
    }

    /// Fills the open team's `free` seats from the members in `choices`.
    fn fill(&mut self, at: &Progress, unplaced: u32, mut choices: u32, free: usize, total: f64) {
        self.steps += 1;
        if free == 0 {
            return self.close(at, unplaced, total);
        }
        while choices != 0 {
            let place = choices.trailing_zeros();
            choices &= choices - 1;
            let (size, added) = self.parties[place as usize];
            if let Some(free) = free.checked_sub(size) {
                self.fill(at, unplaced ^ 1 << place, choices, free, total + added);
            }
        }
    }

    #[inline]
    fn close(&mut self, at: &Progress, unplaced: u32, total: f64) {
        let (team, rest) = (at.team + 1, at.rest - total);
        let is_last = team + 1 == self.heads.len();
        let other = if is_last { rest } else { total };
        let (low, high) =
            (lower(at.low, lower(total, other)), higher(at.high, higher(total, other)));
        let gap = if self.totals_vary { 0.0 } else { high - low };
        let crowding = self.least_crowding;
        if !(Merit { crowding, cost: gap, premade_gap: 0, off_role: 0 }).beats(self.best) {
            return;
        }
        if self.overfills(at.unplaced ^ unplaced) || (is_last && self.overfills(unplaced)) {
            return;
        }
        if is_last {
            self.chosen[team] = unplaced;
            self.consider(gap);
        } else {
            self.open(Progress { team, unplaced, rest, low, high });
        }
    }

    /// Whether a team of these members plainly lacks the seats for their roles.
    #[inline]
    fn overfills(&mut self, mut members: u32) -> bool {
        let Some(roles) = self.rules.roles else { return false };
        let mut bound = 0;
        while members != 0 {
            bound += self.bound[members.trailing_zeros() as usize];
            members &= members - 1;
        }
        self.steps += 2;
        roles.overfills(bound)
    }

    /// Takes the split in `chosen` if it is the best so far. Its gap is at least `gap`.
    fn consider(&mut self, mut gap: f64) {
        if self.steps > self.trial.most_steps() {
            return;
        }
        let later_teams = &self.chosen[1..self.heads.len()];
        for (place, member) in self.trial.members.iter_mut().enumerate() {
            member.team = later_teams.iter().filter(|&set| set >> place & 1 == 1).count();
        }
        self.steps += self.trial.members.len();
        let crowding = self.trial.crowding(self.rules.marks);
        if crowding > self.best.crowding || !self.trial.seat_all(self.rules, &mut self.steps) {
            return;
        }
        if self.totals_vary {
            self.steps += self.trial.members.len() / 2;
            gap = self.trial.team_gap() * self.trial.shape.team_size as f64;
        }
        if crowding == self.best.crowding && gap > self.best.cost + TIE {
            return;
        }
        self.steps += self.trial.members.len() / 2;
        let merit = Merit::with_gap(&self.trial, self.rules, crowding, gap);
        if merit.beats(self.best) {
            self.best = merit;
            self.lobby.members.copy_from_slice(&self.trial.members);
        }
    }
}
