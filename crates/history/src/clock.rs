use std::sync::{
    Arc,
    atomic::{AtomicI64, Ordering},
};

use matchwright_model::Time;

/// The store's time to within a round trip, without making one. Clones share it.
#[derive(Clone, Default)]
pub struct StoreClock {
    micros_ahead: Arc<AtomicI64>,
}

impl StoreClock {
    pub(crate) fn set(&self, now: Time) {
        self.micros_ahead.store(now.micros() - Time::system().micros(), Ordering::Relaxed);
    }

    pub fn now(&self) -> Time {
        Time::from_micros(Time::system().micros() + self.micros_ahead.load(Ordering::Relaxed))
    }
}
