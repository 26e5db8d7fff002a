//! Evening out a lobby of any size, by swapping parties of equal size between its teams.

use super::{
    Lobby,
    lobby::extremes,
    teammates::{Evenness, TeamRules},
};

/// Rounds of swaps for each team, at most.
const SWAP_ROUNDS: usize = 8;
/// Totals that differ by less than this are equal but for rounding.
pub(super) const TIE: f64 = 1e-7;

impl Lobby {
    /// Spreads marked players, narrows the team gap, and then looks after favourite roles. Gives the
    /// steps taken.
    pub(super) fn equalise(&mut self, rules: &TeamRules) -> usize {
        let mut steps = 0;
        self.mark(rules.marks);
        while rules.marks.is_some() && self.swap_marked(rules, &mut steps) {}
        self.narrow_gap(rules, &mut steps);
        // Evening out comes last. Among many teams it would bar the first step to all favourites.
        let plain = &TeamRules { evenness: Evenness::NONE, ..*rules };
        while rules.roles.is_some() && self.swap_for_favourites(plain, &mut steps) {}
        while rules.evenness.roles > 0.0
            && rules.roles.is_some()
            && self.off_role_gap() > 0
            && self.swap_for_favourites(rules, &mut steps)
        {}
        steps
    }

    /// Seating is dear in large teams whose players take many roles. Past this, none is tried.
    pub(super) fn most_steps(&self) -> usize {
        100_000 + 500 * self.members.len()
    }

    /// Swaps between the strongest and the weakest team, while that brings the two closer.
    fn narrow_gap(&mut self, rules: &TeamRules, steps: &mut usize) {
        let mut totals = self.totals(|member| member.strength);
        let (mut givers, mut takers) =
            (Vec::with_capacity(self.members.len()), Vec::with_capacity(self.members.len()));
        for _ in 0..SWAP_ROUNDS * self.shape.teams {
            let (weak, strong) = weakest_and_strongest(&totals);
            for (team, places) in [(strong, &mut givers), (weak, &mut takers)] {
                places.clear();
                places.extend((0..self.members.len()).filter(|&at| self.members[at].team == team));
            }
            *steps += (self.members.len() + givers.len() * takers.len()) / 4;
            let mut swapped = false;
            for &giver in &givers {
                let lead = totals[strong] - totals[weak];
                let Some(place) = self.best_swap(giver, &takers, lead, rules, steps) else {
                    continue;
                };
                let taker = std::mem::replace(&mut takers[place], giver);
                let moved = self.members[giver].total() - self.members[taker].total();
                swapped |= self.swap(giver, taker, rules, steps);
                (totals[strong], totals[weak]) = (totals[strong] - moved, totals[weak] + moved);
                if rules.roles.is_some() {
                    totals = self.totals(|member| member.strength);
                }
            }
            if !swapped {
                break;
            }
        }
    }

    /// The place in `takers` of the partner that leaves the least `lead`.
    fn best_swap(
        &self,
        giver: usize,
        takers: &[usize],
        lead: f64,
        rules: &TeamRules,
        steps: &mut usize,
    ) -> Option<usize> {
        let (own, mut least, mut best) = (&self.members[giver], lead.abs() - TIE, None);
        for (place, &taker) in takers.iter().enumerate() {
            let other = &self.members[taker];
            let mut left = (lead - 2.0 * (own.total() - other.total())).abs();
            if own.size != other.size || left >= least {
                continue;
            }
            if rules.bind() || own.marks != other.marks {
                // Players may have to change roles, and their ratings with them.
                let Some(trial) = self.swapped(giver, taker, rules, steps) else { continue };
                let totals = trial.totals(|member| member.strength);
                left = (totals[own.team] - totals[other.team]).abs();
            }
            if left < least {
                (least, best) = (left, Some(place));
            }
        }
        best
    }

    /// Makes a swap that spreads the marked players better, if there is one.
    fn swap_marked(&mut self, rules: &TeamRules, steps: &mut usize) -> bool {
        let counts = self.marks_by_team();
        for (a, own) in self.members.iter().enumerate().filter(|(_, own)| own.marks.any()) {
            *steps += self.members.len() / 2;
            for (b, other) in self.members.iter().enumerate() {
                if own.team != other.team
                    && own.size == other.size
                    && counts.eased_by_swapping(own, other)
                    && let Some(trial) = self.swapped(a, b, rules, steps)
                {
                    *self = trial;
                    return true;
                }
            }
        }
        false
    }

    /// Makes a swap that lowers [`TeamRules::cost`], or that puts more players in their favourite
    /// roles at the same cost, if there is one.
    fn swap_for_favourites(&mut self, rules: &TeamRules, steps: &mut usize) -> bool {
        let (totals, off_role) = (self.totals(|member| member.strength), self.off_role());
        let cost_of =
            |lobby: &Self| rules.cost(lobby, lobby.team_gap() * lobby.shape.team_size as f64);
        let ((low, high), cost) = (extremes(totals.iter().copied()), cost_of(self));
        let slack = (cost - (high - low)) / 2.0 + TIE;
        let within = |total: f64| (low - slack..=high + slack).contains(&total);
        for (a, own) in self.members.iter().enumerate().filter(|(_, own)| own.off_role > 0) {
            *steps += self.members.len() / 4;
            for (b, other) in self.members.iter().enumerate() {
                let moved = own.total() - other.total();
                if own.team != other.team
                    && own.size == other.size
                    && within(totals[own.team] - moved)
                    && within(totals[other.team] + moved)
                    && let Some(trial) = self.swapped(a, b, rules, steps)
                    && let saved = cost - cost_of(&trial)
                    && (saved > TIE || saved >= -TIE && trial.off_role() < off_role)
                {
                    *self = trial;
                    return true;
                }
            }
        }
        false
    }

    /// The lobby after a swap, if that keeps the rules, crowds marked players no more, and there
    /// are steps left.
    fn swapped(&self, a: usize, b: usize, rules: &TeamRules, steps: &mut usize) -> Option<Self> {
        if *steps > self.most_steps() {
            return None;
        }
        *steps += 8 + self.members.len();
        let mut trial = self.clone();
        let allowed = trial.swap(a, b, rules, steps)
            && (self.members[a].marks == self.members[b].marks
                || trial.crowding(rules.marks) <= self.crowding(rules.marks));
        allowed.then_some(trial)
    }

    /// Gives whether both teams keep the rules.
    fn swap(&mut self, a: usize, b: usize, rules: &TeamRules, steps: &mut usize) -> bool {
        let teams = [self.members[a].team, self.members[b].team];
        [self.members[b].team, self.members[a].team] = teams;
        !rules.bind() || teams.into_iter().all(|team| self.seat(team, rules, steps))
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
