//! Puts one of everything in a deployment, for a new sample.

use std::{fs, path::Path};

use base64::{Engine, prelude::BASE64_STANDARD};

use super::{ask, start, text};
use crate::rig::*;

const SETTINGS: &str = r#"tickets.pending_release_timeout = "1h"
cooldowns.steps = ["1h"]
history.retention = { matches = "none", rating_changes = "none", tickets = "none", latency = "none", service_levels = "none" }

[queues.lobby]
function = "pairs"
tick = "1ms"
director = "custom"
ready_check = "10m"
rating.model = "elo"
"#;

/// Fields that follow the clock, or what a backend has done since its start.
const FLEETING: [&str; 6] = [
    "elapsed_seconds",
    "estimated_wait_seconds",
    "seconds_left",
    "cooldown_seconds",
    "search",
    "last_round",
];

pub(super) async fn claim(site: &Site) -> Value {
    eventually("a match", async || {
        let poll = json!({"queues": ["lobby"], "lease_duration": "60s"});
        ask(site, "director POST /v1/queues:poll", poll).await["result"].get("claimed").cloned()
    })
    .await
}

/// Takes two players as far as a ready check, and gives their tickets and the match's lease.
async fn confirming(site: &Site, players: [&str; 2]) -> (Vec<String>, Value) {
    let mut tickets = Vec::new();
    for id in players {
        let players = json!([{"id": id, "attributes": {"roles": ["tank"]}, "rtt_ms": {"eu": 20}}]);
        let ticket = json!({"queue": "lobby", "players": players, "tags": ["é"]});
        tickets.push(site.caller("red", "game").enqueue(ticket).await);
    }
    let lease = claim(site).await["lease"].take();
    let confirm = json!({"leases": [lease], "lease_duration": "60s"});
    ask(site, "director POST /v1/matches:confirm", confirm).await;
    (tickets, lease)
}

/// Gives the first player's ticket and the match.
async fn assigned(site: &Site, players: [&str; 2]) -> (String, String) {
    let (mut tickets, lease) = confirming(site, players).await;
    for id in &tickets {
        ask(site, &format!("game POST /v1/tickets/{id}/accept"), NONE).await;
    }
    let assignment = json!({"connection": "10.0.0.5:7777", "private": {players[0]: {"pass": "x"}}});
    let one = json!({"lease": lease, "assignment": assignment, "region": "eu"});
    ask(site, "director POST /v1/matches:assign", json!({"assignments": [one]})).await;
    (tickets.remove(0), text(&lease["match_id"]).into())
}

/// Gives the ids that the tests need, and the calls that read the shelf and the database.
async fn lasting_things(site: &Site) -> (Value, Vec<String>) {
    for (run, note) in [(modules::IDLES, "first"), (modules::FAILS, "second")] {
        let push = json!({"module": BASE64_STANDARD.encode(modules::tiny(run)), "note": note});
        ask(site, "deploy POST /v1/functions/own:push", push).await;
    }
    for tick in ["2s", "1ms"] {
        let definition = format!("function = 'own@2'\ndirector = 'custom'\ntick = '{tick}'");
        ask(site, "deploy POST /v1/queues/arena:apply", json!({"definition": definition})).await;
    }
    ask(site, "deploy POST /v1/queues/teams:pause", NONE).await;
    let seeds = json!({"ratings": [{"player": "ann", "rating": 1300}]});
    ask(site, "game POST /v1/ratings/lobby:import", seeds).await;
    ask(site, "game DELETE /v1/players/erased", NONE).await;

    let (ticket, finished) = assigned(site, ["ann", "bob"]).await;
    ask(site, &format!("game POST /v1/matches/{finished}/result"), json!({"ranks": [2, 1]})).await;
    let amend = json!({"ranks": [1, 1], "reason": "a draw"});
    ask(site, &format!("game POST /v1/matches/{finished}/amend"), amend).await;
    let refund = json!({"delta": 5, "reason": "lag", "idempotency_key": "case-1"});
    ask(site, "game POST /v1/ratings/lobby/bob/adjust", refund).await;
    ask(site, "game POST /v1/ratings/next:start-season", json!({"from": "lobby", "keep": 0.5}))
        .await;
    let ban = json!({"duration": "3000000000s", "reason": "aimbot"});
    ask(site, "game POST /v1/players/cheat/ban", ban).await;
    let listed = ask(site, &format!("deploy GET /v1/recordings?match_id={finished}"), NONE).await;
    let trail = format!("GET /v1/tickets/{ticket}/trail");
    eventually("the trail", async || {
        let (_, trail) = site.caller("red", "game").frontend(&trail, NONE).await;
        trail.to_string().contains("MATCHED").then_some(())
    })
    .await;
    let calls = vec![
        "deploy GET /v1/functions/own".into(),
        "deploy GET /v1/queues/arena".into(),
        "deploy GET /v1/audit-events".into(),
        format!("game GET /v1/matches/{finished}/result"),
        format!("game {trail}"),
        "game GET /v1/ratings/lobby/ann".into(),
        "game GET /v1/players/bob/history".into(),
        "game GET /v1/players/cheat/history".into(),
        "game GET /v1/ratings/next".into(),
    ];
    (json!({"recording": listed["recordings"][0]["id"]}), calls)
}

/// Adds to `ids`, and gives the calls that read the store and what ages by its clock.
async fn tickets_in_every_state(site: &Site, ids: &mut Value) -> Vec<String> {
    let (assigned, running) = assigned(site, ["ann", "cat"]).await;
    let (declined, _) = confirming(site, ["dan", "eve"]).await;
    ask(site, &format!("game POST /v1/tickets/{}/decline", declined[0]), NONE).await;
    ask(site, &format!("game DELETE /v1/tickets/{}", declined[1]), NONE).await;
    let (confirming, _) = confirming(site, ["eve", "fay"]).await;
    ask(site, &format!("game POST /v1/tickets/{}/accept", confirming[0]), NONE).await;
    let opening = json!({"leavers": ["cat"], "lifetime": "3600s", "attributes": {"map": "docks"}});
    ask(site, &format!("game POST /v1/matches/{running}/backfill"), opening).await;
    let outage = json!({"queue": "arena", "region": "us", "unavailable_for": "3600s"});
    ask(site, "director POST /v1/regions:report", json!({"reports": [outage]})).await;

    let fields = json!({"search_fields": {"double_args": {"level": 7}, "tags": ["casual"]}});
    let open_match = async |kind: &str| {
        let call = format!("game POST /v1/frontendservice/{kind}s");
        let made = ask(site, &call, json!({kind: fields})).await;
        format!("game GET /v1/frontendservice/{kind}s/{}", text(&made["id"]))
    };
    let mut calls = vec![open_match("ticket").await, open_match("backfill").await];
    let mut waiting = player("lobby", "gus", 1500.0);
    waiting["idempotency_key"] = "once".into();
    let waiting = site.caller("red", "game").enqueue(waiting).await;
    ask(site, &format!("game PATCH /v1/tickets/{waiting}"), json!({"add_tags": ["keen"]})).await;

    let tickets = [&confirming[1], &declined[0], &assigned, &waiting];
    calls.extend(tickets.map(|id| format!("game GET /v1/tickets/{id}")));
    calls.extend([
        "game GET /v1/ticket-counts".into(),
        "game GET /v1/players/ann".into(),
        format!("game GET /v1/matches/{running}"),
        format!("game GET /v1/matches/{running}/backfill"),
        "deploy GET /v1/recordings".into(),
        "deploy GET /v1/functions/own/logs".into(),
    ]);
    (ids["running"], ids["waiting"]) = (running.into(), waiting.into());
    calls
}

/// Writes the sample's config and answers.
pub(super) async fn play(sample: &Path, place: &str) -> Site {
    fs::write(sample.join("config.toml"), SETTINGS).unwrap();
    let site = start(sample, place).await;
    let (mut ids, mut calls) = lasting_things(&site).await;
    if site.config.redis.is_some() {
        calls.splice(..0, tickets_in_every_state(&site, &mut ids).await);
    }
    let mut answers = json!({});
    for call in calls {
        answers[&call] = steady(ask(&site, &call, NONE).await);
    }
    let file = json!({"ids": ids, "answers": answers});
    fs::write(sample.join("answers.json"), format!("{file:#}\n")).unwrap();
    site
}

fn steady(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(steady).collect(),
        Value::Object(fields) => {
            let kept = fields.into_iter().filter(|(name, _)| !FLEETING.contains(&name.as_str()));
            kept.map(|(name, value)| (name, steady(value))).collect()
        }
        other => other,
    }
}
