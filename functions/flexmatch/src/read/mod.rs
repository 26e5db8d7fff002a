//! From JSON to a [`RuleSet`], or to the first mistake in it.

mod algorithm;
mod attributes;
mod expansions;
mod expression;
mod measured;
mod node;
mod rules;
mod scanner;
mod statement;
mod teams;

use matchwright_sdk::serde_json::Value;

pub(crate) use self::node::Mistake;
use self::node::{Node, Read};
use crate::rule_set::RuleSet;

const MOST_CHARACTERS: usize = 65_535;

const KEYS: [&str; 7] = [
    "name",
    "ruleLanguageVersion",
    "playerAttributes",
    "algorithm",
    "teams",
    "rules",
    "expansions",
];

pub(crate) fn rule_set(json: &Value) -> Result<RuleSet, Mistake> {
    let root = Node::root(json);
    let characters = json.to_string().chars().filter(|it| !it.is_whitespace()).count();
    if characters > MOST_CHARACTERS {
        return Err(root.mistake(format!(
            "has {characters} characters besides comments and white space; \
             shorten it to {MOST_CHARACTERS}"
        )));
    }
    if ["RuleSets", "RuleSet", "RuleSetBody"].iter().any(|key| json.get(key).is_some()) {
        return Err(root.mistake("is wrapped; save only the text of its RuleSetBody"));
    }
    root.has_only(&KEYS)?;
    let version = root.key("ruleLanguageVersion");
    if version.as_number() != Some(1.0) {
        return Err(version.is_not("\"1.0\""));
    }
    root.key("name").given().map(|name| name.text()).transpose()?;

    let mut set = RuleSet {
        attributes: attributes::read(&root.key("playerAttributes"))?,
        teams: teams::read(&root.key("teams"))?,
        stages: vec![0.0],
        ..RuleSet::default()
    };
    algorithm::read(&root.key("algorithm"), &mut set)?;
    teams::check_total(&root.key("teams"), &set, 0.0)?;
    // Expressions are typed by the teams' sizes at every age, so those come before the rules.
    let expansions = expansions::read(&root.key("expansions"))?;
    expansions::apply_to_teams(&expansions, &mut set)?;
    rules::read(&root.key("rules"), &mut set)?;
    expansions::apply_to_rules(&expansions, &mut set)?;
    rules::note_idle_references(&root.key("rules"), &mut set);
    rules::classify(&mut set);
    Ok(set)
}

/// Notes a key that is allowed where it has no effect, if it is given.
fn note_idle(node: Node, why: &str, set: &mut RuleSet) {
    let given = node.given().filter(|it| it.value.as_array().is_none_or(|list| !list.is_empty()));
    set.idle_keys.extend(given.map(|node| format!("{} {why}", node.place())));
}

/// The name of an object in a list, which none before it has.
fn unique_name<'a, 'b>(
    node: &Node<'a>,
    mut earlier: impl Iterator<Item = &'b String>,
) -> Read<&'a str> {
    let name = node.name()?;
    if earlier.any(|known| known == name) {
        let problem = format!("{} is used twice; rename one", node::quoted(name));
        return Err(node.key("name").mistake(problem));
    }
    Ok(name)
}
