//! Measures the separate binaries over a real Redis. Reads `/proc`, so it needs Linux.
//!
//! `cargo build --release && cargo bench -p matchwright-e2e [-- NAME...]`

use std::{
    fs,
    time::{Duration, Instant},
};

use futures::{StreamExt, stream};
use matchwright_e2e::*;

const IN_FLIGHT: usize = 64;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let names: Vec<String> =
        std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let wanted = |name: &str| names.is_empty() || names.iter().any(|given| given == name);
    if wanted("depth") {
        depth([10_000, 100_000, 1_000_000]).await;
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

/// What a ticket costs as ever more of them wait.
async fn depth(depths: [usize; 3]) {
    const SELECTED: usize = 100;
    let fleet = Fleet::start(&[
        "tenants.default.quotas.waiting_tickets=2000000",
        "tenants.default.quotas.requests_per_second=1000000",
    ])
    .await;
    let clients = &fleet.clients;
    let create = |number: usize| {
        let tag = if number < SELECTED { "rare" } else { "ranked" };
        clients.create(ticket(&[("rating", (number % 3_000) as f64)], &[tag]))
    };
    let select = async || clients.ids(tagged("rare")).await.unwrap().len();
    select().await;
    let processes = [fleet.redis.process_id(), fleet.query.id()];
    let (empty, mut waiting) = (processes.map(resident_bytes), 0);
    for depth in depths {
        stream::iter(waiting..depth).map(create).buffer_unordered(IN_FLIGHT).count().await;
        waiting = depth;
        assert_eq!(select().await, SELECTED);
        let [redis, index] = [0, 1].map(|it| (resident_bytes(processes[it]) - empty[it]) / depth);
        let selecting = median(async || _ = select().await).await;
        let creating = median(async || clients.delete(&create(depth).await.id).await).await;
        println!(
            "depth: at {depth} tickets each takes {redis} bytes in Redis and {index} in the index; \
             selecting {SELECTED} takes {selecting:.2?}, and a create with its delete {creating:.2?}"
        );
    }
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
            resident_bytes(frontend) >> 20,
            fs::read_dir(format!("/proc/{frontend}/fd")).unwrap().count(),
            resident_bytes(fleet.redis.process_id()) >> 20,
        );
    }
}

async fn median(work: impl AsyncFn()) -> Duration {
    let mut times = Vec::new();
    for _ in 0..1_000 {
        let began = Instant::now();
        work().await;
        times.push(began.elapsed());
    }
    times.sort();
    times[times.len() / 2]
}

fn resident_bytes(process: u32) -> usize {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    let line = status.lines().find(|line| line.starts_with("VmRSS")).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<usize>().unwrap() << 10
}
