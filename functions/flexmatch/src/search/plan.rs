//! What the rules say about where to look. A plan only guides a search: the judge decides.

use std::slice;

use crate::{
    crowd::Crowd,
    dice::Dice,
    rule_set::{
        Aggregation, Check, Counting, Expression, Function, Latency, Leaf, Measured, Operation,
        Reference, RuleSet, Source, Statement, Test, Timed,
    },
};

/// The ways through compound rules that one run follows. Other runs draw others.
const MOST_WAYS: usize = 6;

/// One set of rules to be met together, and the order in which to keep tickets for it.
#[derive(Clone, Default)]
pub(super) struct Plan<'a> {
    /// The rules that a partial match can fail for good. With a region, also `apart`.
    pub(super) pruning: Vec<usize>,
    /// The latency rules that compare tickets' pings.
    pub(super) apart: Vec<usize>,
    pub(super) latencies: Vec<&'a Latency>,
    /// What all of a match's players have alike.
    pub(super) alike: Vec<Source>,
    /// Text attributes that each of some teams has alike.
    pub(super) alike_in_team: Vec<(usize, &'a [usize])>,
    /// List attributes of which all must share a text, with the rule and how parties merge.
    pub(super) shared: Vec<(usize, &'a Measured, Aggregation)>,
    pub(super) bands: Vec<Band<'a>>,
    pub(super) quotas: Vec<Quota<'a>>,
    /// An attribute on which a rule compares teams.
    pub(super) evened: Option<usize>,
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

/// A bound on the players who have a text, or who have a number that is 1 rather than 0.
#[derive(Clone, Copy)]
pub(super) struct Quota<'a> {
    rule: &'a Measured,
    measurement: &'a Expression,
    pub(super) attribute: usize,
}

impl<'a> Quota<'a> {
    /// The teams that are counted together with one, if it is counted at all.
    pub(super) fn teams<'b>(&'b self, team: &'b usize) -> Option<&'b [usize]> {
        let Expression { teams, functions, .. } = self.measurement;
        teams.binary_search(team).ok()?;
        let are_joined = self.measurement.by_team && functions.contains(&Function::Flatten);
        Some(if are_joined { teams } else { slice::from_ref(team) })
    }

    /// The text, if it counts one, and the least and the most players.
    pub(super) fn at(&self, age: f64) -> (Option<u32>, f64, f64) {
        let (least, most) = self.rule.bounds.at(age);
        let Reference::Literal { numbers, texts, .. } = self.rule.reference.at(age) else {
            return (None, least, most);
        };
        match self.rule.check {
            Check::Comparison(Operation::Equal) => (None, numbers[0], numbers[0]),
            Check::Comparison(Operation::AtLeast) => (None, numbers[0], most),
            Check::Comparison(Operation::Above) => (None, numbers[0].floor() + 1.0, most),
            Check::Comparison(Operation::AtMost) => (None, least, numbers[0]),
            Check::Comparison(Operation::Below) => (None, least, numbers[0].ceil() - 1.0),
            _ => (texts.first().map(|&text| text as u32), least, most),
        }
    }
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
    let alone = (0..set.rules.len()).filter(|&rule| set.rules[rule].binds);
    let mut ways = vec![Vec::from_iter(alone)];
    for rule in &set.rules {
        if let Test::Compound(statement) = &rule.test {
            ways = combine(&ways, &ways_through(statement, true, dice), dice);
        }
    }
    let asked_for = match set.sorts().next() {
        _ if !set.algorithm.sorted_by.is_empty() => Some(Axis::Sorted),
        Some(sort) if sort.map_key.is_some() => None,
        Some(sort) if !sort.by_distance => Some(Axis::Ranked),
        Some(sort) if !sort.is_descending => Some(Axis::Near(sort.attribute, sort.party)),
        _ => None,
    };
    let mut plans = Vec::new();
    for mut way in ways {
        way.sort_unstable();
        way.dedup();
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

/// Sets of rules that hold when a statement does, or fails. Rules that must fail are left out.
fn ways_through(statement: &Statement, holds: bool, dice: &mut Dice) -> Vec<Vec<usize>> {
    match (statement, holds) {
        (Statement::Rule(rule), true) => vec![vec![*rule]],
        (Statement::Rule(_) | Statement::ExactlyOne(_), false) => vec![Vec::new()],
        (Statement::Not(inner), _) => ways_through(inner, !holds, dice),
        (Statement::And(parts), true) | (Statement::Or(parts), false) => {
            parts.iter().fold(vec![Vec::new()], |ways, part| {
                combine(&ways, &ways_through(part, holds, dice), dice)
            })
        }
        (Statement::And(parts) | Statement::Or(parts) | Statement::ExactlyOne(parts), _) => {
            let ways = parts.iter().flat_map(|part| ways_through(part, holds, dice)).collect();
            thin_out(ways, dice)
        }
    }
}

fn combine(ways: &[Vec<usize>], others: &[Vec<usize>], dice: &mut Dice) -> Vec<Vec<usize>> {
    let pairs = ways.iter().flat_map(|way| others.iter().map(move |other| (way, other)));
    let pairs = thin_out(pairs.collect(), dice).into_iter();
    pairs.map(|(way, other)| [&way[..], other].concat()).collect()
}

fn thin_out<T: PartialEq>(mut ways: Vec<T>, dice: &mut Dice) -> Vec<T> {
    ways.dedup();
    if ways.len() > MOST_WAYS {
        dice.shuffle(&mut ways);
        ways.truncate(MOST_WAYS);
    }
    ways
}

impl<'a> Plan<'a> {
    fn add(&mut self, place: usize, set: &'a RuleSet, crowd: &Crowd) {
        let test = &set.rules[place].test;
        self.pruning.extend(prunes(test).then_some(place));
        match test {
            Test::BatchDistance { attribute, is_text: true, .. } => {
                self.alike.push(Source::Text(*attribute));
            }
            &Test::BatchDistance { attribute, party, ref max, .. } => {
                self.bands.push(Band { attribute, party, distance: max, factor: 1.0 });
            }
            Test::Latency(rule) => {
                self.latencies.push(rule);
                self.apart.extend(rule.max_distance.values().any(Option::is_some).then_some(place));
            }
            Test::Measured(rule) => {
                for measurement in &rule.measurements {
                    self.add_likeness(rule, measurement, set.teams.len());
                    self.add_closeness(rule, measurement, set.teams.len());
                    self.add_quota(rule, measurement, crowd);
                }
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
                self.alike_in_team.push((attribute, &measurement.teams));
            }
            (Check::Collection(Counting::Intersection, Some(merge)), Source::List(attribute))
                if is_of_match && measurement.depth == 2 =>
            {
                self.shared.push((attribute, rule, merge));
            }
            _ => {}
        }
    }

    fn add_closeness(&mut self, rule: &'a Measured, measurement: &Expression, teams: usize) {
        let Source::Number(attribute) = measurement.source else { return };
        let reference =
            rule.reference.at(0.0).expression().filter(|it| it.source == measurement.source);
        let has_most = rule.bounds.max.values().any(Option::is_some);
        let is_distance = rule.check == Check::Distance && has_most && reference.is_some();
        let caps_deviation = measurement.functions.contains(&Function::Stddev)
            && matches!(rule.check, Check::Comparison(Operation::AtMost | Operation::Below));
        if (is_distance || caps_deviation) && self.axis == Axis::Age {
            self.axis = Axis::Near(attribute, Aggregation::Avg);
        }
        let Some(reference) = reference else { return };
        let is_of_teams = |it: &Expression| {
            let middles = [Function::Avg, Function::Median, Function::Sum];
            !it.ignores_teams(teams) && it.functions.iter().any(|it| middles.contains(it))
        };
        if is_of_teams(measurement) || is_of_teams(reference) {
            self.evened.get_or_insert(attribute);
        }
        let ends = |it: &Expression, end| {
            it.depth == 0 && it.functions.iter().all(|&it| it == end || it == Function::Flatten)
        };
        let spans = |low, high| ends(low, Function::Min) && ends(high, Function::Max);
        let are_whole = measurement.teams.len() == teams && reference.teams.len() == teams;
        let factor = match () {
            () if !is_distance || !are_whole => return,
            () if spans(measurement, reference) || spans(reference, measurement) => 1.0,
            () if measurement.is_plain() || reference.is_plain() => 2.0,
            () => return,
        };
        let (party, distance) = (Aggregation::Avg, &rule.bounds.max);
        self.bands.push(Band { attribute, party, distance, factor });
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
