//! The player's side: pushed status, ready checks, heartbeats, pings and the OpenAPI document.
//!
//! The tests play the director themselves, so nothing happens between two of their steps.

mod bulk;
mod checks;
mod echo;
mod openapi;
mod outage;
mod pings;
mod proxy;
mod streams;

use std::{net::SocketAddr, ops::Deref, path::Path};

use matchwright_e2e::*;
use serde_json::{Value, json};

const QUICK: &str = "queues.duel.tick=1ms";
const READY_CHECK: &str = "queues.duel.ready_check=10m";

struct Live {
    deployment: Deployment,
    _data: tempfile::TempDir,
}

impl Deref for Live {
    type Target = Deployment;

    fn deref(&self) -> &Deployment {
        &self.deployment
    }
}

/// A deployment that shares its compiled modules, since a debug build takes seconds over each.
async fn start(backing: Backing, settings: &[&str]) -> Live {
    let data = tempfile::tempdir().unwrap();
    let compiled = Path::new(env!("CARGO_TARGET_TMPDIR")).join("compiled");
    std::fs::create_dir_all(&compiled).unwrap();
    std::os::unix::fs::symlink(compiled, data.path().join("compiled")).unwrap();
    let data_dir = format!("data_dir={}", data.path().display());
    let deployment = Deployment::start(backing, &[settings, &[&data_dir]].concat()).await;
    Live { deployment, _data: data }
}

/// The lines of the backend's reply to a call that must succeed.
async fn direct(clients: &Clients, call: &str, body: Value) -> Vec<Value> {
    let url = format!("http://{}/v1/{call}", clients.backend_ports.http);
    let response = clients.web().post(url).json(&body).send().await.unwrap();
    let (status, text) = (response.status(), response.text().await.unwrap());
    assert_eq!(status, 200, "{call}: {text}");
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Runs one round of `duel`, and gives what it claimed.
async fn round(clients: &Clients) -> Vec<Value> {
    eventually("the queue's turn", async || {
        let poll = json!({"queues": ["duel"], "lease_duration": "60s"});
        let mut lines = direct(clients, "queues:poll", poll).await;
        let report = lines.pop().unwrap()["result"]["report"].take();
        assert_eq!(report["error"], NONE);
        let claimed = lines.iter_mut().map(|line| line["result"]["claimed"].take());
        (report["ran"] == true).then(|| claimed.collect())
    })
    .await
}

/// Starts a claimed match's ready check, or asks how it stands.
async fn confirm(clients: &Clients, claimed: &Value) -> Value {
    let request = json!({"leases": [claimed["lease"]], "lease_duration": "60s"});
    direct(clients, "matches:confirm", request).await[0]["results"][0]["state"].take()
}

async fn assign(clients: &Clients, claimed: &Value, assignment: Value) {
    let request = json!({"assignments": [{"lease": claimed["lease"], "assignment": assignment}]});
    assert_eq!(
        direct(clients, "matches:assign", request).await[0]["results"][0]["state"],
        "ASSIGNED"
    );
}

/// Queues ann and bob, who suit each other, and gives their tickets.
async fn ann_and_bob(clients: &Clients) -> [String; 2] {
    let ann = clients.enqueue(player("duel", "ann", 1500.0)).await;
    [ann, clients.enqueue(player("duel", "bob", 1510.0)).await]
}

async fn get(clients: &Clients, id: &str) -> Value {
    clients.ok(&format!("GET /v1/tickets/{id}"), NONE).await
}

/// As in `post(clients, id, "accept", NONE)`.
async fn post(clients: &Clients, id: &str, call: &str, body: Value) -> (u16, Value) {
    clients.http(&format!("POST /v1/tickets/{id}/{call}"), body).await
}

/// A ticket's server-sent events.
struct Events {
    response: reqwest::Response,
    unread: Vec<u8>,
}

impl Events {
    async fn open(clients: &Clients, frontend: SocketAddr, id: &str) -> Self {
        let request = clients.web().get(format!("http://{frontend}/v1/tickets/{id}/events"));
        let response = request.send().await.unwrap();
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        Self { response, unread: Vec::new() }
    }

    /// The next event whole, or `None` once the stream has ended.
    async fn next_text(&mut self) -> Option<String> {
        loop {
            if let Some(end) = self.unread.windows(2).position(|pair| pair == b"\n\n") {
                return Some(String::from_utf8(self.unread.drain(..end + 2).collect()).unwrap());
            }
            self.unread.extend(self.response.chunk().await.unwrap()?);
        }
    }

    async fn until(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let event = self.next_text().await.expect("the stream ended");
            let ticket = serde_json::from_str(data_of(&event)).unwrap();
            if wanted(&ticket) {
                return ticket;
            }
        }
    }

    async fn until_state(&mut self, state: &str) -> Value {
        self.until(|ticket| ticket["state"] == state).await
    }
}

fn data_of(event: &str) -> &str {
    event.lines().next().unwrap().strip_prefix("data: ").unwrap_or_else(|| panic!("{event}"))
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}

#[track_caller]
fn assert_refused((status, error): (u16, Value), code: i32, part: &str) {
    assert!(status >= 400 && error["code"] == code, "{status} {error}");
    assert!(error.to_string().contains(part), "{part:?} is not in {error}");
}
