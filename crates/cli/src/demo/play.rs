//! Sends the crowd to the frontend, and counts what becomes of it.

use std::{
    collections::HashSet,
    io::{self, Write},
    net::SocketAddr,
    sync::Arc,
    time::Duration,
};

use anyhow::Context;
use indicatif::{ProgressBar, ProgressStyle};
use matchwright_proto::v1::{
    CancelTicketRequest, CreateTicketRequest, GetTicketRequest, Match, Ticket,
    frontend_client::FrontendClient, ticket::State,
};
use matchwright_server::CancellationToken;
use matchwright_wording::grouped;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    task::JoinSet,
    time::{Instant, MissedTickBehavior, sleep_until},
};
use tonic::{Status, transport::Channel};

use super::crowd::Crowd;

/// Players arrive evenly over this time, or as fast as the machine allows.
const ARRIVALS: Duration = Duration::from_secs(3);
/// This limit and the next keep any crowd to a load that the server can clear before time is up.
const MAX_CREATING: usize = 256;
const MAX_WAITING: usize = 20_000;
const LONGEST_WAIT: prost_types::Duration = prost_types::Duration { seconds: 60, nanos: 0 };

/// What keeps the demo under 30 seconds, with a few left over for starting the servers.
pub(super) struct Schedule {
    start: Instant,
    last_arrival: Instant,
    give_up: Instant,
    last_cancel: Instant,
    pub(super) exit: Instant,
}

impl Schedule {
    pub(super) fn starting(start: Instant) -> Self {
        let [last_arrival, give_up, last_cancel, exit] =
            [12, 18, 22, 24].map(|seconds| start + Duration::from_secs(seconds));
        Self { start, last_arrival, give_up, last_cancel, exit }
    }
}

#[derive(Default)]
pub(super) struct Tally {
    /// Each match once, in the order in which players heard of them.
    pub(super) matches: Vec<Match>,
    /// One for each matched player, in seconds.
    pub(super) waits: Vec<f64>,
    /// Players whose tickets ended without a match.
    pub(super) cancelled: usize,
    seen: HashSet<String>,
    smallest_match: Option<usize>,
}

impl Tally {
    fn add(&mut self, ticket: Ticket) {
        let (players, wait) = (ticket.players.len(), ticket.elapsed_seconds());
        let Some(game) = ticket.r#match else {
            self.cancelled += players;
            return;
        };
        self.waits.extend(std::iter::repeat_n(wait, players));
        if self.seen.insert(game.id.clone()) {
            let seats = game.teams.iter().map(|team| team.players.len()).sum::<usize>();
            self.smallest_match = Some(self.smallest_match.map_or(seats, |least| least.min(seats)));
            self.matches.push(game);
        }
    }

    /// Whether too few are still waiting to fill a match.
    fn is_final(&self, crowd: &Crowd) -> bool {
        let left = crowd.arrived() - self.waits.len() - self.cancelled;
        left < self.smallest_match.unwrap_or(2)
    }
}

pub(super) async fn run(
    frontend: SocketAddr,
    crowd: &mut Crowd,
    schedule: &Schedule,
    interrupted: &CancellationToken,
) -> anyhow::Result<Tally> {
    let client = FrontendClient::connect(format!("http://{frontend}")).await?;
    let (creating, give_up) = (Arc::new(Semaphore::new(MAX_CREATING)), interrupted.child_token());
    let (mut parties, mut tally, mut failure) = (JoinSet::new(), Tally::default(), None);
    let mut progress = Progress::new(crowd.size())?;
    let mut heartbeat = tokio::time::interval(Duration::from_millis(20));
    heartbeat.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let mut out_of_time = std::pin::pin!(sleep_until(schedule.last_cancel));

    loop {
        let now = Instant::now();
        let doors_open = crowd.arrived() < crowd.size()
            && now < schedule.last_arrival
            && !give_up.is_cancelled();
        if !doors_open && parties.is_empty() {
            break;
        }
        if now >= schedule.give_up || (!doors_open && tally.is_final(crowd)) {
            give_up.cancel();
        }
        let next_is_due =
            now >= schedule.start + ARRIVALS.mul_f64(crowd.arrived() as f64 / crowd.size() as f64);
        tokio::select! {
            turn = creating.clone().acquire_owned(), if doors_open && next_is_due && parties.len() < MAX_WAITING => {
                parties.spawn(queue_up(client.clone(), crowd.next_party(), turn?, give_up.child_token()));
            }
            Some(ended) = parties.join_next() => match ended? {
                Ok(ticket) => tally.add(ticket),
                Err(status) => {
                    failure.get_or_insert(status);
                    give_up.cancel();
                }
            },
            _ = heartbeat.tick() => progress.show(crowd.arrived(), &tally),
            () = &mut out_of_time => break,
        }
    }
    progress.bar.finish_and_clear();
    match failure {
        Some(status) => {
            Err(anyhow::anyhow!("{}", status.message())).context("a player's call failed")
        }
        None => Ok(tally),
    }
}

/// One party's way through the queue, to its ticket's last state.
async fn queue_up(
    mut client: FrontendClient<Channel>,
    party: CreateTicketRequest,
    turn: OwnedSemaphorePermit,
    give_up: CancellationToken,
) -> Result<Ticket, Status> {
    let id = client.create_ticket(party).await?.into_inner().id;
    drop(turn);
    let waiting = client.get_ticket(GetTicketRequest { id: id.clone(), wait: Some(LONGEST_WAIT) });
    let waited = give_up.run_until_cancelled(waiting).await.transpose();
    match waited.map(|reply| reply.map(tonic::Response::into_inner)) {
        Ok(Some(ticket)) if matches!(ticket.state(), State::Assigned | State::Expired) => {
            Ok(ticket)
        }
        // Also after a failure, so that no ticket is left behind in a shared Redis.
        waited => {
            let cancelled = client.cancel_ticket(CancelTicketRequest { id }).await;
            waited.and(cancelled).map(tonic::Response::into_inner)
        }
    }
}

/// A bar on a terminal, and a line each second anywhere else.
struct Progress {
    bar: ProgressBar,
    next_line: Instant,
}

impl Progress {
    const LINE_INTERVAL: Duration = Duration::from_secs(1);

    fn new(players: usize) -> anyhow::Result<Self> {
        let style = ProgressStyle::with_template("{elapsed:>3} {bar:30} {msg}")?;
        let bar = ProgressBar::new(players as u64).with_style(style);
        Ok(Self { bar, next_line: Instant::now() + Self::LINE_INTERVAL })
    }

    fn show(&mut self, arrived: usize, tally: &Tally) {
        let matched = tally.waits.len();
        let [arrived, waiting, placed] =
            [arrived, arrived - matched - tally.cancelled, matched].map(grouped);
        let line = format!("{arrived} joined, {waiting} waiting, {placed} matched");
        if !self.bar.is_hidden() {
            self.bar.set_position(matched as u64);
            self.bar.set_message(line);
        } else if Instant::now() >= self.next_line {
            self.next_line = Instant::now() + Self::LINE_INTERVAL;
            _ = writeln!(io::stderr(), "{:>2} s: {line}", self.bar.elapsed().as_secs());
        }
    }
}
