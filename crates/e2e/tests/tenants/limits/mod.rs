//! Ten times each stated limit, brought to a real server that has little memory. It must refuse in
//! words that name the limit, and go on matching.

mod cases;
mod memory;

use std::{fs, time::Instant};

use futures::{StreamExt, stream};
use matchwright_proto::{openmatch as om, v1};
use tonic::Status;

use self::cases::{Attempt, Case, Running};
use crate::{quotas::modules::*, rig::*};

/// Less than ten times a module's file, a run's memory, or the rows of its pools.
const MEMORY_CAP_KIB: usize = 600 << 10;

/// The deadline is far off, so that a busy machine cannot reach it ahead of the limit being tried.
/// Ten times the default output would not fit a run's memory. The quotas are small, so that ten
/// times each is quick to bring.
const CONFIG: &str = "
    sandbox.deadline = '10m'
    sandbox.output_bytes = '11MiB'
    backend.registration_interval = '1ms'
    backend.proposal_collection_interval = '10m'
    queues.duel.tick = '20ms'
    queues.manual = { function = 'pairs', tick = '20ms', director = 'custom' }
    [tenants.blue.quotas]
    open_streams = 5
    waiting_tickets = 10
    stored_bytes = '256KiB'
    modules = 2
    module_bytes = '8KiB'
    queues = 3
    [tenants.green.quotas]
    requests_per_second = 10
    compile_memory_bytes = '32MiB'
    [tenants.grey.quotas]
    compile_time = '100ms'";

#[tokio::test]
async fn ten_times_each_limit_is_refused_under_a_memory_cap() {
    let config = tempfile::NamedTempFile::with_suffix(".toml").unwrap();
    let keys =
        [key_entry("green", "game"), key_entry("green", "deploy"), key_entry("grey", "deploy")];
    let fixture = repository_file("functions/fixtures/function/function.wasm");
    let settings = format!("functions.fixture.path = {fixture:?}\n{CONFIG}");
    fs::write(&config, config_text(&settings) + &keys.concat()).unwrap();
    let capped = format!(r#"ulimit -d {MEMORY_CAP_KIB} && exec "$0" serve --config "$1""#);
    let paths = [binary("matchwright"), config.path().into()].map(|it| it.display().to_string());
    let server = Process::start("/bin/sh", &["-c", &capped, &paths[0], &paths[1]]);
    let [frontend, query, backend] = ["frontend", "query", "backend"].map(|it| server.ports(it));
    let clients = Clients::new(frontend.await, query.await, backend.await);

    let mut failures = Vec::new();
    for Case { limit, attempt, says } in cases::all(&prepare(&clients).await) {
        if let Attempt::Rows { tickets, .. } = attempt {
            create_tickets(&clients, tickets).await;
        }
        let began = Instant::now();
        let outcome = patiently(limit, bring(&clients, attempt)).await;
        eprintln!("{limit}: answered after {:.0?}", began.elapsed());
        match outcome {
            Err(refusal) if refusal.contains(says) => {}
            outcome => failures.push(format!("{limit}: wanted {says:?}, and got {outcome:?}")),
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    caller(&clients, "red", "game").play("duel", ["after", "all"]).await;
}

async fn prepare(clients: &Clients) -> Running {
    let (game, director) = (caller(clients, "red", "game"), caller(clients, "red", "director"));
    let match_id = game.play("duel", ["ann", "bo"]).await["match"]["id"].as_str().unwrap().into();
    for id in ["cy", "di"] {
        game.enqueue(player("manual", id, 1500.0)).await;
    }
    let poll = json!({"queues": ["manual"], "lease_duration": "60s"});
    let polled = director.ok_backend("POST /v1/queues:poll", poll).await;
    let lease = polled["result"]["claimed"]["lease"].clone();
    let ticket_id = game.enqueue(player("teams", "eve", 1500.0)).await;
    Running { match_id, lease, ticket_id }
}

async fn create_tickets(clients: &Clients, count: usize) {
    let game = caller(clients, "red", "game");
    let create = async |_| {
        let request = game.request(om::CreateTicketRequest { ticket: Some(om::Ticket::default()) });
        patiently("a ticket", clients.frontend().create_ticket(request)).await.unwrap();
    };
    stream::iter(0..count).for_each_concurrent(200, create).await;
}

/// Gives the refusal's text.
async fn bring(clients: &Clients, attempt: Attempt) -> Result<(), String> {
    let text = |refusal: Status| refusal.message().to_owned();
    match attempt {
        Attempt::Http { tenant, role, path, bodies } => {
            let mut last = Ok(());
            for (place, body) in bodies.into_iter().enumerate() {
                last =
                    post(clients, tenant, role, path.replace('#', &place.to_string()), body).await;
            }
            last
        }
        Attempt::Reads { tenant, path, count } => {
            let (game, line) = (caller(clients, tenant, "game"), format!("GET {path}"));
            let line = match line.contains('#') {
                true => line.replace('#', &game.enqueue(player("teams", "watched", 1.0)).await),
                false => line,
            };
            let calls = (0..count).map(|_| game.send(clients.frontend_ports.http, &line, NONE));
            let replies = futures::future::join_all(calls).await;
            let Some(refused) = replies.into_iter().find(|it| it.status() != 200) else {
                return Ok(());
            };
            outcome(refused).await
        }
        Attempt::Message { bytes } => {
            let ticket = Some(ticket(&[], &[&"x".repeat(bytes)]));
            let request =
                caller(clients, "red", "game").request(om::CreateTicketRequest { ticket });
            clients.frontend().create_ticket(request).await.map(drop).map_err(text)
        }
        Attempt::ModuleFile { mebibytes } => {
            let piece = |_| v1::PushFunctionRequest {
                name: "large".into(),
                module: vec![0; 1 << 20],
                ..Default::default()
            };
            let pieces = stream::iter(0..mebibytes).map(piece);
            let request = caller(clients, "red", "deploy").request(pieces);
            registry(clients).push_function(request).await.map(drop).map_err(text)
        }
        Attempt::Pushes(tenant, modules) => {
            let mut last = Ok(());
            for (name, module) in modules {
                last = push(clients, tenant, &name, module).await.map_err(text);
            }
            last
        }
        Attempt::Run(params) => run(clients, "red", "fixture", params).await.map_err(text),
        Attempt::Rows { pools, .. } => {
            let profile =
                om::MatchProfile { pools: vec![everything(); pools], ..Default::default() };
            let call = caller(clients, "red", "director").request(wasm("pairs", profile));
            clients.fetch(call).await.1.map_err(text)
        }
    }
}

async fn post(
    clients: &Clients,
    tenant: &str,
    role: &str,
    path: String,
    body: String,
) -> Result<(), String> {
    let ports = if role == "game" { clients.frontend_ports } else { clients.backend_ports };
    let request = clients.web().post(format!("http://{}{path}", ports.http));
    outcome(request.bearer_auth(key(tenant, role)).body(body).send().await.unwrap()).await
}

async fn outcome(reply: reqwest::Response) -> Result<(), String> {
    let (status, text) = (reply.status(), reply.text().await.unwrap());
    assert!(!status.is_server_error(), "{status}: {text}");
    if status.is_success() { Ok(()) } else { Err(text) }
}
