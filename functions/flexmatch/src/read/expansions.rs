use std::mem;

use super::{
    measured,
    node::{Node, Read, hint, quoted},
    note_idle,
    scanner::{Scanned, Scanner},
    teams::{self, MOST_PLAYERS},
};
use crate::rule_set::{RuleSet, Test};

pub(super) struct Expansion<'a> {
    target: Node<'a>,
    is_of_teams: bool,
    names: Vec<&'a str>,
    property: &'a str,
    /// Waits and values.
    steps: Vec<(f64, Node<'a>)>,
}

pub(super) fn read<'a>(list: &Node<'a>) -> Read<Vec<Expansion<'a>>> {
    list.items()?.into_iter().map(expansion).collect()
}

fn expansion(node: Node) -> Read<Expansion> {
    node.has_only(&["target", "steps"])?;
    let target = node.key("target");
    let text = target.text()?;
    let (is_of_teams, names, property) = parse(text).map_err(|problem| target.mistake(problem))?;
    let list = node.of("expansion of", text).key("steps");
    let mut steps = Vec::new();
    for step in list.items()? {
        step.has_only(&["waitTimeSeconds", "value"])?;
        let (wait, value) = (step.key("waitTimeSeconds").not_negative()?, step.key("value"));
        steps.push((wait, value.clone().given().ok_or_else(|| value.is_not("the new value"))?));
    }
    if steps.is_empty() {
        return Err(list.is_not("a list of at least one step, with waitTimeSeconds and value"));
    }
    Ok(Expansion { target, is_of_teams, names, property, steps })
}

fn parse(target: &str) -> Scanned<(bool, Vec<&str>, &str)> {
    let mut scanner = Scanner::new(target);
    let is_of_teams = scanner.takes("teams") || scanner.takes("team");
    if !is_of_teams && !scanner.takes("rules") {
        return Err(scanner.lacks("rules[NAME].PROPERTY or teams[NAME].PROPERTY"));
    }
    scanner.expect("[")?;
    let names = scanner.names("a name")?;
    scanner.expect(".")?;
    let property = scanner.name("a property")?;
    scanner.end().map(|()| (is_of_teams, names, property))
}

pub(super) fn apply_to_teams(expansions: &[Expansion], set: &mut RuleSet) -> Read<()> {
    let mut changes = Vec::new();
    for expansion in expansions.iter().filter(|it| it.is_of_teams) {
        let Expansion { target, names, property, steps, .. } = expansion;
        let (chosen, _) = teams::select(names, set).map_err(|problem| target.mistake(problem))?;
        let is_max = *property == "maxPlayers";
        if !is_max && *property != "minPlayers" {
            let hint = hint(property, ["minPlayers", "maxPlayers"].into_iter());
            return Err(target.mistake(format!("a team has no {}; {hint}", quoted(property))));
        }
        for (wait, value) in steps {
            let players = value.whole(usize::from(is_max), MOST_PLAYERS)?;
            for &team in &chosen {
                let team = &mut set.teams[team];
                if is_max { &mut team.max } else { &mut team.min }.add_step(*wait, players);
            }
            changes.push((*wait, value, chosen.clone(), is_max));
        }
    }
    changes.sort_by(|a, b| a.0.total_cmp(&b.0));
    for (wait, value, chosen, is_max) in changes {
        for team in chosen.into_iter().map(|team| &set.teams[team]) {
            let (min, max) = (team.min.at(wait), team.max.at(wait));
            if min > max {
                return Err(value.mistake(format!(
                    "at {wait} s the team {} would have minPlayers {min} above maxPlayers {max}; \
                     lower the first or raise the second",
                    quoted(&team.name)
                )));
            }
        }
        if is_max {
            teams::check_total(value, set, wait)?;
        }
    }
    Ok(())
}

/// Also lists the stages, which are the waits of all expansions.
pub(super) fn apply_to_rules(expansions: &[Expansion], set: &mut RuleSet) -> Read<()> {
    // Taken out, since reading a reference adds to the rule set.
    let mut rules = mem::take(&mut set.rules);
    for expansion in expansions.iter().filter(|it| !it.is_of_teams) {
        for &name in &expansion.names {
            let Some(rule) = rules.iter_mut().find(|rule| rule.name == name) else {
                let hint = hint(name, rules.iter().map(|rule| rule.name.as_str()));
                let problem = format!("there is no rule {}; {hint}", quoted(name));
                return Err(expansion.target.mistake(problem));
            };
            expand(expansion, name, &mut rule.test, set)?;
        }
    }
    set.rules = rules;
    set.stages.extend(expansions.iter().flat_map(|it| &it.steps).map(|(wait, _)| wait));
    set.stages.sort_by(f64::total_cmp);
    set.stages.dedup();
    Ok(())
}

fn expand(expansion: &Expansion, name: &str, test: &mut Test, set: &mut RuleSet) -> Read<()> {
    let Expansion { target, property, steps, .. } = expansion;
    if let (Test::Measured(rule), "referenceValue") = (&mut *test, *property) {
        for (wait, value) in steps {
            let reference = measured::reference(value, rule.check, &rule.measurements, set)?;
            rule.reference.add_step(*wait, reference);
        }
        return Ok(());
    }
    if matches!(test, Test::BatchDistance { is_text: true, .. }) {
        note_idle(target.clone(), "sets a distance between texts, which must be equal", set);
    }
    if let Some(bound) = test.bound_mut(property) {
        for (wait, value) in steps {
            bound.add_step(*wait, Some(value.not_negative()?));
        }
        return Ok(());
    }
    let name = quoted(name);
    Err(target.mistake(match test {
        Test::Compound(_) => format!("{name} is a compound; expand the rules that it names"),
        Test::Sort(_) => format!("{name} is a sort, which has nothing to expand; remove this"),
        _ => {
            let reference = matches!(test, Test::Measured(_)).then_some("referenceValue");
            let hint = hint(property, test.bounds().iter().map(|(key, _)| *key).chain(reference));
            format!("the rule {name} has no {} to expand; {hint}", quoted(property))
        }
    }))
}
