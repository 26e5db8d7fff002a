//! Reports results of ten players each to one frontend and reads them from another, on both
//! databases. The load is open-loop, so a slow reply delays nothing and counts in full.
//!
//! `cargo build --release && cargo bench -p matchwright-e2e --bench results [-- SECONDS]`

use std::time::Duration;

use futures::{StreamExt, future::join_all, stream};
use matchwright_e2e::*;
use matchwright_testkit::PostgresServer;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::time::{Instant, sleep_until};

const RESULTS_A_SECOND: u32 = 1_500;
/// One result in so many is read back.
const READ_BACK: u64 = 20;
const READABLE_WITHIN: Duration = Duration::from_secs(2);

/// Players play again after this many matches, so most results update ratings that exist.
const MATCHES_IN_A_WAVE: usize = 2_000;
const IN_FLIGHT: usize = 128;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let seconds = std::env::args().skip(1).find_map(|word| word.parse().ok()).unwrap_or(10);
    // Not the system's temporary folder, which may be in memory and make every commit free.
    let folder = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let sqlite = measure("SQLite", &format!("data_dir={}", folder.path().display()), seconds).await;
    let server = PostgresServer::start();
    let postgres = measure("PostgreSQL", &format!("history.url={}", server.url()), seconds).await;
    assert!(sqlite && postgres, "some results took over {READABLE_WITHIN:?}");
}

/// Whether every result was readable in time.
async fn measure(name: &str, location: &str, seconds: u32) -> bool {
    let settings = [location, "queues.teams.rating.model=elo", "queues.teams.tick=100ms"];
    let fleet = Fleet::start(&settings).await;
    let (writer, _director) = (&fleet.clients, fleet.director());
    let mut arguments = vec!["--redis".to_owned(), fleet.redis.url()];
    arguments.extend(settings.iter().map(|setting| format!("--set={setting}")));
    let second = Process::start(
        "matchwright-frontend",
        &Vec::from_iter(arguments.iter().map(String::as_str)),
    );
    let reader =
        &Clients::new(second.ports("frontend").await, writer.query_ports, writer.backend_ports);

    let count = (RESULTS_A_SECOND * seconds) as usize;
    let matches = play(writer, 2 * count).await;
    let (paced, rushed) = matches.split_at(count);

    let start = Instant::now();
    let reports = paced.iter().zip(0_u64..).map(|(id, number)| async move {
        let due = start + Duration::from_secs(number) / RESULTS_A_SECOND;
        sleep_until(due).await;
        let change = &report(writer, id).await["changes"][0];
        if number % READ_BACK != 0 {
            return due.elapsed();
        }
        let player = change["player"].as_str().unwrap();
        let rating = reader.ok(&format!("GET /v1/ratings/teams/{player}"), Value::Null).await;
        assert!(
            rating["games"].as_u64() >= change["games"].as_u64(),
            "{rating} is before {change}"
        );
        reader.ok(&format!("GET /v1/matches/{id}/result"), Value::Null).await;
        due.elapsed()
    });
    let mut times = join_all(reports).await;
    times.sort();
    let [p50, p99, max] = [50, 99, 100].map(|percent| times[(count * percent).div_ceil(100) - 1]);
    println!(
        "{name}: {count} results at {RESULTS_A_SECOND}/s were on disk after \
         {p50:.1?} (p50), {p99:.1?} (p99) and {max:.1?} (max)"
    );

    let start = Instant::now();
    stream::iter(rushed).map(|id| report(writer, id)).buffer_unordered(IN_FLIGHT).count().await;
    let rate = rushed.len() as f64 / start.elapsed().as_secs_f64();
    println!("{name}: {rate:.0} results/s with {IN_FLIGHT} in flight");
    max <= READABLE_WITHIN
}

async fn report(clients: &Clients, id: &str) -> Value {
    let result =
        clients.ok(&format!("POST /v1/matches/{id}/result"), json!({"ranks": [1, 2]})).await;
    assert_eq!(result["changes"].as_array().unwrap().len(), 10);
    result
}

/// The ids of that many assigned matches, of five against five.
async fn play(clients: &Clients, count: usize) -> Vec<String> {
    let mut matches = Vec::new();
    while matches.len() < count {
        let parties = 2 * MATCHES_IN_A_WAVE.min(count - matches.len());
        let enqueue = |party| {
            let player = |seat| json!({"id": format!("p{party}-{seat}"), "rtt_ms": {"eu": 20}});
            clients
                .enqueue(json!({"queue": "teams", "players": Vec::from_iter((0..5).map(player))}))
        };
        let tickets: Vec<_> =
            stream::iter(0..parties).map(enqueue).buffered(IN_FLIGHT).collect().await;
        let mut wave = std::collections::BTreeSet::new();
        for id in tickets {
            let ticket = clients.ok(&format!("GET /v1/tickets/{id}?wait=60s"), Value::Null).await;
            wave.insert(ticket["match"]["id"].as_str().unwrap().to_owned());
        }
        matches.extend(wave);
    }
    matches
}
