//! Shares the processor among tenants.
//!
//! A run needs a core. While others wait for one, every run stops at the end of each slice, and the
//! core goes to the [`Share`] that has had the least time. So a share gets no more by starting more
//! runs, and one that asks for little goes first. While nobody waits, nothing is interrupted.

use std::{
    cell::RefCell,
    sync::{
        Arc, Weak,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::engine::ENGINE;

const SLICE: Duration = Duration::from_millis(4);

/// A run cannot stop inside a host call or a bulk copy. Once it has had its core for this long,
/// other shares no longer wait for it.
const OVERDUE: Duration = Duration::from_millis(12);

/// Time that a share had because others left cores idle counts against it only up to this.
const LONGEST_LEAD: Duration = Duration::from_millis(100);

/// The cores that modules may keep busy. Clones share them.
#[derive(Debug, Clone)]
pub struct Cores(Arc<Mutex<Board>>);

/// One tenant's claim on the [`Cores`], equal to every other's. Clones are the same share.
#[derive(Debug, Clone)]
pub struct Share {
    cores: Cores,
    had: Had,
}

/// A share's time so far, in nanoseconds, which also identifies it. Written under the board's lock.
type Had = Arc<AtomicU64>;

#[derive(Debug)]
struct Board {
    cores: usize,
    /// In the order in which they last asked for a core.
    runs: Vec<Seat>,
    /// The least time of any share that has a run. It never falls, so idling saves nothing up.
    floor: u64,
    is_ticking: bool,
}

#[derive(Debug)]
struct Seat {
    had: Had,
    /// What its thread waits on, which also identifies it.
    wake: Arc<Condvar>,
    /// When it got its core.
    since: Option<Instant>,
}

/// The run of this thread.
struct Turn {
    share: Share,
    wake: Arc<Condvar>,
    paused: Duration,
}

thread_local! {
    static TURN: RefCell<Option<Turn>> = const { RefCell::new(None) };
}

impl Cores {
    pub fn new(count: usize) -> Self {
        Self(Arc::new(Mutex::new(Board::new(count))))
    }

    pub fn share(&self) -> Share {
        Share { cores: self.clone(), had: Had::default() }
    }

    /// Blocks until the run has a core.
    fn await_core(&self, mut board: MutexGuard<'_, Board>, wake: &Arc<Condvar>) {
        if board.is_contended() && !board.is_ticking {
            let board_to_tick = Arc::downgrade(&self.0);
            let ticker = thread::Builder::new().name("sandbox-slices".into());
            // Without the thread, runs merely keep their cores until they end.
            board.is_ticking = ticker.spawn(move || tick(&board_to_tick)).is_ok();
        }
        while board.runs.iter().any(|run| Arc::ptr_eq(&run.wake, wake) && run.since.is_none()) {
            wake.wait(&mut board);
        }
    }
}

/// Ends a slice every so often, for as long as there are more runs than cores.
fn tick(board: &Weak<Mutex<Board>>) {
    while let Some(board) = board.upgrade() {
        ENGINE.increment_epoch();
        thread::sleep(SLICE);
        let mut board = board.lock();
        board.hand_out(Instant::now());
        if !board.is_contended() {
            board.is_ticking = false;
            return;
        }
    }
}

impl Share {
    /// Does `work` on this thread, whose module runs take turns with those of other shares.
    pub fn run<T>(&self, work: impl FnOnce() -> T) -> T {
        struct Leaves;
        impl Drop for Leaves {
            fn drop(&mut self) {
                if let Some(Turn { share, wake, .. }) = TURN.take() {
                    share.cores.0.lock().leave(&wake, Instant::now());
                }
            }
        }

        if TURN.with_borrow(Option::is_some) {
            return work();
        }
        let (wake, mut board) = (Arc::new(Condvar::new()), self.cores.0.lock());
        board.join(&self.had, &wake, Instant::now());
        self.cores.await_core(board, &wake);
        TURN.set(Some(Turn { share: self.clone(), wake, paused: Duration::ZERO }));
        let _leaves = Leaves;
        work()
    }
}

/// Called at the end of a slice. Returns when this thread's run may go on.
pub(crate) fn give_way() {
    TURN.with_borrow_mut(|turn| {
        let Some(Turn { share, wake, paused }) = turn else { return };
        let (mut board, now) = (share.cores.0.lock(), Instant::now());
        if board.is_contended() {
            board.rejoin(wake, now);
            share.cores.await_core(board, wake);
            *paused += now.elapsed();
        }
    });
}

/// Wall time, without the time for which this thread's run has given way to others.
#[derive(Debug, Clone, Copy)]
pub struct Stopwatch {
    start: Instant,
    paused: Duration,
}

impl Stopwatch {
    pub fn start() -> Self {
        Self { start: Instant::now(), paused: paused() }
    }

    pub fn elapsed(&self) -> Duration {
        self.start.elapsed().saturating_sub(paused().saturating_sub(self.paused))
    }
}

fn paused() -> Duration {
    TURN.with_borrow(|turn| turn.as_ref().map_or(Duration::ZERO, |turn| turn.paused))
}

impl Board {
    fn new(cores: usize) -> Self {
        Self { cores: cores.max(1), runs: Vec::new(), floor: 0, is_ticking: false }
    }

    fn is_contended(&self) -> bool {
        self.runs.len() > self.cores
    }

    fn join(&mut self, had: &Had, wake: &Arc<Condvar>, now: Instant) {
        had.fetch_max(self.floor, Relaxed);
        self.runs.push(Seat { had: had.clone(), wake: wake.clone(), since: None });
        self.hand_out(now);
    }

    /// Gives up a core and asks for one again, behind the share's other runs.
    fn rejoin(&mut self, wake: &Arc<Condvar>, now: Instant) {
        let seat = self.unseat(wake, now);
        self.runs.extend(seat);
        self.hand_out(now);
    }

    fn leave(&mut self, wake: &Arc<Condvar>, now: Instant) {
        self.unseat(wake, now);
        self.hand_out(now);
    }

    /// Takes a run off the board, and charges its share for the time that it had.
    fn unseat(&mut self, wake: &Arc<Condvar>, now: Instant) -> Option<Seat> {
        let place = self.runs.iter().position(|run| Arc::ptr_eq(&run.wake, wake))?;
        let seat = &mut self.runs[place];
        let spent = seat.since.take().map_or(Duration::ZERO, |since| now - since);
        seat.had.fetch_add(spent.as_nanos() as u64, Relaxed);
        let least = self.runs.iter().map(|run| run.had.load(Relaxed)).min();
        self.floor = least.unwrap_or_default().max(self.floor);
        let seat = self.runs.remove(place);
        seat.had.fetch_min(self.floor + LONGEST_LEAD.as_nanos() as u64, Relaxed);
        Some(seat)
    }

    fn hand_out(&mut self, now: Instant) {
        while let Some(next) = self.next(now) {
            self.runs[next].since = Some(now);
            self.runs[next].wake.notify_one();
        }
    }

    /// The waiting run that should get a core now, if any should.
    fn next(&self, now: Instant) -> Option<usize> {
        let running = Vec::from_iter(self.runs.iter().filter_map(|run| Some((run, run.since?))));
        let has_room = |waiting: &Seat| {
            let in_its_way = running.iter().filter(|(run, since)| {
                now - *since < OVERDUE || Arc::ptr_eq(&run.had, &waiting.had)
            });
            in_its_way.count() < self.cores
        };
        let ready = |(_, run): &(usize, &Seat)| run.since.is_none() && has_room(run);
        let first =
            self.runs.iter().enumerate().filter(ready).min_by_key(|(_, run)| run.had.load(Relaxed));
        first.map(|(place, _)| place)
    }
}

#[cfg(test)]
mod tests;
