//! The fill order of teams, and evening them out.

use std::cmp::Reverse;

use super::searcher::Searcher;
use crate::{
    lineup::Lineup,
    rule_set::{Size, TOLERANCE},
};

/// Evening out a match that is made may go this far over the search's limit.
const BALANCING_FUEL: u64 = 60_000_000;

/// Lowest first: teams under their minimum, then those with the most free places, then the first.
pub(super) fn fill_rank(team: usize, lineup: &Lineup, limits: &[Size]) -> impl Ord + use<> {
    let (size, limit) = (lineup.sizes()[team], limits[team]);
    (size >= limit.min, Reverse(limit.max.saturating_sub(size)), team)
}

/// The teams that have room for so many players.
pub(super) fn with_room(
    players: usize,
    lineup: &Lineup,
    limits: &[Size],
) -> impl Iterator<Item = usize> {
    (0..limits.len()).filter(move |&team| lineup.sizes()[team] + players <= limits[team].max)
}

/// Two tickets, each with its team, and how good their swap is: lower is better.
struct Swap([(usize, usize); 2], (f64, f64));

impl Searcher<'_> {
    /// Places tickets in the fill order, larger parties first. One that finds no room is left out.
    pub(super) fn in_fill_order(&mut self, tickets: &mut [usize], limits: &[Size]) -> Lineup {
        let (mut lineup, crowd) = (self.start(), self.crowd);
        self.judge.spend(tickets.len() * (400 + 50 * limits.len()));
        tickets.sort_by_key(|&ticket| Reverse(crowd.size(ticket)));
        for &mut ticket in tickets {
            let teams = with_room(crowd.size(ticket), &lineup, limits);
            if let Some(team) = teams.min_by_key(|&team| fill_rank(team, &lineup, limits)) {
                lineup.add(ticket, team, crowd);
            }
        }
        lineup
    }

    /// Narrows the gap between the teams' means, until no swap does so and keeps the match valid.
    pub(super) fn balance(&mut self, lineup: &mut Lineup, attribute: usize) {
        self.limit = self.limit.max(self.judge.spent + BALANCING_FUEL);
        while self.swap_closer(lineup, attribute, 0.0, usize::MAX).is_some() {}
    }

    /// Makes the best of the first `tries` swaps that bring the teams' means closer and keep the
    /// penalty within `ceiling`. Gives the new penalty.
    pub(super) fn swap_closer(
        &mut self,
        lineup: &mut Lineup,
        attribute: usize,
        ceiling: f64,
        tries: usize,
    ) -> Option<f64> {
        let mut swaps = self.closing_swaps(lineup, attribute);
        for _ in 0..tries {
            self.judge.spend(500 + 40 * swaps.len());
            let is_better = |a: &usize, b: &usize| {
                let (a, b) = (swaps[*a].1, swaps[*b].1);
                a.0.total_cmp(&b.0).then_with(|| a.1.total_cmp(&b.1))
            };
            let best = (0..swaps.len()).min_by(is_better).filter(|_| !self.is_exhausted())?;
            let Swap([a, b], _) = swaps.swap_remove(best);
            lineup.swap(a, b, self.crowd);
            let penalty = self.judge.penalty(lineup, ceiling);
            if penalty <= ceiling {
                return Some(penalty);
            }
            lineup.swap((a.0, b.1), (b.0, a.1), self.crowd);
        }
        None
    }

    /// The swaps of two tickets of one size that narrow the gap, or leave fewer teams at its ends.
    fn closing_swaps(&mut self, lineup: &Lineup, attribute: usize) -> Vec<Swap> {
        let (crowd, sizes) = (self.crowd, lineup.sizes());
        let sum = |party| crowd.sum(party, attribute);
        let mean = |(team, parties): (usize, &Vec<usize>)| {
            parties.iter().copied().map(sum).sum::<f64>() / sizes[team] as f64
        };
        let means = Vec::from_iter(lineup.teams().iter().enumerate().map(mean));
        let mut ranked = Vec::from_iter((0..means.len()).filter(|&team| sizes[team] > 0));
        ranked.sort_by(|&a, &b| means[a].total_cmp(&means[b]));
        let (mut swaps, &[lowest, .., highest]) = (Vec::new(), &ranked[..]) else {
            return Vec::new();
        };
        let (low, high) = (means[lowest], means[highest]);
        // Rounding must not pass for progress, or two tickets could change places for ever.
        let margin = TOLERANCE + 1e-13 * low.abs().max(high.abs());
        let tickets = |team: usize| {
            let tickets = lineup.teams()[team].iter().filter(|&&party| party < crowd.tickets);
            Vec::from_iter(tickets.map(|&ticket| (ticket, crowd.size(ticket), sum(ticket))))
        };
        let tickets = Vec::from_iter((0..means.len()).map(tickets));
        let with_highest = ranked[..ranked.len() - 1].iter().map(|&team| (team, highest));
        let with_lowest = ranked[1..ranked.len() - 1].iter().map(|&team| (lowest, team));
        for (under, over) in with_highest.chain(with_lowest) {
            let mut others = ranked.iter().filter(|&&team| team != under && team != over);
            let floor = others.clone().next().map_or(f64::INFINITY, |&team| means[team]);
            let roof = others.next_back().map_or(f64::NEG_INFINITY, |&team| means[team]);
            self.judge.spend(600 + 25 * tickets[under].len() * tickets[over].len());
            // Moving more than this would put the two teams further apart than the whole gap.
            let most = 2.0 * (high - low) * sizes[under].min(sizes[over]) as f64;
            for &(weaker, size, less) in &tickets[under] {
                for &(stronger, other_size, more) in &tickets[over] {
                    let moved = more - less;
                    if moved.abs() > most || moved <= 0.0 || size != other_size {
                        continue;
                    }
                    let raised = means[under] + moved / sizes[under] as f64;
                    let lowered = means[over] - moved / sizes[over] as f64;
                    let (bottom, top) = (raised.min(lowered), raised.max(lowered));
                    let gap = top.max(roof) - bottom.min(floor);
                    self.judge.spend(150);
                    if gap < high - low - margin || (bottom > low + margin && top < high - margin) {
                        swaps.push(Swap([(weaker, under), (stronger, over)], (gap, top - bottom)));
                    }
                }
            }
        }
        self.judge.spend(1500 + 200 * lineup.players());
        swaps
    }
}
