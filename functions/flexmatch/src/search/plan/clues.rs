//! What each rule adds to a plan.

use super::{Axis, Band, Plan, Quota, prunes};
use crate::{
    crowd::Crowd,
    rule_set::{
        Aggregation, Check, Counting, Expression, Function, Leaf, Measured, Operation, Reference,
        RuleSet, Source, Test,
    },
    search::traits::Who,
};

impl<'a> Plan<'a> {
    pub(super) fn add(&mut self, place: usize, set: &'a RuleSet, crowd: &Crowd) {
        let test = &set.rules[place].test;
        match test {
            Test::BatchDistance { attribute, is_text: true, .. } => {
                self.alike.push(Source::Text(*attribute));
                self.for_one.push(place);
            }
            &Test::BatchDistance { attribute, party, ref max, .. } => {
                self.bands.push(Band { attribute, party, distance: max, factor: 1.0 });
            }
            Test::Latency(rule) => {
                self.latencies.push(rule);
                self.for_some
                    .extend(rule.max_distance.values().any(Option::is_some).then_some(place));
            }
            Test::Measured(rule) => {
                let (alike_before, mut keeps_close) = (self.alike.len(), true);
                for measurement in &rule.measurements {
                    self.add_likeness(rule, measurement, set.teams.len());
                    keeps_close &= self.add_closeness(rule, measurement, set.teams.len());
                    self.add_quota(rule, measurement, crowd);
                }
                let is_met_by_lane = self.alike.len() - alike_before == rule.measurements.len();
                self.for_one.extend(prunes(test).then_some(place));
                self.for_some.extend((prunes(test) && !is_met_by_lane).then_some(place));
                self.kept_throughout.extend((keeps_close && !prunes(test)).then_some(place));
            }
            Test::Compound(_) | Test::Sort(_) => {}
        }
    }

    fn add_likeness(&mut self, rule: &'a Measured, measurement: &'a Expression, teams: usize) {
        let is_of_match = measurement.ignores_teams(teams);
        let all_references = |test: &dyn Fn(&Reference) -> bool| rule.reference.values().all(test);
        let is_none = |reference: &Reference| matches!(reference, Reference::None);
        let is_of_the_others = |reference: &Reference| {
            reference.expression().is_some_and(|other| {
                let has = |team| measurement.teams.contains(&team) || other.teams.contains(&team);
                other.is_plain() && other.source == measurement.source && (0..teams).all(has)
            })
        };
        match (rule.check, measurement.source) {
            _ if !measurement.is_plain() => {}
            (
                Check::Comparison(Operation::Equal),
                source @ (Source::Number(_) | Source::Text(_)),
            ) if (is_of_match && all_references(&is_none)) || all_references(&is_of_the_others) => {
                self.alike.push(source);
            }
            (Check::Comparison(Operation::Equal), Source::Text(attribute))
                if all_references(&is_none) =>
            {
                self.among_teammates.push((attribute, &measurement.teams, Who::Everybody));
            }
            (Check::Comparison(Operation::Unequal), Source::Text(attribute))
                if all_references(&is_none) =>
            {
                self.among_teammates.push((attribute, &measurement.teams, Who::Nobody));
            }
            (Check::Collection(Counting::Intersection, Some(merge)), Source::List(attribute))
                if is_of_match && measurement.depth == 2 =>
            {
                self.shared.push((attribute, rule, merge));
            }
            _ => {}
        }
    }

    /// Gives whether the rule keeps players' own values close.
    fn add_closeness(
        &mut self,
        rule: &'a Measured,
        measurement: &Expression,
        teams: usize,
    ) -> bool {
        let Source::Number(attribute) = measurement.source else { return false };
        let reference =
            rule.reference.at(0.0).expression().filter(|it| it.source == measurement.source);
        let has_most = rule.bounds.max.values().any(Option::is_some);
        let is_distance = rule.check == Check::Distance && has_most && reference.is_some();
        let caps_deviation = measurement.functions.contains(&Function::Stddev)
            && matches!(rule.check, Check::Comparison(Operation::AtMost | Operation::Below));
        if (is_distance || caps_deviation) && self.axis == Axis::Age {
            self.axis = Axis::Near(attribute, Aggregation::Avg);
        }
        let Some(reference) = reference else { return caps_deviation };
        if let Some(factor) = band_factor([measurement, reference], teams).filter(|_| is_distance) {
            let (party, distance) = (Aggregation::Avg, &rule.bounds.max);
            self.bands.push(Band { attribute, party, distance, factor });
        }
        let by_team = |it: &Expression, functions: &[Function]| {
            !it.ignores_teams(teams)
                && it.functions.first().is_some_and(|it| functions.contains(it))
        };
        let middles = [Function::Avg, Function::Median, Function::Sum];
        let is_of_means = by_team(measurement, &middles) || by_team(reference, &middles);
        if is_of_means {
            self.evened.get_or_insert((attribute, &rule.bounds.max));
        }
        let compares_extremes = by_team(measurement, &[Function::Min, Function::Max])
            && measurement.functions.first() == reference.functions.first();
        self.compares_extremes |= compares_extremes;
        is_distance
            && !compares_extremes
            && (!is_of_means || measurement.is_plain() || reference.is_plain())
    }

    fn add_quota(&mut self, rule: &'a Measured, measurement: &'a Expression, crowd: &Crowd) {
        let Some(attribute) = measurement.attribute() else { return };
        let counts_players = match rule.check {
            Check::Collection(Counting::Contains, _) => measurement.is_plain(),
            Check::Comparison(_) => {
                measurement.leaf == Leaf::Number
                    && matches!(
                        measurement.functions[..],
                        [Function::Sum] | [Function::Flatten, Function::Sum]
                    )
                    && crowd.columns[attribute].has_only_flags
            }
            _ => false,
        };
        if counts_players {
            self.quotas.push(Quota { rule, measurement, attribute });
        }
    }
}

/// How many times their distance from each other two expressions let a match's values be apart.
fn band_factor([a, b]: [&Expression; 2], teams: usize) -> Option<f64> {
    let is_end = |it: &Expression, end| {
        it.depth == 0 && it.functions.iter().all(|&it| it == end || it == Function::Flatten)
    };
    let are_ends = |low, high| is_end(low, Function::Min) && is_end(high, Function::Max);
    if a.teams.len() < teams || b.teams.len() < teams {
        None
    } else if are_ends(a, b) || are_ends(b, a) {
        Some(1.0)
    } else {
        (a.is_plain() || b.is_plain()).then_some(2.0)
    }
}
