mod agones;
mod agones_stand_in;
mod failover;
mod ready_checks;
mod room;
mod stand_in;
mod webhook;

use std::{collections::HashSet, sync::Arc, time::Duration};

use matchwright_config::Config;
use matchwright_proto::v1::{Match, Queue, Seat, Team, queue};
use matchwright_server::Server;
use parking_lot::Mutex;
use stand_in::{StandIn, State};
use tokio::sync::{Semaphore, watch};
use tokio_util::sync::CancellationToken;
use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

use crate::{
    Director,
    allocator::{Allocation, Allocator, Cause, Failure, Order},
    backend::{self, Backends},
    supply::{self, NoServer, Placement, Supply},
};

const CONFIG: &str = r#"
    shutdown_timeout = "4s"
    allocators.fleet = { kind = "static", servers = [{ address = "10.0.0.5:7777", region = "eu" }] }
    allocators.gate = { kind = "webhook", url = "http://unused", timeout = "1h", join_tokens = true }
    director.failover = { failures = 2, successes = 1, hold_off = "1h" }
"#;

/// An allocator that answers only as often as the test lets it. The region `full` has no servers.
struct Gate {
    open: Semaphore,
    freed: watch::Sender<Vec<String>>,
    asked: Mutex<Vec<Match>>,
    updated: watch::Sender<Vec<Match>>,
}

#[async_trait::async_trait]
impl Allocator for Arc<Gate> {
    fn regions_for(&self, game: &Match) -> Vec<String> {
        game.regions.clone()
    }

    async fn allocate(&self, Order { game, region, .. }: Order<'_>) -> Result<Allocation, Failure> {
        if region == "full" {
            return Err(Cause::Full.because("no room"));
        }
        self.asked.lock().push(game.clone());
        self.open.acquire().await.unwrap().forget();
        Ok(Allocation::at(format!("server for {}", game.id), region))
    }

    async fn update(&self, game: &Match) -> Result<(), Failure> {
        self.updated.send_modify(|updated| updated.push(game.clone()));
        Ok(())
    }

    async fn free(&self, game: &Match, _: &str) -> Result<(), Failure> {
        self.freed.send_modify(|freed| freed.push(game.id.clone()));
        Ok(())
    }
}

impl Gate {
    async fn freed(&self) -> Vec<String> {
        let mut freed = self.freed.subscribe();
        let waited = tokio::time::timeout(PATIENCE, freed.wait_for(|freed| !freed.is_empty()));
        waited.await.unwrap().unwrap().clone()
    }
}

const PATIENCE: Duration = Duration::from_secs(30);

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
    /// Each queue is named after its allocator, except `plain`, which has none. With a `?`
    /// after its name it has a ready check.
    fn start(queues: &[&str], state: State) -> Self {
        let queues = queues.iter().map(|name| stock_queue(name)).collect();
        let next_due = state.next_due.max(Duration::from_millis(10));
        let backend = StandIn(watch::Sender::new(State { queues, next_due, ..state }));
        let (stop_backend, stop_director) = (CancellationToken::new(), CancellationToken::new());

        let mut config = Config::from_toml(CONFIG).unwrap().on_free_ports();
        let server = backend.serve(&config, stop_backend.clone());
        config.director.backend = server.grpc_addr().into();

        let (freed, asked, updated) = Default::default();
        let gate = Arc::new(Gate { open: Semaphore::new(0), freed, asked, updated });
        let mut supplies = supply::from_config(&config, "default").unwrap();
        supplies.insert(
            "gate".into(),
            Supply::new("default", "gate", Box::new(gate.clone()), &config).into(),
        );
        let own = config.clone();
        let backends = Backends::new(&config, move || backend::dial(&own)).unwrap();
        let supplies = Box::new(move |_: &str| Ok(supplies.clone()));
        let director = crate::start_with(&config, backends, supplies, stop_director.clone());
        Self { backend, server, stop_backend, director, stop_director, gate, config }
    }
}

fn stock_queue(name: &str) -> Queue {
    let ready_check =
        name.ends_with('?').then_some(prost_types::Duration { seconds: 20, nanos: 0 });
    let name = name.trim_end_matches('?');
    Queue {
        ready_check,
        name: name.into(),
        allocator: if name == "plain" { String::new() } else { name.into() },
        director: queue::Director::Stock.into(),
        ..Queue::default()
    }
}

/// Ann against a bot.
fn game(id: &str, queue: &str, regions: &str) -> Match {
    let seats =
        [Seat { id: "ann".into(), ..Seat::default() }, Seat { bot: true, ..Seat::default() }];
    Match {
        id: id.into(),
        queue: queue.into(),
        teams: seats.map(|seat| Team { players: vec![seat], ..Default::default() }).into(),
        regions: regions.split_whitespace().map(String::from).collect(),
        ..Match::default()
    }
}

/// Gives the connection and the region, or why there is none.
async fn find(supply: &Supply, id: &str, regions: &str) -> Result<String, String> {
    let found = supply.find(&mut Placement::new(game(id, "duel", regions))).await;
    let found = found.map_err(|NoServer(reason)| reason)?;
    Ok(format!("{} in {}", found.assignment.connection, found.region))
}

#[track_caller]
fn assert_fails(outcome: Result<String, String>, words: &str) {
    assert!(outcome.as_ref().is_err_and(|reason| reason.contains(words)), "{outcome:?}: {words}");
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

    rig.backend.change(|state| state.ended.push("m1".into()));
    rig.backend.until(|state| last_renewed(state) == Some(2)).await;
    rig.gate.open.add_permits(3);
    rig.backend.until(|state| state.assigned().len() == 2).await;
    assert_eq!(connections(&rig.backend.0.borrow()), ["server for m0", "server for m2"].into());
    assert_eq!(rig.gate.freed().await, ["m1"]);
}

#[tokio::test]
async fn no_server_is_taken_for_a_match_whose_lease_lapsed_on_its_way() {
    let rig = Rig::start(
        &["gate"],
        State { is_late: true, ended: vec!["m0".into()], ..games(2, "gate") },
    );
    rig.gate.open.add_permits(2);
    rig.backend.until(|state| state.assigned().len() == 1).await;
    assert_eq!(Vec::from_iter(rig.gate.asked.lock().iter().map(|game| game.id.clone())), ["m1"]);
}

#[tokio::test]
async fn a_queue_asks_only_for_as_many_matches_as_it_has_room_for() {
    let rig = Rig::start(&["gate"], games(7, "gate"));
    rig.backend.until(|state| state.polls.len() >= 2).await;
    let state = rig.backend.0.borrow();
    assert_eq!((state.polls[0].max_matches, state.polls[1].max_matches), (10_000, 9_993));
    let eu = state.polls[1].regions.iter().find(|room| room.region == "eu").unwrap();
    assert_eq!((state.polls[0].max_matches_per_region, eu.max_matches), (Some(3), 93));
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
async fn a_queue_is_followed_as_it_is_changed_paused_and_removed() {
    let rig = Rig::start(&["plain", "fleet"], State::default());
    // Once a queue that was added with a change is polled, the change has been seen.
    let change = async |marker: &str, change: fn(&mut Vec<Queue>)| {
        let marker = Queue { name: marker.into(), ..stock_queue("plain") };
        rig.backend.change(|state| {
            change(&mut state.queues);
            state.queues.push(marker.clone());
        });
        rig.backend.until(|state| state.polls_of(&marker.name) >= 3).await;
    };
    change("first", |queues| (queues[0].paused, queues[1].allocator) = (true, "".into())).await;
    let waiting = [game("m1", "plain", "eu"), game("m2", "fleet", "eu")];
    rig.backend.change(|state| state.waiting.extend(waiting));
    change("second", |_| {}).await;
    assert_eq!(connections(&rig.backend.0.borrow()), ["m2"].into());

    change("third", |queues| *queues = vec![stock_queue("plain")]).await;
    rig.backend.change(|state| state.waiting.push(game("m3", "fleet", "eu")));
    change("fourth", |_| {}).await;
    assert_eq!(connections(&rig.backend.0.borrow()), ["m1", "m2"].into());
}

#[tokio::test]
async fn a_refused_assignment_costs_the_others_nothing_and_its_server_is_freed() {
    let mut state = games(50, "gate");
    state.waiting[20].regions = vec!["refused".into()];
    let rig = Rig::start(&["gate"], state);
    rig.gate.open.add_permits(50);
    rig.backend.until(|state| state.assigned().len() == 49).await;
    assert_eq!(rig.gate.freed().await, ["m20"]);
}

#[tokio::test]
async fn an_assignment_is_retried_through_an_outage_and_released_when_refused() {
    let assign_failures = vec![Status::unavailable("on purpose"); 2];
    let rig = Rig::start(&["plain"], State { assign_failures, ..games(1, "plain") });
    rig.backend.until(|state| state.assigned().len() == 1).await;

    rig.backend.change(|state| {
        state.assign_failures.push(Status::invalid_argument("on purpose"));
        state.waiting.push(game("refused", "plain", "eu"));
    });
    rig.backend.until(|state| !state.releases.is_empty()).await;
    assert_eq!(released(&rig.backend.0.borrow()), [("refused", "assigning it failed: on purpose")]);
}

#[tokio::test]
async fn an_assignment_is_retried_when_the_tenant_calls_too_often() {
    let facts = [("quota".to_owned(), "requests_per_second".to_owned())];
    let details = ErrorDetails::with_error_info("QUOTA_EXCEEDED", "matchwright", facts);
    let too_soon = Status::with_error_details(Code::ResourceExhausted, "on purpose", details);
    let rig =
        Rig::start(&["plain"], State { assign_failures: vec![too_soon; 2], ..games(1, "plain") });
    rig.backend.until(|state| state.assigned().len() == 1 || !state.releases.is_empty()).await;
    assert_eq!(released(&rig.backend.0.borrow()), []);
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
    rig.gate.open.add_permits(1);
    rig.director.wait().await.unwrap();

    let state = rig.backend.0.borrow();
    assert_eq!(state.assigned().len(), 1);
    assert_eq!(
        released(&state).iter().map(|one| one.1).collect::<Vec<_>>(),
        ["the director is stopping"]
    );
}
