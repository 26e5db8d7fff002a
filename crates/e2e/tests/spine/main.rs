//! From a ticket to its assignment: the native API, modules, the director and the binaries.

mod bench;
mod binaries;
mod defaults;
mod manual;
mod modules;
mod polls;
mod tickets;

use matchwright_e2e::*;
use serde_json::{Value, json};

const NONE: Value = Value::Null;

/// The module that misbehaves as its parameter `mode` says.
const FIXTURE: &str = "functions.fixture.path=$FIXTURES/function/function.wasm";

/// A ticket once it is assigned or has ended.
async fn finished(clients: &Clients, id: &str) -> Value {
    clients.ok(&format!("GET /v1/tickets/{id}?wait=60s"), NONE).await
}

/// The player ids of a match, team by team.
fn teams(made: &Value) -> Value {
    let ids = |team: &Value| {
        team["players"].as_array().unwrap().iter().map(|seat| seat["id"].clone()).collect::<Value>()
    };
    made["teams"].as_array().unwrap().iter().map(ids).collect()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}
