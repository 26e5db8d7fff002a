//! What the rules say about where to look. A plan only guides a search: the judge decides.

mod clues;
mod quota;
mod ways;

use self::quota::Quota;
use super::traits::Who;
use crate::{
    crowd::Crowd,
    dice::Dice,
    rule_set::{
        Aggregation, Check, Counting, Latency, Measured, Reference, RuleSet, Source, Test, Timed,
    },
};

/// One set of rules to be met together, and the order in which to keep tickets for it.
#[derive(Clone, Default)]
pub(super) struct Plan<'a> {
    /// The rules that one ticket can fail for good in a team.
    pub(super) for_one: Vec<usize>,
    /// Those that a partial match can fail for good, though its lane and its bands allow it.
    pub(super) for_some: Vec<usize>,
    /// Those that more players could mend, but that are easiest to keep from the start.
    pub(super) kept_throughout: Vec<usize>,
    pub(super) latencies: Vec<&'a Latency>,
    /// What all of a match's players have alike.
    pub(super) alike: Vec<Source>,
    /// Text attributes, some teams, and who in each of those may have a teammate's text.
    pub(super) among_teammates: Vec<(usize, &'a [usize], Who)>,
    /// List attributes of which all must share a text, with the rule and how parties merge.
    pub(super) shared: Vec<(usize, &'a Measured, Aggregation)>,
    pub(super) bands: Vec<Band<'a>>,
    pub(super) quotas: Vec<Quota<'a>>,
    /// An attribute of which a rule compares the teams' means or sums, and the distance allowed.
    pub(super) evened: Option<(usize, &'a Timed<Option<f64>>)>,
    /// Whether a rule compares the teams' highest or lowest values, as one on premades does.
    pub(super) compares_extremes: bool,
    pub(super) axis: Axis,
}

/// A number in which no two tickets of a match can be far apart.
#[derive(Clone, Copy)]
pub(super) struct Band<'a> {
    pub(super) attribute: usize,
    pub(super) party: Aggregation,
    distance: &'a Timed<Option<f64>>,
    /// 2 if the distance is from a middle.
    factor: f64,
}

impl Band<'_> {
    pub(super) fn width(&self, age: f64) -> f64 {
        self.distance.at(age).map_or(f64::INFINITY, |distance| self.factor * distance)
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Axis {
    #[default]
    Age,
    /// Nearest first, by a number.
    Near(usize, Aggregation),
    /// Nearest first, in the order of `sortByAttributes`.
    Sorted,
    /// In the order of the first sort, which is the same for every anchor.
    Ranked,
}

/// The rules that bind alone, and that a partial match can fail for good in every region.
pub(super) fn pruning_rules(set: &RuleSet) -> Vec<usize> {
    (0..set.rules.len()).filter(|&it| set.rules[it].binds && prunes(&set.rules[it].test)).collect()
}

fn prunes(test: &Test) -> bool {
    let Test::Measured(rule) = test else { return matches!(test, Test::BatchDistance { .. }) };
    let is_free =
        |reference: &Reference| reference.expression().is_some_and(|it| it.trend.is_free());
    let only_wants_more = matches!(rule.check, Check::Collection(Counting::Contains, _))
        && rule.bounds.max.values().all(Option::is_none);
    !only_wants_more
        && rule.measurements.iter().any(|measurement| !measurement.trend.is_free())
        && !rule.reference.values().all(is_free)
}

/// A plan for each way through the compounds, and before it one in the order that the rule set asks
/// for, if that is another.
pub(super) fn plans<'a>(set: &'a RuleSet, crowd: &Crowd, dice: &mut Dice) -> Vec<Plan<'a>> {
    let asked_for = match set.sorts().next() {
        _ if !set.algorithm.sorted_by.is_empty() => Some(Axis::Sorted),
        Some(sort) if sort.map_key.is_some() => None,
        Some(sort) if !sort.by_distance => Some(Axis::Ranked),
        Some(sort) if !sort.is_descending => Some(Axis::Near(sort.attribute, sort.party)),
        _ => None,
    };
    let mut plans = Vec::new();
    for way in ways::through_compounds(set, dice) {
        let mut plan = Plan::default();
        way.into_iter().for_each(|rule| plan.add(rule, set, crowd));
        if let Some(band) = plan.bands.first() {
            plan.axis = Axis::Near(band.attribute, band.party);
        }
        match asked_for {
            Some(axis @ (Axis::Sorted | Axis::Near(..))) if plan.axis == Axis::Age => {
                plan.axis = axis
            }
            Some(axis) if axis != plan.axis => plans.push(Plan { axis, ..plan.clone() }),
            _ => {}
        }
        plans.push(plan);
    }
    plans
}
