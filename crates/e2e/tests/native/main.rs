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

/// Asks with a new pair of players each time. A suspect that fails only in company may be cleared
/// just before the first match could convict it, and is then harmless until others come.
async fn eventually_in_company<T>(
    what: &str,
    mut ask: impl AsyncFnMut([&str; 2]) -> Option<T>,
) -> T {
    let mut number = 0;
    eventually(what, async || {
        number += 1;
        ask([&format!("ann{number}"), &format!("bob{number}")]).await
    })
    .await
}
