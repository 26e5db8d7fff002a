use matchwright_model::unpack;
use matchwright_proto::v1::{self, frontend_client::FrontendClient};

use super::*;

on_both_stores!(
    two_players_queue_and_are_sent_to_a_server,
    a_player_queues_once_and_a_key_repeats,
    a_cancelled_ticket_wakes_its_waiter_and_frees_its_player,
    an_edit_moves_a_ticket_between_pools_in_its_place,
);

async fn two_players_queue_and_are_sent_to_a_server(backing: Backing) {
    let settings = [
        "queues.duel.tick=20ms",
        "queues.duel.allocator=fleet",
        "allocators.fleet.kind=static",
        r#"allocators.fleet.servers=[{address="us:7777",region="us"},{address="eu:7777",region="eu"}]"#,
    ];
    let live = Deployment::start(backing, &settings).await.directed();
    let ann = live.ok("POST /v1/tickets", player("duel", "ann", 1500.0)).await;
    assert_eq!(
        (&ann["state"], &ann["queue"], &ann["match"]),
        (&json!("SEARCHING"), &json!("duel"), &NONE)
    );
    assert_eq!(ann["players"][0]["attributes"], json!({"rating": 1500}));
    let id = ann["id"].as_str().unwrap();
    let mut watch = live.watch(id).await.unwrap();

    let mut bob = player("duel", "bob", 1520.0);
    bob["wait"] = json!("60s");
    let bob = live.ok("POST /v1/tickets", bob).await;
    assert_eq!(
        (&bob["state"], &bob["assignment"]),
        (&json!("ASSIGNED"), &json!({"connection": "eu:7777"}))
    );
    assert_eq!(teams(&bob["match"]), json!([["ann"], ["bob"]]));
    assert_eq!(
        bob["match"]["teams"][0]["players"][0],
        json!({"id": "ann", "ticket_id": id}),
        "no ratings for players"
    );

    let match_id = bob["match"]["id"].as_str().unwrap();
    let whole = live.ok(&format!("GET /v1/matches/{match_id}"), NONE).await;
    assert_eq!((&whole["function"], &whole["region"]), (&json!("duel@1"), &json!("eu")));
    assert_eq!(whole["explanation"]["numbers"]["rating_gap"], 20.0);
    assert_eq!(whole["teams"][1]["players"][0]["attributes"], json!({"rating": 1520}));

    let pushed = patiently("a push", watch.message()).await.unwrap().unwrap().assignment.unwrap();
    assert_eq!(pushed.connection, "eu:7777");
    assert_eq!(unpack::<v1::Match>(&pushed.extensions["match"]).unwrap().unwrap().id, match_id);

    // A client that crashed finds its way back, and may queue again.
    let mut grpc =
        FrontendClient::connect(format!("http://{}", live.frontend_ports.grpc)).await.unwrap();
    let found =
        grpc.get_player(v1::GetPlayerRequest { id: "ann".into() }).await.unwrap().into_inner();
    assert_eq!(
        (&*found.ticket.unwrap().id, &*found.r#match.unwrap().assignment.unwrap().connection),
        (id, "eu:7777")
    );
    assert_eq!(live.ok(&format!("DELETE /v1/tickets/{id}"), NONE).await["state"], "ASSIGNED");
    let again = live.enqueue(player("duel", "ann", 1500.0)).await;
    let found = live.ok("GET /v1/players/ann", NONE).await;
    assert_eq!((&found["ticket"]["id"], &found["match"]["id"]), (&json!(again), &json!(match_id)));
}

async fn a_player_queues_once_and_a_key_repeats(backing: Backing) {
    let live = Deployment::start(backing, &[]).await;
    let keyed =
        json!({"queue": "duel", "players": [{"id": "Zoë {x}/\n"}], "idempotency_key": "press 1"});
    let ids = futures::future::join_all((0..50).map(|_| live.enqueue(keyed.clone()))).await;
    assert!(ids.iter().all(|id| *id == ids[0]));

    let party = json!({"queue": "teams", "players": [{"id": "other"}, {"id": "Zoë {x}/\n"}]});
    let (status, refusal) = live.http("POST /v1/tickets", party).await;
    assert_eq!((status, &refusal["code"]), (409, &json!(6)));
    assert_has(refusal["message"].as_str().unwrap(), &ids[0]);
    assert_eq!(
        live.ok("GET /v1/players/Zo%C3%AB%20%7Bx%7D%2F%0A", NONE).await["ticket"]["id"],
        ids[0]
    );
    assert_eq!(live.http("GET /v1/players/other", NONE).await.0, 404);
    assert_eq!(
        live.ok("GET /v1/ticket-counts", NONE).await,
        json!({"searching": 1, "proposed": 0, "confirming": 0, "assigned": 0})
    );
}

async fn a_cancelled_ticket_wakes_its_waiter_and_frees_its_player(backing: Backing) {
    let live = Deployment::start(backing, &[]).await;
    let id = live.enqueue(player("duel", "ann", 1500.0)).await;
    assert_eq!(
        live.ok(&format!("GET /v1/tickets/{id}?wait=0.01s"), NONE).await["state"],
        "SEARCHING"
    );

    let cancel = format!("DELETE /v1/tickets/{id}");
    let (waited, cancelled) = tokio::join!(finished(&live, &id), live.ok(&cancel, NONE));
    assert_eq!((&waited["state"], &waited), (&json!("CANCELLED"), &cancelled));
    assert_eq!(live.ok(&cancel, NONE).await, cancelled);
    assert_eq!(live.get(&id).await.unwrap_err().code(), tonic::Code::NotFound);
    assert_ne!(live.enqueue(player("duel", "ann", 1500.0)).await, id);
}

async fn an_edit_moves_a_ticket_between_pools_in_its_place(backing: Backing) {
    let live = Deployment::start(backing, &[]).await;
    let first = live.create(ticket(&[("rating", 900.0)], &["casual"])).await;
    let second = live.create(ticket(&[], &["ranked"])).await;
    assert_eq!(live.ids(tagged("casual")).await.unwrap(), [&*first.id]);

    let edit = format!("PATCH /v1/tickets/{}", first.id);
    live.ok(
        &edit,
        json!({"attributes": {"rating": 1600}, "add_tags": ["ranked"], "remove_tags": ["casual"]}),
    )
    .await;
    let search_fields = ticket(&[("rating", 1600.0)], &["ranked"]).search_fields;
    assert_eq!(
        live.get(&first.id).await.unwrap(),
        matchwright_proto::openmatch::Ticket { search_fields, ..first.clone() }
    );
    assert_eq!(live.ids(tagged("ranked")).await.unwrap(), [&*first.id, &*second.id]);
    assert!(live.ids(tagged("casual")).await.unwrap().is_empty());

    live.assign(&[&first.id], "server").await;
    let (status, refusal) = live.http(&edit, json!({"add_tags": ["late"]})).await;
    assert_eq!((status, &refusal["code"]), (400, &json!(9)));
}

#[tokio::test]
async fn a_bad_ticket_is_refused_by_its_field_and_leaves_nothing() {
    let live = Deployment::start(Backing::Memory, &[]).await;
    let with = |field: &str, value: Value| {
        let mut ticket = player("duel", "ann", 1500.0);
        ticket[field] = value;
        ticket
    };
    for (ticket, message) in [
        (
            with("queue", json!("dual")),
            r#"queue: there is no queue "dual"; the queues include buckets, duel, teams"#,
        ),
        (with("queue", NONE), "queue: is required"),
        (with("players", json!([])), "players: a ticket needs 1 to 256 players"),
        (
            with("players", json!([{"id": "ann", "rtt_ms": {"eu": -1}}])),
            r#"players[0].rtt_ms["eu"]: must be"#,
        ),
        (with("players", json!([{"id": "ann", "rating": 1500}])), "players[0].rating"),
        (
            with("players", json!([{"id": "ann", "attributes": {"roles": [1]}}])),
            r#"players[0].attributes["roles"]"#,
        ),
        (with("attributes", json!({"notes": "x".repeat(200_000)})), "over the limit of 131072"),
        (with("idempotency_key", json!("k".repeat(300))), "idempotency_key: is 300 bytes"),
        (with("wait", json!("61s")), "wait: must be from 0s to 60s"),
    ] {
        let (status, refusal) = live.http("POST /v1/tickets", ticket).await;
        assert_eq!((status, &refusal["code"]), (400, &json!(3)), "{refusal}");
        assert_has(refusal["message"].as_str().unwrap(), message);
    }
    for missing in ["GET /v1/tickets/none", "DELETE /v1/tickets/none", "GET /v1/matches/none"] {
        assert_eq!(live.http(missing, NONE).await.1["code"], 5);
    }
    live.enqueue(with("attributes", json!({"notes": "x".repeat(64 * 1024)}))).await;
}
