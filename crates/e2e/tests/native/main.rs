//! The native API, from a ticket to its assignment and its result.

mod history;
mod modules;
mod polls;
mod registry;
mod rounds;
mod status;
mod tickets;

use matchwright_e2e::*;
use serde_json::{Value, json};

/// The module that misbehaves as its parameter `mode` says.
const FIXTURE: &str = "functions.fixture.path=$FIXTURES/function/function.wasm";
