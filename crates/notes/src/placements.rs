//! Whether each queue's matches have lately got game servers, and if not, why.

use std::{collections::BTreeMap, time::Duration};

use matchwright_model::Time;
use prost::Message;

use crate::note::{Note, cut};

pub const NOTE: &str = "placements";

const CAUSE_BYTES: usize = 500;

/// A failure this soon after an assignment shows that only some matches fail.
const MIXED: Duration = Duration::from_secs(5);

/// How long a failure counts with no further news. Only a match can show that an allocator is back,
/// and one that hangs takes this long to fail the next.
const FAILURE_LIFE: Duration = Duration::from_secs(45);
const PARTIAL_LIFE: Duration = Duration::from_secs(10);

#[derive(Clone, PartialEq, Message)]
pub struct Placements {
    #[prost(btree_map = "string, message", tag = "1")]
    pub by_queue: BTreeMap<String, Placing>,
}

/// Each time is that of the latest such event, in microseconds, or 0.
#[derive(Clone, PartialEq, Message)]
pub struct Placing {
    #[prost(int64, tag = "1")]
    assigned: i64,
    #[prost(int64, tag = "2")]
    failed: i64,
    /// Some matches failed while others did not, or some regions were out.
    #[prost(int64, tag = "3")]
    partial: i64,
    /// The first of the failures that have followed each other up to `failed`.
    #[prost(int64, tag = "4")]
    failing_since: i64,
    /// Of the latest trouble.
    #[prost(string, tag = "5")]
    pub(crate) cause: String,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Trouble {
    Total { since: Time },
    Partial,
}

impl Placing {
    pub fn assigned(now: Time) -> Self {
        Self { assigned: now.micros(), ..Self::default() }
    }

    /// A match got no server, or none could have.
    pub fn failed(now: Time, cause: &str) -> Self {
        let (failed, cause) = (now.micros(), cut(cause, CAUSE_BYTES).into());
        Self { failed, failing_since: failed, cause, ..Self::default() }
    }

    /// Some regions are out.
    pub fn limited(now: Time, cause: &str) -> Self {
        Self { partial: now.micros(), cause: cut(cause, CAUSE_BYTES).into(), ..Self::default() }
    }

    pub(crate) fn trouble(&self, tick: Duration, now: Time) -> Option<Trouble> {
        let is_within = |micros, life| between(micros, now.micros()) < life + 2 * tick;
        if between(self.assigned, self.failed) >= MIXED && is_within(self.failed, FAILURE_LIFE) {
            return Some(Trouble::Total { since: Time::from_micros(self.failing_since) });
        }
        is_within(self.partial, PARTIAL_LIFE).then_some(Trouble::Partial)
    }

    fn troubled(&self) -> i64 {
        self.failed.max(self.partial)
    }

    fn absorb(&mut self, news: &Self) {
        if news.troubled() >= self.troubled() {
            self.cause.clone_from(&news.cause);
        }
        if news.failed > self.failed {
            let has_ended = self.assigned.max(news.assigned) >= self.failed
                || between(self.troubled(), news.failed) >= FAILURE_LIFE;
            self.failing_since = if has_ended { news.failing_since } else { self.failing_since };
            self.failed = news.failed;
        }
        if between(self.assigned, news.failed) < MIXED {
            self.partial = self.partial.max(news.failed);
        }
        self.assigned = self.assigned.max(news.assigned);
        self.partial = self.partial.max(news.partial);
    }
}

fn between(earlier: i64, later: i64) -> Duration {
    Time::from_micros(later).since(Time::from_micros(earlier))
}

impl Note for Placements {
    const LIFE: Duration = Duration::from_hours(1);

    fn absorb(&mut self, news: &Self) {
        for (queue, placing) in &news.by_queue {
            self.by_queue.entry(queue.clone()).or_default().absorb(placing);
        }
        let latest = |it: &Placing| it.troubled().max(it.assigned);
        let now = news.by_queue.values().map(latest).max().unwrap_or_default();
        self.by_queue.retain(|_, it| between(latest(it), now) < Self::LIFE);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(second: u64) -> Time {
        Time::from_micros(1_800_000_000_000_000) + Duration::from_secs(second)
    }

    /// Each word is a second and its event: `+` an assignment, `x` a failure, `o` a region out.
    fn after(story: &str, second: u64) -> (Option<Trouble>, String) {
        let mut placing = Placing::default();
        for word in story.split(' ') {
            let (time, event) = word.split_at(word.len() - 1);
            let time = at(time.parse().unwrap());
            placing.absorb(&match event {
                "+" => Placing::assigned(time),
                "x" => Placing::failed(time, word),
                _ => Placing::limited(time, word),
            });
        }
        (placing.trouble(Duration::ZERO, at(second)), placing.cause)
    }

    #[test]
    fn a_queue_fails_from_its_first_failure_until_its_next_assignment() {
        let failing = |second| Some(Trouble::Total { since: at(second) });
        for (story, second, trouble) in [
            ("0+", 1, None),
            ("0x", 1, failing(0)),
            ("0+ 1x 2x", 3, Some(Trouble::Partial)),
            ("0+ 1x 2x 6x", 7, failing(1)),
            ("0+ 1x 20x 21+", 21, None),
            ("0x 1+ 2x 3+ 4x 5+", 6, Some(Trouble::Partial)),
            ("0+ 1o 2+", 3, Some(Trouble::Partial)),
            ("0+ 1o 2+", 11, None),
            // Everyone has left, so nothing can tell.
            ("0x", 45, None),
            ("0x 100x", 101, failing(100)),
            // As from a backend that flushes late.
            ("20+ 1x", 21, None),
        ] {
            assert_eq!(after(story, second).0, trouble, "{story} at {second}");
        }
        assert_eq!(after("1x 9x 5x 10+", 10).1, "9x");
    }
}
