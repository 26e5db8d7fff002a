//! A game's own backend: it creates tickets in batches, and follows the queue's one stream.

use std::{rc::Rc, time::SystemTime};

use matchwright_proto::v1::{
    CancelTicketsRequest, CreateTicketsRequest, GetTicketsRequest, QueueEvents, TicketResults,
    TicketStatus, WatchQueueRequest, bulk_client::BulkClient, ticket::State,
};
use tonic::{Code, Response, Status, Streaming};

use super::{Api, BATCH, native};
use crate::{
    crowd::{Arrival, Micros},
    ledger::End,
    line::{Line, REPLY_BYTES, answer},
    scenario::QUEUE,
    trial::{RETRY, Trial, micros},
};

fn client(trial: &Trial) -> BulkClient<Line> {
    BulkClient::new(trial.frontend().line()).max_decoding_message_size(REPLY_BYTES)
}

pub(super) async fn create(trial: Rc<Trial>, arrivals: Vec<Arrival>) {
    let tickets = arrivals.iter().map(|it| native::request(trial.crowd, it.party)).collect();
    let mut client = client(&trial);
    let call = client.create_tickets(CreateTicketsRequest { tickets });
    let reply = trial.call(trial.frontend(), "CreateTickets", call).await;
    let mut results = reply.unwrap_or_default().results.into_iter();
    for arrival in arrivals {
        let result = results.next().unwrap_or_default();
        if let Some(refusal) = result.error {
            let status = Status::new(refusal.code.into(), refusal.message);
            trial.failed(trial.frontend(), "CreateTickets", &status);
        }
        trial.created(result.status.as_ref().map(|status| &*status.id), arrival);
    }
}

/// Returns once the stream has its place in the log, so that it misses no ticket.
pub(super) async fn open(trial: &Rc<Trial>) {
    let connecting = async {
        let mut stream = connect(trial, "").await?;
        Ok(Response::new((next(&mut stream).await?.cursor, stream)))
    };
    match answer(connecting).await {
        Ok((cursor, stream)) => {
            let following = follow(trial.clone(), stream, cursor);
            trial.tasks.spawn_local(trial.closing.clone().run_until_cancelled_owned(following));
        }
        Err(status) => {
            trial
                .bench
                .halt
                .because(trial.frontend().explain(&status).context("WatchQueue failed"));
        }
    }
}

async fn connect(trial: &Trial, cursor: &str) -> Result<Streaming<QueueEvents>, Status> {
    let request = WatchQueueRequest { queue: QUEUE.into(), cursor: cursor.into() };
    answer(client(trial).watch_queue(request)).await
}

async fn next(stream: &mut Streaming<QueueEvents>) -> Result<QueueEvents, Status> {
    stream.message().await?.ok_or_else(|| Status::unavailable("the stream ended"))
}

async fn follow(trial: Rc<Trial>, stream: Streaming<QueueEvents>, mut cursor: String) {
    let mut connected = Ok(stream);
    loop {
        let status = match connected {
            Ok(stream) => read(&trial, stream, &mut cursor).await,
            Err(status) => status,
        };
        trial.failed(trial.frontend(), "WatchQueue", &status);
        tokio::time::sleep(RETRY).await;
        connected = connect(&trial, &cursor).await;
    }
}

/// Reads until the stream breaks.
async fn read(trial: &Trial, mut stream: Streaming<QueueEvents>, cursor: &mut String) -> Status {
    loop {
        let message = match next(&mut stream).await {
            Ok(message) => message,
            Err(status) => return status,
        };
        let (now, clock) = (trial.now(), trial.clock());
        for event in message.events {
            let at = clock(event.time.and_then(|time| SystemTime::try_from(time).ok()));
            event.ticket.inspect(|ticket| note(trial, ticket, at, now));
        }
        if message.missed
            && let Err(status) = catch_up(trial).await
        {
            return status;
        }
        *cursor = message.cursor;
    }
}

fn note(trial: &Trial, ticket: &TicketStatus, at: Micros, now: Micros) {
    let id = &ticket.id;
    match ticket.state() {
        State::Assigned => {
            // An event that is read after its ticket has aged out has lost its assignment.
            let is_stale = now.saturating_sub(at) >= micros(trial.scenario.retention(Api::Bulk));
            let missing = if is_stale { &*ticket.match_id } else { "" };
            let connection = ticket.assignment.as_ref().map_or(missing, |it| &it.connection);
            trial.record(|ledger| ledger.seated(id, (&ticket.match_id, at), (connection, now)));
        }
        State::Expired => trial.ledger.borrow_mut().ended(id, End::Expired),
        State::Cancelled if trial.closing.is_cancelled() => trial.ledger.borrow_mut().removed(id),
        _ => {}
    }
}

fn note_all(trial: &Trial, ids: &[String], reply: TicketResults) -> Result<(), Status> {
    let now = trial.now();
    for (id, result) in ids.iter().zip(reply.results) {
        match (result.status, result.error) {
            (Some(ticket), _) => note(trial, &ticket, now, now),
            (_, Some(refusal)) if Code::from(refusal.code) != Code::NotFound => {
                return Err(Status::new(refusal.code.into(), refusal.message));
            }
            _ => trial.ledger.borrow_mut().ended(id, End::Vanished),
        }
    }
    Ok(())
}

/// Reads every unfinished ticket, after the stream has missed events.
async fn catch_up(trial: &Trial) -> Result<(), Status> {
    let ids = trial.ledger.borrow().remaining();
    for ids in ids.chunks(BATCH) {
        let reply =
            answer(client(trial).get_tickets(GetTicketsRequest { ids: ids.into() })).await?;
        note_all(trial, ids, reply)?;
    }
    Ok(())
}

pub(super) async fn cancel(trial: &Trial, ids: &[String]) -> Result<(), Status> {
    let request = CancelTicketsRequest { ids: ids.into() };
    let reply = answer(client(trial).cancel_tickets(request)).await?;
    note_all(trial, ids, reply)
}
