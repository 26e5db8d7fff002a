//! A game's side of a ticket on the native API: create, watch, accept, and report the result.

use std::{
    collections::BTreeMap,
    rc::Rc,
    time::{Duration, SystemTime},
};

use futures::future::join_all;
use matchwright_proto::v1::{
    AcceptMatchRequest, CancelTicketRequest, CreateTicketRequest, HeartbeatRequest,
    ImportRatingsRequest, Player, Rating, ReportResultRequest, Ticket, WatchTicketRequest,
    frontend_client::FrontendClient, history_client::HistoryClient, ticket::State,
};
use tokio::time::{Instant, sleep};
use tonic::{Code, Status};

use super::fields;
use crate::{
    bench::Bench,
    crowd::{Arrival, Crowd, Party},
    ledger::End,
    line::{Line, answer},
    scenario::{QUEUE, Scenario, region_name},
    trial::{RETRY, Trial},
};

const IMPORT_BATCH: usize = 10_000;
const PING_INTERVAL: Duration = Duration::from_secs(10);
/// Messages that were already on their way still await a player who has accepted.
const ACCEPT_AGAIN: Duration = Duration::from_secs(3);

type Client = FrontendClient<Line>;

fn client(trial: &Trial) -> Client {
    Client::new(trial.frontend().line())
}

pub(super) fn request(crowd: Crowd, party: Party) -> CreateTicketRequest {
    let scenario = crowd.scenario;
    let player = |(id, rating): (String, f32)| Player {
        id,
        attributes: matches!(scenario, Scenario::Teams | Scenario::Backlog)
            .then(|| fields([("rating", rating.into())])),
        rtt_ms: pings(scenario, party),
        ..Player::default()
    };
    let region = || fields([("region", region_name(party.region).into())]);
    CreateTicketRequest {
        queue: QUEUE.into(),
        players: crowd.players(party).map(player).collect(),
        attributes: scenario.is_regional().then(region),
        ..CreateTicketRequest::default()
    }
}

fn pings(scenario: Scenario, party: Party) -> BTreeMap<String, f64> {
    let regions = if scenario.is_rated() { scenario.regions() } else { 0 };
    (0..regions).map(|region| (region_name(region), party.rtt_ms(region, scenario))).collect()
}

/// Stores players' ratings where the queue is rated, since it then ignores a ticket's own.
pub(crate) async fn enrol(bench: &Bench, players: impl Iterator<Item = (String, f32)>) {
    let frontend = &bench.target.frontend;
    let mut ratings = players
        .map(|(player, rating)| Rating { player, rating: Some(rating.into()), ..Rating::default() })
        .peekable();
    while bench.plan.scenario == Scenario::Ranked && ratings.peek().is_some() {
        let ratings = ratings.by_ref().take(IMPORT_BATCH).collect();
        let request = ImportRatingsRequest { ladder: QUEUE.into(), ratings, replace: true };
        if let Err(status) =
            answer(HistoryClient::new(frontend.line()).import_ratings(request)).await
        {
            return bench.halt.because(frontend.explain(&status).context("ImportRatings failed"));
        }
    }
}

pub(super) async fn live(trial: Rc<Trial>, arrival: Arrival) {
    let mut client = client(&trial);
    let call = client.create_ticket(request(trial.crowd, arrival.party));
    let id = trial.call(trial.frontend(), "CreateTicket", call).await.map(|ticket| ticket.id);
    trial.created(id.as_deref(), arrival);
    let Some(id) = id else { return };

    let watching = async {
        loop {
            match watch(&trial, &mut client, &id, arrival.party).await {
                Ok(ticket) => return Some(ticket),
                Err(status) if status.code() == Code::NotFound => return None,
                Err(status) => trial.failed(trial.frontend(), "WatchTicket", &status),
            }
            sleep(RETRY).await;
        }
    };
    match trial.closing.run_until_cancelled(watching).await {
        Some(Some(ticket)) if ticket.state() == State::Assigned => {
            seat(&trial, &ticket);
            if trial.scenario == Scenario::Ranked {
                Box::pin(report(&trial, ticket, arrival.party)).await;
            }
        }
        Some(Some(_)) => trial.ledger.borrow_mut().ended(&id, End::Expired),
        Some(None) => trial.ledger.borrow_mut().ended(&id, End::Vanished),
        None => {}
    }
}

/// Gives the ticket once it is assigned or has ended.
async fn watch(
    trial: &Trial,
    client: &mut Client,
    id: &str,
    party: Party,
) -> Result<Ticket, Status> {
    let mut stream = client.watch_ticket(WatchTicketRequest { id: id.into() }).await?.into_inner();
    let is_ranked = trial.scenario == Scenario::Ranked;
    let (mut pinged, mut accepted) = (Instant::now(), None::<Instant>);
    while let Some(ticket) = stream.message().await? {
        match ticket.state() {
            State::Assigned | State::Cancelled | State::Expired => return Ok(ticket),
            State::Confirming if accepted.is_none_or(|at| at.elapsed() > ACCEPT_AGAIN) => {
                let awaited = ticket.ready_check.map(|check| check.awaited).unwrap_or_default();
                join_all(awaited.into_iter().map(|player| accept(trial, id, player))).await;
                accepted = Some(Instant::now());
            }
            State::Searching if is_ranked && pinged.elapsed() > PING_INTERVAL => {
                Box::pin(send_pings(trial, id, party)).await;
                pinged = Instant::now();
            }
            _ => {}
        }
    }
    Err(Status::unavailable("the stream ended while the ticket was waiting"))
}

async fn accept(trial: &Trial, id: &str, player: String) {
    let request = AcceptMatchRequest { id: id.into(), player };
    let reply = answer(client(trial).accept_match(request)).await;
    excuse_late(trial, "AcceptMatch", reply.err());
}

async fn send_pings(trial: &Trial, id: &str, party: Party) {
    let rtt_ms = pings(trial.scenario, party);
    let request = HeartbeatRequest { id: id.into(), rtt_ms, ..HeartbeatRequest::default() };
    let reply = answer(client(trial).heartbeat(request)).await;
    excuse_late(trial, "Heartbeat", reply.err());
}

/// A ticket may move on while a call about it is on its way.
fn excuse_late(trial: &Trial, method: &str, error: Option<Status>) {
    if let Some(status) = error.filter(|status| status.code() != Code::FailedPrecondition) {
        trial.failed(trial.frontend(), method, &status);
    }
}

fn seat(trial: &Trial, ticket: &Ticket) {
    let created = ticket.create_time.and_then(|time| SystemTime::try_from(time).ok());
    let waited = ticket.elapsed_seconds.and_then(|it| Duration::try_from_secs_f64(it).ok());
    let assigned = created.zip(waited).and_then(|(created, waited)| created.checked_add(waited));
    let given = (ticket.r#match.as_ref().map_or("", |made| &made.id), trial.clock()(assigned));
    let seen = (ticket.assignment.as_ref().map_or("", |it| &it.connection), trial.now());
    trial.record(|ledger| ledger.seated(&ticket.id, given, seen));
}

/// The ticket in a match's first seat stands in for its game server. It reports at once, which
/// gives the steady rate of results without waiting out a game.
async fn report(trial: &Trial, ticket: Ticket, party: Party) {
    let Some(made) = ticket.r#match else { return };
    let first = made.teams.first().and_then(|team| team.players.first());
    if first.is_none_or(|seat| seat.ticket_id != ticket.id) {
        return;
    }
    let ranks = if party.first.is_multiple_of(2) { vec![1, 2] } else { vec![2, 1] };
    let request = ReportResultRequest { id: made.id, ranks, players: Vec::new() };
    let (mut client, began) = (HistoryClient::new(trial.frontend().line()), trial.now());
    let reported =
        trial.call(trial.frontend(), "ReportResult", client.report_result(request)).await;
    if reported.is_some() {
        trial.tally.borrow_mut().reported(began, trial.now());
    }
}

pub(super) async fn cancel(trial: &Trial, id: &str) -> Result<(), Status> {
    match answer(client(trial).cancel_ticket(CancelTicketRequest { id: id.into() })).await {
        Ok(ticket) if ticket.state() == State::Assigned => seat(trial, &ticket),
        Ok(_) => trial.ledger.borrow_mut().removed(id),
        Err(status) if status.code() == Code::NotFound => {
            trial.ledger.borrow_mut().ended(id, End::Vanished);
        }
        Err(status) => return Err(status),
    }
    Ok(())
}
