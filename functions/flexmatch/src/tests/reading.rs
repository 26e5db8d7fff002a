use matchwright_sdk::{
    serde_json::{self, Value, json},
    testing::{Round, Ticket},
};

use super::{lineups, play, skilled};
use crate::FlexMatch;

/// With every type of rule, and every leniency.
fn sample() -> Value {
    json!({
        "name": "", "description": "All of it", "ruleLanguageVersion": 1.0,
        "playerAttributes": [
            {"name": "skill", "type": "number", "default": "10", "description": "Elo"},
            {"name": "game mode", "type": "string", "default": "duel"},
            {"name": "maps", "type": "string_list", "default": ["ice"]},
            {"name": "votes", "type": "string_number_map", "default": {"ice": "1"}},
        ],
        "algorithm": {"batchingPreference": "sorted", "sortByAttributes": ["game mode", "maps"], "strategy": null},
        "teams": [{"name": "red-team", "minPlayers": 1.0, "maxPlayers": "2", "quantity": 2}],
        "rules": [
            {
                "name": "Fair", "type": "distance", "maxDistance": "500", "minDistance": null,
                "measurements": ["avg(teams[red-team].players.attributes[skill])"],
                "referenceValue": "avg(team[ red-team_1 ].players.attributes[ skill ])",
            },
            {"name": "Same mode", "type": "comparison", "operation": "=", "measurements": "flatten(teams[*].players.attributes[game mode])"},
            {"name": "Map", "type": "collection", "operation": "contains", "referenceValue": "ice", "minCount": 1, "measurements": "teams[*].players.attributes[maps]"},
            {"name": "Ping", "type": "latency", "maxLatency": 50, "maxDistance": 9, "distanceReference": "20"},
            {"name": "Band", "type": "batchDistance", "batchAttribute": "skill", "maxDistance": 100},
            {"name": "Order", "type": "absoluteSort", "sortAttribute": "votes", "mapKey": "maxValue"},
            {"name": "Either", "type": "compound", "statement": "or( Ping , and(Same mode, Map))"},
            {"name": "Near", "type": "distanceSort", "sortAttribute": "skill"},
        ],
        "expansions": [
            {"target": "rules[Fair].maxDistance", "steps": [{"waitTimeSeconds": "5", "value": "600"}]},
            {"target": "teams[red-team_1, red-team_2].minPlayers", "steps": [{"waitTimeSeconds": 9, "value": 0}]},
        ],
    })
}

/// The sample with the value at a JSON pointer replaced or added.
fn changed(pointer: &str, value: Value) -> Value {
    let (mut json, (parent, key)) = (sample(), pointer.rsplit_once('/').unwrap());
    match json.pointer_mut(parent).unwrap() {
        Value::Array(items) => items.insert(key.parse().unwrap(), value),
        object => object[key] = value,
    }
    json
}

fn round() -> Round {
    Round::new().tickets([skilled("a", 20), Ticket::new("b"), skilled("c", 900)]).ask_about("c")
}

#[test]
fn a_lenient_rule_set_is_accepted() {
    let outcome = play(&sample(), round());
    assert_eq!(lineups(&outcome), ["a v b"]);
    assert!(outcome.notices.is_empty());
}

#[test]
fn a_key_without_effect_gets_a_notice() {
    for (pointer, value, path) in [
        ("/algorithm/balancedAttribute", json!("skill"), "algorithm.balancedAttribute"),
        ("/algorithm/batchingPreference", json!("random"), "algorithm.sortByAttributes"),
        ("/rules/0/partyAggregation", json!("max"), "rules[0].partyAggregation"),
        ("/rules/2/operation", json!("intersection"), "rules[2].referenceValue"),
        ("/rules/4/batchAttribute", json!("game mode"), "rules[4].maxDistance"),
        (
            "/rules/1/referenceValue",
            json!("flaten(teams[*].players[playerId])"),
            "rules[1].referenceValue",
        ),
        ("/rules/3/maxDistance", Value::Null, "rules[3].distanceReference"),
        ("/rules/7/mapKey", json!("minValue"), "rules[7].mapKey"),
    ] {
        let text = &play(&changed(pointer, value), round()).notices["keys_without_effect"].text;
        assert!(text.contains(path), "{text}");
    }
}

/// A JSON pointer, the value to put there, and parts of the message.
const MISTAKES: &str = r#"
/ruleLanguageVersion | null | ruleLanguageVersion: is required; give "1.0"
/ruleLanguageVersion | "2.0" | must be "1.0", not "2.0"
/RuleSetBody | "{}" | save only the text of its RuleSetBody
/rulez | [1] | rulez: unknown key; did you mean "rules"?
/rules | {} | rules: must be a list, not an object
/playerAttributes/1/name | "skill" | playerAttributes[1].name: "skill" is used twice
/playerAttributes/0/name | " " | playerAttributes[0].name: is empty
/playerAttributes/0/type | "Number" | did you mean "number"?
/playerAttributes/0/default | "high" | playerAttributes[0].default (the attribute "skill"): must be a number
/playerAttributes/2/default | "ice" | must be a list
/playerAttributes/3/default | {"ice": []} | playerAttributes[3].default.ice
/teams | [] | teams: must be a list of at least one team
/teams/0/minPlayers | 3 | teams[0].minPlayers (the team "red-team"): 3 is above maxPlayers
/teams/0/maxPlayers | 2.5 | must be a whole number from 1 to 200, not 2.5
/teams/0/quantity | 0 | teams[0].quantity
/teams/0/quantity | 21 | come to 42 | "balanced"
/teams/0/quantity | 101 | come to 202
/teams/1 | {"name": "red-team_2", "minPlayers": 1, "maxPlayers": 1} | two teams would be called "red-team_2"
/algorithm/strategy | "balanced" | algorithm.batchingPreference: must be largestPopulation or fastestRegion
/algorithm | {"strategy": "balanced"} | algorithm.balancedAttribute: is required
/algorithm | {"strategy": "balanced", "balancedAttribute": "maps"} | "maps" is a string_list; name a number
/algorithm/sortByAttributes | null | algorithm.sortByAttributes: is required
/algorithm/sortByAttributes | ["skil"] | algorithm.sortByAttributes[0] | did you mean "skill"?
/rules/0/type | "distanse" | rules[0].type (the rule "Fair") | did you mean "distance"?
/rules/0/maxCount | 1 | rules[0].maxCount (the rule "Fair"): unknown key
/rules/0/maxDistance | null | has no bound; give minDistance or maxDistance
/rules/0/maxDistance | -1 | must be a number that is not negative, not -1
/rules/0/referenceValue | null | rules[0].referenceValue (the rule "Fair"): is required
/rules/0/referenceValue | "high" | must be a number or an expression
/rules/0/referenceValue | "avg(skill)" | expected a function, or teams[NAME].players
/rules/0/referenceValue | "teams[*].players[playerId]" | make them of one type
/rules/0/partyAggregation | "union" | "union" is not a choice
/rules/0/measurements | [] | must be an expression
/rules/0/measurements/0 | "mean(teams[*].players)" | rules[0].measurements[0] | there is no function "mean"
/rules/0/measurements/0 | "count(teams[blue].players)" | there is no team "blue"
/rules/0/measurements/0 | "count(teams[*].players" | expected ")" at the end
/rules/0/measurements/0 | "teams[*].players.attributes[stamina]" | "stamina" is not declared
/rules/0/measurements/0 | "teams[*].players.attributes[votes]" | "votes" is a map
/rules/0/measurements/0 | "avg(teams[*].players.attributes[maps])" | give it a list of numbers
/rules/0/measurements/0 | "avg(count(teams[red-team_1].players))" | avg is given one number
/rules/0/measurements/0 | "teams[*].players" | players can only be counted
/rules/0/measurements/0 | "teams[*].players[playerId]" | a distance rule takes numbers
/rules/1/operation | "<" | texts have no order
/rules/1/measurements | "count(teams[red-team_1].players)" | is not a list
/rules/1 | {"name": "Few", "type": "comparison", "operation": "<", "measurements": "count(teams[*].players)"} | only = and != work without one
/rules/2/referenceValue | ["ice"] | must be one literal text
/rules/2/measurements | "teams[*].players.attributes[skill]" | a collection rule takes texts
/rules/3/distanceReference | "max" | rules[3].distanceReference
/rules/4/batchAttribute | "maps" | name a number or string attribute
/rules/5/mapKey | null | rules[5].mapKey (the rule "Order"): is required
/rules/7/sortAttribute | "game mode" | name a number or string_number_map attribute
/rules/6/statement | "or(Ping, Band)" | rules[6].statement | "Band" is a batchDistance rule
/rules/6/statement | "or(Ping, Order)" | "Order" is a sort
/rules/6/statement | "Either" | no earlier rule is called "Either"
/rules/6/statement | "not(Ping, Map)" | not has 2 arguments
/rules/6/statement | "xor(Ping)" | give it two or more
/rules/6/statement | "nor(Ping, Map)" | there is no operator "nor"
/rules/6/statement | "or(Ping, Map))" | expected nothing more at ")"
/expansions/0/target | "Fair.maxDistance" | expansions[0].target | expected rules[NAME].PROPERTY
/expansions/0/target | "rules[Fare].maxDistance" | did you mean "Fair"?
/expansions/0/target | "rules[Fair].maxLatency" | has no "maxLatency" to expand
/expansions/0/target | "rules[Either].statement" | "Either" is a compound
/expansions/0/target | "teams[*].quantity" | a team has no "quantity"
/expansions/0/steps | [] | expansions[0].steps | at least one step
/expansions/0/steps/0/waitTimeSeconds | -5 | expansions[0].steps[0].waitTimeSeconds
/expansions/0/steps/0/value | "wide" | expansions[0].steps[0].value | rules[Fair].maxDistance
/expansions/1/steps/0/value | 3 | at 9 s the team "red-team_1" would have minPlayers 3 above maxPlayers 2
/expansions/0 | {"target": "teams[*].maxPlayers", "steps": [{"waitTimeSeconds": 1, "value": 21}]} | "balanced"
"#;

fn refusal(json: &Value) -> String {
    round().run_json::<FlexMatch>(&json.to_string()).expect_err("it was accepted").to_string()
}

#[test]
fn each_mistake_is_refused_by_its_path_with_the_fix() {
    for line in MISTAKES.trim().lines() {
        println!("{line}");
        let cells = Vec::from_iter(line.split(" | "));
        let message = refusal(&changed(cells[0], serde_json::from_str(cells[1]).unwrap()));
        assert!(cells[2..].iter().all(|part| message.contains(part)), "{message}");
    }
}

#[test]
fn the_limits_are_32_levels_and_65535_characters() {
    for (pointer, function, inner) in [
        ("/rules/1/measurements", "flatten(", "teams[*].players[playerId]"),
        ("/rules/6/statement", "not(", "Ping"),
    ] {
        let nested = |depth| {
            changed(pointer, json!([&function.repeat(depth), inner, &")".repeat(depth)].concat()))
        };
        play(&nested(32), round());
        assert!(refusal(&nested(33)).contains("nested deeper than 32"));
    }
    let room = 65_535 - sample().to_string().replace(' ', "").len();
    play(&changed("/name", json!("é ".repeat(room))), round());
    assert!(
        refusal(&changed("/name", json!("é".repeat(room + 1)))).contains("has 65536 characters")
    );
}

#[test]
fn fuzz_rule_sets() {
    let is_accepted = |json: &str| round().run_json::<FlexMatch>(json).is_ok();
    matchwright_testkit::fuzz_text(2_000, &[sample().to_string()], is_accepted);
}

#[test]
fn fuzz_expressions_statements_and_targets() {
    let pointers = [
        "/rules/0/referenceValue",
        "/rules/2/measurements",
        "/rules/6/statement",
        "/expansions/1/target",
    ];
    let samples = pointers.map(|it| sample().pointer(it).unwrap().as_str().unwrap().to_owned());
    matchwright_testkit::fuzz_text(300, &samples, |text| {
        let accepts = |pointer| {
            round().run_json::<FlexMatch>(&changed(pointer, json!(text)).to_string()).is_ok()
        };
        pointers.map(accepts).contains(&true)
    });
}
