//! Replacing a leaver through the stock director.

use super::*;

on_both_stores!(a_joiner_accepts_and_gets_the_running_matchs_server_and_a_token);

/// Gives the joiner's ticket, once it has accepted and is assigned.
pub(crate) async fn replace(game: &Clients, match_id: &str, leaver: &str, joiner: &str) -> Value {
    let leavers = json!({"leavers": [leaver]});
    game.ok(&format!("POST /v1/matches/{match_id}/backfill"), leavers).await;
    let joined = all_accept(game, &[&enqueue(game, "duel", joiner).await]).await;
    assert_eq!(joined["match"]["id"], match_id);
    joined
}

async fn a_joiner_accepts_and_gets_the_running_matchs_server_and_a_token(backing: Backing) {
    let settings = [
        "queues.duel={ ready_check = '10m', tick = '20ms', allocator = 'list' }",
        "allocators.list={ kind = 'static', join_tokens = true }",
        "allocators.list.servers=[{ address = 'first' }, { address = 'second' }]",
    ];
    let game = Deployment::start(backing, &settings).await.directed();
    let (ann, bob) = (enqueue(&game, "duel", "ann").await, enqueue(&game, "duel", "bob").await);
    let assigned = all_accept(&game, &[&ann, &bob]).await;
    let match_id = assigned["match"]["id"].as_str().unwrap();

    let joined = replace(&game, match_id, "bob", "cy").await;
    assert_eq!(joined["assignment"]["connection"], assigned["assignment"]["connection"]);
    let seen_by_the_server = game.ok(&format!("GET /v1/matches/{match_id}"), NONE).await;
    for (player, ticket) in [("ann", assigned.clone()), ("cy", joined)] {
        let private = &seen_by_the_server["assignment"]["private"][player];
        assert_eq!(private["join_token"].as_str().unwrap().len(), 32);
        assert_eq!(ticket["assignment"]["private"], json!({player: private}));
    }
}

#[tokio::test]
async fn a_joiner_accepts_the_side_and_the_map_and_is_not_avoided_there() {
    let settings = [
        "queues.hunt={ function = 'teams', tick = '20ms' }",
        "queues.hunt.params.sides=[{ name = 'hunter', size = 1 }, { name = 'prey', size = 2 }]",
        "queues.hunt.params.agree=[{ attribute = 'map' }]",
    ];
    let game = Deployment::start(Backing::Memory, &settings).await.directed();
    let join = async |id: &str, side: &str, map: &[&str], avoid: &[&str]| {
        let attributes = json!({"rating": 1500, "sides": side, "map": map, "avoid": avoid});
        game.enqueue(json!({"queue": "hunt", "players": [{"id": id, "attributes": attributes}]}))
            .await
    };
    let ann = join("ann", "hunter", &["ice", "port"], &["fit"]).await;
    join("bob", "prey", &["port", "ice"], &["pest"]).await;
    join("cy", "prey", &["port", "ice"], &[]).await;
    let made = ticket_when(&game, &ann, "ASSIGNED").await["match"].take();
    assert_eq!(made["properties"]["map"], "port");

    // These have waited longer than the one who fits, and make no match of their own.
    join("pest", "prey", &["port"], &[]).await;
    join("wary", "prey", &["port"], &["bob"]).await;
    join("skater", "prey", &["ice"], &[]).await;
    join("rival", "hunter", &["sea"], &[]).await;
    let fit = join("fit", "prey", &["port"], &[]).await;
    let path = format!("/v1/matches/{}", made["id"].as_str().unwrap());
    game.ok(&format!("POST {path}/backfill"), json!({"leavers": ["cy"]})).await;
    ticket_when(&game, &fit, "ASSIGNED").await;
    let seat = game.ok(&format!("GET {path}"), NONE).await["teams"][1]["players"][2].take();
    assert_eq!([&seat["id"], &seat["properties"]["role"]], ["fit", "prey"]);
}
