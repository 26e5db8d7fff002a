//! The choices that are made before a match is drafted: its age, its region, and what it shares.

use super::{
    plan::Plan,
    searcher::Searcher,
    traits::{Age, Trait, Who},
};
use crate::rule_set::Aggregation;

/// One set of choices.
pub(super) struct Venture {
    pub(super) age: f64,
    pub(super) region: Option<usize>,
    /// What they ask of every candidate.
    pub(super) traits: Vec<Trait>,
}

/// Every set of choices for one anchor, numbered from the most promising.
pub(super) struct Ventures {
    ages: Vec<f64>,
    /// Whether a candidate must itself have reached the age.
    needs_wait: bool,
    /// For each of the plan's shared lists, the anchor's texts.
    texts: Vec<Vec<u32>>,
    /// Each with how far down their own regions candidates may have it.
    regions: Vec<Option<(usize, usize)>>,
}

impl Ventures {
    /// `stages` are those that the pool's tickets have reached, latest first.
    pub(super) fn new(plan: &Plan, stages: &[f64], searcher: &mut Searcher) -> Self {
        let (set, crowd, request) = (searcher.set, searcher.crowd, searcher.judge.request());
        let by_oldest = set.algorithm.oldest_sets_age;
        let own = request.game.map_or_else(|| crowd.waits[request.anchor], |game| game.wait);
        let own = set.stage_at(own);
        let mut ages = match request.assumed_age {
            Some(age) => vec![age],
            None if by_oldest && request.game.is_none() => vec![own],
            None if by_oldest => stages.iter().map(|stage| stage.max(own)).collect(),
            None => stages.iter().map(|stage| stage.min(own)).collect(),
        };
        ages.dedup();
        // The last has the most candidates, so it comes second.
        if let [_, later @ ..] = &mut ages[..] {
            later.rotate_right(later.len().min(1));
        }
        let merged = |&(attribute, _, by)| {
            let mut texts = Vec::new();
            crowd.merge(request.anchor, attribute, by, &mut texts);
            searcher.dice.shuffle(&mut texts);
            texts
        };
        let texts: Vec<Vec<u32>> = plan.shared.iter().map(merged).collect();
        let regions = regions(plan, searcher);
        let items = stages.len() + regions.len() + texts.iter().map(Vec::len).sum::<usize>();
        searcher.judge.spend(1500 + 200 * items);
        Self { ages, needs_wait: !by_oldest && request.assumed_age.is_none(), texts, regions }
    }

    pub(super) fn count(&self) -> usize {
        let lengths = self.texts.iter().map(|texts| texts.len().max(1));
        lengths.chain([self.ages.len(), self.regions.len()]).fold(1, usize::saturating_mul)
    }

    /// `None` if the anchor itself is not up to it, or if an earlier one is the same.
    pub(super) fn get(
        &self,
        mut number: usize,
        plan: &Plan,
        searcher: &mut Searcher,
    ) -> Option<Venture> {
        searcher.judge.spend(500 + 100 * plan.shared.len());
        let mut choose = |count: usize| {
            let choice = number % count.max(1);
            number /= count.max(1);
            choice
        };
        let age = self.ages[choose(self.ages.len())];
        let mut traits =
            Vec::from_iter((self.needs_wait && age > 0.0).then(|| Trait::Waited(Age::new(age))));
        for (texts, &(attribute, rule, by)) in self.texts.iter().zip(&plan.shared) {
            let choice = choose(texts.len());
            let who = if by == Aggregation::Union { Who::Somebody } else { Who::Everybody };
            if rule.bounds.at(age).0 > 0.0 {
                traits.push(Trait::Has { attribute, text: Some(*texts.get(choice)?), who });
            } else if choice > 0 {
                return None;
            }
        }
        let region = self.regions[choose(self.regions.len())];
        if let Some((region, rank)) = region {
            let (near, anchor) =
                (Trait::Near { region, rank, age: Age::new(age) }, searcher.judge.request().anchor);
            traits.push(near.is_of(anchor, plan, searcher).then_some(near)?);
        }
        Some(Venture { age, region: region.map(|(region, _)| region), traits })
    }
}

fn regions(plan: &Plan, searcher: &Searcher) -> Vec<Option<(usize, usize)>> {
    let (request, needs_region) = (searcher.judge.request(), !plan.latencies.is_empty());
    let own = request.game.and_then(|game| game.regions.clone());
    let by_rank = searcher.set.algorithm.prefers_fastest_region && own.is_none();
    if !needs_region && !by_rank {
        return vec![None];
    }
    let fastest = own.unwrap_or_else(|| searcher.crowd.pings.fastest(request.anchor));
    let mut regions = Vec::new();
    for rank in [0, 1, 2, 4, 8].into_iter().filter(|&rank| by_rank && rank < fastest.len()) {
        regions.extend(fastest[..=rank].iter().map(|&region| Some((region, rank))));
    }
    if needs_region {
        regions.extend(fastest.iter().map(|&region| Some((region, usize::MAX))));
    } else {
        regions.push(None);
    }
    regions
}
