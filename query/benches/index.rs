//! Selecting 100 tickets, and taking in a new one, with few and with many waiting.

use std::sync::Arc;

use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};
use matchwright_model::{Id, NumberRange, Pool, Ticket};
use matchwright_proto::openmatch;
use matchwright_query::Index;
use matchwright_store::{NewTicket, Settings, Store, SystemClock};

fn ticket(rating: u32) -> NewTicket {
    let search_fields = openmatch::SearchFields {
        double_args: [("rating".into(), rating.into()), ("rtt.eu".into(), (rating % 90).into())]
            .into(),
        string_args: [("queue".into(), "duel".into())].into(),
        tags: vec!["ranked".into()],
    };
    let body = Ticket::body_from_open_match(openmatch::Ticket {
        search_fields: Some(search_fields),
        ..Default::default()
    });
    NewTicket { id: Id::random(), body: body.unwrap(), ..NewTicket::default() }
}

fn index(criterion: &mut Criterion) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let _inside = runtime.enter();
    let range = NumberRange {
        name: "rating".into(),
        min: 5_000.0,
        max: 5_100.0,
        exclude_min: false,
        exclude_max: true,
    };
    let narrow = Pool { ranges: vec![range], ..Pool::of_queue("duel") };
    let empty = Pool::of_queue("none");

    for waiting in [10_000, 100_000, 1_000_000] {
        let store = Store::memory(Settings::default(), Arc::new(SystemClock));
        runtime.block_on(store.create_tickets((0..waiting).map(ticket).collect())).unwrap();
        let index = Index::new(store.clone());
        assert_eq!(runtime.block_on(index.tickets(&narrow)).unwrap().len(), 100);

        criterion.bench_function(&format!("select 100 of {waiting}"), |bencher| {
            bencher.iter(|| runtime.block_on(index.tickets(&narrow)).unwrap());
        });
        criterion.bench_with_input(
            BenchmarkId::new("create, index and remove one", waiting),
            &(),
            |bencher, ()| {
                bencher.iter(|| {
                    runtime.block_on(async {
                        let new = ticket(1);
                        let id = new.id.clone();
                        store.create_ticket(new).await.unwrap();
                        index.tickets(&empty).await.unwrap();
                        store.delete_ticket(id).await.unwrap();
                    });
                });
            },
        );
    }
}

criterion_group!(benches, index);
criterion_main!(benches);
