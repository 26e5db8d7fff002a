//! The search of a small pool, through every set of tickets and every split into teams.

use std::cmp::Reverse;

use super::{
    searcher::Searcher,
    splits::{self, Splits},
    teams::{fill_rank, with_room},
};
use crate::{lineup::Lineup, rule_set::Size};

/// Tickets in a pool.
pub(crate) const EXACT_UP_TO: usize = 10;

/// A search that has used this much turns to [`Splits`], which costs some fuel to set up. Tests
/// turn to it sooner, so that brute force checks it on pools that they can afford.
const LONG: u64 = if cfg!(test) { 1 } else { 20_000_000 };

/// The search reached its limit before it had an answer.
pub(super) struct Exhausted;

impl Searcher<'_> {
    /// The valid match with the most players, and of those the one with the earliest candidates.
    /// When an age is assumed, the one that will reach it first.
    pub(super) fn search_exactly(
        &mut self,
        mut candidates: Vec<usize>,
        pruning: &[usize],
    ) -> Result<Option<Lineup>, Exhausted> {
        let (request, crowd) = (self.judge.request(), self.crowd);
        self.sort_candidates(&mut candidates, |ticket| ticket);
        let anchor = (request.anchor < crowd.tickets).then_some(request.anchor);
        // The earliest candidate has the highest bit, so larger sets of bits are preferred.
        let members = |bits: usize| {
            let chosen =
                candidates.iter().rev().enumerate().filter(move |(at, _)| bits >> at & 1 == 1);
            anchor.into_iter().chain(chosen.rev().map(|(_, &ticket)| ticket))
        };
        let teams = &self.set.teams;
        let fewest = teams.iter().filter_map(|team| team.min.values().min()).sum::<usize>();
        let fewest = if request.game.is_some() { request.seated().len() + 1 } else { fewest };
        let players =
            |bits| request.seated().len() + members(bits).map(|it| crowd.size(it)).sum::<usize>();
        let (all, most) = ((1 << candidates.len()) - 1, teams.iter().map(|it| it.largest()).sum());
        self.judge.spend(1000 + 100 * teams.len());
        if players(all) < fewest {
            return Ok(None);
        }

        let (mut lineup, mut sets) = (self.start(), Vec::new());
        for bits in (0..=all).filter(|&bits| (fewest..=most).contains(&players(bits))) {
            request.reset(&mut lineup, crowd);
            members(bits).for_each(|ticket| lineup.add(ticket, 0, crowd));
            self.judge.spend(2500 + 100 * (lineup.players() + lineup.teams().len()));
            let age = self.judge.true_age(&lineup);
            let soonest = request.assumed_age.map(|_| Reverse(age.to_bits()));
            let rank = (soonest, Reverse(lineup.players()), self.region_rank(&lineup));
            sets.push((rank, Reverse(bits), request.assumed_age.unwrap_or(age).to_bits()));
        }
        sets.sort_unstable();
        self.judge.spend(300 * all);

        let pruning = pruning.iter().copied().filter(|&rule| !self.set.rules[rule].ignores_teams);
        let pruning = Vec::from_iter(pruning);
        let (long_at, mut splits) = (self.judge.spent + LONG, None);
        let has_many_splits = teams.len() == splits::TEAMS && request.game.is_none();
        for ((_, Reverse(players), _), Reverse(bits), age) in sets {
            let age = f64::from_bits(age);
            let limits = self.limits(age);
            let total = Size::total(&limits);
            if !(total.min..=total.max).contains(&players) {
                continue;
            }
            request.reset(&mut lineup, crowd);
            members(bits).for_each(|ticket| lineup.add(ticket, 0, crowd));
            if has_many_splits && splits.is_none() && self.judge.spent >= long_at {
                let by_bit = candidates.iter().rev().copied().chain(anchor);
                splits = Some(Splits::new(by_bit.collect(), self));
            }
            let with_anchor = bits | (all + 1);
            if self.judge.suits_in_some_split(&lineup, age)
                && splits
                    .as_mut()
                    .is_none_or(|it| it.may_suit(with_anchor, (age, &limits), &pruning, self))
            {
                let mut tickets = Vec::from_iter(members(bits));
                let ideal = self.in_fill_order(&mut tickets, &limits);
                request.reset(&mut lineup, crowd);
                let (pruning, limits, ideal) = (&pruning[..], &limits[..], ideal.sizes());
                let mut split = Split { age, pruning, limits, ideal, best: None };
                self.place(&mut split, &mut lineup, &tickets, 0);
                if let Some((lineup, _)) = split.best {
                    return Ok(Some(lineup));
                }
            }
            if self.is_exhausted() {
                return Err(Exhausted);
            }
        }
        Ok(None)
    }

    /// With `fastestRegion`, how far down their regions some of a lineup's tickets have to go.
    fn region_rank(&mut self, lineup: &Lineup) -> usize {
        if !self.set.algorithm.prefers_fastest_region {
            return 0;
        }
        let (pings, anchor) = (&self.crowd.pings, self.judge.request().anchor);
        self.judge
            .spend(lineup.players() * pings.of(anchor).len() * (100 + 20 * pings.regions.len()));
        let worst = |region| {
            lineup.parties().try_fold(0, |worst, it| Some(pings.rank(it, region)?.max(worst)))
        };
        let regions = pings.of(anchor).iter().map(|ping| ping.region);
        regions.filter(|&it| pings.is_available[it]).filter_map(worst).min().unwrap_or(usize::MAX)
    }

    /// Tries the first ticket in each team, in the fill order. `excess` counts the players beyond
    /// the ideal sizes so far.
    fn place(&mut self, split: &mut Split, lineup: &mut Lineup, tickets: &[usize], excess: usize) {
        let (crowd, limits) = (self.crowd, split.limits);
        let Some((&ticket, later)) = tickets.split_first() else {
            if self.judge.passes_rules(lineup, split.age) {
                split.best = Some((lineup.clone(), excess));
            }
            return;
        };
        let (size, mut last_tried) = (crowd.size(ticket), None);
        let players_left: usize = later.iter().map(|&ticket| crowd.size(ticket)).sum();
        loop {
            self.judge.spend(200 + 70 * limits.len());
            let ranks =
                with_room(size, lineup, limits).map(|it| (fill_rank(it, lineup, limits), it));
            let next =
                ranks.filter(|rank| last_tried.as_ref().is_none_or(|last| rank > last)).min();
            let Some((_, team)) = next.as_ref().filter(|_| !self.is_exhausted()) else { return };
            let (team, before) = (*team, lineup.sizes()[*team]);
            last_tried = next;
            let beyond = |size: usize| size.saturating_sub(split.ideal[team]);
            let excess = excess + beyond(before + size) - beyond(before);
            // An empty team offers nothing new after an empty twin.
            let is_twin = |other: usize| {
                lineup.sizes()[other] == 0
                    && self.twins[other] == self.twins[team]
                    && limits[other] == limits[team]
            };
            if split.best.as_ref().is_some_and(|(_, least)| excess >= *least)
                || (before == 0 && (0..team).rev().any(is_twin))
            {
                continue;
            }
            lineup.add(ticket, team, crowd);
            if lineup.misfit(limits) <= players_left
                && (later.is_empty()
                    || self.judge.doomed(split.pruning, lineup, (split.age, None)).is_none())
            {
                self.place(split, lineup, later, excess);
            }
            lineup.remove(ticket, team, crowd);
        }
    }
}

/// The search for the valid split of one set of tickets that is nearest to the fill order.
struct Split<'a> {
    age: f64,
    pruning: &'a [usize],
    limits: &'a [Size],
    /// The teams' sizes in the fill order.
    ideal: &'a [usize],
    /// With its players beyond those sizes.
    best: Option<(Lineup, usize)>,
}
