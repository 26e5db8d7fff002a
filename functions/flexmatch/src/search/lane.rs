//! A pool's tickets in one plan's order, with sets of bits that skip 64 useless ones at a time.

use std::{cmp::Ordering, collections::BTreeMap, ops::Range};

use super::{
    plan::{Axis, Plan},
    searcher::Searcher,
    traits::Trait,
};
use crate::{
    dice::scramble,
    rule_set::{Aggregation, Kind, Source},
};

/// Words of remembered traits, above which a lane forgets them. 4 MiB.
const MOST_SIEVE_WORDS: usize = 1 << 18;

pub(super) struct Lane {
    entries: Vec<Entry>,
    /// A bit for each entry, cleared once its ticket is found to be taken.
    open: Vec<u64>,
    sieves: Vec<Sieve>,
    sieve_of: BTreeMap<Trait, usize>,
}

#[derive(Clone, Copy)]
struct Entry {
    /// The same for tickets that are alike in all that they must be.
    group: u64,
    key: f64,
    party: usize,
}

/// For each word, the entries that were tested for a trait, and those that have it.
struct Sieve(Trait, Vec<(u64, u64)>);

impl Entry {
    fn of(party: usize, plan: &Plan, searcher: &Searcher) -> Self {
        let Searcher { set, crowd, .. } = *searcher;
        let leader = crowd.players(party).start;
        let group = plan.alike.iter().fold(0, |group, source| {
            let value = match *source {
                Source::Number(attribute) => crowd.columns[attribute].number(leader).to_bits(),
                Source::Text(attribute) => crowd.columns[attribute].texts(leader)[0].into(),
                _ => 0,
            };
            scramble(!group) ^ value
        });
        let key = match (plan.axis, set.sorts().next().filter(|_| plan.axis == Axis::Ranked)) {
            (Axis::Near(attribute, by), _) => crowd.number(party, attribute, by),
            (Axis::Sorted, _) => ordinal(party, set.algorithm.sorted_by[0], searcher),
            (_, Some(sort)) => searcher.sort_key(sort, party, (party, None)),
            _ => 0.0,
        };
        Self { group, key, party }
    }

    #[inline]
    fn compare(&self, other: &Self, plan: &Plan, searcher: &Searcher) -> Ordering {
        let by_later_attributes = || {
            let of = |party, &attribute| ordinal(party, attribute, searcher);
            let later = searcher.set.algorithm.sorted_by[1..].iter();
            let mut orders = later.map(|it| of(self.party, it).total_cmp(&of(other.party, it)));
            orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
        };
        (self.group.cmp(&other.group).then_with(|| self.key.total_cmp(&other.key)))
            .then_with(|| {
                if plan.axis == Axis::Sorted { by_later_attributes() } else { Ordering::Equal }
            })
            .then(self.party.cmp(&other.party))
    }
}

fn ordinal(party: usize, attribute: usize, searcher: &Searcher) -> f64 {
    match searcher.set.attributes[attribute].kind {
        Kind::Number => searcher.crowd.number(party, attribute, Aggregation::Avg),
        _ => searcher.crowd.text_rank(party, attribute),
    }
}

/// A way along a lane from one place, to the nearer side first.
#[derive(Clone)]
pub(super) struct Walk {
    bounds: Range<usize>,
    origin: (usize, f64),
    passed: Range<usize>,
    /// For each side, the word at its edge and that word's bits.
    edges: [(usize, u64); 2],
}

impl Walk {
    fn new(bounds: Range<usize>, origin: (usize, f64)) -> Self {
        Self { bounds, origin, passed: origin.0..origin.0, edges: [(usize::MAX, 0); 2] }
    }
}

impl Lane {
    pub(super) fn new(tickets: &[usize], plan: &Plan, searcher: &mut Searcher) -> Self {
        let free = tickets.iter().filter(|&&ticket| !searcher.taken[ticket]);
        let mut entries = Vec::from_iter(free.map(|&ticket| Entry::of(ticket, plan, searcher)));
        entries.sort_unstable_by(|a, b| a.compare(b, plan, searcher));
        let each_comparison = 60 + 60 * searcher.set.algorithm.sorted_by.len();
        let each =
            200 + 50 * plan.alike.len() + each_comparison * (entries.len() + 1).ilog2() as usize;
        searcher.judge.spent += each as u64 * entries.len() as u64;
        let mut open = vec![u64::MAX; entries.len() / 64];
        open.push((1 << (entries.len() % 64)) - 1);
        Self { entries, open, sieves: Vec::new(), sieve_of: BTreeMap::new() }
    }

    #[inline]
    pub(super) fn ticket(&self, place: usize) -> usize {
        self.entries[place].party
    }

    /// From a party, among those that are like it and at most `reach` away on the axis.
    pub(super) fn walk(&self, party: usize, reach: f64, plan: &Plan, searcher: &Searcher) -> Walk {
        let own = Entry::of(party, plan, searcher);
        let start =
            self.entries.partition_point(|it| (it.group, it.key) < (own.group, own.key - reach));
        let end =
            self.entries.partition_point(|it| (it.group, it.key) <= (own.group, own.key + reach));
        let is_before = |entry: &Entry| entry.compare(&own, plan, searcher).is_lt();
        let within = self.entries.get(start..end).unwrap_or_default();
        let offset = if plan.axis == Axis::Ranked { 0 } else { within.partition_point(is_before) };
        Walk::new(start..start + within.len(), (start + offset, own.key))
    }

    /// The same walk, over the whole lane.
    pub(super) fn unbounded(&self, walk: &Walk) -> Walk {
        Walk::new(0..self.entries.len(), walk.origin)
    }

    /// A walk within the same bounds, from anywhere.
    pub(super) fn elsewhere(&self, walk: &Walk, searcher: &mut Searcher) -> Walk {
        let place = walk.bounds.start + searcher.dice.below(walk.bounds.len().max(1));
        let key = self.entries.get(place).map_or(0.0, |entry| entry.key);
        Walk::new(walk.bounds.clone(), (place, key))
    }

    /// Call it only while no number of a sieve is kept.
    pub(super) fn limit_memory(&mut self) {
        if self.sieves.len() * (self.open.len() + 8) > MOST_SIEVE_WORDS {
            self.sieves.clear();
            self.sieve_of.clear();
        }
    }

    /// The number of the sieve that passes the tickets with a trait.
    pub(super) fn sieve(&mut self, wanted: Trait, searcher: &mut Searcher) -> usize {
        searcher.judge.spend(400);
        *self.sieve_of.entry(wanted).or_insert_with(|| {
            searcher.judge.spend(1000 + 20 * self.open.len());
            self.sieves.push(Sieve(wanted, vec![(0, 0); self.open.len()]));
            self.sieves.len() - 1
        })
    }

    #[inline]
    pub(super) fn passes(
        &mut self,
        place: usize,
        sieves: &[usize],
        plan: &Plan,
        searcher: &mut Searcher,
    ) -> bool {
        self.sift((place / 64, 1 << (place % 64)), sieves, plan, searcher) != 0
    }

    /// The place of the next free ticket that passes the sieves.
    pub(super) fn next(
        &mut self,
        walk: &mut Walk,
        sieves: &[usize],
        plan: &Plan,
        searcher: &mut Searcher,
    ) -> Option<usize> {
        loop {
            searcher.judge.spend(130);
            let (Range { start, end }, (origin, key)) = (walk.passed.clone(), walk.origin);
            let distance =
                |place: usize| ((self.entries[place].key - key).abs(), place.abs_diff(origin));
            let goes_up = match (start > walk.bounds.start, end < walk.bounds.end) {
                (false, false) => return None,
                (true, true) => distance(end) <= distance(start - 1),
                (_, can_go_up) => can_go_up,
            };
            let place = if goes_up { end } else { start - 1 };
            let (word, bit, edge) = (place / 64, place % 64, &mut walk.edges[usize::from(goes_up)]);
            if edge.0 != word {
                *edge = (word, self.sift((word, self.open[word]), sieves, plan, searcher));
            }
            let skipped = match goes_up {
                true => ((edge.1 >> bit).trailing_zeros() as usize).min(64 - bit),
                false => ((edge.1 << (63 - bit)).leading_zeros() as usize).min(bit + 1),
            };
            if goes_up {
                walk.passed.end += skipped.max(1);
            } else {
                walk.passed.start -= skipped.max(1);
            }
            if skipped == 0 {
                if !searcher.taken[self.ticket(place)] {
                    return Some(place);
                }
                self.open[word] &= !(1 << bit);
            }
        }
    }

    #[inline]
    fn sift(
        &mut self,
        (word, mut bits): (usize, u64),
        sieves: &[usize],
        plan: &Plan,
        searcher: &mut Searcher,
    ) -> u64 {
        searcher.judge.spend(30 + 40 * sieves.len());
        for &sieve in sieves {
            let Sieve(wanted, words) = &mut self.sieves[sieve];
            let (tested, passing) = &mut words[word];
            while bits & !*tested != 0 {
                let bit = (bits & !*tested).trailing_zeros() as usize;
                let ticket = self.entries[64 * word + bit].party;
                *passing |=
                    u64::from(!searcher.taken[ticket] && wanted.is_of(ticket, plan, searcher))
                        << bit;
                *tested |= 1 << bit;
            }
            bits &= *passing;
        }
        bits
    }
}
