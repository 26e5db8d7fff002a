//! Interrupts runs that pass their deadline.
//!
//! One thread sleeps until the earliest deadline and then advances the engine's epoch, at which
//! every running module checks its own. So it never ticks, and an idle process stays asleep.

use std::{
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use parking_lot::{Condvar, Mutex};
use wasmtime::Engine;

/// A run can miss one epoch, when it checks the time just before its deadline.
const REPEAT: Duration = Duration::from_millis(5);

pub(crate) struct Alarm(Arc<Schedule>);

#[derive(Default)]
struct Schedule {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    deadlines: Vec<Instant>,
    wakes_at: Option<Instant>,
    closed: bool,
}

/// Cancels its deadline when dropped.
pub(crate) struct Armed<'a> {
    shared: &'a Schedule,
    deadline: Instant,
}

impl Alarm {
    pub(crate) fn start(engine: Engine) -> Self {
        let shared = Arc::<Schedule>::default();
        let watched = shared.clone();
        thread::Builder::new()
            .name("sandbox-alarm".into())
            .spawn(move || watched.watch(|| engine.increment_epoch()))
            .expect("the system can start a thread");
        Self(shared)
    }

    pub(crate) fn set(&self, deadline: Instant) -> Armed<'_> {
        let mut state = self.0.state.lock();
        state.deadlines.push(deadline);
        if state.wakes_at.is_none_or(|wakes_at| deadline < wakes_at) {
            state.wakes_at = Some(deadline);
            self.0.changed.notify_one();
        }
        Armed { shared: &self.0, deadline }
    }
}

impl Schedule {
    fn watch(&self, ring: impl Fn()) {
        let mut state = self.state.lock();
        while !state.closed {
            let now = Instant::now();
            match state.wakes_at {
                None => self.changed.wait(&mut state),
                Some(time) if time > now => _ = self.changed.wait_until(&mut state, time),
                Some(_) => {
                    state.wakes_at = state.deadlines.iter().copied().min();
                    if state.wakes_at.is_some_and(|deadline| deadline <= now) {
                        ring();
                        state.wakes_at = Some(now + REPEAT);
                    }
                }
            }
        }
    }
}

impl Drop for Armed<'_> {
    fn drop(&mut self) {
        let deadlines = &mut self.shared.state.lock().deadlines;
        if let Some(place) = deadlines.iter().position(|&deadline| deadline == self.deadline) {
            deadlines.swap_remove(place);
        }
    }
}

impl Drop for Alarm {
    fn drop(&mut self) {
        self.0.state.lock().closed = true;
        self.0.changed.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn it_rings_while_a_run_is_overdue_and_then_sleeps_without_a_timer() {
        let alarm = Alarm(Arc::default());
        let (shared, (ring, rings)) = (alarm.0.clone(), mpsc::channel());
        let thread = thread::spawn(move || shared.watch(|| ring.send(()).unwrap()));

        let distant = alarm.set(Instant::now() + Duration::from_secs(3600));
        let overdue = alarm.set(Instant::now());
        assert_eq!(rings.iter().take(2).count(), 2);
        drop((distant, overdue));
        while alarm.0.state.lock().wakes_at.is_some() {
            thread::yield_now();
        }
        drop(alarm);
        thread.join().unwrap();
    }
}
