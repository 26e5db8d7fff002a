use std::{collections::BTreeSet, ops::Range};

use matchwright_config::Config;
use matchwright_model::{Pool, json::to_struct};
use matchwright_proto::v1;
use matchwright_query::Index;
use matchwright_server::open_store;
use matchwright_store::{NewTicket, Store};
use rand::{SeedableRng, rngs::StdRng};
use serde_json::{Value, json};

use super::*;

const ROOM: usize = 64;

/// A queue whose tickets are numbered in the order of their arrival.
struct Rig {
    store: Store,
    index: Index,
    pools: Vec<Pool>,
    backlog: Backlog,
    dice: StdRng,
}

impl Rig {
    fn new() -> Self {
        let store = open_store(&Config::default()).unwrap();
        let (index, dice) = (Index::new(store.clone()), StdRng::seed_from_u64(1));
        Self { store, index, pools: vec![Pool::default()], backlog: Backlog::default(), dice }
    }

    async fn add(&self, numbers: Range<usize>, home: &str, attributes: impl Fn(usize) -> Value) {
        for number in numbers {
            let player = v1::Player {
                id: number.to_string(),
                rtt_ms: [(home.into(), 20.0)].into(),
                ..Default::default()
            };
            let body = Ticket::body_from_native(v1::CreateTicketRequest {
                players: vec![player],
                attributes: attributes(number).as_object().map(to_struct),
                ..Default::default()
            });
            let (id, body) = (number.to_string().into(), body.unwrap());
            self.store.create_ticket(NewTicket { id, body, ..Default::default() }).await.unwrap();
        }
    }

    async fn round(&mut self) -> Vec<usize> {
        let (waiting, aside) = (self.index.waiting(&self.pools).await.unwrap(), HashSet::default());
        let places =
            self.backlog.draw(Picks::new(&waiting, &aside, "rating"), ROOM, &mut self.dice);
        let tickets = waiting.select(places).tickets;
        for (pool, rows) in self.pools.iter().zip(&tickets.rows) {
            let held = (0..tickets.records.len())
                .filter(|&row| pool.selects(&tickets.records[row].fields));
            assert_eq!(*rows, Vec::from_iter(held));
        }
        assert!(tickets.records.len() <= ROOM + 1);
        tickets.records.iter().map(|ticket| ticket.id.parse().unwrap()).collect()
    }

    async fn remove(&self, numbers: &[usize]) {
        for number in numbers {
            self.store.delete_ticket(number.to_string().into()).await.unwrap();
        }
    }

    /// How many rounds it takes until one holds all of these.
    async fn rounds_until(&mut self, together: &[usize]) -> usize {
        for rounds in 1..=1_000 {
            let round = self.round().await;
            if together.iter().all(|number| round.contains(number)) {
                return rounds;
            }
        }
        panic!("{together:?} never met");
    }
}

fn plain(_: usize) -> Value {
    Value::Null
}

#[tokio::test]
async fn a_backlog_that_moves_is_taken_oldest_first_also_after_a_failure() {
    let (mut rig, mut taken) = (Rig::new(), Vec::new());
    rig.add(0..300, "eu", plain).await;
    while taken.len() < 300 {
        rig.round().await;
        rig.backlog.failed();
        let round = rig.round().await;
        rig.remove(&round).await;
        taken.extend(round);
    }
    assert_eq!(taken, Vec::from_iter(0..300));
}

#[tokio::test]
async fn behind_a_stuck_front_everyone_gets_rounds_and_a_newcomer_the_next() {
    let mut rig = Rig::new();
    rig.add(0..400, "eu", plain).await;
    for _ in 0..2 {
        let mut seen = BTreeSet::new();
        for _ in 0..20 {
            let round = rig.round().await;
            assert_eq!(round[..ROOM / 4], Vec::from_iter(0..ROOM / 4));
            seen.extend(round);
        }
        assert_eq!(seen.len(), 400);
    }
    rig.add(400..402, "eu", plain).await;
    assert_eq!(rig.rounds_until(&[400, 401]).await, 1);
}

#[tokio::test]
async fn a_small_pool_or_region_is_whole_in_every_round() {
    let mut rig = Rig::new();
    let pool = |mode: &str| Pool { equals: vec![("mode".into(), mode.into())], ..Pool::default() };
    rig.pools = vec![pool("busy"), pool("quiet")];
    rig.add(0..200, "eu", |_| json!({"mode": "busy"})).await;
    rig.add(200..202, "us", |_| json!({"mode": "busy"})).await;
    rig.add(202..204, "eu", |_| json!({"mode": "quiet"})).await;
    rig.add(204..400, "eu", |_| json!({"mode": "busy"})).await;
    for _ in 0..3 {
        assert_eq!(rig.rounds_until(&[200, 201, 202, 203]).await, 1);
    }
}

#[tokio::test]
async fn tickets_that_are_alike_meet_soon_and_any_two_in_the_end() {
    let mut rig = Rig::new();
    let (by_rating, by_text) = ([70, 140, 210, 280, 350], [90, 160, 230, 300, 370]);
    let attributes = |number: usize| {
        let rating = if by_rating.contains(&number) { 77_777 } else { number * 1_000 };
        let lobby = if by_text.contains(&number) { 0 } else { number };
        json!({"rating": rating, "lobby": lobby.to_string()})
    };
    rig.add(0..400, "eu", attributes).await;
    // A pass takes ten rounds, and each kind of order has every fourth.
    assert!(rig.rounds_until(&by_rating).await <= 60);
    assert!(rig.rounds_until(&by_text).await <= 60);
    rig.rounds_until(&[100, 333]).await;
}

#[tokio::test]
async fn large_tickets_fill_a_round_sooner() {
    let mut rig = Rig::new();
    rig.add(0..20, "eu", |_| json!({"bulk": "x".repeat(15 << 10)})).await;
    assert_eq!(rig.round().await, [0, 1, 2, 3]);
}
