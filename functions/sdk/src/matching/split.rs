//! Dividing a lobby's tickets so that the teams are as even as can be. Each function gives the
//! steps that it took.

use super::{
    Lobby, Roles,
    lists::{higher, lower},
};

/// The most tickets whose every split is tried: between two teams, and among more.
const EXACT_FOR_TWO_TEAMS: usize = 12;
const EXACT_FOR_MORE_TEAMS: usize = 9;
/// Rounds of swaps for each team, at most.
const SWAP_ROUNDS: usize = 8;
/// Totals that differ by less than this are equal but for rounding.
const TIE: f64 = 1e-7;

impl Lobby {
    /// Finds the smallest team gap, and of equal ones the smallest premade gap. A lobby that is
    /// too large for that, or has empty seats, is equalised.
    pub(super) fn split(&mut self, roles: Option<&Roles>) -> usize {
        let most = if self.shape.teams == 2 { EXACT_FOR_TWO_TEAMS } else { EXACT_FOR_MORE_TEAMS };
        if self.members.len() > most || self.players() < self.shape.seats() {
            return self.equalise(roles);
        }
        if self.shape.teams < 2 || self.members.len() == self.shape.teams {
            return 0;
        }
        let mut search = Search {
            best: (self.team_gap() * self.shape.team_size as f64, self.premade_gap()),
            trial: self.clone(),
            chosen: [0; EXACT_FOR_TWO_TEAMS],
            steps: 0,
            roles,
            lobby: self,
        };
        let rest = search.trial.members.iter().map(|member| member.total()).sum();
        let unplaced = (1 << search.trial.members.len()) - 1;
        search.open(Progress { team: 0, unplaced, rest, low: f64::MAX, high: f64::MIN });
        search.steps
    }

    /// Swaps parties of equal size between the strongest and the weakest team, while that brings
    /// the two closer.
    pub(super) fn equalise(&mut self, roles: Option<&Roles>) -> usize {
        let (mut totals, mut steps) = (self.totals(|member| member.strength), 0);
        let (mut givers, mut takers) =
            (Vec::with_capacity(self.members.len()), Vec::with_capacity(self.members.len()));
        for _ in 0..SWAP_ROUNDS * self.shape.teams {
            let (weak, strong) = weakest_and_strongest(&totals);
            for (team, places) in [(strong, &mut givers), (weak, &mut takers)] {
                places.clear();
                places.extend((0..self.members.len()).filter(|&at| self.members[at].team == team));
            }
            steps += (self.members.len() + givers.len() * takers.len()) / 4;
            let before = totals[strong];
            for &giver in &givers {
                let lead = totals[strong] - totals[weak];
                let Some((taker, moved)) = self.best_swap(giver, &takers, lead, roles) else {
                    continue;
                };
                self.swap_teams(giver, takers[taker]);
                takers[taker] = giver;
                (totals[strong], totals[weak]) = (totals[strong] - moved, totals[weak] + moved);
            }
            if totals[strong] == before {
                break;
            }
        }
        steps
    }

    /// The place in `takers` of the partner that leaves the least `lead`, and the strength moved.
    fn best_swap(
        &mut self,
        giver: usize,
        takers: &[usize],
        lead: f64,
        roles: Option<&Roles>,
    ) -> Option<(usize, f64)> {
        let (own, mut least, mut best) = (self.members[giver], lead.abs() - TIE, None);
        for (place, &taker) in takers.iter().enumerate() {
            let other = self.members[taker];
            let moved = own.total() - other.total();
            if own.size != other.size || (lead - 2.0 * moved).abs() >= least {
                continue;
            }
            self.swap_teams(giver, taker);
            if self.fits(own.team, roles) && self.fits(other.team, roles) {
                (least, best) = ((lead - 2.0 * moved).abs(), Some((place, moved)));
            }
            self.swap_teams(giver, taker);
        }
        best
    }

    fn swap_teams(&mut self, a: usize, b: usize) {
        (self.members[a].team, self.members[b].team) = (self.members[b].team, self.members[a].team);
    }

    pub(super) fn fits(&self, team: usize, roles: Option<&Roles>) -> bool {
        roles.is_none_or(|roles| roles.fit(&mut self.team(team)))
    }
}

pub(super) fn weakest_and_strongest(totals: &[f64]) -> (usize, usize) {
    (0..totals.len()).fold((0, 0), |(weak, strong), team| {
        (
            if totals[team] < totals[weak] { team } else { weak },
            if totals[team] > totals[strong] { team } else { strong },
        )
    })
}

/// Tries every split. The first ticket not yet placed starts each team, so none comes up twice.
struct Search<'a> {
    lobby: &'a mut Lobby,
    roles: Option<&'a Roles>,
    /// The gap in total strength, and the premade gap, of `lobby`.
    best: (f64, usize),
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
        let first = self.trial.members[at.unplaced.trailing_zeros() as usize];
        let others = at.unplaced & (at.unplaced - 1);
        self.fill(&at, others, others, self.trial.shape.team_size - first.size, first.total());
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
            let member = self.trial.members[place as usize];
            if let Some(free) = free.checked_sub(member.size) {
                self.fill(at, unplaced ^ 1 << place, choices, free, total + member.total());
            }
        }
    }

    #[inline]
    fn close(&mut self, at: &Progress, unplaced: u32, total: f64) {
        let (team, rest) = (at.team + 1, at.rest - total);
        let is_last = team + 1 == self.trial.shape.teams;
        let other = if is_last { rest } else { total };
        let (low, high) =
            (lower(at.low, lower(total, other)), higher(at.high, higher(total, other)));
        let (gap, premade_gap) = self.best;
        if high - low > gap + TIE || (high - low > gap - TIE && premade_gap == 0) {
            return;
        }
        if is_last {
            self.chosen[team] = unplaced;
            self.consider(high - low);
        } else {
            self.open(Progress { team, unplaced, rest, low, high });
        }
    }

    fn consider(&mut self, gap: f64) {
        let teams = self.trial.shape.teams;
        for (place, member) in self.trial.members.iter_mut().enumerate() {
            member.team = self.chosen[1..teams].iter().filter(|&set| set >> place & 1 == 1).count();
        }
        self.steps += self.trial.members.len();
        let premade_gap = self.trial.premade_gap();
        let better = gap < self.best.0 - TIE || premade_gap < self.best.1;
        if better && (0..teams).all(|team| self.trial.fits(team, self.roles)) {
            self.best = (gap, premade_gap);
            self.lobby.members.copy_from_slice(&self.trial.members);
        }
    }
}
