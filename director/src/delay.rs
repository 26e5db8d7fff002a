//! How slow the backend has lately been to answer.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

/// Long enough to bridge the ticks of a busy backend.
const HALF_LIFE: Duration = Duration::from_secs(3);

/// The worst time that a call took, which fades.
#[derive(Default)]
pub(crate) struct Delay(Mutex<Option<(Duration, Instant)>>);

impl Delay {
    pub(crate) fn note(&self, took: Duration) {
        if took > self.worst() {
            *self.0.lock() = Some((took, Instant::now()));
        }
    }

    pub(crate) fn worst(&self) -> Duration {
        let faded = |(took, when): (Duration, Instant)| {
            took.mul_f64(0.5_f64.powf(when.elapsed().div_duration_f64(HALF_LIFE)))
        };
        self.0.lock().map(faded).unwrap_or_default()
    }
}
