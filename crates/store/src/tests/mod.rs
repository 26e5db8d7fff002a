//! One suite for the three kinds of tables, on a clock that the tests move.

/// Declares each named `async fn(Backing)` as a test on each.
macro_rules! on_every_store {
    ($($name:ident),* $(,)?) => {
        $(mod $name {
            use super::Backing;

            #[tokio::test]
            async fn memory() {
                super::$name(Backing::Memory).await;
            }

            #[tokio::test]
            async fn folder() {
                super::$name(Backing::Folder).await;
            }

            #[tokio::test]
            #[ignore = "needs redis-server"]
            async fn redis() {
                super::$name(Backing::Redis).await;
            }
        })*
    };
}

mod attendance;
mod backfills;
mod batches;
mod capacity;
mod checks;
mod claims;
mod damage;
mod folder;
mod heartbeats;
mod links;
mod log;
mod model;
mod openings;
mod outages;
mod private;
mod queues;
mod replicas;
mod room;
mod simulation;
mod tickets;

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use matchwright_model::{Id, Time};
use matchwright_testkit::RedisServer;
use parking_lot::Mutex;
use tempfile::TempDir;

use crate::{
    format::Table,
    tables::{Local, Redis},
    *,
};

#[derive(Clone, Copy)]
enum Backing {
    Memory,
    Folder,
    Redis,
}

const MICROSECOND: Duration = Duration::from_micros(1);
const LEASE: Duration = Duration::from_millis(1500);

fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

struct ManualClock(Mutex<Time>);

impl Clock for ManualClock {
    fn now(&self) -> Time {
        *self.0.lock()
    }
}

struct Rig {
    store: Store,
    clock: Arc<ManualClock>,
    redis: Option<RedisServer>,
    folder: Option<TempDir>,
}

impl Rig {
    fn new(backing: Backing) -> Self {
        Self::with(backing, Settings::default())
    }

    fn with(backing: Backing, settings: Settings) -> Self {
        // Sixteen digits, none of which may be rounded away.
        let clock = Arc::new(ManualClock(Mutex::new(Time::from_micros(1_798_000_000_123_457))));
        let redis = matches!(backing, Backing::Redis).then(RedisServer::start);
        let folder = matches!(backing, Backing::Folder).then(|| TempDir::new().unwrap());
        let store = match (&redis, &folder) {
            (Some(redis), _) => on_redis(&redis.url(), "default", settings, Some(clock.clone())),
            (_, Some(folder)) => {
                let tables = Local::in_folder(folder.path(), "default", clock.clone());
                Store::unswept(tables.unwrap(), settings)
            }
            _ => Store::unswept(Local::in_memory(clock.clone()), settings),
        };
        Self { store, clock, redis, folder }
    }

    fn advance(&self, by: Duration) {
        let mut now = self.clock.0.lock();
        *now = *now + by;
    }

    async fn create(&self, ids: &[&str]) {
        let created =
            self.store.create_tickets(ids.iter().map(|id| ticket(id)).collect()).await.unwrap();
        assert!(
            created.iter().all(|created| matches!(created, Created::New { .. })),
            "{created:?}"
        );
    }

    async fn get(&self, id: &str) -> TicketRecord {
        self.store.ticket(id.into()).await.unwrap().unwrap()
    }

    async fn states<const N: usize>(&self, names: [&str; N]) -> [Option<State>; N] {
        let found = self.store.tickets(ids(&names)).await.unwrap();
        std::array::from_fn(|place| found[place].as_ref().map(|ticket| ticket.state))
    }

    async fn claim(&self, holder: &str, tickets: &[&str]) -> bool {
        self.claim_with(holder, tickets, None).await
    }

    async fn claim_with(
        &self,
        holder: &str,
        tickets: &[&str],
        backfill: Option<BackfillClaim>,
    ) -> bool {
        let claim = Claim { holder: holder.into(), tickets: versions(tickets), backfill };
        self.store.claim_tickets(vec![claim]).await.unwrap()[0].is_some()
    }

    async fn claim_match(&self, id: &str, tickets: &[&str]) -> bool {
        self.claim_new(new_match(id, tickets)).await
    }

    async fn claim_new(&self, new: NewMatch) -> bool {
        self.store.claim_matches(vec![new]).await.unwrap()[0]
    }

    async fn assign_match(&self, lease: Lease, assignment: &'static str) -> LeaseState {
        let (assignment, region) = (assignment.into(), "eu".into());
        let given = MatchAssignment { lease, assignment, region, private: Vec::new() };
        self.store.assign_matches(vec![given]).await.unwrap()[0]
    }

    async fn renew(&self, id: &str, duration: Duration) -> LeaseState {
        self.store.renew_matches(vec![lease(id)], duration).await.unwrap()[0]
    }

    async fn confirm(&self, id: &str, duration: Duration) -> LeaseState {
        self.store.confirm_matches(vec![lease(id)], duration).await.unwrap()[0]
    }

    async fn accept(&self, ticket: &str, player: Option<&str>) -> Answer {
        self.store.accept_match(ticket.into(), player.map(Into::into)).await.unwrap().unwrap().0
    }

    async fn decline(&self, ticket: &str, player: Option<&str>) -> Answer {
        self.store.decline_match(ticket.into(), player.map(Into::into)).await.unwrap().unwrap().0
    }

    async fn cooldown(&self, player: &str) -> Option<Duration> {
        self.store.player(player.into()).await.unwrap().cooldown
    }

    /// Lets everything age out, which must leave nothing behind.
    async fn assert_drains(&self) {
        // Once to end every ticket, once to remove them, once to age the log.
        for _ in 0..3 {
            self.advance(seconds(24 * 3600));
            sweep(&self.store).await;
        }
        assert_eq!(self.size().await, 0);
        assert_eq!(self.store.stored().await.unwrap(), Stored::default());
    }

    /// How many entries the store holds, beyond its counters and its log's newest entry.
    async fn size(&self) -> usize {
        sweep(&self.store).await;
        let Some(redis) = &self.redis else { return local_size(&self.store).await };
        let entries = |key: String| match redis.command::<String>(&["TYPE", &key]).as_str() {
            _ if key.ends_with(":meta") => redis.command::<usize>(&["HLEN", &key]) - 1,
            "stream" => redis.command::<usize>(&["XLEN", &key]) - 1,
            "zset" => redis.command(&["ZCARD", &key]),
            _ => redis.command(&["HLEN", &key]),
        };
        redis.command::<Vec<String>>(&["KEYS", "*"]).into_iter().map(entries).sum()
    }
}

fn on_redis(url: &str, tenant: &str, settings: Settings, clock: Option<Arc<dyn Clock>>) -> Store {
    Store::unswept(Redis::new(url, tenant, settings.wait_replicas, clock).unwrap(), settings)
}

async fn eventually(holds: impl AsyncFn() -> bool) {
    let start = std::time::Instant::now();
    while !holds().await {
        assert!(start.elapsed() < seconds(60), "it never came to pass");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

/// Does all that the sweeper would.
async fn sweep(store: &Store) {
    while store.apply_deadlines().await.unwrap().is_zero() {}
    store.tables().tidy().await.unwrap();
}

async fn local_size(store: &Store) -> usize {
    let mut size = store.tables().deadlines(Time::default(), usize::MAX).await.unwrap().1.len();
    for (table, _) in Table::ALL {
        size += store.tables().scan(table, 0).await.unwrap().0.len();
    }
    size
}

/// A ticket whose one player is named after it.
fn ticket(id: &str) -> NewTicket {
    NewTicket {
        id: id.into(),
        body: body(id),
        players: vec![format!("player {id}").into()],
        is_native: true,
        ..NewTicket::default()
    }
}

/// Not text, as real bodies are not.
fn body(id: &str) -> Bytes {
    [&[0, 0xff, 0xc2], id.as_bytes()].concat().into()
}

fn ids(names: &[&str]) -> Vec<Id> {
    names.iter().map(|&name| name.into()).collect()
}

fn versions(names: &[&str]) -> Vec<TicketVersion> {
    ids(names).into_iter().map(|id| TicketVersion { id, revision: None }).collect()
}

fn new_match(id: &str, tickets: &[&str]) -> NewMatch {
    let (lease, tickets, body) = (lease(id), versions(tickets), "roster".into());
    NewMatch { lease, duration: LEASE, tickets, body, ..NewMatch::default() }
}

fn ended(setback: Setback) -> LeaseState {
    LeaseState::Ended(Some(setback))
}

/// The changes since the last call, each as its id and its cause.
async fn story(feed: &mut Feed) -> Vec<String> {
    let tell = |change| match change {
        Change::Ticket(TicketChange { id, cause, .. }) => format!("{id} {}", cause.label()),
        Change::Backfill(id) => id.to_string(),
    };
    let mut told = Vec::new();
    loop {
        let page = feed.next().await.unwrap();
        told.extend(page.changes.into_iter().map(tell));
        if page.caught_up {
            return told;
        }
    }
}

fn lease(match_id: &str) -> Lease {
    Lease { match_id: match_id.into(), token: format!("token of {match_id}").into() }
}

fn group(tickets: &[&str], assignment: &'static str) -> AssignmentGroup {
    AssignmentGroup { tickets: ids(tickets), assignment: assignment.into() }
}

const SEARCHING: Option<State> = Some(State::Searching);
const PROPOSED: Option<State> = Some(State::Proposed);
const CONFIRMING: Option<State> = Some(State::Confirming);
const ASSIGNED: Option<State> = Some(State::Assigned);
const CANCELLED: Option<State> = Some(State::Cancelled);
const EXPIRED: Option<State> = Some(State::Expired);
