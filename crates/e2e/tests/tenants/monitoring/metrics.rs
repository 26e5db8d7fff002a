use std::{collections::BTreeSet, fs};

use axum::{Router, http::StatusCode, routing::post};
use matchwright_e2e::{
    Clients, Process, eventually, everything, player, profile, repository_file, ticket, wasm,
};
use matchwright_proto::openmatch::{FetchMatchesRequest, FunctionConfig, function_config::Type};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::Served;
use crate::rig::{config_text, key};

const ON: &str = "metrics.port=0";

/// A process's operator's port.
struct Port {
    url: String,
    web: reqwest::Client,
}

impl Port {
    async fn of(process: &Process, clients: &Clients) -> Self {
        let event = process.logged(&["serving metrics"]).await;
        let url = format!("http://{}", event["address"].as_str().unwrap());
        Self { url, web: clients.web().clone() }
    }

    async fn get(&self, path: &str) -> (u16, String) {
        let reply = self.web.get(format!("{}{path}", self.url)).send().await.unwrap();
        (reply.status().as_u16(), reply.text().await.unwrap())
    }

    async fn scrape(&self) -> Page {
        Page(self.get("/metrics").await.1)
    }

    /// Scrapes until a sum, as [`Page::sum`] makes it, has reached `least`.
    async fn once(&self, name: &str, labels: &str, least: f64) -> Page {
        let enough = |page: &Page| page.sum(name, labels) >= least;
        eventually(name, async || Some(self.scrape().await).filter(enough)).await
    }
}

struct Page(String);

impl Page {
    /// Of the series that have all of `labels`, which are written as in `queue=duel band=1400`.
    fn values(&self, name: &str, labels: &str) -> Vec<f64> {
        let start = format!("matchwright_{name}{{");
        let has_labels = |line: &&str| {
            let mut labels = labels.split_whitespace();
            labels.all(|label| line.contains(&format!("{}\"", label.replace('=', "=\""))))
        };
        let lines = self.0.lines().filter(|line| line.starts_with(&start)).filter(has_labels);
        lines.map(|line| line.rsplit(' ').next().unwrap().parse().unwrap()).collect()
    }

    fn sum(&self, name: &str, labels: &str) -> f64 {
        self.values(name, labels).iter().sum()
    }

    #[track_caller]
    fn expect(&self, series: &[(&str, &str, f64)]) {
        for &(name, labels, value) in series {
            assert_eq!(self.values(name, labels), [value], "{name} {labels} in\n{}", self.0);
        }
    }
}

async fn measured(config: &str, settings: &[&str]) -> (Served, Port) {
    let served = Served::start(config, &[&[ON], settings].concat()).await;
    let port = Port::of(&served.process, &served.clients).await;
    (served, port)
}

/// Answers every POST to `path` with 429, and gives its port.
async fn always_full(path: &str) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    let routes = Router::new().route(path, post(StatusCode::TOO_MANY_REQUESTS));
    tokio::spawn(axum::serve(listener, routes).into_future());
    port
}

#[tokio::test]
async fn a_match_is_measured_from_its_calls_to_its_server() {
    let (served, port) = measured("", &[]).await;
    served.play_a_duel().await;
    served.clients.enqueue(player("teams", "cat", 2_050.0)).await;
    served.clients.get("none").await.unwrap_err();

    let page = port.once("placements_total", "outcome=assigned", 1.0).await;
    let (duel, teams) = ("tenant=default queue=duel region=eu band=1400", "queue=teams band=2000");
    page.expect(&[
        ("calls_total", "method=matchwright.v1.Frontend/CreateTicket type=unary code=OK", 3.0),
        ("calls_total", "method=openmatch.FrontendService/GetTicket code=NOT_FOUND", 1.0),
        ("call_duration_seconds_count", "method=matchwright.v1.Frontend/CreateTicket", 3.0),
        ("wait_seconds_count", duel, 2.0),
        ("team_gap_sum", duel, 60.0),
        ("team_gap_bucket", "le=20.0", 0.0),
        ("team_gap_bucket", "le=40.0", 2.0),
        ("waiting_tickets", teams, 1.0),
        ("tickets", "state=assigned", 2.0),
        ("claims_total", "queue=duel outcome=won", 1.0),
        ("claims_total", "queue=duel outcome=lost", 0.0),
        ("function_runs_total", "function=score@1 outcome=ok", 1.0),
        ("allocations_total", "outcome=ok", 1.0),
        ("store_up", "tenant=default", 1.0),
    ]);
    assert!(page.values("waiting_tickets", "queue=duel").is_empty());
    assert_eq!(page.values("ready", ""), [1.0; 4]);
    for (name, labels) in [
        ("longest_wait_seconds", teams),
        ("wait_seconds_sum", duel),
        ("function_fuel_total", "function=duel@1"),
        ("rounds_total", "queue=duel outcome=ok"),
        ("calls_total", "method=matchwright.v1.Backend/Poll type=stream code=OK"),
    ] {
        assert!(page.sum(name, labels) > 0.0, "{name} {labels}");
    }

    let watch = served.clients.watch(&served.clients.create(ticket(&[], &[])).await.id).await;
    drop(watch.unwrap());
    port.once(
        "calls_total",
        "method=openmatch.FrontendService/WatchAssignments code=CANCELLED",
        1.0,
    )
    .await;
}

#[tokio::test]
async fn failures_of_modules_remote_functions_and_allocators_are_told_apart() {
    let (webhook, function) = (always_full("/").await, always_full("/v1/matchfunction:run").await);
    let config = format!(
        "queues.duel.allocator = 'fleet'\n\
         allocators.fleet = {{ kind = 'webhook', url = 'http://127.0.0.1:{webhook}/' }}\n\
         director.failover = {{ hold_off = '1h', max_hold_off = '1h' }}"
    );
    let (served, port) = measured(&config, &[]).await;
    served.clients.enqueue(player("duel", "ann", 1_500.0)).await;
    served.clients.enqueue(player("duel", "bob", 1_500.0)).await;
    port.once("region_out", "allocator=fleet region=eu", 1.0).await;
    let page = port.once("placements_total", "queue=duel outcome=no_server", 3.0).await;
    page.expect(&[("allocations_total", "allocator=fleet region=eu outcome=full", 3.0)]);
    let page = port.once("queue_state", "queue=duel state=failing", 1.0).await;
    assert!(page.values("wait_seconds_count", "").is_empty(), "nobody has been assigned");

    let (host, r#type) = ("127.0.0.1".into(), Type::Rest.into());
    let config = Some(FunctionConfig { host, port: function.into(), r#type });
    let profile = Some(profile(everything(), Value::Null));
    served.clients.fetch(FetchMatchesRequest { config, profile }).await.1.unwrap_err();
    port.once("function_runs_total", "outcome=remote", 1.0).await;

    let (starved, port) = measured("sandbox = { fuel_base = 1, fuel_per_ticket = 0 }", &[]).await;
    starved.clients.enqueue(player("duel", "ann", 1_500.0)).await;
    let page = port.once("rounds_total", "queue=duel outcome=failed", 1.0).await;
    assert!(page.sum("function_runs_total", "function=duel@1 outcome=fuel") >= 1.0);
}

#[tokio::test]
async fn a_cycle_counts_the_claims_that_it_loses() {
    let (served, port) = measured("", &[]).await;
    for _ in 0..2 {
        served.clients.create(ticket(&[], &[])).await;
    }
    // A remote function that proposes a ticket which does not exist.
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (host, r#type) = ("127.0.0.1".into(), Type::Rest.into());
    let config =
        FunctionConfig { host, port: listener.local_addr().unwrap().port().into(), r#type };
    let stale = r#"{"result":{"proposal":{"match_id":"m","tickets":[{"id":"gone"}]}}}"#;
    tokio::spawn(axum::serve(listener, Router::new().fallback(post(stale))).into_future());

    let pairs = wasm("pairs", profile(everything(), Value::Null));
    let stale = FetchMatchesRequest { config: Some(config), ..pairs.clone() };
    assert_eq!(served.clients.matches(stale).await.len(), 0);
    assert_eq!(served.clients.matches(pairs).await.len(), 1);
    port.scrape().await.expect(&[
        ("claims_total", "queue=(open-match) outcome=lost", 1.0),
        ("claims_total", "queue=(open-match) outcome=won", 1.0),
        ("rounds_total", "queue=(open-match) outcome=ok", 2.0),
        ("function_runs_total", "function=pairs@1 outcome=ok", 1.0),
        ("function_runs_total", "function=score@1 outcome=ok", 2.0),
    ]);
}

#[tokio::test]
async fn names_that_players_make_up_stay_text_and_are_folded_past_the_limit() {
    let (served, port) =
        measured("queues.teams.director = 'custom'", &["metrics.max_series=5"]).await;
    for number in 0..50 {
        let region = format!("x\"}} 1\nforged{number} \\");
        let players = json!([{"id": number.to_string(), "rtt_ms": {region: 20}}]);
        served.clients.enqueue(json!({"queue": "teams", "players": players})).await;
    }
    let page = port.scrape().await;
    assert_eq!(page.values("waiting_tickets", "").len(), 6);
    assert_eq!(page.sum("waiting_tickets", ""), 50.0);
    page.expect(&[("waiting_tickets", "tenant=default queue=(other) region=(other)", 45.0)]);
    assert!(page.0.contains("region=\"x\\\"} 1\u{fffd}forged"), "{}", page.0);
    assert!(page.0.lines().all(|line| line.starts_with("matchwright_") || line.starts_with('#')));
}

#[tokio::test]
async fn tenants_are_measured_apart_and_cannot_read_the_metrics() {
    let (served, port) =
        measured(&config_text("[tenants.red.quotas]\nwaiting_tickets = 1"), &[]).await;
    let (web, frontend) = (served.clients.web(), served.clients.frontend_ports.http);
    for (bearer, id, status) in [
        (key("red", "game"), "ann", 200),
        (key("red", "game"), "bob", 429),
        (key("blue", "game"), "ann", 200),
        ("nobody".into(), "ann", 401),
    ] {
        let create = web.post(format!("http://{frontend}/v1/tickets")).bearer_auth(bearer);
        let reply = create.json(&player("teams", id, 1_500.0)).send().await.unwrap();
        assert_eq!(reply.status(), status);
    }
    port.scrape().await.expect(&[
        ("calls_total", "tenant=red code=RESOURCE_EXHAUSTED", 1.0),
        ("calls_total", "tenant= code=UNAUTHENTICATED", 1.0),
        ("waiting_tickets", "tenant=blue", 1.0),
        ("quota_used", "tenant=red quota=waiting_tickets", 1.0),
        ("quota_limit", "tenant=red quota=waiting_tickets", 1.0),
        ("quota_refusals_total", "tenant=red quota=waiting_tickets", 1.0),
        ("quota_refusals_total", "tenant=blue quota=waiting_tickets", 0.0),
    ]);
    for address in [frontend, served.clients.backend_ports.http, served.clients.query_ports.http] {
        let read = web.get(format!("http://{address}/metrics")).bearer_auth(key("red", "deploy"));
        assert_eq!(read.send().await.unwrap().status(), 404);
    }
}

#[tokio::test]
async fn separate_binaries_that_get_no_answer_are_alive_and_not_ready() {
    let silent = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let silent = silent.local_addr().unwrap();
    let (redis, backend) =
        (format!("redis://{silent}"), format!("director.backend=http://{silent}"));
    let names = ["frontend", "query", "backend", "director"];
    let processes = names.map(|name| {
        let arguments = ["--set", ON, "--redis", &redis, "--set", &backend];
        Process::start(&format!("matchwright-{name}"), &arguments)
    });
    let clients = Clients::new(
        processes[0].ports("frontend").await,
        processes[1].ports("query").await,
        processes[2].ports("backend").await,
    );
    let checks = names.iter().zip(&processes).map(async |(&name, process)| {
        let port = Port::of(process, &clients).await;
        let (page, ready, alive) =
            tokio::join!(port.scrape(), port.get("/readyz"), port.get("/healthz"));
        assert_eq!((ready, alive.0), ((503, format!("the {name} is not ready")), 200));
        page.expect(&[("ready", &format!("service={name}"), 0.0)]);
        if name != "director" {
            page.expect(&[("store_up", "tenant=default", 0.0)]);
        }
    });
    futures::future::join_all(checks).await;

    let mut late = Process::start(
        "matchwright-director",
        &["--set", &format!("metrics.port={}", silent.port())],
    );
    late.logged(&["the port is in use", "--set metrics.port=PORT"]).await;
    assert_eq!(late.exit().await.code(), Some(1));
}

#[tokio::test]
async fn the_manual_has_every_metric_and_alert_and_nothing_names_one_that_is_not_exported() {
    let (_served, port) = measured("", &[]).await;
    let page = port.scrape().await.0;
    let (mut exported, mut series) = (BTreeSet::new(), BTreeSet::new());
    for line in page.lines().filter_map(|line| line.strip_prefix("# TYPE ")) {
        let (name, kind) = line.split_once(' ').unwrap();
        let name = if kind == "counter" { format!("{name}_total") } else { name.into() };
        let endings = if kind == "histogram" { &["_bucket", "_sum", "_count"][..] } else { &[""] };
        series.extend(endings.iter().map(|ending| format!("{name}{ending}")));
        exported.insert(name);
    }
    let read = |file| fs::read_to_string(repository_file(file)).unwrap();
    let words = |text: &str, start: &str| {
        let words = text.split(|it: char| !it.is_ascii_alphanumeric() && !"_:".contains(it));
        let named = words.filter(|word| word.starts_with(start) && word.len() > start.len());
        BTreeSet::from_iter(named.map(String::from))
    };
    let (alerts, manual) =
        (read("deploy/monitoring/alerts.yaml"), read("docs/reference/metrics.md"));
    for text in [&alerts, &read("deploy/monitoring/dashboard.json")] {
        let named = words(text, "matchwright_");
        assert!(named.len() > 10 && named.is_subset(&series), "{:?}", &named - &series);
    }
    assert_eq!(words(&manual, "matchwright_"), exported);
    assert_eq!(words(&manual, "Matchwright"), words(&alerts, "Matchwright"));
}
