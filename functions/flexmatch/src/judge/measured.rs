//! The verdicts of `distance`, `comparison` and `collection` rules.

use super::{
    Case,
    values::{Values, extremes},
    verdict::{Tally, Verdict},
};
use crate::rule_set::{Check, Counting, Leaf, Measured, Operation, Reference, TOLERANCE, Trend};

/// Room for the values of one rule at a time.
pub(super) struct Scales {
    measured: Values,
    reference: Values,
    /// By text. Each use takes numbers above all earlier ones, so nothing is ever cleared.
    marks: Vec<u64>,
    last_mark: u64,
}

impl Scales {
    pub(super) fn new(texts: usize) -> Self {
        let (measured, reference) = Default::default();
        Self { measured, reference, marks: vec![0; texts], last_mark: 0 }
    }

    /// Also gives the fuel that it took.
    pub(super) fn judge(&mut self, rule: &Measured, case: Case) -> (Verdict, usize) {
        let (reference, bounds) = (rule.reference.at(case.age), rule.bounds.at(case.age));
        let (mut tally, mut fuel, players) = (Tally::new(), 400, (case.lineup, case.crowd));
        let settled = Trend { has_closed_lists: true, ..Trend::default() };
        let mut reference_trend = settled;
        if let Some(expression) = reference.expression() {
            fuel += self.reference.evaluate(expression, players, None);
            reference_trend = if case.is_partial { expression.trend } else { settled };
        }
        for measurement in &rule.measurements {
            if let Reference::Literal { numbers, texts, .. } = reference {
                let literals = if measurement.leaf == Leaf::Text { texts } else { numbers };
                self.reference.items.clear();
                literals.iter().for_each(|&literal| self.reference.items.push(literal));
            }
            let merge = if let Check::Collection(_, merge) = rule.check { merge } else { None };
            fuel += self.measured.evaluate(measurement, players, merge);
            let trends =
                (if case.is_partial { measurement.trend } else { settled }, reference_trend);
            let is_text = measurement.leaf == Leaf::Text;
            let cost_each = match (rule.check, reference) {
                (Check::Collection(counting, _), _) => {
                    // An intersection of nobody's lists has no texts now, and will have some.
                    let can_grow = reference.expression().is_some_and(|expression| {
                        expression.is_plain() || self.reference.lists().next().is_none()
                    });
                    let may_rise = trends.1.may_rise || (case.is_partial && can_grow);
                    let reference = Trend { may_rise, ..trends.1 };
                    self.count(counting, bounds, (trends.0, reference), case.is_partial, &mut tally)
                }
                (Check::Comparison(operation), Reference::None) if trends.0.is_fixed() => {
                    self.among_themselves(operation, &mut tally)
                }
                (_, Reference::None) => 0,
                (check, _) => self.compare(check, bounds, trends, is_text, &mut tally),
            };
            fuel += cost_each * (self.measured.items.len() + self.reference.items.len());
        }
        (tally.verdict(if rule.check == Check::Distance { bounds.1 } else { 1.0 }), fuel)
    }

    /// Holds each measured value against each of the reference. Like the next two, it counts only
    /// the misses that the trends cannot undo, and gives its fuel for each value.
    fn compare(
        &mut self,
        check: Check,
        (least, most): (f64, f64),
        (own, other): (Trend, Trend),
        is_text: bool,
        tally: &mut Tally,
    ) -> usize {
        let references = &mut self.reference.items;
        let is_fixed = own.is_fixed() && other.is_fixed();
        if references.is_empty() || (is_text && !is_fixed) {
            return 0;
        }
        let (low, high) = extremes(references);
        let needs_nearest =
            is_fixed && (least > 0.0 || check == Check::Comparison(Operation::Unequal));
        if needs_nearest {
            references.sort_unstable_by(f64::total_cmp);
        }
        let (stays_high, stays_low) =
            (!own.may_fall && !other.may_rise, !own.may_rise && !other.may_fall);
        for &value in &self.measured.items {
            let above = if stays_high { value - low } else { f64::NEG_INFINITY };
            let below = if stays_low { high - value } else { f64::NEG_INFINITY };
            let furthest = if above > below { above } else { below };
            match check {
                Check::Comparison(Operation::Equal) if is_text => tally.require(furthest == 0.0),
                Check::Comparison(Operation::Equal) => tally.add(furthest),
                Check::Comparison(Operation::AtMost) => tally.add(above),
                Check::Comparison(Operation::AtLeast) => tally.add(below),
                Check::Comparison(Operation::Below) => tally.add_strictly(above),
                Check::Comparison(Operation::Above) => tally.add_strictly(below),
                Check::Distance if most.is_finite() => tally.add(furthest - most),
                _ => {}
            }
            if needs_nearest {
                let next = references.partition_point(|&reference| reference < value);
                let around = &references[next.saturating_sub(1)..references.len().min(next + 1)];
                let nearest = around.iter().map(|it| (it - value).abs()).fold(f64::MAX, f64::min);
                match check {
                    Check::Distance => tally.add(least - nearest),
                    _ => tally.require(nearest > TOLERANCE),
                }
            }
        }
        if needs_nearest { 300 } else { 50 }
    }

    fn among_themselves(&mut self, operation: Operation, tally: &mut Tally) -> usize {
        if operation == Operation::Equal {
            for list in self.measured.lists().map(|span| &self.measured.items[span]) {
                let (low, high) = extremes(list);
                let unlike =
                    |end: f64| list.iter().filter(|&it| (it - end).abs() > TOLERANCE).count();
                tally.add(if high - low > TOLERANCE {
                    unlike(low).min(unlike(high)) as f64
                } else {
                    0.0
                });
            }
            return 40;
        }
        self.measured.each_sorted(|list| {
            list.windows(2).for_each(|pair| tally.require(pair[1] - pair[0] > TOLERANCE));
        });
        250
    }

    /// Here a reference that may rise is one that may gain texts.
    fn count(
        &mut self,
        counting: Counting,
        (least, most): (f64, f64),
        (own, other): (Trend, Trend),
        is_partial: bool,
        tally: &mut Tally,
    ) -> usize {
        let (stays_low, stays_high) = match counting {
            Counting::Contains => (!is_partial, !own.may_fall),
            Counting::Intersection => (own.has_closed_lists, !is_partial),
            Counting::InReference => {
                (own.has_closed_lists && !other.may_rise, !own.may_fall && !other.may_fall)
            }
        };
        let least = if stays_low { least } else { f64::NEG_INFINITY };
        let most = if stays_high { most } else { f64::INFINITY };
        let mut judge = |count: usize| tally.add((least - count as f64).max(count as f64 - most));

        let Self { measured, reference, marks, last_mark } = self;
        let in_reference = *last_mark + 1;
        if counting == Counting::InReference {
            *last_mark = in_reference;
            reference.items.iter().for_each(|&text| marks[text as usize] = in_reference);
        }
        for group in measured.groups() {
            let lists = group.map(|list| measured.list(list));
            match counting {
                Counting::Contains => {
                    let wanted = reference.items[0];
                    judge(match measured.depth {
                        1 => measured.items.iter().filter(|&&text| text == wanted).count(),
                        _ => lists.filter(|list| list.contains(&wanted)).count(),
                    });
                }
                // Each list marks anew the texts that the one before it marked.
                Counting::Intersection => {
                    let mut common = None;
                    for list in lists {
                        let before = common.map(|_| *last_mark);
                        *last_mark += 1;
                        let counts = |mark| before.map_or(mark != *last_mark, |it| mark == it);
                        common = Some(mark_anew(list, marks, counts, *last_mark));
                    }
                    common.into_iter().for_each(&mut judge);
                }
                Counting::InReference => {
                    for list in lists {
                        *last_mark += 1;
                        let counts = |mark| (in_reference..*last_mark).contains(&mark);
                        judge(mark_anew(list, marks, counts, *last_mark));
                    }
                }
            }
        }
        50
    }
}

/// Gives a new mark to the texts whose mark `counts`, and says how many distinct ones those were.
#[inline]
fn mark_anew(list: &[f64], marks: &mut [u64], counts: impl Fn(u64) -> bool, new: u64) -> usize {
    let mut count = 0;
    for &text in list {
        if counts(marks[text as usize]) {
            marks[text as usize] = new;
            count += 1;
        }
    }
    count
}
