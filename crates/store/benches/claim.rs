//! Claims 1,000 matches of two tickets, in one call. Needs `redis-server`.

use std::{sync::Arc, time::Instant};

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use matchwright_model::Id;
use matchwright_store::{Claim, NewTicket, Settings, Store, SystemClock, TicketVersion};
use matchwright_testkit::RedisServer;

const MATCHES: usize = 1_000;

fn claim(criterion: &mut Criterion) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let _inside = runtime.enter();
    let redis = RedisServer::start();
    let stores = [
        ("memory", Store::memory(Settings::default(), Arc::new(SystemClock))),
        ("redis", Store::redis(&redis.url(), "default", Settings::default()).unwrap()),
    ];

    let mut group = criterion.benchmark_group("claim 1,000 matches");
    group.throughput(Throughput::Elements(MATCHES as u64)).sample_size(20);
    for (name, store) in stores {
        let ids: Vec<Id> = (0..2 * MATCHES).map(|_| Id::random()).collect();
        let tickets = ids.iter().map(|id| NewTicket {
            id: id.clone(),
            body: vec![0; 300].into(),
            ..NewTicket::default()
        });
        runtime.block_on(store.create_tickets(tickets.collect())).unwrap();
        let version = |id: &Id| TicketVersion { id: id.clone(), revision: Some(1) };
        let claims: Vec<Claim> = ids
            .chunks(2)
            .map(|pair| Claim {
                holder: Id::random(),
                tickets: pair.iter().map(version).collect(),
                backfill: None,
            })
            .collect();

        let timed_claim = |_| {
            let (claims, start) = (claims.clone(), Instant::now());
            let claimed = runtime.block_on(store.claim_tickets(claims)).unwrap();
            let took = start.elapsed();
            assert!(claimed.iter().all(Option::is_some));
            runtime.block_on(store.release_tickets(ids.clone(), None)).unwrap();
            took
        };
        group.bench_function(name, |bencher| {
            bencher.iter_custom(|rounds| (0..rounds).map(timed_claim).sum())
        });
    }
}

criterion_group!(benches, claim);
criterion_main!(benches);
