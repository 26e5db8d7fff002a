//! The lineup that shows why a ticket has no match.

use std::{collections::BTreeSet, iter};

use super::{
    Effort, Search,
    exact::EXACT_UP_TO,
    pool::Pool,
    teams::{fill_rank, with_room},
};
use crate::{
    lineup::{Lineup, Request},
    rule_set::Size,
};

impl Search<'_> {
    /// The nearest that a ticket comes to a match. Where those whom the rules accept are too few,
    /// others make up the teams' minimums, and so show which rules stand in the way.
    pub(crate) fn witness(&mut self, ticket: usize, pool: &mut Pool, fuel: u64) -> Lineup {
        self.near_miss = None;
        self.searcher.judge.begin(Request::of(ticket));
        if pool.free > EXACT_UP_TO
            && let Some(found) = self.find(Request::of(ticket), pool, Effort::QUICK, fuel)
        {
            return found;
        }
        let (searcher, place) = (&mut self.searcher, self.plans.len() - 1);
        let (set, crowd, plan) = (searcher.set, searcher.crowd, &self.plans[place]);
        let age = crowd.waits[ticket];
        let limits = searcher.limits(age);
        let total = Size::total(&limits);
        let lane = pool.lane(place, plan, searcher);
        let mut walk = lane.unbounded(&lane.walk(ticket, f64::INFINITY, plan, searcher));
        let nearest = iter::from_fn(|| {
            lane.next(&mut walk, &[], plan, searcher).map(|place| lane.ticket(place))
        });
        let nearest = Vec::from_iter(nearest.take(3 * total.min + EXACT_UP_TO));

        let mut lineup = self.near_miss.take().unwrap_or_else(|| searcher.start());
        let region = crowd.pings.fastest(ticket).first().copied();
        let is_in_reach = |other: usize| {
            let age = if set.algorithm.oldest_sets_age { age } else { age.min(crowd.waits[other]) };
            plan.latencies.iter().all(|rule| {
                let ms = region.and_then(|region| crowd.pings.judged(other, region, rule.party));
                ms.is_some_and(|ms| rule.max.at(age).is_none_or(|most| ms <= most))
            })
        };
        let (in_reach, too_far): (Vec<_>, Vec<_>) =
            nearest.into_iter().partition(|&it| is_in_reach(it));
        let mut members = BTreeSet::from_iter(lineup.parties());
        for (tickets, is_choosy) in [&[ticket][..], &in_reach, &too_far]
            .into_iter()
            .flat_map(|it| [(it, true), (it, false)])
        {
            for &other in tickets {
                searcher.judge.spend(400 + 20 * limits.len());
                if members.contains(&other) || (other != ticket && lineup.misfit(&limits) == 0) {
                    continue;
                }
                searcher.judge.spend(500 + 100 * limits.len());
                let is_short =
                    |&team: &usize| other == ticket || lineup.sizes()[team] < limits[team].min;
                let mut teams =
                    Vec::from_iter(with_room(crowd.size(other), &lineup, &limits).filter(is_short));
                teams.sort_by_key(|&team| fill_rank(team, &lineup, &limits));
                for team in teams.into_iter().take(3) {
                    lineup.add(other, team, crowd);
                    if !is_choosy
                        || searcher.judge.doomed(&self.pruning, &lineup, (age, None)).is_none()
                    {
                        members.insert(other);
                        break;
                    }
                    lineup.remove(other, team, crowd);
                }
            }
        }
        lineup
    }
}
