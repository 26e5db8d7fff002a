//! Whose tickets the stock queues take.

use matchwright_e2e::*;
use matchwright_model::pack;
use matchwright_proto::v1;
use serde_json::Value;

/// Two Open Match tickets that name `duel`, of which the second has a party.
async fn from_open_match(game: &Clients) -> [String; 2] {
    let mut plain = ticket(&[("rating", 1500.0)], &[]);
    plain.search_fields.as_mut().unwrap().string_args.insert("queue".into(), "duel".into());
    let (mut with_party, ann) =
        (plain.clone(), v1::Player { id: "ann".into(), ..Default::default() });
    let party = v1::Party { players: vec![ann], attributes: None };
    with_party.extensions.insert("party".into(), pack(&party));
    [game.create(plain).await.id, game.create(with_party).await.id]
}

async fn is_assigned(game: &Clients, ticket: &str) -> bool {
    game.ok(&format!("GET /v1/tickets/{ticket}?wait=50s"), Value::Null).await["state"] == "ASSIGNED"
}

#[tokio::test]
async fn a_queue_that_nobody_configured_leaves_open_matchs_tickets_alone() {
    let game = Deployment::start(Backing::Memory, &[]).await.directed();
    let theirs = from_open_match(&game).await;
    // With no rating, a round that saw it would give it up.
    let mut bare = ticket(&[], &[]);
    bare.search_fields.as_mut().unwrap().string_args.insert("queue".into(), "duel".into());
    let bare = game.create(bare).await.id;

    game.enqueue(player("duel", "bob", 1500.0)).await;
    assert!(is_assigned(&game, &game.enqueue(player("duel", "cat", 1500.0)).await).await);
    for ticket in theirs.iter().chain([&bare]) {
        assert_eq!(game.state(ticket).await, "SEARCHING");
    }
}

#[tokio::test]
async fn any_setting_makes_it_take_them() {
    let game = Deployment::start(Backing::Memory, &["queues.duel.function=duel"]).await.directed();
    for ticket in from_open_match(&game).await {
        assert!(is_assigned(&game, &ticket).await);
    }
}
