//! A player's whole way, through the real binaries: with the stock director, with a studio's own,
//! and as the manual tells it.

mod backfills;
mod binaries;
mod manual;
mod outage;
mod own_director;
mod queues;
mod walk;

use std::process::Stdio;

use matchwright_e2e::*;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, BufReader, Lines},
    process::{Child, ChildStdout, Command},
};

fn example(path: &str) -> String {
    repository_file("examples").join(path).to_str().unwrap().into()
}

/// A running Python script of `examples/`. It is killed when dropped.
struct Script(Child, Lines<BufReader<ChildStdout>>);

impl Script {
    fn start(path: &str, arguments: &[&str]) -> Self {
        let mut python = Command::new("python3");
        python.args(["-B", path]).args(arguments).env("no_proxy", "127.0.0.1");
        // A loaded machine must not cost a function its run.
        python.env("MATCHWRIGHT_SANDBOX__DEADLINE", "1h");
        python.env("MATCHWRIGHT_SANDBOX__CACHE_DIR", matchwright_e2e::compiled_folder());
        let mut child =
            python.stdout(Stdio::piped()).kill_on_drop(true).spawn().expect("python3 should start");
        let output = BufReader::new(child.stdout.take().unwrap()).lines();
        Self(child, output)
    }

    async fn line(&mut self) -> Option<String> {
        let line = patiently("a script's output", self.1.next_line()).await.unwrap();
        // Shown only if the test fails.
        line.inspect(|line| eprintln!("{line}"))
    }

    /// All that a script which must succeed has yet to print.
    async fn finish(mut self) -> String {
        let mut output = String::new();
        while let Some(line) = self.line().await {
            output.extend([&line, "\n"]);
        }
        assert!(self.0.wait().await.unwrap().success());
        output
    }
}

/// Queues one player, who is nearer to `eu` than to `us`.
async fn enqueue(clients: &Clients, queue: &str, id: &str) -> String {
    let player = json!({"id": id, "attributes": {"rating": 1500}, "rtt_ms": {"eu": 20, "us": 35}});
    clients.enqueue(json!({"queue": queue, "players": [player]})).await
}

async fn ticket_when(clients: &Clients, id: &str, state: &str) -> Value {
    let ask = async || {
        let ticket = clients.ok(&format!("GET /v1/tickets/{id}"), NONE).await;
        (ticket["state"] == state).then_some(ticket)
    };
    eventually(state, ask).await
}

/// `answer` is `accept` or `decline`.
async fn answer(clients: &Clients, id: &str, answer: &str) {
    ticket_when(clients, id, "CONFIRMING").await;
    clients.ok(&format!("POST /v1/tickets/{id}/{answer}"), json!({})).await;
}

/// Plays a ready check through, and gives the first ticket once it is assigned.
async fn all_accept(clients: &Clients, ids: &[&str]) -> Value {
    for id in ids {
        answer(clients, id, "accept").await;
    }
    ticket_when(clients, ids[0], "ASSIGNED").await
}
