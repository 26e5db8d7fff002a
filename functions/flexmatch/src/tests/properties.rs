//! Random rule sets on random pools, held against the plain judge.

use std::collections::BTreeSet;

use matchwright_sdk::{
    serde_json::{Value, json},
    testing::Round,
};

use super::{
    expansion,
    plain::{self, Match, Party, Player},
    play, rule_set, with,
};
use crate::dice::Dice;

/// The cases of each test.
const SMALL: u64 = 300;
const LARGER: u64 = 80;
const TEXTS: [&str; 4] = ["a", "b", "c", "p1"];

fn pool(tickets: usize, dice: &mut Dice) -> Vec<Party> {
    let (mut wait, mut players) = (30.0, 0);
    let party = |ticket| {
        let size = dice.pick(&[1, 1, 1, 1, 2, 2, 3]);
        let player = |_| {
            players += 1;
            let regions =
                dice.pick(&[&["eu", "us"][..], &["eu", "us"], &["eu", "us"], &["us"], &[]]);
            Player {
                id: format!("p{players}"),
                skill: dice.below(6) as f64,
                level: dice.below(2) as f64,
                mode: dice.pick(&["a", "a", "b"]).into(),
                items: (0..dice.below(4)).map(|_| dice.pick(&TEXTS).into()).collect(),
                pings: regions.iter().map(|&it| (it, 10.0 * dice.below(7) as f64)).collect(),
            }
        };
        let players = (0..size).map(player).collect();
        wait = f64::max(0.0, wait - dice.below(1 + 70 / tickets) as f64);
        Party { id: format!("k{ticket:02}"), wait, players }
    };
    (0..tickets).map(party).collect()
}

/// `@` stands for teams' players, and `#` for a number attribute of them.
fn expression(shapes: &[&str], teams: usize, dice: &mut Dice) -> String {
    let selections = ["*", "*", "*", "t0", "t1", "t0,t1", "t2"];
    let selection = dice.pick(&selections[..[4, 6, 7][teams - 1]]);
    let function = dice.pick(&["min", "max", "avg", "median", "sum", "stddev"]);
    let text = dice.pick(shapes).replace("F", function);
    let text = text.replace('#', dice.pick(&["@.attributes[skill]", "@.attributes[level]"]));
    text.replace('@', &format!("teams[{selection}].players")).replace('$', "teams[*].players")
}

fn rule(name: &str, teams: usize, dice: &mut Dice) -> (Value, Option<&'static str>) {
    const NUMBERS: [&str; 12] = [
        "#",
        "flatten(#)",
        "F(#)",
        "F(#)",
        "F(flatten(#))",
        "max(F($.attributes[skill]))",
        "F(min($.attributes[skill]))",
        "count(@)",
        "F(count($))",
        "count(@.attributes[items])",
        "count(set_intersection(@.attributes[items]))",
        "count(set_intersection(flatten($.attributes[items])))",
    ];
    const WORDS: [&str; 7] = [
        "@.attributes[mode]",
        "flatten(@.attributes[mode])",
        "@.attributes[items]",
        "flatten(@.attributes[items])",
        "flatten(@[playerId])",
        "set_intersection(@.attributes[items])",
        "set_intersection(flatten($.attributes[items]))",
    ];
    let of = |shapes: &[&str], dice: &mut Dice| json!(expression(shapes, teams, dice));
    let either = |shapes: &[&str], literal: Value, dice: &mut Dice| {
        if dice.below(2) == 0 { literal } else { of(shapes, dice) }
    };
    let (small, word) = (json!(dice.below(4)), json!(dice.pick(&TEXTS)));
    let (mut rule, bounds): (_, &[_]) = match dice.below(9) {
        0 | 1 => (
            json!({"type": "distance", "measurements": of(&NUMBERS, dice), "referenceValue": either(&NUMBERS, small, dice)}),
            &["maxDistance", "maxDistance", "minDistance"],
        ),
        2 => {
            let operation = dice.pick(&["=", "!=", "<", "<=", ">", ">="]);
            let rule = json!({"type": "comparison", "measurements": [of(&NUMBERS, dice)], "operation": operation});
            (with(rule, "referenceValue", either(&NUMBERS, small, dice)), &[])
        }
        3 => {
            let (measured, reference) = match dice.below(3) {
                0 => (of(&NUMBERS[..2], dice), Value::Null),
                1 => (of(&WORDS, dice), Value::Null),
                _ => (of(&WORDS, dice), either(&WORDS, word, dice)),
            };
            let operation = dice.pick(&["=", "!="]);
            (
                json!({"type": "comparison", "measurements": measured, "referenceValue": reference, "operation": operation}),
                &[],
            )
        }
        4..=6 => {
            let (operation, reference) = match dice.below(3) {
                0 => ("intersection", Value::Null),
                1 => ("contains", word),
                _ => ("reference_intersection_count", either(&WORDS, json!([word, "b"]), dice)),
            };
            let rule = json!({
                "type": "collection", "measurements": of(&WORDS, dice), "operation": operation,
                "referenceValue": reference, "partyAggregation": dice.pick(&["union", "intersection"]),
            });
            (rule, &["minCount", "maxCount"])
        }
        7 => {
            let (attribute, party) =
                (dice.pick(&["skill", "mode"]), dice.pick(&["avg", "min", "max"]));
            (
                json!({"type": "batchDistance", "batchAttribute": attribute, "partyAggregation": party}),
                &["maxDistance"],
            )
        }
        _ => {
            let reference = dice.pick(&[json!("min"), json!("avg"), json!(30)]);
            let party = dice.pick(&["avg", "min", "max"]);
            (
                json!({"type": "latency", "distanceReference": reference, "partyAggregation": party}),
                &["maxLatency", "maxDistance"],
            )
        }
    };
    rule["name"] = json!(name);
    if bounds.is_empty() {
        return (rule, None);
    }
    let unit = if rule["type"] == "latency" { 20 } else { 1 };
    rule[dice.pick(bounds)] = json!(unit * dice.below(3));
    (rule, Some(dice.pick(bounds)))
}

fn random_rule_set(dice: &mut Dice) -> Value {
    let size = |dice: &mut Dice| dice.pick(&[(1, 1), (0, 2), (1, 2), (2, 2), (1, 3), (2, 4)]);
    let sizes = Vec::from_iter((0..dice.pick(&[1, 2, 2, 2, 3])).map(|_| size(dice)));
    let (mut rules, mut expansions) = (Vec::new(), Vec::new());
    for name in &["A", "B", "C"][..1 + dice.below(3)] {
        let (rule, bound) = rule(name, sizes.len(), dice);
        if let Some(bound) = bound.filter(|_| dice.below(2) == 0) {
            let unit = if rule["type"] == "latency" { 20 } else { 1 };
            let steps = [20, 10].map(|wait| (wait, json!(unit * dice.below(4))));
            expansions.push(expansion(&format!("rules[{name}].{bound}"), &steps));
        }
        rules.push(rule);
    }
    if rules.len() > 1 && rules.iter().all(|it| it["type"] != "batchDistance") && dice.below(2) == 0
    {
        let statements =
            ["or(A,B)", "xor(A,B)", "not(A)", "or(not(B),and(A,B))", "xor(A,B,not(A))"];
        rules.push(json!({"name": "Z", "type": "compound", "statement": dice.pick(&statements)}));
    }
    if dice.below(3) == 0 {
        let (key, players) = dice.pick(&[("minPlayers", 0), ("minPlayers", 1), ("maxPlayers", 3)]);
        expansions.push(expansion(&format!("teams[t0].{key}"), &[(15, json!(players))]));
    }
    let mut algorithm = json!({"expansionAgeSelection": dice.pick(&["newest", "oldest"])});
    if dice.below(4) == 0 {
        algorithm = with(
            with(algorithm, "strategy", json!("balanced")),
            "balancedAttribute",
            json!("skill"),
        );
    }
    with(
        with(rule_set(&sizes, json!(rules)), "expansions", json!(expansions)),
        "algorithm",
        algorithm,
    )
}

/// The matches that the oldest tickets get in turn: the most players, then the earliest tickets.
fn by_brute_force(rule_set: &Value, pool: &[Party]) -> Vec<BTreeSet<String>> {
    let teams = rule_set["teams"].as_array().unwrap().len();
    let is_valid = |parties: &[&Party]| {
        (0..teams.pow(parties.len() as u32)).any(|mut digits| {
            let mut made = Match { rule_set, teams: vec![Vec::new(); teams] };
            for &party in parties {
                made.teams[digits % teams].push(party);
                digits /= teams;
            }
            made.regions().is_some()
        })
    };
    let members = |bits: usize| {
        Vec::from_iter(
            pool.iter().rev().zip(0..).filter(|(_, at)| bits >> at & 1 == 1).map(|it| it.0),
        )
    };
    let players = |bits: usize| members(bits).iter().map(|it| it.players.len()).sum::<usize>();
    let mut valid = Vec::from_iter((1..1 << pool.len()).filter(|&bits| is_valid(&members(bits))));
    let mut matches = Vec::new();
    for anchor in (0..pool.len()).rev() {
        let own = valid.iter().copied().filter(|bits| bits >> anchor & 1 == 1);
        if let Some(best) = own.max_by_key(|&bits| (players(bits), bits)) {
            valid.retain(|bits| bits & best == 0);
            matches.push(members(best).iter().map(|party| party.id.clone()).collect());
        }
    }
    matches
}

/// Gives the matches, once they are checked and every other ticket is accounted for.
fn checked_matches(rule_set: &Value, pool: &[Party]) -> Vec<BTreeSet<String>> {
    let round = Round::new().tickets(pool.iter().map(Party::ticket));
    let outcome =
        play(rule_set, pool.iter().take(6).fold(round, |round, it| round.ask_about(&it.id)));
    plain::check(rule_set, pool, &outcome);
    let matches =
        Vec::from_iter(outcome.proposals.iter().map(|it| BTreeSet::from_iter(it.teams.concat())));
    for Party { id, .. } in pool.iter().take(6) {
        let is_done = outcome.given_up.contains_key(id) || matches.iter().any(|it| it.contains(id));
        assert_ne!(is_done, outcome.waiting.contains_key(id), "{id} with {rule_set}");
    }
    matches
}

#[test]
fn a_small_pool_gets_the_very_matches_that_brute_force_finds() {
    let mut with_matches = 0;
    for seed in 0..SMALL {
        let mut dice = Dice::new(seed);
        let (rule_set, pool) = (random_rule_set(&mut dice), pool(3 + dice.below(3), &mut dice));
        let matches = checked_matches(&rule_set, &pool);
        assert_eq!(matches, by_brute_force(&rule_set, &pool), "seed {seed}: {rule_set}\n{pool:?}");
        with_matches += u64::from(!matches.is_empty());
    }
    assert!(with_matches > SMALL / 3, "{with_matches}");
}

#[test]
fn every_match_of_a_larger_pool_is_valid() {
    let mut matches = 0;
    for seed in 0..LARGER {
        let mut dice = Dice::new(seed);
        let (rule_set, pool) = (random_rule_set(&mut dice), pool(8 + dice.below(20), &mut dice));
        matches += checked_matches(&rule_set, &pool).len() as u64;
    }
    assert!(matches > LARGER, "{matches}");
}
