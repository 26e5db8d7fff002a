//! docs/games/flexmatch.md, with the test as the director.

use super::*;

on_both_stores!(
    a_match_starts_short_and_is_filled_under_its_rule_set,
    a_game_server_opens_the_empty_places_itself,
);

const RULE_SET: &str = r#"// Two a side, or one to begin with.
{
  "ruleLanguageVersion": "1.0",
  "playerAttributes": [
    {"name": "skill", "type": "number"},
    {"name": "mode", "type": "string", "default": "any"}, /* which no rule reads */
    {"name": "hero", "type": "string"}
  ],
  "teams": [{"name": "wing", "minPlayers": 1, "maxPlayers": 2, "quantity": 2}],
  "rules": [
    {"name": "Close", "type": "batchDistance", "batchAttribute": "skill", "maxDistance": "10"},
    {"name": "OneOfEach", "type": "comparison", "operation": "!=",
     "measurements": "flatten(teams[*].players.attributes[hero])"}
  ]
}"#;

async fn start(backing: Backing, auto_backfill: &str) -> Deployment {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("wings.json");
    std::fs::write(&file, RULE_SET).unwrap();
    let queue = json!({"function": "flexmatch", "params_file": file, "tick": "1ms", "auto_backfill": auto_backfill});
    Deployment::start(backing, &[&format!("queues.wings={queue}")]).await
}

/// The hero is the ticket's attribute, and so in no seat of the roster.
async fn enqueue(clients: &Clients, id: &str, skill: u32, hero: &str) -> String {
    let player =
        json!({"id": id, "attributes": {"skill": skill, "own": "x"}, "rtt_ms": {"eu": 20}});
    clients
        .enqueue(json!({"queue": "wings", "players": [player], "attributes": {"hero": hero}}))
        .await
}

/// The players' ids in a match's `matchmaker_data`, sorted.
fn players_in(data: &str) -> Vec<String> {
    let data: Value = data.parse().unwrap();
    let teams = data["teams"].as_array().unwrap().iter();
    let players = teams.flat_map(|team| team["players"].as_array().unwrap());
    let mut ids = Vec::from_iter(players.map(|it| it["playerId"].as_str().unwrap().to_owned()));
    ids.sort();
    ids
}

/// Assigns a match of ann and bob, and gives it as it was claimed, and ann's ticket.
async fn start_short(clients: &Clients) -> (v1::Match, String) {
    let ann = enqueue(clients, "ann", 50, "owl").await;
    enqueue(clients, "bob", 55, "fox").await;
    let claimed = claim(clients, "wings").await;
    assert_eq!(assign(clients, assignment(&claimed, "server", &[])).await, LeaseState::Assigned);
    (claimed.r#match.unwrap(), ann)
}

async fn a_match_starts_short_and_is_filled_under_its_rule_set(backing: Backing) {
    let live = start(backing, "10m").await;
    let (made, ann) = start_short(&live).await;
    let teams = Vec::from_iter(made.teams.iter().map(|team| (&*team.name, team.empty_places)));
    assert_eq!(teams, [("wing_1", 1), ("wing_2", 1)]);
    let data: Value = made.matchmaker_data.parse().unwrap();
    let attributes = json!({
        "skill": {"attributeType": "DOUBLE", "valueAttribute": 50.0},
        "mode": {"attributeType": "STRING", "valueAttribute": "any"},
        "hero": {"attributeType": "STRING", "valueAttribute": "owl"},
    });
    let first =
        json!({"name": "wing_1", "players": [{"playerId": "ann", "attributes": attributes}]});
    assert_eq!((&data["teams"][0], &data["matchId"]), (&first, &json!(made.id)));
    assert_eq!(data["autoBackfillMode"], "AUTOMATIC");

    let path = format!("/v1/matches/{}", made.id);
    let backfill = async || live.ok(&format!("GET {path}/backfill"), NONE).await;
    let opened = backfill().await;
    assert_eq!(opened["seats"], json!([{"team": 0}, {"team": 1}]));
    assert_eq!(opened["attributes"]["region"], "eu");

    // The seated players are judged with the joiners, though their tickets are gone.
    live.delete(&ann).await;
    for (id, skill, hero) in [("far", 61, "elk"), ("twin", 52, "owl")] {
        let refused = enqueue(&live, id, skill, hero).await;
        assert_eq!(round(&live, "wings").await, (vec![], String::new()), "{id}");
        live.delete(&refused).await;
    }
    let cat = enqueue(&live, "cat", 60, "elk").await;
    let joining = claim(&live, "wings").await;
    assert_eq!(joining.joins, made.id);
    assert_eq!(
        players_in(&joining.r#match.as_ref().unwrap().matchmaker_data),
        ["ann", "bob", "cat"]
    );

    // So is a joiner, on their way and afterwards.
    let twin = enqueue(&live, "second elk", 55, "elk").await;
    assert_eq!(round(&live, "wings").await.0, []);
    assign(&live, assignment(&joining, "", &[])).await;
    assert_eq!(round(&live, "wings").await.0, []);
    live.delete(&twin).await;

    for seen in [shown(&live, &cat).await, live.ok("GET /v1/players/cat", NONE).await] {
        assert_eq!(seen["match"]["teams"][1]["name"], "wing_2");
        let text = seen["match"].to_string();
        assert!(["owl", "skill", "matchmaker"].iter().all(|word| !text.contains(word)), "{text}");
    }

    // An erased player counts no longer, and their seat stays taken.
    live.ok("DELETE /v1/players/ann", NONE).await;
    enqueue(&live, "dan", 62, "owl").await;
    assign(&live, assignment(&claim(&live, "wings").await, "", &[])).await;
    let full = live.ok(&format!("GET {path}"), NONE).await;
    assert_eq!(players_in(full["matchmaker_data"].as_str().unwrap()), ["bob", "cat", "dan"]);
    assert_eq!(full["ticket_attributes"].as_object().unwrap().len(), 3);
    assert!(!full.to_string().contains("empty_places"), "{full}");
    assert_eq!(backfill().await["open"], false);
}

async fn a_game_server_opens_the_empty_places_itself(backing: Backing) {
    let live = start(backing, "none").await;
    let path = format!("/v1/matches/{}", start_short(&live).await.0.id);
    assert_eq!(live.ok(&format!("GET {path}/backfill"), NONE).await["open"], false);
    let open = async |body: Value| {
        let opened = live.ok(&format!("POST {path}/backfill"), body).await;
        opened["seats"].as_array().unwrap().len()
    };
    for _ in 0..2 {
        assert_eq!(open(json!({"empty_places": true})).await, 2);
    }
    assert_eq!(open(json!({"leavers": ["bob"]})).await, 3);

    // The leaver's hero is free again, and the rule set wants their team filled first.
    enqueue(&live, "cat", 41, "fox").await;
    assign(&live, assignment(&claim(&live, "wings").await, "", &[])).await;
    let game = live.ok(&format!("GET {path}"), NONE).await;
    assert_eq!(players_in(game["matchmaker_data"].as_str().unwrap()), ["ann", "cat"]);
    assert_eq!(game["teams"][1]["players"][0]["replaced"], true);
    assert_eq!(open(json!({"empty_places": true})).await, 2);
}
