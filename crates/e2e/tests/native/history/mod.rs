//! Results, ratings, trails and service levels, as a game and an operator meet them.

mod calls;
mod convergence;
mod corrections;
mod import;
mod ladders;
mod outages;
mod parties;
mod private;

use matchwright_e2e::*;
use serde_json::{Value, json};

/// A quick, rated `duel` that takes any two players.
const RATED: [&str; 3] =
    ["queues.duel.tick=20ms", "queues.duel.rating.model=elo", "queues.duel.params.window.base=400"];

/// An assigned duel.
struct Duel {
    id: String,
    tickets: [String; 2],
    /// The team of the player who was named first.
    team: usize,
}

impl Duel {
    /// Both claim a rating of 3000.
    async fn play(clients: &Clients, players: [&str; 2]) -> Self {
        let first = clients.enqueue(player("duel", players[0], 3000.0)).await;
        let second = clients.enqueue(player("duel", players[1], 3000.0)).await;
        let made = &assigned(clients, &first).await;
        let team = usize::from(made["teams"][0]["players"][0]["id"] != players[0]);
        Self { id: made["id"].as_str().unwrap().into(), tickets: [first, second], team }
    }

    /// Reports a win for the player who was named first.
    async fn report(&self, clients: &Clients) -> (u16, Value) {
        let ranks = [[1, 2], [2, 1]][self.team];
        clients.http(&format!("POST /v1/matches/{}/result", self.id), json!({"ranks": ranks})).await
    }
}

/// A ticket's match.
async fn assigned(clients: &Clients, ticket: &str) -> Value {
    let ticket = get(clients, &format!("tickets/{ticket}?wait=60s")).await;
    assert_eq!(ticket["state"], "ASSIGNED");
    ticket["match"].clone()
}

async fn get(clients: &Clients, path: &str) -> Value {
    clients.ok(&format!("GET /v1/{path}"), NONE).await
}

/// A player's rating and games on the ladder `duel`.
async fn standing(clients: &Clients, player: &str) -> (f64, u64) {
    let rating = get(clients, &format!("ratings/duel/{player}")).await;
    (rating["rating"].as_f64().unwrap(), rating["games"].as_u64().unwrap())
}

/// The kinds of event in a ticket's trail, once the last is `last`. Whether it had to widen its
/// search depends on the machine.
async fn trail(clients: &Clients, ticket: &str, last: &str) -> String {
    eventually("a trail", async || {
        let (_, trail) = clients.http(&format!("GET /v1/tickets/{ticket}/trail"), NONE).await;
        let kinds = trail["events"].as_array()?.iter().map(|event| event["kind"].as_str().unwrap());
        let kinds = Vec::from_iter(kinds.filter(|kind| *kind != "WIDENED"));
        (kinds.last() == Some(&last)).then(|| kinds.join(" "))
    })
    .await
}

#[track_caller]
fn assert_refused((status, reply): (u16, Value), expected: u16, words: &str) {
    assert!(
        status == expected && reply["message"].as_str().unwrap().contains(words),
        "{status}: {reply}"
    );
}
