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
