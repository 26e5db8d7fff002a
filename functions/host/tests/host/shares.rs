//! Real runs taking turns on one core.

use std::{
    sync::{Barrier, mpsc},
    thread,
    time::{Duration, Instant},
};

use matchwright_host::{Cores, Limits, Stopwatch};
use serde_json::json;

use crate::support::*;

#[test]
fn an_endless_run_gives_way_and_the_pauses_do_not_count_against_its_deadline() {
    let (share, deadline) = (Cores::new(1).share(), Duration::from_millis(300));
    let limits = Limits { fuel_base: u64::MAX, deadline, ..limits() };
    let ((started, start), together) = (mpsc::channel(), Barrier::new(2));
    let burn = || {
        together.wait();
        share.run(|| {
            started.send(Instant::now()).unwrap();
            let stopwatch = Stopwatch::start();
            (failure(json!({"mode": "loop"}), &limits).label(), stopwatch.elapsed(), Instant::now())
        })
    };
    _ = &*FIXTURE;
    let ends =
        thread::scope(|scope| [(); 2].map(|()| scope.spawn(burn)).map(|it| it.join().unwrap()));
    let starts = Vec::from_iter(start.try_iter());

    assert!(ends.iter().all(|&(label, time, _)| label == "deadline" && time >= deadline));
    assert!(starts[1] < ends[0].2.min(ends[1].2), "the second waited for the first to end");
    // Both belong to one share, so they never had the core at the same time.
    assert!(ends[0].2.max(ends[1].2) - starts[0] >= 2 * deadline - deadline / 10);
}
