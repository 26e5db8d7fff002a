//! Reading and checking what the servers answer.

use serde_json::Value;

use crate::Clients;

/// No body, or a field that a reply lacks.
pub const NONE: Value = Value::Null;

/// A ticket once it is assigned or has ended.
pub async fn finished(clients: &Clients, id: &str) -> Value {
    clients.ok(&format!("GET /v1/tickets/{id}?wait=60s"), NONE).await
}

/// The player ids of a match, team by team.
pub fn teams(made: &Value) -> Value {
    let ids = |team: &Value| {
        team["players"].as_array().unwrap().iter().map(|seat| seat["id"].clone()).collect::<Value>()
    };
    made["teams"].as_array().unwrap().iter().map(ids).collect()
}

#[track_caller]
pub fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
