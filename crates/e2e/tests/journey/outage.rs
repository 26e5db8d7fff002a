//! A region that fails and recovers, as players and match functions see it.

use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
};

use axum::{extract::State, http::StatusCode};
use matchwright_proto::v1::ListQueuesRequest;

use super::*;

on_both_stores!(players_with_one_region_sit_out_its_outage_without_more_ready_checks);

#[derive(Default)]
struct Hook {
    mended: AtomicBool,
    refusals: AtomicUsize,
}

async fn allocate(State(hook): State<Arc<Hook>>) -> (StatusCode, &'static str) {
    if hook.mended.load(SeqCst) {
        return (StatusCode::OK, r#"{"connection": "server"}"#);
    }
    hook.refusals.fetch_add(1, SeqCst);
    (StatusCode::TOO_MANY_REQUESTS, "")
}

/// The regions that the function of the queue `duel` is told to avoid.
pub(crate) async fn unavailable(game: &Clients) -> Vec<String> {
    let listed = game.native_backend().list_queues(ListQueuesRequest {}).await.unwrap();
    let mut queues = listed.into_inner().queues.into_iter();
    queues.find(|queue| queue.name == "duel").unwrap().unavailable_regions
}

/// Queues two players who have a ping to one region alone, and has them accept their match.
pub(crate) async fn accept_in(game: &Clients, region: &str) -> Vec<String> {
    let mut tickets = Vec::new();
    for id in ["eve", "fay"] {
        let player = json!({"id": id, "attributes": {"rating": 1500}, "rtt_ms": {region: 20}});
        tickets.push(game.enqueue(json!({"queue": "duel", "players": [player]})).await);
    }
    for id in &tickets {
        answer(game, id, "accept").await;
    }
    tickets
}

async fn players_with_one_region_sit_out_its_outage_without_more_ready_checks(backing: Backing) {
    let hook = Arc::new(Hook::default());
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("allocators.hook.url=http://{}", listener.local_addr().unwrap());
    let routes = axum::Router::new().fallback(allocate).with_state(hook.clone());
    tokio::spawn(axum::serve(listener, routes).into_future());
    let settings = [
        "queues.duel={ ready_check = '10m', tick = '20ms', allocator = 'hook' }",
        "allocators.hook={ kind = 'webhook', timeout = '1m' }",
        "director.failover={ hold_off = '300ms', max_hold_off = '300ms' }",
        &url,
    ];
    let game = Deployment::start(backing, &settings).await.directed();
    let tickets = accept_in(&game, "eu").await;
    let waiting = game.ok(&format!("GET /v1/tickets/{}", tickets[0]), NONE).await;

    // Nobody answers meanwhile, so a second ready check would stop the trials.
    let tried_again = async || {
        let out = unavailable(&game).await == ["eu"];
        (out && hook.refusals.load(SeqCst) >= 5).then_some(())
    };
    eventually("two trials after the three failures", tried_again).await;
    hook.mended.store(true, SeqCst);
    let assigned = all_accept(&game, &[&tickets[0], &tickets[1]]).await;
    assert_eq!(assigned["assignment"]["connection"], "server");
    assert_eq!(assigned["create_time"], waiting["create_time"]);
}
