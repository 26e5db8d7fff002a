//! Living with a fault that lasts: retrying ever more slowly, and logging it without a flood.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;
use tonic::Code;

const REMINDER: Duration = Duration::from_secs(30);

/// Counts the failures of one thing, and says which of them to log.
#[derive(Default)]
pub(crate) struct Trouble(Mutex<Failures>);

#[derive(Default)]
struct Failures {
    last_logged: Option<Instant>,
    /// Those that were logged since the last reminder.
    causes: Vec<Code>,
    unlogged: u64,
    awaiting_recovery: bool,
}

impl Trouble {
    /// When this failure should be logged: how many there have been since the last that was.
    pub(crate) fn failed(&self) -> Option<u64> {
        self.failed_with(Code::Unknown)
    }

    /// The same, but a new cause is logged at once, since it may need another remedy.
    pub(crate) fn failed_with(&self, cause: Code) -> Option<u64> {
        let mut state = self.0.lock();
        state.unlogged += 1;
        if state.last_logged.is_none_or(|at| at.elapsed() >= REMINDER) {
            state.causes.clear();
        }
        if state.causes.contains(&cause) {
            return None;
        }
        state.causes.push(cause);
        (state.last_logged, state.awaiting_recovery) = (Some(Instant::now()), true);
        Some(std::mem::take(&mut state.unlogged))
    }

    /// Whether this success is the first since a failure was logged.
    pub(crate) fn recovered(&self) -> bool {
        std::mem::take(&mut self.0.lock().awaiting_recovery)
    }
}

/// Pauses that double, up to a second: players are waiting for the backend to return.
pub(crate) struct Backoff(Duration);

impl Default for Backoff {
    fn default() -> Self {
        Self(Duration::from_millis(25))
    }
}

impl Backoff {
    pub(crate) fn next_pause(&mut self) -> Duration {
        self.0 = (self.0 * 2).min(Duration::from_secs(1));
        self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_lasting_or_flapping_fault_is_logged_twice_a_minute() {
        let trouble = Trouble::default();
        assert!(!trouble.recovered());
        assert_eq!(trouble.failed(), Some(1));
        assert_eq!(trouble.failed(), None);
        assert!(trouble.recovered());
        assert_eq!(trouble.failed(), None);
        assert!(!trouble.recovered());

        tokio::time::advance(REMINDER).await;
        assert_eq!(trouble.failed(), Some(3));
    }

    #[tokio::test(start_paused = true)]
    async fn one_cause_does_not_hide_another() {
        let trouble = Trouble::default();
        let causes = [Code::Unavailable, Code::Unauthenticated].repeat(2);
        let logged = Vec::from_iter(causes.into_iter().map(|cause| trouble.failed_with(cause)));
        assert_eq!(logged, [Some(1), Some(1), None, None]);
    }
}
