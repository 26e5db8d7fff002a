//! Changing functions and queues while they run, and seeing what they did.

mod backlog;
mod erasure;
mod experiments;
mod explain;
mod functions;
mod health;
mod memory;
mod queues;
mod recordings;
mod site;

use matchwright_e2e::*;
use serde_json::{Value, json};
use site::*;

/// The module that misbehaves as its parameter `mode` says.
fn fixture() -> String {
    let path = repository_file("functions/fixtures/function/function.wasm");
    format!("functions.fixture.path = {path:?}\n")
}

/// One field of each item of a list.
fn column(list: &Value, field: &str) -> Value {
    list.as_array().into_iter().flatten().map(|item| item[field].clone()).collect()
}
