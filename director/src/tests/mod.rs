mod stand_in;

use std::{collections::HashSet, sync::Arc, time::Duration};

use matchwright_proto::v1::{Match, Queue, queue};
use matchwright_service::{Config, Server};
use stand_in::{StandIn, State};
use tokio::sync::{Semaphore, watch};
use tokio_util::sync::CancellationToken;
use tonic::Code;

use crate::{
    Director,
    allocator::{self, Allocation, Allocator, NoServer},
};

const CONFIG: &str = r#"
    shutdown_timeout = "4s"
    allocators.fleet = { kind = "static", servers = [{ address = "10.0.0.5:7777", region = "eu" }] }
"#;

/// An allocator that answers only as often as the test lets it.
struct Gate(Semaphore);

#[async_trait::async_trait]
impl Allocator for Gate {
    async fn allocate(&self, game: &Match) -> Result<Allocation, NoServer> {
        self.0.acquire().await.unwrap().forget();
        Ok(Allocation { connection: format!("server for {}", game.id), region: String::new() })
    }
}

struct Rig {
    backend: StandIn,
    server: Server,
    stop_backend: CancellationToken,
    director: Director,
    stop_director: CancellationToken,
    gate: Arc<Gate>,
    config: Config,
}

impl Rig {
    /// Each queue is named after its allocator, except `plain`, which has none.
    fn start(queues: &[&str], state: State) -> Self {
        let queues = queues.iter().map(|name| stock_queue(name)).collect();
        let next_due = state.next_due.max(Duration::from_millis(10));
        let backend = StandIn(watch::Sender::new(State { queues, next_due, ..state }));
        let (stop_backend, stop_director) = (CancellationToken::new(), CancellationToken::new());

        let mut config = Config::from_toml(CONFIG).unwrap().on_free_ports();
        let server = backend.serve(&config, stop_backend.clone());
        config.director.backend = server.grpc_addr().into();

        let gate = Arc::new(Gate(Semaphore::new(0)));
        let mut allocators = allocator::from_config(&config);
        allocators.insert("gate".into(), gate.clone());
        let director = crate::start_with(&config, allocators, stop_director.clone()).unwrap();
        Self { backend, server, stop_backend, director, stop_director, gate, config }
    }
}

fn stock_queue(name: &str) -> Queue {
    Queue {
        name: name.into(),
        allocator: if name == "plain" { String::new() } else { name.into() },
        director: queue::Director::Stock.into(),
        ..Queue::default()
    }
}

fn game(id: &str, queue: &str, region: &str) -> Match {
    Match { id: id.into(), queue: queue.into(), regions: vec![region.into()], ..Match::default() }
}

fn games(count: usize, queue: &str) -> State {
    State {
        waiting: (0..count).map(|n| game(&format!("m{n}"), queue, "eu")).collect(),
        ..State::default()
    }
}

fn connections(state: &State) -> HashSet<&str> {
    state.assigned().into_iter().map(|one| &*one.assignment.as_ref().unwrap().connection).collect()
}

fn released(state: &State) -> Vec<(&str, &str)> {
    state
        .releases
        .iter()
        .map(|one| (&*one.lease.as_ref().unwrap().match_id, &*one.reason))
        .collect()
}

#[tokio::test]
async fn matches_get_their_queues_server_or_are_released_with_the_reason() {
    let waiting =
        vec![game("m1", "plain", "us"), game("m2", "fleet", "eu"), game("m3", "fleet", "us")];
    let rig = Rig::start(&["plain", "fleet"], State { waiting, ..State::default() });
    rig.backend.until(|state| state.assigned().len() == 2 && !state.releases.is_empty()).await;

    let state = rig.backend.0.borrow();
    assert_eq!(connections(&state), ["m1", "10.0.0.5:7777"].into());
    let regions: HashSet<_> = state.assigned().into_iter().map(|one| &*one.region).collect();
    assert_eq!(regions, ["us", "eu"].into());
    assert_eq!(released(&state), [("m3", r#"no server is in any of the match's regions ["us"]"#)]);
}

#[tokio::test]
async fn many_matches_are_each_assigned_once_in_few_calls() {
    let rig = Rig::start(&["plain"], games(3_000, "plain"));
    rig.backend.until(|state| state.assigned().len() >= 3_000).await;

    let state = rig.backend.0.borrow();
    assert_eq!((state.assigned().len(), connections(&state).len()), (3_000, 3_000));
    assert!(state.assigns.len() < 300, "{} calls", state.assigns.len());
}

#[tokio::test]
async fn leases_are_renewed_together_until_their_match_is_placed_or_ends() {
    let rig = Rig::start(&["gate"], games(3, "gate"));
    let last_renewed = |state: &State| state.renewals.last().map(|request| request.leases.len());
    rig.backend.until(|state| last_renewed(state) == Some(3)).await;
    assert_eq!(rig.backend.0.borrow().renewals[0].lease_duration.unwrap().to_string(), "1.500s");

    rig.backend.change(|state| state.ended.push("m1".into()));
    rig.backend.until(|state| last_renewed(state) == Some(2)).await;
    rig.gate.0.add_permits(3);
    rig.backend.until(|state| state.assigned().len() == 2).await;
    assert_eq!(connections(&rig.backend.0.borrow()), ["server for m0", "server for m2"].into());
}

#[tokio::test]
async fn a_queue_asks_only_for_as_many_matches_as_it_has_room_for() {
    let rig = Rig::start(&["gate"], games(7, "gate"));
    rig.backend.until(|state| state.polls.len() >= 2).await;
    let state = rig.backend.0.borrow();
    assert_eq!((state.polls[0].max_matches, state.polls[1].max_matches), (10_000, 9_993));
}

#[tokio::test]
async fn only_stock_queues_with_a_known_allocator_are_polled_and_a_hung_one_holds_up_no_other() {
    let rig = Rig::start(
        &["plain", "fleet", "unheard-of"],
        State { hung_queue: "fleet".into(), ..State::default() },
    );
    let custom =
        Queue { name: "own".into(), director: queue::Director::Custom.into(), ..Queue::default() };
    rig.backend.change(|state| state.queues.push(custom));
    rig.backend.until(|state| state.polls_of("plain") >= 5 && state.polls_of("fleet") > 0).await;

    let state = rig.backend.0.borrow();
    assert_eq!(["fleet", "own", "unheard-of"].map(|queue| state.polls_of(queue)), [1, 0, 0]);
}

#[tokio::test]
async fn a_queue_rests_until_it_is_due_and_a_new_one_is_found() {
    let rig =
        Rig::start(&["plain"], State { next_due: Duration::from_secs(3_600), ..State::default() });
    rig.backend.until(|state| state.polls_of("plain") > 0).await;
    rig.backend.change(|state| state.queues.push(stock_queue("fleet")));
    rig.backend.until(|state| state.polls_of("fleet") > 0).await;
    assert_eq!(rig.backend.0.borrow().polls_of("plain"), 1);
}

#[tokio::test]
async fn an_assignment_is_retried_through_an_outage_and_released_when_refused() {
    let assign_failures = vec![Code::Unavailable; 2];
    let rig = Rig::start(&["plain"], State { assign_failures, ..games(1, "plain") });
    rig.backend.until(|state| state.assigned().len() == 1).await;

    rig.backend.change(|state| {
        state.assign_failures.push(Code::InvalidArgument);
        state.waiting.push(game("refused", "plain", "eu"));
    });
    rig.backend.until(|state| !state.releases.is_empty()).await;
    assert_eq!(released(&rig.backend.0.borrow()), [("refused", "assigning it failed: on purpose")]);
}

#[tokio::test]
async fn it_carries_on_when_the_backend_returns() {
    let mut rig = Rig::start(&["plain"], State::default());
    rig.backend.until(|state| !state.polls.is_empty()).await;
    rig.config.backend.ports.grpc = rig.server.grpc_addr().port();
    rig.stop_backend.cancel();
    rig.server.wait().await.unwrap();

    rig.backend.change(|state| state.waiting.push(game("later", "plain", "eu")));
    rig.backend.serve(&rig.config, CancellationToken::new());
    rig.backend.until(|state| connections(state).contains("later")).await;
}

#[tokio::test]
async fn a_shutdown_finishes_the_matches_it_can_and_releases_the_rest() {
    let rig = Rig::start(&["gate"], games(2, "gate"));
    rig.backend.until(|state| !state.renewals.is_empty()).await;
    rig.stop_director.cancel();
    rig.gate.0.add_permits(1);
    rig.director.wait().await.unwrap();

    let state = rig.backend.0.borrow();
    assert_eq!(state.assigned().len(), 1);
    assert_eq!(
        released(&state).iter().map(|one| one.1).collect::<Vec<_>>(),
        ["the director is stopping"]
    );
}
