//! A result needs its match, so history must have that before the store lets it go.

use matchwright_server::{CancellationToken, Tenants};
use matchwright_testkit::PostgresServer;

use crate::rig::*;

fn report(ticket: &Value) -> String {
    format!("POST /v1/matches/{}/result", ticket["match"]["id"].as_str().unwrap())
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_full_store_keeps_the_matches_that_history_lacks() {
    let mut postgres = PostgresServer::start();
    let settings = format!(
        "history.url = {:?}\nqueues.duel.function = 'pairs'\n\
         tenants.red.quotas.stored_bytes = '32KiB'",
        postgres.url()
    );
    let site = Site::start(Backing::Memory, &settings).await;
    let game = site.caller("red", "game");
    postgres.stop();
    let mut number = 0;
    let mut play = async || {
        let mut id = None;
        for _ in 0..2 {
            number += 1;
            let ticket = player("duel", &format!("p{number}"), 1500.0);
            match game.frontend("POST /v1/tickets", ticket).await {
                (200, ticket) => id = id.or(ticket["id"].as_str().map(String::from)),
                (status, reply) => assert_eq!(status, 429, "{reply}"),
            }
        }
        let ticket = game.frontend(&format!("GET /v1/tickets/{}?wait=1s", id?), NONE).await.1;
        Some(ticket)
    };
    let first = game.play("duel", ["ann", "bob"]).await;
    let shown = format!("GET /v1/matches/{}", first["match"]["id"].as_str().unwrap());
    let is_stored = async || game.ok_frontend(&shown, NONE).await.get("assignment").is_some();
    while play().await.is_some() {
        assert!(is_stored().await);
    }

    postgres.restart();
    patiently("an eviction", async {
        while is_stored().await {
            play().await;
        }
    })
    .await;
    assert_eq!(
        game.ok_frontend(&report(&first), json!({"ranks": [1, 2]})).await["ranks"],
        json!([1, 2])
    );
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_match_that_no_recorder_saw_is_rated_after_the_store_has_lost_it() {
    let site = Site::start(Backing::Redis, "queues.duel.rating.model = 'elo'").await;
    let ticket = site.caller("red", "game").play("duel", ["ann", "bob"]).await;
    site.shutdown.cancel();
    site.tenants.get("red").unwrap().stopped().await;

    // Its database is new, and so has neither the match nor a place in the store's log.
    let (tenants, stop) = (Tenants::open(&site.config).unwrap(), CancellationToken::new());
    let next = matchwright_frontend::start(&site.config, &tenants, stop).await.unwrap();
    let ports = Ports { grpc: next.grpc_addr(), http: next.http_addr() };
    let game = Client::new(&Clients::new(ports, ports, ports)).bearing(&key("red", "game"));
    eventually("the match's record", async || {
        game.ok_frontend("GET /v1/players/ann/history", NONE).await.get("matches").map(drop)
    })
    .await;

    site.redis.as_ref().unwrap().command::<()>(&["FLUSHALL"]);
    let result = game.ok_frontend(&report(&ticket), json!({"ranks": [1, 2]})).await;
    assert_eq!(Vec::from_iter((0..2).map(|place| &result["changes"][place]["games"])), [1, 1]);
}
