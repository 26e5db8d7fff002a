//! The two scenarios in which a fixed number of tickets wait.

use std::{cell::RefCell, rc::Rc, time::Duration};

use futures::{StreamExt, stream};
use matchwright_proto::openmatch::{Match, Ticket};
use tokio::time::{Instant, timeout};

use crate::{
    api::{self, director, open_match},
    bench::Bench,
    crowd::{Arrival, Micros},
    load::{drain, window},
    meter::Meter,
    report::{Fetch, Run, rounded},
    trial::Trial,
};

const IN_FLIGHT: usize = 128;
const ASSIGNMENT_GAP: Micros = 1_000;
/// A watcher that hears nothing must not hold up the others.
const TURN: Duration = Duration::from_secs(5);

/// Times one FetchMatches over all the tickets.
pub(crate) async fn fetch(bench: &Rc<Bench>) -> anyhow::Result<Run> {
    let trial = Trial::new(bench, 0..Micros::MAX, bench.plan.tickets.into());
    let (mut meter, mut fetch) = (Meter::new(&trial), None);
    let work = async {
        let ids = fill(&trial).await;
        let began = Instant::now();
        director::fetch(&trial, director::requests(&trial, "bench-nobody").remove(0), drop).await;
        let (catch_up, mut batches) = (began.elapsed(), Vec::new());

        meter.start();
        let request = director::requests(&trial, &trial.tag).remove(0);
        director::fetch(&trial, request, |matches| batches.push(matches)).await;
        meter.stop();
        fetch = Some(Fetch {
            seconds: meter.seconds(),
            catch_up_seconds: rounded(catch_up.as_secs_f64(), 3),
            tickets: batches.iter().flatten().map(|made| made.tickets.len() as u64).sum(),
        });

        (bench.say)("Assigning, checking and deleting them");
        for matches in batches {
            director::settle(trial.clone(), matches).await;
        }
        let follow = async |id: String| {
            let is_matched = trial.ledger.borrow().is_matched(&id);
            let task = trial.tasks.spawn_local(open_match::follow(trial.clone(), id));
            if is_matched {
                _ = timeout(TURN, task).await;
            }
        };
        stream::iter(ids).for_each_concurrent(IN_FLIGHT, follow).await;
        api::open(&trial).await;
        drain(&trial).await;
    };
    bench.halt.unless(work).await;
    api::close(&trial).await?;

    let (mut run, matched) = (trial.outcome(), fetch.as_ref().map_or(0, |fetch| fetch.tickets));
    (run.latency_ms.wait, run.latency_ms.assignment_to_watcher, run.fetch) = (None, None, fetch);
    Ok(meter.complete(run, matched))
}

/// Measures what idle watchers cost, and then how soon each hears of its assignment.
pub(crate) async fn watchers(bench: &Rc<Bench>) -> anyhow::Result<Run> {
    let trial = Trial::new(bench, 0..Micros::MAX, bench.plan.tickets.into());
    let mut meter = Meter::new(&trial);
    let work = async {
        let ids = fill(&trial).await;
        for id in &ids {
            trial.tasks.spawn_local(open_match::follow(trial.clone(), id.clone()));
        }
        (bench.say)("Watching them");
        let window = window(trial.now(), bench.plan.duration);
        tokio::select! {
            () = trial.sleep_until(window.end) => {}
            () = meter.follow(window.clone()) => {}
        }
        meter.stop();

        (bench.say)("Assigning them, one each millisecond");
        for (place, id) in (0..).zip(ids) {
            trial.sleep_until(window.end + place * ASSIGNMENT_GAP).await;
            let alone =
                Match { tickets: vec![Ticket { id, ..Ticket::default() }], ..Match::default() };
            trial.tasks.spawn_local(director::settle(trial.clone(), vec![alone]));
        }
        drain(&trial).await;
    };
    bench.halt.unless(work).await;
    api::close(&trial).await?;

    let mut run = trial.outcome();
    run.latency_ms.wait = None;
    Ok(meter.complete(run, 0))
}

/// Creates the tickets as fast as they are taken. With any missing, the figures would mislead.
async fn fill(trial: &Rc<Trial>) -> Vec<String> {
    let count = trial.bench.plan.tickets;
    (trial.bench.say)(&format!("Creating {count} tickets"));
    trial.is_strict.set(true);
    let parties = Rc::new(RefCell::new(trial.crowd.parties().take(count as usize)));
    // As tasks, so that a halt leaves no create unanswered and its ticket unknown.
    let creators = Vec::from_iter((0..IN_FLIGHT).map(|_| {
        let (own, parties) = (trial.clone(), parties.clone());
        trial.tasks.spawn_local(async move {
            let mut ids = Vec::new();
            let next = || parties.borrow_mut().next().filter(|_| !own.bench.halt.is_due());
            while let Some(party) = next() {
                let arrival = Arrival { due: own.now(), party };
                api::count_sent(&own, &[arrival]);
                let mut client = open_match::client(&own);
                ids.extend(open_match::create(&own, &mut client, arrival).await);
            }
            ids
        })
    }));
    let ids = futures::future::join_all(creators).await;
    trial.is_strict.set(false);
    ids.into_iter().flatten().flatten().collect()
}
