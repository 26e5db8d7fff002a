//! Obstacles in words. They name rules and expansions as the rule set does, and no player's values.

use crate::rule_set::{Measured, Reference, RuleSet, Size, Test, Timed};

const BLOCKERS_NAMED: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Blocker {
    Rule(usize),
    /// The size of a team.
    Team(usize),
}

/// `ages` are the match's own, and that at which it is valid.
pub(super) fn helped(set: &RuleSet, blockers: &[Blocker], ages: (f64, f64)) -> String {
    let step = step(set, blockers, ages).map(|step| format!("; {step}"));
    format!("{}{}", blocked(set, blockers, ages.0), step.unwrap_or_default())
}

pub(super) fn unhelped(set: &RuleSet, blockers: &[Blocker], age: f64) -> String {
    let outlook = match next_step(set, blockers, age) {
        Some(step) => format!("{step}, but it needs other tickets too"),
        None => "no expansion will help, so it needs other tickets".into(),
    };
    format!("{}; {outlook}", blocked(set, blockers, age))
}

/// `stage` is the age from which the ticket passes.
pub(super) fn alone(set: &RuleSet, blocker: Blocker, wait: f64, stage: Option<f64>) -> String {
    let cause = match blocker {
        Blocker::Team(_) => "the party is larger than any team's maxPlayers".into(),
        Blocker::Rule(rule) if set.rules[rule].is_regional => {
            format!("its pings fail the rule {:?} in every available region", set.rules[rule].name)
        }
        Blocker::Rule(rule) => {
            format!("the ticket itself fails the rule {:?}", set.rules[rule].name)
        }
    };
    let step = stage.and_then(|stage| step(set, &[blocker], (wait, stage)));
    format!("{cause}; {}", step.as_deref().unwrap_or("no expansion will help"))
}

pub(super) fn without_pings(set: &RuleSet, rule: usize) -> String {
    format!("the rule {:?} needs pings from each of its players", set.rules[rule].name)
}

pub(super) fn too_few(set: &RuleSet, waiting: usize, needed: usize, wait: f64) -> String {
    let teams = (0..set.teams.len()).filter(|&team| *set.teams[team].min.at(wait) > 0);
    let teams = Vec::from_iter(teams.map(Blocker::Team));
    let step = next_step(set, &teams, wait).map(|step| format!("; {step}")).unwrap_or_default();
    let (names, _) = names(set, &teams, wait);
    format!("too few players wait for {names}: {waiting} of {needed}{step}")
}

fn blocked(set: &RuleSet, blockers: &[Blocker], age: f64) -> String {
    let (names, count) = names(set, blockers, age);
    format!("{names} {} its nearest match", if count == 1 { "blocks" } else { "block" })
}

/// Also gives how many it names.
fn names(set: &RuleSet, blockers: &[Blocker], age: f64) -> (String, usize) {
    let name = |blocker: &Blocker| match *blocker {
        Blocker::Rule(rule) => format!("the rule {:?}", set.rules[rule].name),
        Blocker::Team(team) => {
            let team = &set.teams[team];
            let Size { min, max } = Size { min: *team.min.at(age), max: *team.max.at(age) };
            format!("the team {:?} (minPlayers {min}, maxPlayers {max})", team.base_name)
        }
    };
    let mut names = Vec::from_iter(blockers.iter().take(4 * BLOCKERS_NAMED).map(name));
    names.dedup();
    names.truncate(BLOCKERS_NAMED);
    (names.join(" and "), names.len())
}

fn next_step(set: &RuleSet, blockers: &[Blocker], age: f64) -> Option<String> {
    let later = &set.stages[set.stages.partition_point(|&stage| stage <= age)..];
    let first = later.partition_point(|&stage| step(set, blockers, (age, stage)).is_none());
    step(set, blockers, (age, *later.get(first)?))
}

/// What expansions do to the blockers between two ages: the latest step of all.
fn step(set: &RuleSet, blockers: &[Blocker], ages: (f64, f64)) -> Option<String> {
    fn between<T>(value: &Timed<T>, (from, to): (f64, f64)) -> Option<&(f64, T)> {
        value.step_at(to).filter(|(wait, _)| *wait > from)
    }
    let mut steps = Vec::new();
    for &blocker in blockers.iter().take(BLOCKERS_NAMED) {
        match blocker {
            Blocker::Team(team) => {
                let team = &set.teams[team];
                for (key, size) in [("minPlayers", &team.min), ("maxPlayers", &team.max)] {
                    steps.extend(between(size, ages).map(|(wait, players)| {
                        (*wait, format!("teams[{}].{key} to {players}", team.base_name))
                    }));
                }
            }
            Blocker::Rule(rule) => {
                let parts = match &set.rules[rule].test {
                    Test::Compound(statement) => statement.operands(),
                    _ => vec![rule],
                };
                for rule in parts.into_iter().take(16).map(|part| &set.rules[part]) {
                    let mut add = |wait, key, value: &str| {
                        steps.push((wait, format!("rules[{}].{key} to {value}", rule.name)));
                    };
                    for (key, bound) in rule.test.bounds() {
                        if let Some(&(wait, Some(value))) = between(bound, ages) {
                            add(wait, key, &value.to_string());
                        }
                    }
                    if let Test::Measured(Measured { reference, .. }) = &rule.test
                        && let Some((wait, reference)) = between(reference, ages)
                    {
                        add(*wait, "referenceValue", written(reference));
                    }
                }
            }
        }
    }
    let (wait, change) = steps.into_iter().rev().max_by(|a, b| a.0.total_cmp(&b.0))?;
    Some(format!("at {wait} s an expansion sets {change}"))
}

fn written(reference: &Reference) -> &str {
    match reference {
        Reference::None => "nothing",
        Reference::Literal { written, .. } => written,
        Reference::Expression(expression) => &expression.text,
    }
}
