//! The `matchwright` command and the web console, as a studio uses them outside the checkout.
#![cfg(unix)]

mod bench;
mod console;
mod defaults;
mod desk;
mod flexmatch;
mod projects;
mod queues;
mod recipes;
mod replays;
mod traffic;
mod versions;

use desk::Desk;
use matchwright_e2e::*;
use serde_json::{Value, json};

/// Memory, the stock director, and a desk whose commands reach that backend.
async fn deployed(settings: &[&str]) -> (Deployment, Desk) {
    let live = Deployment::start(Backing::Memory, settings).await.directed();
    let mut desk = Desk::new();
    desk.use_backend(live.backend_ports.grpc).await;
    (live, desk)
}

/// A ticket of one player with a level, which the example `lobbies` reads.
fn levelled(queue: &str, player: &str, level: u32) -> Value {
    json!({"queue": queue, "players": [{"id": player}], "attributes": {"level": level}})
}

async fn assigned(live: &Clients, id: &str) -> Value {
    let ticket = live.ok(&format!("GET /v1/tickets/{id}?wait=60s"), Value::Null).await;
    assert_eq!(ticket["state"], "ASSIGNED");
    ticket
}
