//! Whether a set of tickets has any valid split into three teams.
//!
//! Ten tickets have a million ways into three teams, too many to judge one by one. But a rule reads
//! only some of the teams, or cannot tell them apart, so most ways repeat a verdict that it has given.

use std::{array, iter};

use super::searcher::Searcher;
use crate::{
    lineup::Lineup,
    rule_set::{Rule, Size, Statement, Test},
};

pub(super) const TEAMS: usize = 3;
/// The bits that a key has for each team's tickets, for its rule and for its stage.
const FIELD: usize = 12;

/// Each team's tickets, as bits.
type Split = [usize; TEAMS];

pub(super) struct Splits {
    /// By bit.
    tickets: Vec<usize>,
    /// The rules that bind and look at teams, the latest to fail first. Those that depend on the
    /// region are left to the judge.
    rules: Vec<usize>,
    /// By rule.
    views: Vec<View>,
    /// For each stage that was met, and each set of tickets, which teams can consist of that set.
    stages: Vec<(f64, Vec<[bool; TEAMS]>)>,
    /// Keys, each with its verdict as the lowest bit. A new one displaces another of its hash.
    verdicts: Vec<u64>,
    lineup: Lineup,
}

/// What a rule sees of a split.
struct View {
    /// All bits for a team that it reads, and none for another.
    reads: Split,
    /// For each pair in [`PAIRS`], whether its verdict stays if they change places.
    twins: [bool; 3],
    ignores_teams: bool,
}

/// In an order that sorts three items.
const PAIRS: [(usize, usize); 3] = [(0, 1), (0, 2), (1, 2)];

impl View {
    fn of(rule: &Rule) -> Self {
        let named_by = |team| rule.test.expressions().map(move |it| it.teams.contains(&team));
        Self {
            reads: array::from_fn(|team| if named_by(team).any(|is| is) { usize::MAX } else { 0 }),
            twins: PAIRS.map(|(a, b)| named_by(a).eq(named_by(b))),
            ignores_teams: rule.ignores_teams,
        }
    }

    /// The same for all splits that the rule cannot tell apart.
    #[inline]
    fn key(&self, [a, b, c]: Split) -> u64 {
        if self.ignores_teams {
            return (a | b | c) as u64;
        }
        let sorted =
            |are_twins: bool, a: usize, b: usize| if are_twins && a > b { (b, a) } else { (a, b) };
        let (a, b, c) = (a & self.reads[0], b & self.reads[1], c & self.reads[2]);
        let (a, b) = sorted(self.twins[0], a, b);
        let (a, c) = sorted(self.twins[1], a, c);
        let (b, c) = sorted(self.twins[2], b, c);
        ((a as u64) << (2 * FIELD)) | ((b as u64) << FIELD) | c as u64
    }
}

/// The age at which splits are judged, and the place of its stage.
type At = (f64, usize);

impl Splits {
    pub(super) fn new(tickets: Vec<usize>, searcher: &mut Searcher) -> Self {
        let (all, slots) = (&searcher.set.rules, 4 << (2 * tickets.len()).min(18));
        searcher.judge.spend(8 * slots + 2000 * all.len());
        let counts = |rule: &Rule| rule.binds && !rule.ignores_teams && !rule.is_regional;
        Self {
            tickets,
            rules: (0..all.len()).filter(|&rule| counts(&all[rule])).collect(),
            views: all.iter().map(View::of).collect(),
            stages: Vec::new(),
            verdicts: vec![0; slots],
            lineup: Lineup::new(TEAMS),
        }
    }

    /// False if these tickets have no valid split, or if the search's fuel ends first.
    pub(super) fn may_suit(
        &mut self,
        tickets: usize,
        (age, limits): (f64, &[Size]),
        pruning: &[usize],
        searcher: &mut Searcher,
    ) -> bool {
        let stage = self.stage((age, limits), pruning, searcher);
        for first in subsets(tickets) {
            searcher.judge.spend(80);
            if !self.stages[stage].1[first][0] || searcher.is_exhausted() {
                continue;
            }
            searcher.judge.spend(70 << (tickets ^ first).count_ones());
            for second in subsets(tickets ^ first) {
                let (third, fits) = (tickets ^ first ^ second, &self.stages[stage].1);
                if fits[second][1]
                    && fits[third][2]
                    && self.passes([first, second, third], (age, stage), searcher)
                {
                    return true;
                }
            }
        }
        false
    }

    fn stage(
        &mut self,
        (age, limits): (f64, &[Size]),
        pruning: &[usize],
        searcher: &mut Searcher,
    ) -> usize {
        let stage = searcher.set.stage_at(age);
        if let Some(place) = self.stages.iter().position(|(known, _)| *known == stage) {
            return place;
        }
        let mut fits = vec![[false; TEAMS]; 1 << self.tickets.len()];
        for (tickets, fits) in fits.iter_mut().enumerate() {
            for (team, Size { min, max }) in limits.iter().enumerate() {
                self.line_up(array::from_fn(|it| if it == team { tickets } else { 0 }), searcher);
                fits[team] = (*min..=*max).contains(&self.lineup.players())
                    && !searcher.is_exhausted()
                    && (tickets == 0
                        || searcher.judge.doomed(pruning, &self.lineup, (age, None)).is_none());
            }
        }
        self.stages.push((stage, fits));
        self.stages.len() - 1
    }

    #[inline]
    fn passes(&mut self, split: Split, at: At, searcher: &mut Searcher) -> bool {
        for place in 0..self.rules.len() {
            let (rule, set) = (self.rules[place], searcher.set);
            let holds = match &set.rules[rule].test {
                Test::Compound(statement) => self.is_true(statement, split, at, searcher),
                _ => self.holds(rule, split, at, searcher),
            };
            if !holds {
                self.rules.swap(0, place);
                return false;
            }
        }
        true
    }

    fn is_true(&mut self, of: &Statement, split: Split, at: At, searcher: &mut Searcher) -> bool {
        searcher.judge.spend(60);
        let set = searcher.set;
        let mut is_true = |part: &Statement| self.is_true(part, split, at, searcher);
        match of {
            Statement::Not(inner) => !is_true(inner),
            Statement::And(parts) => parts.iter().all(is_true),
            Statement::Or(parts) => parts.iter().any(is_true),
            Statement::ExactlyOne(parts) => parts.iter().filter(|it| is_true(it)).count() == 1,
            // A compound binds by itself too, so it holds in every split that matters.
            &Statement::Rule(rule) => {
                set.rules[rule].binds || self.holds(rule, split, at, searcher)
            }
        }
    }

    #[inline]
    fn holds(&mut self, rule: usize, split: Split, at: At, searcher: &mut Searcher) -> bool {
        searcher.judge.spend(220);
        let (age, stage) = at;
        // No key is 0, which is an empty slot.
        let owner = (((stage + 1) << FIELD) | rule) as u64;
        let key = (owner << (TEAMS * FIELD)) | self.views[rule].key(split);
        let hash = key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40;
        let slot = hash as usize & (self.verdicts.len() - 1);
        if self.verdicts[slot] >> 1 != key {
            if searcher.is_exhausted() {
                return false;
            }
            self.line_up(split, searcher);
            let holds = searcher.judge.first_failing(&[rule], &self.lineup, age).is_none();
            self.verdicts[slot] = (key << 1) | u64::from(holds);
        }
        self.verdicts[slot] & 1 == 1
    }

    fn line_up(&mut self, split: Split, searcher: &mut Searcher) {
        self.lineup.clear();
        for (team, mut bits) in split.into_iter().enumerate() {
            while bits != 0 {
                self.lineup.add(self.tickets[bits.trailing_zeros() as usize], team, searcher.crowd);
                bits &= bits - 1;
            }
        }
        searcher.judge.spend(200 + 100 * (split[0] | split[1] | split[2]).count_ones() as usize);
    }
}

fn subsets(bits: usize) -> impl Iterator<Item = usize> {
    iter::successors(Some(bits), move |last| Some(last.checked_sub(1)? & bits))
}
