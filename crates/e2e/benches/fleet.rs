//! Measures the separate binaries over a real Redis. Reads `/proc`, so it needs Linux.
//!
//! `cargo build --release && cargo bench -p matchwright-e2e [-- NAME...]`

use std::{
    fs,
    time::{Duration, Instant},
};

use futures::{StreamExt, stream};
use matchwright_e2e::*;
use serde_json::Value;

const IN_FLIGHT: usize = 64;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let names: Vec<String> =
        std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let wanted = |name: &str| names.is_empty() || names.iter().any(|given| given == name);
    if wanted("watchers") {
        watchers(10_000).await;
    }
    if wanted("fetch") {
        fetch(100_000).await;
    }
    if wanted("race") {
        let (fleet, began) = (Fleet::start(&[]).await, Instant::now());
        fleet.race(100_000).await;
        println!(
            "race: 8 callers on 2 backends matched each of 100000 tickets once, in {:.1?}",
            began.elapsed()
        );
    }
    if wanted("churn") {
        churn(1_000_000).await;
    }
}

async fn create(clients: &Clients, count: usize) -> Vec<String> {
    let create =
        |number| clients.create(ticket(&[("rating", (number % 3_000) as f64)], &["ranked"]));
    stream::iter(0..count)
        .map(create)
        .buffer_unordered(IN_FLIGHT)
        .map(|ticket| ticket.id)
        .collect()
        .await
}

/// What idle watchers cost, and how soon one hears of its assignment.
async fn watchers(count: usize) {
    let fleet = Fleet::start(&[]).await;
    let clients = &fleet.clients;
    let ids = create(clients, count).await;
    // As a game's backend would: a hundred streams to a connection.
    let mut watches = Vec::new();
    for ids in ids.chunks(100) {
        let own = Clients::new(clients.frontend_ports, clients.query_ports, clients.backend_ports);
        watches.extend(
            futures::future::try_join_all(ids.iter().map(|id| own.watch(id))).await.unwrap(),
        );
    }

    let processes = [fleet.frontend.id(), fleet.redis.process_id()];
    let (quiet, before) = (Duration::from_secs(20), processes.map(cpu_time));
    tokio::time::sleep(quiet).await;
    let used: Duration =
        processes.into_iter().zip(before).map(|(process, before)| cpu_time(process) - before).sum();
    let (share, memory) =
        (100.0 * used.div_duration_f64(quiet), mebibytes(fleet.frontend.id(), "VmRSS"));
    println!(
        "watchers: {count} idle ones cost the frontend and Redis {share:.2}% of a core; the frontend has {memory} MiB"
    );

    let (mut pushes, mut creates) = (Vec::new(), Vec::new());
    for (id, watch) in ids.iter().zip(&mut watches).take(1_000) {
        let began = Instant::now();
        clients.assign(&[id], "server").await;
        watch.message().await.unwrap().unwrap();
        pushes.push(began.elapsed());

        let began = Instant::now();
        clients.create(ticket(&[], &[])).await;
        creates.push(began.elapsed());
    }
    println!(
        "watchers: AssignTickets to watcher {}; CreateTicket beside them {}",
        spread(pushes),
        spread(creates)
    );
}

async fn fetch(count: usize) {
    let fleet = Fleet::start(&[]).await;
    let pairs = |pool| wasm("pairs", profile(pool, Value::Null));
    create(&fleet.clients, count).await;
    // Has the modules compiled and the index caught up, as they are in a backend at work.
    for _ in 0..2 {
        fleet.clients.create(ticket(&[], &["warm"])).await;
    }
    fleet.clients.matches(pairs(tagged("warm"))).await;

    let began = Instant::now();
    assert_eq!(fleet.clients.matches(pairs(everything())).await.len(), count / 2);
    let peak = mebibytes(fleet.backend.id(), "VmHWM");
    println!(
        "fetch: one call paired {count} tickets in {:.2?}; the backend peaked at {peak} MiB",
        began.elapsed()
    );
}

/// Memory and descriptors should level off.
async fn churn(rounds: usize) {
    const REPORTS: usize = 10;
    let fleet = Fleet::start(&[]).await;
    let (clients, frontend, began) = (&fleet.clients, fleet.frontend.id(), Instant::now());
    let round = async |_| {
        let id = clients.create(ticket(&[("rating", 1500.0)], &[])).await.id;
        clients.get(&id).await.unwrap();
        drop(clients.watch(&id).await.unwrap());
        clients.delete(&id).await;
    };
    for report in 1..=REPORTS {
        stream::iter(0..rounds / REPORTS).for_each_concurrent(IN_FLIGHT, &round).await;
        println!(
            "churn: {} rounds in {:.0?}: the frontend has {} MiB and {} descriptors, Redis {} MiB",
            report * rounds / REPORTS,
            began.elapsed(),
            mebibytes(frontend, "VmRSS"),
            fs::read_dir(format!("/proc/{frontend}/fd")).unwrap().count(),
            mebibytes(fleet.redis.process_id(), "VmRSS"),
        );
    }
}

fn spread(mut times: Vec<Duration>) -> String {
    times.sort();
    format!("p50 {:.1?}, p99 {:.1?}", times[times.len() / 2], times[times.len() * 99 / 100])
}

/// From the scheduler's count for each thread, which is finer than the clock ticks of `stat`.
fn cpu_time(process: u32) -> Duration {
    let threads = fs::read_dir(format!("/proc/{process}/task")).unwrap();
    let counts =
        threads.map(|thread| fs::read_to_string(thread.unwrap().path().join("schedstat")).unwrap());
    counts
        .map(|counts| Duration::from_nanos(counts.split(' ').next().unwrap().parse().unwrap()))
        .sum()
}

fn mebibytes(process: u32, measure: &str) -> u64 {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    let line = status.lines().find(|line| line.starts_with(measure)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap() / 1024
}
