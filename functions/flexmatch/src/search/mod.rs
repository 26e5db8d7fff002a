//! The search for one match around an anchor.
//!
//! A small pool is searched exactly. In a large one, the rules give *plans*, each of which keeps the
//! tickets in a *lane* where likely partners lie close. For an anchor, a *venture* chooses an age, a
//! region and the texts to share. A *draft* then fills the teams, and is *mended* until it is valid.

mod draft;
mod exact;
mod lane;
mod mend;
mod order;
mod plan;
mod pool;
mod searcher;
mod splits;
mod teams;
mod traits;
mod venture;
mod witness;

use self::{
    draft::{Draft, Taste},
    plan::{Axis, Plan},
    venture::Ventures,
};
pub(crate) use self::{exact::EXACT_UP_TO, pool::Pool, searcher::Searcher};
use crate::{
    crowd::Crowd,
    dice::Dice,
    lineup::{Lineup, Request},
    rule_set::{RuleSet, Size},
};

/// Up to so many free tickets, all are candidates. Beyond it, the nearest are.
const ALL_ARE_CANDIDATES: usize = 200;
/// Up to so many, a draft that falls just short is mended too.
const TIGHT: usize = 50;
/// What an exact search leaves for a bounded one, in case it cannot finish.
const RESERVED_FUEL: u64 = 60_000_000;
/// For an exact search that is not owed: of the last tickets of a large pool, or of many teams.
const OPTIONAL_EXACT_FUEL: u64 = 10_000_000;

/// How hard to try, with each plan.
#[derive(Clone, Copy)]
pub(crate) struct Effort {
    /// Ventures looked at in their order, and those of them that are drafted.
    looks: usize,
    drafts: usize,
    /// Further drafts, at random.
    retries: usize,
    /// Tickets that a draft may see turned down, besides two for each seat.
    refusals: usize,
    /// Changes in a row that may fail to mend a lineup.
    changes: usize,
}

impl Effort {
    pub(crate) const QUICK: Self =
        Self { looks: 12, drafts: 2, retries: 0, refusals: 30, changes: 6 };
    pub(crate) const THOROUGH: Self =
        Self { looks: 48, drafts: 3, retries: 6, refusals: 150, changes: 36 };
}

pub(crate) struct Search<'a> {
    pub(crate) searcher: Searcher<'a>,
    plans: Vec<Plan<'a>>,
    /// The rules that every match must pass, and that a partial one can fail for good.
    pub(crate) pruning: Vec<usize>,
    /// The fullest lineup that the last search drafted in vain.
    near_miss: Option<Lineup>,
}

impl<'a> Search<'a> {
    pub(crate) fn new(set: &'a RuleSet, crowd: &'a Crowd, mut dice: Dice) -> Self {
        let (plans, pruning) = (plan::plans(set, crowd, &mut dice), plan::pruning_rules(set));
        Self { searcher: Searcher::new(set, crowd, dice), plans, pruning, near_miss: None }
    }

    /// A valid match of free tickets, if one is found with about so much fuel.
    pub(crate) fn find(
        &mut self,
        request: Request<'a>,
        pool: &mut Pool,
        effort: Effort,
        fuel: u64,
    ) -> Option<Lineup> {
        let searcher = &mut self.searcher;
        let (start, is_plain) =
            (searcher.judge.spent, request.game.is_none() && request.assumed_age.is_none());
        searcher.judge.begin(request);
        searcher.judge.spend(500);
        self.near_miss = None;
        if pool.free <= EXACT_UP_TO {
            let is_owed = pool.is_small && searcher.set.teams.len() <= 3;
            let most = if is_owed {
                fuel.saturating_sub(RESERVED_FUEL).max(fuel / 4)
            } else {
                OPTIONAL_EXACT_FUEL.min(fuel / 2)
            };
            searcher.limit = start + most;
            let mut candidates = pool.free_tickets(searcher).to_vec();
            candidates
                .retain(|it| *it != request.anchor && !(is_plain && pool.lonely.contains(it)));
            if let Ok(found) = searcher.search_exactly(candidates, &self.pruning) {
                pool.lonely.extend((is_plain && found.is_none()).then_some(request.anchor));
                return found;
            }
        }
        searcher.limit = start + fuel;
        let mut best = None;
        for plan in 0..self.plans.len() {
            if self.follow(plan, pool, effort, &mut best) {
                break;
            }
        }
        best
    }

    /// Evens out the teams of the match that was just found, if the strategy is `balanced`.
    pub(crate) fn balance(&mut self, lineup: &mut Lineup) {
        if let Some(attribute) = self.searcher.set.algorithm.balanced {
            self.searcher.balance(lineup, attribute);
        }
    }

    /// Looks for a larger match than `best` with one plan. True when the search is over.
    fn follow(
        &mut self,
        plan: usize,
        pool: &mut Pool,
        effort: Effort,
        best: &mut Option<Lineup>,
    ) -> bool {
        let ventures = Ventures::new(&self.plans[plan], &pool.stages, &mut self.searcher);
        let has_sorts = self.searcher.set.sorts().next().is_some();
        let [first, second] = match has_sorts || pool.free <= ALL_ARE_CANDIDATES {
            true => [Taste::Preferred, Taste::Nearest],
            false => [Taste::Nearest, Taste::Random],
        };
        // Another draft is cheaper than long mending, and more often helps.
        let brief = Effort { changes: Effort::QUICK.changes, ..effort };
        let (count, mut looked, mut drafted) = (ventures.count(), 0, Vec::new());
        while looked < count.min(effort.looks) && drafted.len() < effort.drafts {
            if self.attempt((plan, &ventures, looked), (first, brief), pool, best) {
                drafted.push(looked);
            }
            looked += 1;
            if self.is_over(best) {
                return true;
            }
        }
        let owes_retry = looked < count || first == Taste::Preferred;
        for retry in 0..effort.retries.max(usize::from(owes_retry)) {
            // Without chance, the same match would be missed in every round.
            let dice = &mut self.searcher.dice;
            let (number, taste) = match drafted[..] {
                _ if best.is_some() && retry > 1 => break,
                [likeliest, ..] if retry == 0 && first == Taste::Preferred => (likeliest, second),
                _ if looked < count && (drafted.is_empty() || dice.below(2) == 0) => {
                    (looked + dice.below(count - looked), first)
                }
                [] => break,
                _ => (dice.pick(&drafted), dice.pick(&[second, Taste::Random, Taste::Random])),
            };
            self.attempt((plan, &ventures, number), (taste, effort), pool, best);
            if self.is_over(best) {
                return true;
            }
        }
        false
    }

    fn is_over(&mut self, best: &Option<Lineup>) -> bool {
        let judge = &mut self.searcher.judge;
        let is_full = |it: &Lineup| it.players() >= Size::total(judge.limits(judge.age(it))).max;
        best.as_ref().is_some_and(is_full) || self.searcher.is_exhausted()
    }

    /// Drafts one venture, and keeps the match if it is the largest yet. False if it had no chance.
    fn attempt(
        &mut self,
        (place, ventures, number): (usize, &Ventures, usize),
        (taste, effort): (Taste, Effort),
        pool: &mut Pool,
        best: &mut Option<Lineup>,
    ) -> bool {
        let (plan, searcher, free) = (&self.plans[place], &mut self.searcher, pool.free);
        let Some(venture) = ventures.get(number, plan, searcher) else { return false };
        let sorts_in_lane = usize::from(plan.axis != Axis::Age);
        let sorts_more = searcher.set.sorts().nth(sorts_in_lane).is_some();
        let lane = pool.lane(place, plan, searcher);
        let mut draft = Draft::new(searcher, lane, plan, &venture, taste);
        let (total, to_beat) = (draft.total(), best.as_ref().map_or(0, Lineup::players));
        let listed = match taste {
            Taste::Preferred if free <= ALL_ARE_CANDIDATES => usize::MAX,
            Taste::Preferred if sorts_more => 3 * total.max + 32,
            Taste::Random => 3 * total.max + 16,
            _ => 2 * total.max,
        };
        if draft.list(listed).min(total.max) < total.min.max(to_beat + 1)
            || !draft.fill(effort.refusals + 2 * total.max)
        {
            return false;
        }
        let (bench, mut lineup) = (draft.bench(), draft.lineup);
        // A short draft lacks tickets that the rules accept. Only a small pool is worth rearranging.
        let changes = match total.min.saturating_sub(lineup.players()) {
            0 => Some(effort.changes),
            1..=2 if effort.retries > 0 && free <= TIGHT && !bench.is_empty() => {
                Some(effort.changes / 2)
            }
            _ => None,
        };
        let evened = plan.evened.map(|(attribute, _)| attribute);
        let is_valid = changes.is_some_and(|it| searcher.mend(&mut lineup, bench, evened, it));
        let kept = if is_valid { best } else { &mut self.near_miss };
        if kept.as_ref().is_none_or(|kept| lineup.players() > kept.players()) {
            *kept = Some(lineup);
        }
        true
    }
}
