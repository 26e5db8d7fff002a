//! When a call waits for others to share its round trips. One costs more than the steps that it
//! carries, so under a steady load a short wait saves most of the work.

use std::time::Duration;

/// Half of a wait.
const PAUSE: Duration = Duration::from_millis(2);
/// With so many steps a run is worth its cost.
const ENOUGH_STEPS: usize = 32;
const MOST_RUNS_SKIPPED: u32 = 255;

/// Callers who each await an answer before they ask again gain nothing from a wait, and neither
/// does a quiet store. Both leave its second half empty, and then waits become ever rarer.
#[derive(Default)]
pub(super) struct Pace {
    runs_to_skip: u32,
    runs_last_skipped: u32,
}

impl Pace {
    /// `steps` is no more than the steps that are waiting, and grows when a request arrives.
    pub(super) async fn wait_for_company(&mut self, steps: impl Fn() -> usize) {
        if self.runs_to_skip > 0 {
            self.runs_to_skip -= 1;
            return;
        }
        let mut before = 0;
        for _ in 0..2 {
            before = steps();
            if before >= ENOUGH_STEPS {
                return;
            }
            tokio::time::sleep(PAUSE).await;
        }
        if steps() == before {
            self.runs_to_skip = (2 * self.runs_last_skipped + 1).min(MOST_RUNS_SKIPPED);
        }
        self.runs_last_skipped = self.runs_to_skip;
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::Instant;

    use super::*;

    /// How many of `runs` waited, when `steps` are queued so long after the first.
    async fn waits(pace: &mut Pace, runs: usize, steps: impl Fn(Duration) -> usize) -> usize {
        let mut waited = 0;
        for _ in 0..runs {
            let start = Instant::now();
            pace.wait_for_company(|| steps(start.elapsed())).await;
            assert!(start.elapsed() <= 2 * PAUSE);
            waited += usize::from(!start.elapsed().is_zero());
        }
        waited
    }

    fn one_a_millisecond(elapsed: Duration) -> usize {
        1 + elapsed.as_millis() as usize
    }

    #[tokio::test(start_paused = true)]
    async fn a_steady_load_always_shares_its_runs() {
        assert_eq!(waits(&mut Pace::default(), 100, one_a_millisecond).await, 100);
    }

    #[tokio::test(start_paused = true)]
    async fn a_full_run_never_waits() {
        assert_eq!(waits(&mut Pace::default(), 100, |_| ENOUGH_STEPS).await, 0);
    }

    #[tokio::test(start_paused = true)]
    async fn callers_who_await_their_answers_seldom_wait_until_the_load_changes() {
        for callers in [1, 8] {
            let mut pace = Pace::default();
            let all_at_once = |elapsed: Duration| if elapsed.is_zero() { 1 } else { callers };
            assert_eq!(waits(&mut pace, 1_022, all_at_once).await, 10);
            assert_eq!(waits(&mut pace, 100, one_a_millisecond).await, 100);
        }
    }
}
