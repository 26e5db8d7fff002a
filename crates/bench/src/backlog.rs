//! The scenario in which a queue works off the tickets that gathered while it was paused.

use std::{rc::Rc, time::Duration};

use matchwright_proto::v1::{
    PauseQueueRequest, ResumeQueueRequest, registry_client::RegistryClient,
};

use crate::{
    api::{self, BATCH},
    bench::Bench,
    crowd::{Arrival, Micros},
    load::drain,
    meter::Meter,
    report::{Backlog, Run, rounded},
    scenario::QUEUE,
    trial::Trial,
};

const CREATE_POLL: Duration = Duration::from_millis(2);

pub(crate) async fn run(bench: &Rc<Bench>) -> anyhow::Result<Run> {
    let trial = Trial::new(bench, 0..Micros::MAX, bench.plan.tickets.into());
    let (mut meter, mut resumed) = (Meter::new(&trial), 0);
    let work = async {
        let mut registry = RegistryClient::new(trial.backend().line());
        // With any ticket missing, the figures would mislead.
        trial.is_strict.set(true);
        let pause = registry.pause_queue(PauseQueueRequest { name: QUEUE.into() });
        trial.call(trial.backend(), "PauseQueue", pause).await;
        fill(&trial).await;
        api::open(&trial).await;

        (bench.say)("Resuming their queue");
        meter.start();
        resumed = trial.now();
        let resume = registry.resume_queue(ResumeQueueRequest { name: QUEUE.into() });
        trial.call(trial.backend(), "ResumeQueue", resume).await;
        trial.is_strict.set(false);
        drain(&trial).await;
        meter.stop();
    };
    bench.halt.unless(work).await;
    api::close(&trial).await?;

    let mut run = trial.outcome();
    let served = trial
        .ledger
        .borrow()
        .served()
        .map(|it| (it.due, it.seen.saturating_sub(resumed)))
        .collect();
    run.backlog = Some(Backlog { median_seconds_by_tenth: medians_by_tenth(served) });
    (run.latency_ms.wait, run.assigned_per_second) = (None, meter.assigned_per_second());
    let assigned = meter.assigned();
    Ok(meter.complete(run, assigned))
}

/// Creates the tickets in order, two calls at a time.
async fn fill(trial: &Rc<Trial>) {
    let count = trial.bench.plan.tickets;
    (trial.bench.say)(&format!("Creating {count} tickets in a paused queue"));
    let mut parties = trial.crowd.parties().take(count as usize).peekable();
    while parties.peek().is_some() || trial.creating.get() > 0 {
        if parties.peek().is_some() && trial.creating.get() <= BATCH {
            let due = trial.now();
            let batch = parties.by_ref().take(BATCH).map(|party| Arrival { due, party });
            api::submit(trial, batch.collect());
        }
        tokio::time::sleep(CREATE_POLL).await;
    }
}

/// Takes each ticket's arrival, and how long after the resume it was assigned.
fn medians_by_tenth(mut served: Vec<(Micros, Micros)>) -> Vec<f64> {
    served.sort_by_key(|&(due, _)| due);
    let tenth = served.len().div_ceil(10).max(1);
    let median = |part: &mut [(Micros, Micros)]| {
        let (_, &mut (_, time), _) = part.select_nth_unstable_by_key(part.len() / 2, |it| it.1);
        rounded(time as f64 / 1e6, 1)
    };
    served.chunks_mut(tenth).map(median).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tenths_go_by_arrival_and_a_straggler_moves_no_median() {
        let time = |due| if due == 0 { 99_000_000 } else { due / 3 * 1_000_000 };
        let served = (0..30).rev().map(|due| (due, time(due))).collect();
        assert_eq!(medians_by_tenth(served), Vec::from_iter((0..10).map(f64::from)));
    }
}
