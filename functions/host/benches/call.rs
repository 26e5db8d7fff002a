//! What a call into the sandbox costs, from a fresh instance to checked proposals, with every
//! limit on.

use std::sync::Arc;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use matchwright_host::{EvaluatorInput, Host, Input, Limits, Module, stock};
use matchwright_model::{Id, Ticket, Time};
use matchwright_proto::v1;

fn input(count: i64) -> Arc<Input> {
    let ticket = |row| {
        let rtt_ms = [("eu".into(), 20.0), ("us".into(), 90.0)].into();
        let players =
            vec![v1::Player { id: format!("player-{row}"), rtt_ms, ..Default::default() }];
        let request = v1::CreateTicketRequest { players, ..Default::default() };
        let body = Ticket::body_from_native(request).unwrap();
        Arc::new(Ticket::decode(Id::random(), Time::from_micros(row), 1, body).unwrap())
    };
    let (tickets, now) = ((0..count).map(ticket).collect(), Time::from_micros(count));
    Input { tickets, now, ..Input::default() }.in_one_pool("all").into()
}

fn call(criterion: &mut Criterion) {
    let (host, limits) = (Host::new(), Limits::default());
    let load = |name| host.load(stock(name).unwrap()).unwrap();
    let (Module::Function(pairs), Module::Evaluator(score)) = (load("pairs"), load("score")) else {
        panic!("pairs is a match function and score an evaluator");
    };
    let run = |input: &Arc<Input>| pairs.run(input.clone(), &limits).result.unwrap();

    let mut group = criterion.benchmark_group("host");
    let empty = input(0);
    group.bench_function("empty", |bencher| bencher.iter(|| run(&empty)));
    for count in [1_000, 10_000, 100_000] {
        let input = input(count);
        let proposals = run(&input).proposals;
        assert_eq!(proposals.len() as i64, count / 2);
        let candidates = proposals.iter().map(|one| one.to_candidate("pairs")).collect();
        let proposed = Arc::new(EvaluatorInput { candidates, ..Default::default() });

        group.throughput(Throughput::Elements(count as u64));
        group.bench_function(BenchmarkId::new("pairs", count), |bencher| {
            bencher.iter(|| run(&input))
        });
        group.bench_function(BenchmarkId::new("score", count), |bencher| {
            bencher.iter(|| score.run(proposed.clone(), &limits).result.unwrap());
        });
    }
    group.finish();
}

criterion_group!(benches, call);
criterion_main!(benches);
