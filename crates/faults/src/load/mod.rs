//! The clients: players who arrive at a steady rate, a game and directors on Open Match's API, a
//! reader of the query service, and the audit.

mod audit;
mod calls;
mod journal;
mod open_match;
mod player;

use std::{
    net::SocketAddr,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use calls::Servers;
pub(crate) use calls::endpoint;
use futures::TryStreamExt;
pub(crate) use journal::Journal;
use matchwright_proto::openmatch::{
    Pool, QueryTicketIdsRequest, StringEqualsFilter, query_service_client::QueryServiceClient,
};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use tokio::time::{MissedTickBehavior, interval, sleep};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::ledger::{Habit, Listing};

const QUERY_INTERVAL: Duration = Duration::from_millis(200);

/// Nobody arrives while so many seconds' worth of players wait, so a slow machine is not buried.
const BACKLOG_SECONDS: u32 = 3;

pub(crate) struct Load {
    pub(crate) journal: Arc<Journal>,
    frontends: Servers,
    queries: Servers,
    backends: Servers,
    /// Starts the players' names, since all acts share one database.
    prefix: String,
    players: AtomicU64,
    sessions: TaskTracker,
    /// Ends the arrivals and the queries.
    pub(crate) closing: CancellationToken,
    /// Ends every task.
    pub(crate) stop: CancellationToken,
}

impl Load {
    pub(crate) fn new(
        journal: Arc<Journal>,
        [frontends, queries, backends]: [Vec<SocketAddr>; 3],
        prefix: String,
    ) -> Arc<Self> {
        let stop = CancellationToken::new();
        Arc::new(Self {
            frontends: Servers::new(frontends, journal.clone()),
            queries: Servers::new(queries, journal.clone()),
            backends: Servers::new(backends, journal.clone()),
            journal,
            prefix,
            players: AtomicU64::new(0),
            sessions: TaskTracker::new(),
            closing: stop.child_token(),
            stop,
        })
    }

    /// With `only`, every player has that habit.
    pub(crate) fn start(self: &Arc<Self>, seed: u64, rate: u32, only: Option<Habit>) {
        let closing = || self.closing.clone();
        tokio::spawn(closing().run_until_cancelled_owned(self.clone().arrivals(seed, rate, only)));
        tokio::spawn(closing().run_until_cancelled_owned(self.clone().list_parked()));
        if only.is_none() {
            self.spawn(self.clone().play_open_match());
        }
    }

    /// Whether every player has had an answer to their last call.
    pub(crate) fn is_idle(&self) -> bool {
        self.sessions.is_empty()
    }

    /// `delay` is how long the player takes to answer a ready check, or to cancel.
    pub(crate) fn arrive(self: &Arc<Self>, habit: Habit, delay: Duration) {
        let name = format!("{}-{}", self.prefix, self.players.fetch_add(1, Relaxed));
        player::Player { load: self.clone(), name, habit, delay }.queue(1);
    }

    fn spawn(&self, session: impl Future<Output = ()> + Send + 'static) {
        self.sessions.spawn(self.stop.clone().run_until_cancelled_owned(session));
    }

    async fn arrivals(self: Arc<Self>, seed: u64, rate: u32, only: Option<Habit>) {
        let mut random = Pcg64::seed_from_u64(seed);
        let mut ticks = interval(Duration::from_secs(1) / rate);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            ticks.tick().await;
            if self.sessions.len() >= (BACKLOG_SECONDS * rate) as usize {
                continue;
            }
            let (habit, most_millis) = match random.random_range(0..100) {
                0..30 => (Habit::Plays, 0),
                30..37 => (Habit::Quits, 200),
                37..68 => (Habit::Accepts, 150),
                68..73 => (Habit::Declines, 150),
                73..85 => (Habit::Parks, 3_000),
                _ => (Habit::FallsSilent, 0),
            };
            let delay = Duration::from_millis(random.random_range(0..=most_millis));
            self.arrive(only.unwrap_or(habit), delay);
        }
    }

    async fn list_parked(self: Arc<Self>) {
        let filter =
            StringEqualsFilter { string_arg: "queue".into(), value: Habit::Parks.queue().into() };
        let pool = &Pool { string_equals_filters: vec![filter], ..Pool::default() };
        let journal = &self.journal;
        loop {
            let list = |channel| async move {
                let (sent, pool) = (journal.now(), Some(pool.clone()));
                let mut client = QueryServiceClient::new(channel);
                let pages = client.query_ticket_ids(QueryTicketIdsRequest { pool }).await?;
                let tickets = pages.into_inner().map_ok(|page| page.ids).try_concat().await?;
                Ok(Listing { asked: journal.since(sent), tickets })
            };
            let answer = self.queries.call("QueryTicketIds", list).await;
            journal.ledger().listings.extend(answer.reply);
            sleep(QUERY_INTERVAL).await;
        }
    }
}
