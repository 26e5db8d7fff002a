//! How slow the backend can be expected to be.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

/// No lease is at risk from a quicker call.
const SLOW: Duration = Duration::from_millis(500);

/// Long enough to bridge the ticks of a busy backend.
const MEMORY: Duration = Duration::from_secs(5);

/// The latest stalls, oldest first.
#[derive(Default)]
pub(crate) struct Delay(Mutex<Vec<Stall>>);

/// Slow calls that were under way at the same time.
struct Stall {
    ended: Instant,
    longest: Duration,
}

impl Stall {
    /// One that follows can be as long, and is known only once it ends.
    fn is_recent(&self) -> bool {
        self.ended.elapsed() < MEMORY + self.longest
    }
}

impl Delay {
    /// For a call that has just been answered.
    pub(crate) fn note(&self, began: Instant) {
        let took = began.elapsed();
        if took < SLOW {
            return;
        }
        let mut stalls = self.0.lock();
        stalls.retain(Stall::is_recent);
        match stalls.last_mut().filter(|stall| began < stall.ended) {
            Some(stall) => stall.longest = stall.longest.max(took),
            None => stalls.push(Stall { ended: Instant::now(), longest: took }),
        }
    }

    /// The second longest of the recent stalls. One alone, such as a failover, foretells no other.
    pub(crate) fn expected(&self) -> Duration {
        let stalls = self.0.lock();
        let mut times =
            Vec::from_iter(stalls.iter().filter(|it| it.is_recent()).map(|it| it.longest));
        times.sort_unstable();
        times.into_iter().nth_back(1).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::advance;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn only_slowness_that_recurs_is_expected_and_not_for_long() {
        let delay = Delay::default();
        let stall = async |millis| {
            let began = Instant::now();
            advance(Duration::from_millis(millis)).await;
            (0..3).for_each(|_| delay.note(began));
            delay.expected().as_millis()
        };
        assert_eq!([stall(4_500).await, stall(499).await], [0, 0]);
        assert_eq!([stall(800).await, stall(2_000).await], [800, 2_000]);
        advance(MEMORY + Duration::from_secs(2)).await;
        assert_eq!(stall(3_000).await, 0);
    }
}
