//! What a hostile tenant costs its neighbour: the waits of one tenant's players, alone and then
//! while another floods requests, burns its modules' whole budget and pushes module after module.
//!
//! `cargo build --release && cargo bench -p matchwright-e2e --bench neighbour [-- serve|fleet]`

use std::{
    fs,
    process::ExitCode,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    thread,
    time::Duration,
};

use futures::future::join_all;
use matchwright_config::Secret;
use matchwright_e2e::*;
use matchwright_proto::{
    openmatch as om,
    v1::{PushFunctionRequest, registry_client::RegistryClient},
};
use serde_json::{Value, json};
use tokio::{sync::oneshot, task::JoinSet, time::sleep};
use tonic::{Code, Request, transport::Channel};

/// Of the quiet, and again of the noise.
const PHASE: Duration = Duration::from_secs(20);
const MOST_RISE: f64 = 0.2;

/// An unoptimised build could not keep up with the full load. It shows only that all of this runs.
const LIGHTER: u32 = if cfg!(debug_assertions) { 16 } else { 1 };
const PAIRS_A_SECOND: u32 = 48 / LIGHTER;

/// The quiet tenant's queues. The first has the stock tick, and the second leaves a delay less
/// room to hide in.
const TICKS: [&str; 2] = ["1s", "250ms"];

const FLOODERS: u32 = 64 / LIGHTER;
const BURNING_QUEUES: usize = 16;
const BURNING_FETCHERS: usize = 16;

/// As an operator would set them for a tenant of a small machine. The rest are the defaults.
const NOISY_RATE: u32 = 1_000 / LIGHTER;
const NOISY_TICKETS: u32 = 5_000 / LIGHTER;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let names = Vec::from_iter(std::env::args().skip(1).filter(|word| !word.starts_with('-')));
    let mut is_within = true;
    for name in ["serve", "fleet"] {
        if names.is_empty() || names.iter().any(|given| given == name) {
            is_within &= measure(name).await;
        }
    }
    if is_within { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

async fn measure(name: &str) -> bool {
    let config = tempfile::NamedTempFile::with_suffix(".toml").unwrap();
    fs::write(&config, config_text()).unwrap();
    let redis = (name == "fleet").then(RedisServer::start);
    let (_processes, ports) = deploy(config.path().to_str().unwrap(), redis.as_ref()).await;
    let clients = connect(ports);
    prepare_noise(&clients).await;
    // Has the stock modules compiled, and the director polling.
    waits(&clients, Duration::from_secs(1)).await;

    let alone = waits(&clients, PHASE).await;
    let (stop, stopped) = oneshot::channel();
    // On a thread of its own, so that making the noise does not delay the measuring.
    let noise = thread::spawn(move || make_noise(ports, stopped));
    sleep(Duration::from_secs(2)).await;
    let beside = waits(&clients, PHASE).await;
    stop.send(()).unwrap();
    let noise = tokio::task::spawn_blocking(|| noise.join().unwrap()).await.unwrap();
    // The flood has used up its tenant's calls for a moment.
    sleep(Duration::from_secs(1)).await;

    let Noise { taken, refused, pushes } = noise;
    let [taken, refused, pushes] = [taken, refused, pushes].map(AtomicU64::into_inner);
    let burnt = call(&clients, "noisy", "/v1/functions/burner/logs", Value::Null).await.to_string();
    assert!(refused > 0 && burnt.contains("the module"), "the noise reached no limit: {burnt}");
    println!(
        "{name}: the noisy tenant had {taken} calls taken, {refused} refused, and {pushes} modules compiled"
    );

    let mut is_within = true;
    for ((tick, alone), beside) in TICKS.into_iter().zip(alone).zip(beside) {
        let (count, [alone, beside]) = (beside.len(), [alone, beside].map(median_and_p99));
        let rise = beside[1] / alone[1] - 1.0;
        println!(
            "{name}, tick {tick}: p99 wait {:.0} ms alone and {:.0} ms beside it, {:+.1}% \
             (p50 {:.0} and {:.0}; {count} players)",
            alone[1],
            beside[1],
            100.0 * rise,
            alone[0],
            beside[0],
        );
        is_within &= rise < MOST_RISE;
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
    let ports = if path == "/v1/tickets" { clients.frontend_ports } else { clients.backend_ports };
    let (web, url) = (clients.web(), format!("http://{}{path}", ports.http));
    let request = if body.is_null() { web.get(url) } else { web.post(url).json(&body) };
    let reply = request.bearer_auth(key(tenant)).send().await.unwrap();
    assert!(reply.status().is_success(), "{path}: {}", reply.text().await.unwrap());
    reply.json().await.unwrap()
}

/// For each queue, how long its players waited from sending a ticket to hearing of its assignment.
/// Pairs arrive at random times, whether or not the earlier ones have been answered.
async fn waits(clients: &Clients, span: Duration) -> [Vec<Duration>; 2] {
    let (mut players, start) = (JoinSet::new(), tokio::time::Instant::now());
    for pair in 0..(span * PAIRS_A_SECOND).as_secs() * TICKS.len() as u64 {
        let (queue, arrival) = (pair as usize % TICKS.len(), start + span.mul_f64(rand::random()));
        for clients in [clients.clone(), clients.clone()] {
            players.spawn(async move {
                let mut ticket = player(TICKS[queue], &rand::random::<u64>().to_string(), 1500.0);
                ticket["wait"] = "60s".into();
                tokio::time::sleep_until(arrival).await;
                let reply = call(&clients, "quiet", "/v1/tickets", ticket).await;
                assert_eq!(reply["state"], "ASSIGNED");
                (queue, arrival.elapsed())
            });
        }
    }
    let mut waits = [Vec::new(), Vec::new()];
    players.join_all().await.into_iter().for_each(|(queue, wait)| waits[queue].push(wait));
    waits
}

/// In milliseconds.
fn median_and_p99(mut waits: Vec<Duration>) -> [f64; 2] {
    waits.sort();
    [50, 99].map(|percent| waits[waits.len() * percent / 100].as_secs_f64() * 1e3)
}

fn noisy<T>(message: T) -> Request<T> {
    let mut request = Request::new(message);
    let bearer = format!("Bearer {}", key("noisy")).parse().unwrap();
    request.metadata_mut().insert("authorization", bearer);
    request
}

async fn push(clients: &Clients, name: &str, module: Vec<u8>) -> bool {
    let address = format!("http://{}", clients.backend_ports.grpc);
    let mut registry = RegistryClient::new(Channel::from_shared(address).unwrap().connect_lazy());
    let piece = PushFunctionRequest { name: name.into(), module, ..Default::default() };
    registry.push_function(noisy(tokio_stream::once(piece))).await.is_ok()
}

/// Leaves the burning queues paused, each with a ticket.
async fn prepare_noise(clients: &Clients) {
    let fixture = fs::read(repository_file("functions/fixtures/function/function.wasm")).unwrap();
    assert!(push(clients, "burner", fixture).await);
    let queue = json!({"definition": "function = 'burner'\nparams.mode = 'loop'\ntick = '100ms'"});
    for number in 0..BURNING_QUEUES {
        call(clients, "noisy", &format!("/v1/queues/burns{number}:apply"), queue.clone()).await;
    }
    tell_queues(clients, "pause").await;
    for number in 0..BURNING_QUEUES {
        let name = format!("burns{number}");
        call(clients, "noisy", "/v1/tickets", player(&name, &name, 1500.0)).await;
    }
}

async fn tell_queues(clients: &Clients, verb: &str) {
    for number in 0..BURNING_QUEUES {
        call(clients, "noisy", &format!("/v1/queues/burns{number}:{verb}"), json!({})).await;
    }
}

#[derive(Default)]
struct Noise {
    taken: AtomicU64,
    refused: AtomicU64,
    pushes: AtomicU64,
}

/// It heeds no refusal, and never pauses between calls.
#[tokio::main(flavor = "current_thread")]
async fn make_noise(ports: [Ports; 2], stop: oneshot::Receiver<()>) -> Noise {
    let (clients, noise) = (connect(ports), Noise::default());
    tell_queues(&clients, "resume").await;
    let flood = async |_| loop {
        let request = noisy(om::CreateTicketRequest { ticket: Some(ticket(&[], &["flood"])) });
        match clients.frontend().create_ticket(request).await {
            Ok(_) => noise.taken.fetch_add(1, Relaxed),
            Err(refusal) if refusal.code() == Code::ResourceExhausted => {
                noise.refused.fetch_add(1, Relaxed)
            }
            Err(error) => panic!("{error}"),
        };
    };
    let fetch = async |_| loop {
        _ = clients
            .fetch(noisy(wasm("burner", profile(tagged("none"), json!({"mode": "loop"})))))
            .await;
    };
    let compile = async {
        loop {
            // A custom section makes it a file that was never compiled before.
            let section = [&[0, 10, 1, b'x'][..], &rand::random::<[u8; 8]>()].concat();
            let module = [matchwright_host::stock("teams").unwrap(), &section].concat();
            noise.pushes.fetch_add(push(&clients, "churn", module).await.into(), Relaxed);
        }
    };
    tokio::select! {
        _ = stop => {}
        _ = join_all((0..FLOODERS).map(flood)) => {}
        _ = join_all((0..BURNING_FETCHERS).map(fetch)) => {}
        _ = compile => {}
    }
    noise
}
