//! One run at one rate: arrivals on their schedule, and then the drain.

use std::{ops::Range, rc::Rc, time::Duration};

use tokio::time::{Instant, sleep};

use crate::{
    api::{self, BATCH},
    bench::Bench,
    crowd::{Arrival, Crowd, Micros, POPULATION, Party},
    meter::Meter,
    report::Run,
    scenario::Scenario,
    trial::{Trial, micros},
};

/// Keeps chance from shedding tickets at low rates.
const MIN_IN_FLIGHT: usize = 1_000;
const MAX_CREATING: usize = 50_000;
const MAX_UNFINISHED: usize = 1_000_000;
/// Beyond the wait limit, how long the drain bears with no ticket finishing.
const PATIENCE: Duration = Duration::from_secs(20);
/// After a failed call, tickets may be claimed for a match that never came, until this has passed.
const PENDING_TIMEOUT: Duration = Duration::from_secs(60);
const DRAIN_POLL: Duration = Duration::from_millis(20);

#[derive(Clone, Copy)]
pub(crate) struct Load {
    pub(crate) rate: u32,
    pub(crate) duration: Duration,
    /// Whether the first ticket that is shed ends the run.
    pub(crate) gives_up: bool,
}

/// By a minute, all that ages out has begun to.
pub(crate) fn warm_up(duration: Duration) -> Duration {
    (duration / 4).min(Duration::from_secs(60))
}

pub(crate) fn window(start: Micros, duration: Duration) -> Range<Micros> {
    let start = start + micros(warm_up(duration));
    start..start + micros(duration)
}

/// Takes one ticket through its whole life, so that a wrong address or function is an error at
/// once, and that no run pays for connecting or compiling. Gives the run if it had a fault.
pub(crate) async fn rehearse(bench: &Rc<Bench>) -> anyhow::Result<Option<Run>> {
    let trial = Trial::new(bench, 0..0, 0);
    trial.is_strict.set(true);
    let work = async {
        api::open(&trial).await;
        let party = Vec::from_iter(trial.crowd.parties().take(1));
        api::enrol(bench, party.iter().flat_map(|&party| trial.crowd.players(party))).await;
        api::submit(&trial, party.into_iter().map(|party| Arrival { due: 0, party }).collect());
        drain(&trial).await;
    };
    bench.halt.unless(work).await;
    api::close(&trial).await?;
    Ok(Some(trial.outcome()).filter(|run| run.faults.any()))
}

pub(crate) async fn run(bench: &Rc<Bench>, load: Load) -> anyhow::Result<Run> {
    let window = window(0, load.duration);
    let crowd = Crowd { scenario: bench.plan.scenario, seed: bench.plan.seed };
    if crowd.scenario == Scenario::Ranked {
        let arrivals = crowd.arrivals(load.rate).take_while(|arrival| arrival.due < window.end);
        let players = arrivals.flat_map(|it| 0..it.party.size).take(POPULATION as usize).count();
        (bench.say)(&format!("Storing the ratings of {players} players"));
        let players = (0..players as u32).map(|number| crowd.player(number));
        bench.halt.unless(api::enrol(bench, players)).await;
    }

    let trial = Trial::new(bench, window.clone(), window.end * u64::from(load.rate) / 1_000_000);
    let mut meter = Meter::new(&trial);
    let work = async {
        api::open(&trial).await;
        tokio::select! {
            () = offer(&trial, load, window.end) => {}
            () = meter.follow(window.clone()) => {}
        }
        meter.stop();
        drain(&trial).await;
    };
    bench.halt.unless(work).await;
    api::close(&trial).await?;

    let mut run = trial.outcome();
    run.objections = trial.tally.borrow().objections(trial.scenario);
    if run.faults.any() {
        run.objections.push("not every ticket was assigned exactly once".into());
    }
    (run.rate, run.holds) = (Some(load.rate), Some(run.objections.is_empty()));
    run.assigned_per_second = meter.assigned_per_second();
    let assigned = meter.assigned();
    Ok(meter.complete(run, assigned))
}

/// Sends each ticket when it is due, whether or not earlier ones have been answered.
async fn offer(trial: &Rc<Trial>, load: Load, end: Micros) {
    // By Little's law, with more than these a mean latency is already over its limit.
    let rate = load.rate as usize;
    let max_creating = rate.clamp(MIN_IN_FLIGHT, MAX_CREATING);
    let max_unfinished = rate * trial.scenario.wait_limit().as_secs() as usize;
    let max_unfinished = max_unfinished.clamp(MIN_IN_FLIGHT, MAX_UNFINISHED);
    let gathering = micros(trial.bench.plan.api.gathering());

    let mut arrivals = trial.crowd.arrivals(load.rate).take_while(|it| it.due < end).peekable();
    let mut not_before = 0;
    while let Some(next) = arrivals.peek() {
        let at = next.due.max(not_before);
        if at > trial.now() {
            trial.sleep_until(at).await;
        } else {
            tokio::task::yield_now().await;
        }
        let now = trial.now();
        let due = std::iter::from_fn(|| arrivals.next_if(|arrival| arrival.due <= now));
        let mut batch = Vec::from_iter(due.take(BATCH));
        not_before = if batch.len() == BATCH { now } else { now + gathering };

        let room = (max_creating.saturating_sub(trial.creating.get()))
            .min(max_unfinished.saturating_sub(trial.unfinished()));
        let shed = batch.len().saturating_sub(room);
        batch.truncate(room);
        trial.tally.borrow_mut().tickets.shed += shed as u64;
        trial.tally.borrow_mut().tickets.offered += shed as u64;
        api::submit(trial, batch);
        if shed > 0 && load.gives_up {
            return;
        }
    }
    trial.sleep_until(end).await;
}

/// Waits for the tickets that are left. Filler completes their matches, which tells a ticket that
/// merely lacks company from one that is stranded.
pub(crate) async fn drain(trial: &Rc<Trial>) {
    let lull = 2 * trial.scenario.tick() + Duration::from_millis(100);
    let (mut waiting, mut progressed) = (usize::MAX, Instant::now());
    let (mut pause, mut fill_at, mut next_filler) = (lull, progressed, 0);
    while trial.unfinished() > 0 {
        let (now, now_waiting) = (Instant::now(), trial.ledger.borrow().waiting());
        let mut patience = trial.scenario.wait_limit() + PATIENCE;
        // A rehearsal may be waiting for its function to compile.
        if trial.is_strict.get() || trial.tally.borrow().failed_calls > 0 {
            patience += PENDING_TIMEOUT;
        }
        if now_waiting != waiting {
            (waiting, progressed, pause, fill_at) = (now_waiting, now, lull, now + lull);
        } else if now > progressed + patience {
            return;
        } else if now > fill_at && trial.creating.get() == 0 {
            let filler = filler(trial, &mut next_filler);
            api::enrol(&trial.bench, filler.iter().flat_map(|&it| trial.crowd.players(it))).await;
            for parties in filler.chunks(BATCH) {
                let due = trial.now();
                api::submit(trial, parties.iter().map(|&party| Arrival { due, party }).collect());
            }
            // Bounds the filler that a stranded ticket draws.
            pause = pause.mul_f64(1.5);
            fill_at = Instant::now() + pause;
        }
        sleep(DRAIN_POLL).await;
    }
}

fn filler(trial: &Trial, next: &mut u32) -> Vec<Party> {
    // The user's function may make larger matches, so the filler that waits may not be enough.
    let (ledger, is_stock) = (trial.ledger.borrow(), trial.bench.plan.has_stock_function);
    trial.crowd.filler(ledger.unassigned().filter(|it| is_stock || !it.party.is_filler), next)
}
