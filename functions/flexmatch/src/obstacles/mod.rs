//! What keeps a ticket waiting, and the expansion that will help.

mod words;

use std::collections::BTreeMap;

use matchwright_sdk::{Output, Pool as Rows};

use self::words::Blocker;
use crate::{
    crowd::Reporters,
    lineup::{Lineup, Request},
    rule_set::{Size, TOLERANCE, Test},
    search::{Effort, Pool, Search},
};

/// Half is for looking ahead, which the last tickets go without.
const FUEL: u64 = 240_000_000;
/// Of a rule set's later stages, so many are tried.
const STAGES_TRIED: usize = 8;
const WINDOWS_SHOWN: usize = 8;
/// When no more are asked about, each gets a thorough search.
const FEW: usize = 16;
/// When more are, the tickets of one near match share its obstacle.
const MANY: usize = 100;

const OUT_OF_WORK: &str = "the search reached its limit for this round, and goes on in the next";

#[derive(Clone)]
struct Obstacle {
    text: String,
    clears_in: Option<f64>,
}

impl From<String> for Obstacle {
    fn from(text: String) -> Self {
        Self { text, clears_in: None }
    }
}

pub(crate) fn report(
    mut asked: Vec<usize>,
    pools: &[Rows],
    search: &mut Search,
    output: &mut Output,
) {
    let (set, crowd) = (search.searcher.set, search.searcher.crowd);
    asked.retain(|&ticket| !search.searcher.taken[ticket]);
    let effort = if asked.len() <= FEW { Effort::THOROUGH } else { Effort::QUICK };
    let end = search.searcher.judge.spent + FUEL;
    let windows = set.rules.iter().filter_map(|rule| {
        let mut bounds = rule.test.bounds().into_iter().rev();
        let (_, bound) = bounds.find(|(_, bound)| bound.step_at(f64::MAX).is_some())?;
        Some((&rule.name, bound))
    });
    let windows = Vec::from_iter(windows.take(WINDOWS_SHOWN));
    let mut indexes = Vec::from_iter(pools.iter().map(|_| None));
    let mut shared = BTreeMap::new();
    for (place, &ticket) in asked.iter().enumerate() {
        let left = end.saturating_sub(search.searcher.judge.spent);
        let fuel = left.saturating_sub(FUEL / 2) / (asked.len() - place) as u64;
        let obstacle = match pools.iter().position(|it| it.tickets.binary_search(&ticket).is_ok()) {
            None => "it is in none of the pools".to_owned().into(),
            Some(_) if left == 0 => shared.remove(&ticket).unwrap_or(OUT_OF_WORK.to_owned().into()),
            Some(own) => {
                let new = || Pool::new(&pools[own].tickets, &mut search.searcher);
                let pool = indexes[own].get_or_insert_with(new);
                let mut inquiry = Inquiry { ticket, pool, search, effort, fuel };
                match shared.remove(&ticket) {
                    Some(obstacle) => inquiry.of_its_own().unwrap_or(obstacle),
                    None => {
                        let (obstacle, lineup) = inquiry.obstacle();
                        let others =
                            lineup.iter().flat_map(Lineup::parties).filter(|_| asked.len() > MANY);
                        shared.extend(others.map(|other| (other, obstacle.clone())));
                        obstacle
                    }
                }
            }
        };
        search.searcher.judge.spend(8000);
        let mut waiting = output.report_waiting(ticket, obstacle.text);
        obstacle.clears_in.inspect(|&seconds| _ = waiting.clears_in(seconds));
        for (name, bound) in &windows {
            if let (Some(now), Some(last)) = (bound.at(crowd.waits[ticket]), bound.at(f64::MAX)) {
                waiting.window(name, *now).window_max(name, *last);
            }
        }
    }
}

struct Inquiry<'i, 'a> {
    ticket: usize,
    pool: &'i mut Pool,
    search: &'i mut Search<'a>,
    effort: Effort,
    fuel: u64,
}

impl Inquiry<'_, '_> {
    /// With the near match that shows it, if there is one.
    fn obstacle(&mut self) -> (Obstacle, Option<Lineup>) {
        let set = self.search.searcher.set;
        if let Some((lineup, age, stage)) = self.soonest_match() {
            return (self.until(stage, &lineup, age), Some(lineup));
        }
        if let Some(obstacle) = self.of_its_own() {
            return (obstacle, None);
        }
        let wait = self.search.searcher.crowd.waits[self.ticket];
        let needed = Size::total(&set.sizes_at(wait)).min;
        if self.pool.players < needed {
            return (words::too_few(set, self.pool.players, needed, wait).into(), None);
        }
        let lineup = self.search.witness(self.ticket, self.pool, self.fuel);
        let age = self.search.searcher.judge.true_age(&lineup);
        let mut blockers = self.blockers(&lineup, age);
        if blockers.is_empty() {
            return (OUT_OF_WORK.to_owned().into(), None);
        }
        for stage in self.stages_after(age) {
            let later = self.blockers(&lineup, stage);
            if later.is_empty() {
                return (self.until(stage, &lineup, age), Some(lineup));
            }
            // What waiting mends is not what the ticket waits for.
            if blockers.iter().any(|blocker| later.contains(blocker)) {
                blockers.retain(|blocker| later.contains(blocker));
            }
        }
        (words::unhelped(set, &blockers, age).into(), Some(lineup))
    }

    /// For a lineup of some age that will be valid at a later stage.
    fn until(&mut self, stage: f64, lineup: &Lineup, age: f64) -> Obstacle {
        let text =
            words::helped(self.search.searcher.set, &self.blockers(lineup, age), (age, stage));
        Obstacle { text, clears_in: Some(stage - age) }
    }

    /// The next ones, and the last.
    fn stages_after(&self, age: f64) -> impl Iterator<Item = f64> + use<> {
        let stages = &self.search.searcher.set.stages;
        let later = &stages[stages.partition_point(|&stage| stage <= age + TOLERANCE)..];
        let last = later.last().filter(|_| later.len() > STAGES_TRIED);
        Vec::from_iter(later.iter().take(STAGES_TRIED).chain(last).copied()).into_iter()
    }

    /// The match that an expansion will allow first if nobody leaves, with its age and that stage.
    fn soonest_match(&mut self) -> Option<(Lineup, f64, f64)> {
        let (set, start) = (self.search.searcher.set, self.search.searcher.judge.spent);
        let wait = self.search.searcher.crowd.waits[self.ticket];
        // A partner who came later has yet to reach the stages that this ticket has.
        let youngest = if set.algorithm.oldest_sets_age { wait } else { 0.0 };
        let mut soonest: Option<(Lineup, f64, f64)> = None;
        for stage in self.stages_after(youngest) {
            let left = (start + self.fuel).saturating_sub(self.search.searcher.judge.spent);
            if left == 0 || soonest.as_ref().is_some_and(|(_, age, at)| at - age <= stage - wait) {
                break;
            }
            let request = Request { assumed_age: Some(stage), ..Request::of(self.ticket) };
            let Some(lineup) = self.search.find(request, self.pool, self.effort, left / 2) else {
                continue;
            };
            let age = self.search.searcher.judge.true_age(&lineup);
            if stage > age
                && soonest.as_ref().is_none_or(|(_, other, at)| stage - age < at - other)
                && !self.blockers(&lineup, age).is_empty()
            {
                soonest = Some((lineup, age, stage));
            }
        }
        soonest
    }

    /// An obstacle that no other ticket has a part in.
    fn of_its_own(&mut self) -> Option<Obstacle> {
        let (set, crowd) = (self.search.searcher.set, self.search.searcher.crowd);
        let wait = crowd.waits[self.ticket];
        let blocker = self.blocker_alone(wait)?;
        if let Blocker::Rule(rule) = blocker
            && matches!(set.rules[rule].test, Test::Latency(_))
            && crowd.pings.reporters(self.ticket) != Reporters::All
        {
            return Some(words::without_pings(set, rule).into());
        }
        let stage = self.stages_after(wait).find(|&it| self.blocker_alone(it) != Some(blocker));
        let text = words::alone(set, blocker, wait, stage);
        Some(Obstacle { text, clears_in: stage.map(|stage| stage - wait) })
    }

    fn blocker_alone(&mut self, age: f64) -> Option<Blocker> {
        let (Search { searcher, pruning, .. }, ticket) = (&mut *self.search, self.ticket);
        let (set, crowd) = (searcher.set, searcher.crowd);
        searcher.judge.spend(1000 + 200 * set.teams.len() + 30 * set.rules.len());
        let is_latency =
            |&it: &usize| set.rules[it].binds && matches!(set.rules[it].test, Test::Latency(_));
        let latencies = Vec::from_iter((0..set.rules.len()).filter(is_latency));
        let regions = crowd.pings.fastest(ticket).into_iter().map(Some).chain([None]);
        let by_region = regions.map(|it| searcher.doomed_alone(&latencies, (ticket, 0), (age, it)));
        if let Some(rules) = by_region.collect::<Option<Vec<_>>>() {
            return Some(Blocker::Rule(rules[0]));
        }
        let teams =
            (0..set.teams.len()).filter(|&it| *set.teams[it].max.at(age) >= crowd.size(ticket));
        let by_team = teams.map(|it| searcher.doomed_alone(pruning, (ticket, it), (age, None)));
        let rules = by_team.collect::<Option<Vec<_>>>()?;
        let largest = (0..set.teams.len()).rev().max_by_key(|&team| set.teams[team].largest());
        rules.first().copied().map(Blocker::Rule).or(largest.map(Blocker::Team))
    }

    /// The team sizes that a lineup breaks at an age or else the rules, the most stubborn first.
    fn blockers(&mut self, lineup: &Lineup, age: f64) -> Vec<Blocker> {
        let Search { searcher, pruning, .. } = &mut *self.search;
        let (set, judge) = (searcher.set, &mut searcher.judge);
        judge.spend(3000 + 50 * set.rules.len() + 50 * set.teams.len());
        let limits = judge.limits(age).iter().zip(lineup.sizes()).enumerate();
        let teams = limits.filter(|(_, (limit, size))| !(limit.min..=limit.max).contains(size));
        let teams = Vec::from_iter(teams.map(|(team, _)| Blocker::Team(team)));
        let (fails, doomed) =
            (judge.failures(lineup, age), judge.doomed(pruning, lineup, (age, None)));
        let mut rules =
            Vec::from_iter((0..fails.len()).filter(|&it| fails[it] && set.rules[it].binds));
        rules.sort_by_key(|&rule| (Some(rule) != doomed, !set.rules[rule].is_regional));
        // Teams that are short fail rules about their sizes and means by the way.
        rules.retain(|&rule| {
            teams.is_empty() || Some(rule) == doomed || set.rules[rule].is_regional
        });
        rules.into_iter().map(Blocker::Rule).chain(teams).collect()
    }
}
