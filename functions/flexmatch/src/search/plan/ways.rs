//! The ways in which compound rules can be met.

use crate::{
    dice::Dice,
    rule_set::{RuleSet, Statement, Test},
};

/// The ways through compound rules that one run follows. Other runs draw others.
const MOST_WAYS: usize = 6;

/// Sets of rules to meet together. Each has all the rules that bind alone.
pub(super) fn through_compounds(set: &RuleSet, dice: &mut Dice) -> Vec<Vec<usize>> {
    let alone = (0..set.rules.len()).filter(|&rule| set.rules[rule].binds);
    let mut ways = vec![Vec::from_iter(alone)];
    for rule in &set.rules {
        if let Test::Compound(statement) = &rule.test {
            ways = combine(&ways, &ways_through(statement, true, dice), dice);
        }
    }
    for way in &mut ways {
        way.sort_unstable();
        way.dedup();
    }
    ways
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
