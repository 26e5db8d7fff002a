//! The game servers' allocator, as a webhook. Every match passes it on the way to its assignment.

use std::{io, net::SocketAddr, sync::Arc};

use axum::{
    Router,
    body::Bytes,
    extract::{Path, State},
    routing::post,
};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::{net::TcpListener, sync::oneshot};
use tokio_util::task::AbortOnDropHandle;

use crate::{
    ledger::{Habit, Match},
    load::Journal,
};

pub(crate) struct Fleet {
    address: SocketAddr,
    desk: Arc<Desk>,
    _serving: AbortOnDropHandle<io::Result<()>>,
}

struct Desk {
    journal: Arc<Journal>,
    wanted: Mutex<Option<(Habit, oneshot::Sender<Held>)>>,
}

/// A match that gets no server until this is dropped.
pub(crate) struct Held {
    pub(crate) director: usize,
    pub(crate) tickets: Vec<String>,
    _answer: oneshot::Sender<()>,
}

impl Fleet {
    pub(super) async fn open(journal: Arc<Journal>) -> io::Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let address = listener.local_addr()?;
        let desk = Arc::new(Desk { journal, wanted: Mutex::default() });
        let routes = Router::new().route("/{director}", post(answer)).with_state(desk.clone());
        let serving = tokio::spawn(axum::serve(listener, routes).into_future());
        Ok(Self { address, desk, _serving: AbortOnDropHandle::new(serving) })
    }

    pub(super) fn url_for(&self, director: usize) -> String {
        format!("http://{}/{director}", self.address)
    }

    /// Holds up the next match whose players all have this habit.
    pub(crate) async fn hold(&self, habit: Habit) -> anyhow::Result<Held> {
        let (found, held) = oneshot::channel();
        *self.desk.wanted.lock() = Some((habit, found));
        Ok(held.await?)
    }
}

async fn answer(State(desk): State<Arc<Desk>>, Path(director): Path<usize>, body: Bytes) -> String {
    let call: Value = serde_json::from_slice(&body).unwrap_or_default();
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let id = text(&call["match"]["id"]);
    if call["action"] == "release" {
        desk.journal.ledger().matches.entry(id).and_modify(|game| game.freed = true);
        return "{}".into();
    }
    let teams = call["match"]["teams"].as_array().into_iter().flatten();
    let seats = teams.flat_map(|team| team["players"].as_array().into_iter().flatten());
    let seats = seats.map(|seat| (text(&seat["ticket_id"]), text(&seat["id"]))).collect();
    _ = desk.admit(&id, seats, director).await;
    json!({ "connection": id }).to_string()
}

impl Desk {
    /// What it gives resolves once the match may have its server.
    fn admit(
        &self,
        id: &str,
        seats: Vec<(String, String)>,
        director: usize,
    ) -> oneshot::Receiver<()> {
        let tickets = Vec::from_iter(seats.iter().map(|seat| seat.0.clone()));
        let game = Match { seats, allocated: self.journal.now(), ..Match::default() };
        let mut ledger = self.journal.ledger();
        ledger.matches.entry(id.into()).or_insert(game);

        let have = |habit: Habit| {
            tickets.iter().all(|id| ledger.tickets.get(id).is_some_and(|it| it.habit == habit))
        };
        let (answer, answered) = oneshot::channel();
        if let Some((_, found)) = self.wanted.lock().take_if(|wanted| have(wanted.0)) {
            _ = found.send(Held { director, tickets, _answer: answer });
        }
        answered
    }
}
