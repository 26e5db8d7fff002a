//! What a hostile tenant costs its neighbour: the waits of one tenant's players, and the times of
//! its calls and results, alone and then beside each of several floods.
//!
//! `cargo build --release && cargo bench -p matchwright-e2e --bench neighbour [-- NAME...]`, where
//! a name is `serve`, `fleet`, or a flood: `json`, `messages`, `reads`, `trails` or `calls`.

mod floods;

use std::{fs, process::ExitCode, thread, time::Duration};

use floods::{Flood, Noise};
use matchwright_config::Secret;
use matchwright_e2e::*;
use serde_json::{Value, json};
use tokio::{
    sync::oneshot,
    task::JoinSet,
    time::{Instant, sleep},
};

/// Of each of two quiet spells, and of each flood.
const PHASE: Duration = Duration::from_secs(10);
const MOST_RISE: f64 = 0.2;

/// An unoptimised build could not keep up with the full load. It shows only that all of this runs.
const LIGHTER: u32 = if cfg!(debug_assertions) { 16 } else { 1 };
const PAIRS_A_SECOND: u32 = 48 / LIGHTER;

/// The quiet tenant's queues. The first has the stock tick, and the second leaves a delay less
/// room to hide in.
const TICKS: [&str; 2] = ["1s", "250ms"];

/// The waits in each of those queues, and then two kinds of call.
const MEASURES: [&str; 4] = ["wait, tick 1s", "wait, tick 250ms", "GetTicket", "ReportResult"];
type Times = [Vec<Duration>; MEASURES.len()];

/// As an operator would set them for a tenant of a small machine. The rest are the defaults.
const NOISY_RATE: u32 = 1_000 / LIGHTER;
const NOISY_TICKETS: u32 = 5_000 / LIGHTER;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let names = Vec::from_iter(std::env::args().skip(1).filter(|word| !word.starts_with('-')));
    let chosen = |all: Vec<String>| {
        let named = Vec::from_iter(all.iter().filter(|name| names.contains(name)).cloned());
        if named.is_empty() { all } else { named }
    };
    let floods = chosen(Flood::ALL.map(Flood::name).into());
    let floods = Vec::from_iter(Flood::ALL.into_iter().filter(|it| floods.contains(&it.name())));
    let mut is_within = true;
    for name in chosen(vec!["serve".into(), "fleet".into()]) {
        is_within &= measure(&name, &floods).await;
    }
    if is_within { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Whether every measure stayed within its bound.
async fn measure(name: &str, floods: &[Flood]) -> bool {
    let config = tempfile::NamedTempFile::with_suffix(".toml").unwrap();
    fs::write(&config, config_text()).unwrap();
    let redis = (name == "fleet").then(RedisServer::start);
    let (_processes, ports) = deploy(config.path().to_str().unwrap(), redis.as_ref()).await;
    let clients = connect(ports);
    // Has the stock modules compiled, and the director polling.
    play(&clients, Duration::from_secs(1)).await;

    // Twice, to learn how far the machine's own noise moves each measure.
    let first = play(&clients, PHASE).await.map(median_and_p99);
    let (second, mut is_within) = (play(&clients, PHASE).await.map(median_and_p99), true);
    for &flood in floods {
        let ((has_begun, begun), (stop, stopped)) = (oneshot::channel(), oneshot::channel());
        // On a thread of its own, so that making the noise does not delay the measuring.
        let noise = thread::spawn(move || flood.make(ports, has_begun, stopped));
        begun.await.unwrap();
        sleep(Duration::from_secs(1)).await;
        let beside = play(&clients, PHASE).await.map(median_and_p99);
        stop.send(()).unwrap();
        let Noise { taken, refused } =
            tokio::task::spawn_blocking(|| noise.join().unwrap()).await.unwrap();

        let (taken, refused) = (taken.get(), refused.get());
        assert!(taken + refused > 0, "the flood made no call");
        println!("{name}, beside {}: {taken} of its calls taken, {refused} refused", flood.name());
        for (place, what) in MEASURES.iter().enumerate() {
            let (first, second, beside) = (first[place], second[place], beside[place]);
            let alone = [0, 1].map(|which| first[which].midpoint(second[which]));
            let (rise, noise) =
                (beside[1] / alone[1] - 1.0, (first[1] - second[1]).abs() / alone[1]);
            println!(
                "  {what}: p99 {:.1} ms alone and {:.1} beside it, {:+.1}% with {:.1}% of noise \
                 (p50 {:.1} and {:.1})",
                alone[1],
                beside[1],
                100.0 * rise,
                100.0 * noise,
                alone[0],
                beside[0],
            );
            is_within &= rise < MOST_RISE + noise;
        }
    }
    is_within
}

fn key(owner: &str) -> String {
    format!("mwk_{owner}-for-the-benchmark")
}

fn config_text() -> String {
    let entry = |list: &str, owner| {
        let hash = Secret::new(key(owner)).hash();
        format!("[[{list}]]\nhash = '{hash}'\nrole = ['game', 'director', 'deploy']\n")
    };
    let queues =
        TICKS.map(|tick| format!("queues.{tick} = {{ function = 'pairs', tick = '{tick}' }}\n"));
    [
        format!("director.key = '{}'\n", key("operator")),
        queues.concat(),
        format!("[tenants.noisy.quotas]\nrequests_per_second = {NOISY_RATE}\n"),
        format!("waiting_tickets = {NOISY_TICKETS}\n"),
        entry("tenants.quiet.keys", "quiet"),
        entry("tenants.noisy.keys", "noisy"),
        entry("tenants.bulky.keys", "bulky"),
        entry("auth.operator_keys", "operator"),
    ]
    .concat()
}

/// The separate binaries over Redis, or else `serve`. Gives the frontend's and backend's ports.
async fn deploy(config: &str, redis: Option<&RedisServer>) -> (Vec<Process>, [Ports; 2]) {
    let Some(url) = redis.map(RedisServer::url) else {
        let serve = Process::start("matchwright serve", &["--config", config]);
        let ports = [serve.ports("frontend").await, serve.ports("backend").await];
        return (vec![serve], ports);
    };
    let [frontend, backend] = ["matchwright-frontend", "matchwright-backend"]
        .map(|name| Process::start(name, &["--config", config, "--redis", &url]));
    let ports = [frontend.ports("frontend").await, backend.ports("backend").await];
    let url = format!("http://{}", ports[1].grpc);
    let director = Process::start("matchwright-director", &["--config", config, "--backend", &url]);
    (vec![frontend, backend, director], ports)
}

fn connect([frontend, backend]: [Ports; 2]) -> Clients {
    Clients::new(frontend, backend, backend)
}

/// A JSON call that must succeed: a POST, or with a `null` body a GET.
async fn call(clients: &Clients, tenant: &str, path: &str, body: Value) -> Value {
    let is_a_games = path.starts_with("/v1/tickets") || path.starts_with("/v1/matches");
    let ports = if is_a_games { clients.frontend_ports } else { clients.backend_ports };
    let (web, url) = (clients.web(), format!("http://{}{path}", ports.http));
    let request = if body.is_null() { web.get(url) } else { web.post(url).json(&body) };
    let reply = request.bearer_auth(key(tenant)).send().await.unwrap();
    assert!(reply.status().is_success(), "{path}: {}", reply.text().await.unwrap());
    reply.json().await.unwrap()
}

/// Players wait from sending a ticket to hearing of its assignment, and then read it and report.
/// Pairs arrive at random times, whether or not the earlier ones have been answered.
async fn play(clients: &Clients, span: Duration) -> Times {
    let (mut players, start) = (JoinSet::new(), Instant::now());
    for pair in 0..(span * PAIRS_A_SECOND).as_secs() * TICKS.len() as u64 {
        let (queue, arrival) = (pair as usize % TICKS.len(), start + span.mul_f64(rand::random()));
        for _ in 0..2 {
            players.spawn(play_once(clients.clone(), queue, arrival));
        }
    }
    let mut times = Times::default();
    for (measure, time) in players.join_all().await.into_iter().flatten() {
        times[measure].push(time);
    }
    times
}

/// Each time, with its place in [`MEASURES`].
async fn play_once(clients: Clients, queue: usize, arrival: Instant) -> Vec<(usize, Duration)> {
    let id = rand::random::<u64>().to_string();
    let mut ticket = player(TICKS[queue], &id, 1500.0);
    ticket["wait"] = "60s".into();
    tokio::time::sleep_until(arrival).await;
    let ticket = call(&clients, "quiet", "/v1/tickets", ticket).await;
    assert_eq!(ticket["state"], "ASSIGNED");
    let mut times = vec![(queue, arrival.elapsed())];

    let (game, teams) = (&ticket["match"], ticket["match"]["teams"].as_array().unwrap());
    let mut calls = vec![(format!("/v1/tickets/{}", ticket["id"].as_str().unwrap()), Value::Null)];
    if teams[0]["players"][0]["id"] == id {
        let ranks = json!({"ranks": Vec::from_iter(1..=teams.len())});
        calls.push((format!("/v1/matches/{}/result", game["id"].as_str().unwrap()), ranks));
    }
    // Or all the calls of a round would come at once.
    sleep(Duration::from_secs(1).mul_f64(rand::random())).await;
    for (measure, (path, body)) in (TICKS.len()..).zip(calls) {
        let began = Instant::now();
        call(&clients, "quiet", &path, body).await;
        times.push((measure, began.elapsed()));
    }
    times
}

/// In milliseconds.
fn median_and_p99(mut waits: Vec<Duration>) -> [f64; 2] {
    waits.sort();
    [50, 99].map(|percent| waits[waits.len() * percent / 100].as_secs_f64() * 1e3)
}
