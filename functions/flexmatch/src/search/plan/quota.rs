use std::slice;

use crate::rule_set::{Check, Expression, Function, Measured, Operation, Reference};

/// A bound on the players who have a text, or who have a number that is 1 rather than 0.
#[derive(Clone, Copy)]
pub(crate) struct Quota<'a> {
    pub(super) rule: &'a Measured,
    pub(super) measurement: &'a Expression,
    pub(crate) attribute: usize,
}

impl Quota<'_> {
    /// The teams that are counted together with one, if it is counted at all.
    pub(crate) fn teams<'b>(&'b self, team: &'b usize) -> Option<&'b [usize]> {
        let Expression { teams, functions, .. } = self.measurement;
        teams.binary_search(team).ok()?;
        let are_joined = self.measurement.by_team && functions.contains(&Function::Flatten);
        Some(if are_joined { teams } else { slice::from_ref(team) })
    }

    /// The text, if it counts one, and the least and the most players.
    pub(crate) fn at(&self, age: f64) -> (Option<u32>, f64, f64) {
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
