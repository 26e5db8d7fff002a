//! The function, run natively on rule sets in JSON.

mod backfills;
mod examples;
mod large_pools;
mod obstacles;
mod plain;
mod properties;
mod reading;

use matchwright_sdk::{
    serde_json::{Value, json},
    testing::{Outcome, Round, Ticket},
};

use crate::FlexMatch;

/// Teams `t0`, `t1` and so on, with these minimums and maximums, and an attribute of each kind.
fn rule_set(sizes: &[(usize, usize)], rules: Value) -> Value {
    let team = |(place, (min, max))| json!({"name": format!("t{place}"), "minPlayers": min, "maxPlayers": max});
    json!({
        "ruleLanguageVersion": "1.0",
        "playerAttributes": [
            {"name": "skill", "type": "number", "default": 0},
            {"name": "level", "type": "number", "default": 0},
            {"name": "mode", "type": "string", "default": "any"},
            {"name": "items", "type": "string_list", "default": []},
            {"name": "votes", "type": "string_number_map", "default": {}},
        ],
        "teams": Vec::from_iter(sizes.iter().copied().enumerate().map(team)),
        "rules": rules,
    })
}

fn with(mut object: Value, key: &str, value: Value) -> Value {
    object[key] = value;
    object
}

fn expansion(target: &str, steps: &[(u32, Value)]) -> Value {
    let step = |(wait, value): &(u32, Value)| json!({"waitTimeSeconds": wait, "value": value});
    json!({"target": target, "steps": Vec::from_iter(steps.iter().map(step))})
}

/// The attribute of all of a match's players, in one list.
fn everyone(attribute: &str) -> String {
    format!("flatten(teams[*].players.attributes[{attribute}])")
}

fn band(most: u32) -> Value {
    json!({"name": "Band", "type": "batchDistance", "batchAttribute": "skill", "maxDistance": most})
}

fn latency(most: u32) -> Value {
    json!({"name": "Ping", "type": "latency", "maxLatency": most})
}

fn skilled(id: &str, skill: impl Into<f64>) -> Ticket {
    Ticket::new(id).number("skill", skill)
}

#[track_caller]
fn play(rule_set: &Value, round: Round) -> Outcome {
    round.run_json::<FlexMatch>(&rule_set.to_string()).unwrap()
}

#[track_caller]
fn run(rule_set: &Value, tickets: impl IntoIterator<Item = Ticket>) -> Outcome {
    play(rule_set, Round::new().tickets(tickets))
}

/// Each match as `a b v c d`.
fn lineups(outcome: &Outcome) -> Vec<String> {
    let lineup =
        |teams: Vec<Vec<&str>>| Vec::from_iter(teams.iter().map(|it| it.join(" "))).join(" v ");
    outcome.teams().into_iter().map(lineup).collect()
}
