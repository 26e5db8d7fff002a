use super::{
    attributes, measured,
    node::{Node, Read},
    note_idle, statement, unique_name,
};
use crate::rule_set::{
    Aggregation, Kind, Latency, PingReference, Rule, RuleSet, Sort, Test, Timed,
};

type Reader = fn(&Node, &mut RuleSet) -> Read<Test>;

const SORT_KEYS: &str = "sortAttribute sortDirection mapKey partyAggregation";

/// Each type of rule, with its own keys.
const TYPES: [(&str, (&str, Reader)); 8] = [
    (
        "distance",
        (
            "measurements referenceValue minDistance maxDistance partyAggregation",
            measured::distance,
        ),
    ),
    (
        "comparison",
        ("measurements referenceValue operation partyAggregation", measured::comparison),
    ),
    (
        "collection",
        (
            "measurements referenceValue operation minCount maxCount partyAggregation",
            measured::collection,
        ),
    ),
    ("batchDistance", ("batchAttribute maxDistance partyAggregation", batch_distance)),
    ("latency", ("maxLatency maxDistance distanceReference partyAggregation", latency)),
    ("compound", ("statement", compound)),
    ("absoluteSort", (SORT_KEYS, |node, set| sort(node, false, set))),
    ("distanceSort", (SORT_KEYS, |node, set| sort(node, true, set))),
];

pub(super) fn read(list: &Node, set: &mut RuleSet) -> Read<()> {
    for node in list.items()? {
        let name = unique_name(&node, set.rules.iter().map(|rule| &rule.name))?;
        let node = node.of("rule", name);
        let (keys, reader) = node.key("type").choice(&TYPES)?;
        node.has_only(&Vec::from_iter(["name", "type"].into_iter().chain(keys.split(' '))))?;
        let test = reader(&node, set)?;
        let binds = !matches!(test, Test::Sort(_));
        let name = name.into();
        set.rules.push(Rule { name, test, binds, is_regional: false, ignores_teams: true });
    }
    Ok(())
}

/// Call it once expansions have added their bounds.
pub(super) fn note_idle_references(list: &Node, set: &mut RuleSet) {
    for (place, node) in list.one_or_more().into_iter().enumerate() {
        if let Test::Latency(rule) = &set.rules[place].test
            && rule.max_distance.values().all(Option::is_none)
        {
            note_idle(node.key("distanceReference"), "needs a maxDistance", set);
        }
    }
}

/// Works out what each rule depends on, once expansions have added their references.
pub(super) fn classify(set: &mut RuleSet) {
    for place in 0..set.rules.len() {
        let (earlier, later) = set.rules.split_at_mut(place);
        let rule = &mut later[0];
        rule.is_regional = matches!(rule.test, Test::Latency(_));
        rule.ignores_teams = rule.test.expressions().all(|it| it.ignores_teams(set.teams.len()));
        let Test::Compound(statement) = &rule.test else { continue };
        for operand in statement.operands() {
            let operand = &mut earlier[operand];
            operand.binds = matches!(operand.test, Test::Compound(_));
            rule.is_regional |= operand.is_regional;
            rule.ignores_teams &= operand.ignores_teams;
        }
    }
}

fn batch_distance(node: &Node, set: &mut RuleSet) -> Read<Test> {
    let attribute =
        attributes::named(&node.key("batchAttribute"), &[Kind::Number, Kind::Text], set)?;
    let is_text = set.attributes[attribute].kind == Kind::Text;
    let max = measured::bound(&node.key("maxDistance"))?.unwrap_or(0.0);
    if is_text {
        note_idle(node.key("maxDistance"), "is for numbers, and texts must be equal", set);
        note_idle(node.key("partyAggregation"), "is for numbers", set);
    }
    let party = measured::party(node)?;
    Ok(Test::BatchDistance { attribute, is_text, party, max: Timed::new(Some(max)) })
}

fn latency(node: &Node, _: &mut RuleSet) -> Read<Test> {
    let [max, max_distance] = measured::bounds(node, &["maxLatency", "maxDistance"])?;
    let reference = node.key("distanceReference");
    let words = [("min", PingReference::Lowest), ("avg", PingReference::Mean)];
    let reference = match reference.as_number() {
        Some(_) => PingReference::Fixed(reference.not_negative()?),
        None => reference.choice_or(PingReference::Lowest, &words)?,
    };
    Ok(Test::Latency(Latency { max, max_distance, reference, party: measured::party(node)? }))
}

fn compound(node: &Node, set: &mut RuleSet) -> Read<Test> {
    let node = node.key("statement");
    let statement = statement::parse(node.text()?, &set.rules);
    statement.map(Test::Compound).map_err(|problem| node.mistake(problem))
}

fn sort(node: &Node, by_distance: bool, set: &mut RuleSet) -> Read<Test> {
    let kinds = [Kind::Number, Kind::Map, Kind::Text];
    let kinds = if by_distance { &kinds[..2] } else { &kinds };
    let attribute = attributes::named(&node.key("sortAttribute"), kinds, set)?;
    let directions = [("ascending", false), ("descending", true)];
    let is_descending = node.key("sortDirection").choice_or(false, &directions)?;
    let (key, is_map) = (node.key("mapKey"), set.attributes[attribute].kind == Kind::Map);
    let choices = [("minValue", Aggregation::Min), ("maxValue", Aggregation::Max)];
    let map_key = if is_map {
        Some(key.choice(&choices)?)
    } else {
        key.choice_or(Aggregation::Min, &choices)?;
        note_idle(key, "is for maps", set);
        None
    };
    if set.attributes[attribute].kind == Kind::Text {
        note_idle(node.key("partyAggregation"), "is for numbers and maps", set);
    }
    let party = measured::party(node)?;
    Ok(Test::Sort(Sort { attribute, by_distance, is_descending, map_key, party }))
}
