//! Private matches, from their teams to their results.

use std::sync::{Arc, Mutex};

use axum::http::StatusCode;

use super::*;
use crate::polls::round;

on_both_stores!(
    a_private_match_is_played_recorded_and_rated_only_if_asked,
    a_private_match_outlasts_a_dead_director_and_a_failed_allocation,
);

fn lobby(ids: [&str; 2]) -> Value {
    json!({"queue": "duel", "teams": ids.map(|id| json!({"players": [{"id": id}]}))})
}

fn with(mut request: Value, field: &str, value: Value) -> Value {
    request[field] = value;
    request
}

fn first_ticket(made: &Value) -> &str {
    made["teams"][0]["players"][0]["ticket_id"].as_str().unwrap()
}

async fn a_private_match_is_played_recorded_and_rated_only_if_asked(backing: Backing) {
    let settings = [&RATED[..], &["queues.duel.ready_check=10m"]].concat();
    let game = Deployment::start(backing, &settings).await.directed();
    for (rated, expected) in [(false, (1200.0, 0)), (true, (1220.0, 1))] {
        let request = with(lobby(["ann", "bob"]), "rated", rated.into());
        let request = with(request, "idempotency_key", rated.to_string().into());
        let made = game.ok("POST /v1/matches", request.clone()).await;
        let id = made["id"].as_str().unwrap();
        assert_eq!(teams(&assigned(&game, first_ticket(&made)).await), json!([["ann"], ["bob"]]));
        assert_eq!(game.ok("POST /v1/matches", request).await, made);
        assert_eq!(get(&game, "players/bob").await["match"]["id"], id);
        assert_eq!(get(&game, &format!("matches/{id}")).await["private"], true);

        game.ok(&format!("POST /v1/matches/{id}/result"), json!({"ranks": [1, 2]})).await;
        assert_eq!(standing(&game, "ann").await, expected);
        assert_eq!(trail(&game, first_ticket(&made), "MATCHED").await, "QUEUED PROPOSED MATCHED");
    }
    let played = get(&game, "players/ann/history").await["matches"].take();
    assert_eq!([0, 1].map(|place| played[place]["outcome"].clone()), ["WON", "WON"]);
    assert_eq!(get(&game, "service-levels?queue=duel").await["segments"], NONE);
}

async fn a_private_match_outlasts_a_dead_director_and_a_failed_allocation(backing: Backing) {
    let calls = Arc::new(Mutex::new(Vec::new()));
    let noted = calls.clone();
    let hook = move |call: String| async move {
        let mut calls = noted.lock().unwrap();
        calls.push(call.parse::<Value>().unwrap());
        let status = if calls.len() == 1 { StatusCode::BAD_GATEWAY } else { StatusCode::OK };
        (status, r#"{"connection": "server"}"#)
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("allocators.hook.url=http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(hook)).into_future());
    let settings = [
        "queues.duel={ tick = '20ms', allocator = 'hook' }",
        "allocators.hook={ kind = 'webhook', attempts = 1, join_tokens = true }",
        &url,
    ];
    let game = Deployment::start(backing, &settings).await;
    let mut request = lobby(["ann", "bob"]);
    request["teams"][0]["players"][0]["rtt_ms"] = json!({"eu": 20, "us": 60, "asia": 1});
    request["teams"][1]["players"][0]["rtt_ms"] = json!({"eu": 90, "us": 30});
    assert_eq!(game.ok("POST /v1/matches", request.clone()).await["regions"], json!(["us", "eu"]));
    let called_off = get(&game, "players/ann").await["ticket"]["id"].take();
    game.ok(&format!("DELETE /v1/tickets/{}", called_off.as_str().unwrap()), NONE).await;
    assert_eq!(get(&game, "players/bob").await["ticket"]["state"], "CANCELLED");

    let made = game.ok("POST /v1/matches", with(request, "regions", json!(["eu"]))).await;
    let stranger = game.enqueue(player("duel", "cat", 1500.0)).await;
    let (claimed, _) = round(&game, "duel", std::time::Duration::from_millis(100)).await;
    let ids = claimed.iter().map(|one| &*one.r#match.as_ref().unwrap().id);
    assert_eq!(Vec::from_iter(ids), [made["id"].as_str().unwrap()]);

    let game = game.directed();
    let ticket = finished(&game, first_ticket(&made)).await;
    assert_eq!(ticket["match"]["id"], made["id"]);
    assert_eq!(game.state(&stranger).await, "SEARCHING");
    // The first call may have made a server, which the second must find as it was.
    let calls = calls.lock().unwrap();
    assert_eq!((calls.len(), &calls[0]), (2, &calls[1]));
    let told = &calls[0]["match"]["assignment"]["private"]["ann"]["join_token"];
    assert!(told.is_string() && *told == ticket["assignment"]["private"]["ann"]["join_token"]);
}

#[tokio::test]
async fn a_rated_private_match_has_its_queues_sides() {
    let sides = "[{ name = 'hunter', size = 1 }, { name = 'prey', size = 1 }]";
    let queue = format!(
        "queues.hunt={{ function = 'teams', tick = '20ms', rating.model = 'elo', params.sides = {sides} }}"
    );
    let game = Deployment::start(Backing::Memory, &[&queue]).await.directed();
    let request = with(with(lobby(["ann", "bob"]), "queue", "hunt".into()), "rated", true.into());
    let alone = with(request.clone(), "teams", json!([{"players": [{"id": "ann"}]}]));
    assert_refused(game.http("POST /v1/matches", alone).await, 400, "hunter, prey");
    let (mut crowded, mut misspelt) = (request.clone(), request.clone());
    crowded["teams"][0]["players"] = json!([{"id": "ann"}, {"id": "cat"}]);
    assert_refused(game.http("POST /v1/matches", crowded).await, 400, "no larger");
    misspelt["teams"][1]["players"][0]["properties"] = json!({"role": "pray"});
    assert_refused(game.http("POST /v1/matches", misspelt).await, 400, "properties.role");
    let made = game.ok("POST /v1/matches", request).await;
    let shown = assigned(&game, first_ticket(&made)).await;
    assert_eq!(shown["properties"]["team_names"], json!(["hunter", "prey"]));
    let result = format!("POST /v1/matches/{}/result", made["id"].as_str().unwrap());
    game.ok(&result, json!({"ranks": [1, 2]})).await;
    assert_eq!(get(&game, "ratings/hunt.prey/bob").await["games"], 1);
}

#[tokio::test]
async fn a_wrong_private_match_is_refused_and_holds_nobody() {
    let game = Deployment::start(Backing::Memory, &[]).await;
    game.enqueue(player("teams", "cat", 1500.0)).await;
    let good = || lobby(["ann", "bob"]);
    let crowd = Value::from_iter((0..1_001).map(|id| json!({"id": id.to_string()})));
    for (request, status, words) in [
        (lobby(["ann", "cat"]), 409, r#""cat" already waits"#),
        (lobby(["ann", "ann"]), 400, "teams[1].players[0].id: \"ann\" is in the match twice"),
        (lobby(["ann", ""]), 400, "teams[1].players[0].id: is required"),
        (with(good(), "queue", "nowhere".into()), 400, "there is no queue"),
        (with(good(), "rated", true.into()), 400, "rating.model"),
        (with(good(), "regions", json!([""])), 400, "regions"),
        (with(good(), "teams", json!([])), 400, "at least one player"),
        (with(good(), "teams", json!([{}])), 400, "teams[0].players: is empty"),
        (with(good(), "teams", json!([{"players": crowd}])), 400, "1000"),
    ] {
        assert_refused(game.http("POST /v1/matches", request).await, status, words);
    }
    game.ok("POST /v1/matches", good()).await;
    assert_refused(game.http("POST /v1/tickets", player("duel", "bob", 1.0)).await, 409, "waits");
}
