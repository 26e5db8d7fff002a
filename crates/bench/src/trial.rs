//! What the tasks of one run share. Its tickets have a tag of their own, and none outlasts it.

use std::{
    cell::{Cell, RefCell},
    ops::Range,
    rc::Rc,
    time::{Duration, SystemTime},
};

use tokio::time::Instant;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tonic::{Response, Status};

use crate::{
    bench::Bench,
    crowd::{Arrival, Crowd, Micros},
    games::Games,
    ledger::{Ledger, Served},
    line::{Peer, answer},
    report::Run,
    scenario::{Api, Scenario},
    tally::Tally,
};

/// Some 400 MB. A longer run grows the ledger as it goes.
const MAX_RESERVED: u64 = 3_500_000;
/// Before a failed call is made again.
pub(crate) const RETRY: Duration = Duration::from_millis(200);

pub(crate) struct Trial {
    pub(crate) bench: Rc<Bench>,
    pub(crate) scenario: Scenario,
    pub(crate) crowd: Crowd,
    pub(crate) tag: String,
    pub(crate) ledger: RefCell<Ledger>,
    pub(crate) tally: RefCell<Tally>,
    pub(crate) games: RefCell<Games>,
    /// Tickets whose create has no answer yet.
    pub(crate) creating: Cell<usize>,
    /// Whether a failed call halts the bench, and is not just counted.
    pub(crate) is_strict: Cell<bool>,
    pub(crate) tasks: TaskTracker,
    /// Watchers hang up, and the director starts no further round.
    pub(crate) closing: CancellationToken,
    start: Instant,
    connections: Cell<u64>,
}

pub(crate) fn micros(time: Duration) -> Micros {
    time.as_micros() as Micros
}

impl Trial {
    pub(crate) fn new(bench: &Rc<Bench>, window: Range<Micros>, tickets: u64) -> Rc<Self> {
        let (scenario, seed) = (bench.plan.scenario, bench.plan.seed);
        let room = (tickets + tickets / 20).min(MAX_RESERVED);
        Rc::new(Self {
            bench: bench.clone(),
            scenario,
            crowd: Crowd { scenario, seed },
            tag: format!("bench-{:016x}", rand::random::<u64>()),
            ledger: Ledger::with_capacity(room as usize).into(),
            tally: Tally::new(window).into(),
            games: RefCell::default(),
            creating: Cell::new(0),
            is_strict: Cell::new(false),
            tasks: TaskTracker::new(),
            closing: CancellationToken::new(),
            start: Instant::now(),
            connections: Cell::new(0),
        })
    }

    pub(crate) fn now(&self) -> Micros {
        micros(self.start.elapsed())
    }

    pub(crate) async fn sleep_until(&self, time: Micros) {
        tokio::time::sleep_until(self.start + Duration::from_micros(time)).await;
    }

    /// For a time from the store's clock, which is this machine's wherever a queue is used.
    pub(crate) fn clock(&self) -> impl Fn(Option<SystemTime>) -> Micros + use<> {
        let (now, wall) = (self.now(), SystemTime::now());
        move |time| {
            let ago = time.and_then(|time| wall.duration_since(time).ok());
            now.saturating_sub(ago.map_or(0, micros))
        }
    }

    pub(crate) fn frontend(&self) -> &Peer {
        &self.bench.target.frontend
    }

    pub(crate) fn backend(&self) -> &Peer {
        &self.bench.target.backend
    }

    /// One that no other match has.
    pub(crate) fn new_connection(&self) -> String {
        format!("{}:{}", self.tag, self.connections.replace(self.connections.get() + 1))
    }

    pub(crate) fn unfinished(&self) -> usize {
        self.creating.get() + self.ledger.borrow().waiting()
    }

    pub(crate) async fn call<T>(
        &self,
        peer: &Peer,
        method: &str,
        call: impl Future<Output = Result<Response<T>, Status>>,
    ) -> Option<T> {
        answer(call).await.inspect_err(|status| self.failed(peer, method, status)).ok()
    }

    pub(crate) fn failed(&self, peer: &Peer, method: &str, status: &Status) {
        let mut tally = self.tally.borrow_mut();
        tally.failed_calls += 1;
        tally.first_failure.get_or_insert_with(|| format!("{method}: {}", peer.explain(status)));
        if self.is_strict.get() {
            self.bench.halt.because(peer.explain(status).context(format!("{method} failed")));
        }
    }

    /// A create was answered, with no id if it failed.
    pub(crate) fn created(&self, id: Option<&str>, arrival: Arrival) {
        self.creating.update(|creating| creating - 1);
        let Some(id) = id else { return self.bench.may_have_strays.set(true) };
        self.tally.borrow_mut().created(arrival, self.now());
        self.record(|ledger| ledger.created(id, arrival));
    }

    pub(crate) fn record(&self, news: impl FnOnce(&mut Ledger) -> Option<Served>) {
        if let Some(served) = news(&mut self.ledger.borrow_mut()) {
            self.tally.borrow_mut().served(served);
        }
    }

    /// What is known once it has closed.
    pub(crate) fn outcome(&self) -> Run {
        let (ledger, mut tally) = (self.ledger.borrow(), self.tally.borrow_mut());
        let knows_all_seats =
            self.bench.plan.api != Api::OpenMatch && !self.bench.may_have_strays.get();
        let mut faults = ledger.audit(knows_all_seats.then_some(self.scenario.seats()));
        faults.wrong_size += self.games.borrow().overfilled();
        tally.tickets.expired = ledger.expired();
        Run {
            tickets: tally.tickets,
            faults,
            failed_calls: tally.failed_calls,
            first_failure: tally.first_failure.clone(),
            latency_ms: tally.latencies(),
            ..Run::default()
        }
    }
}
