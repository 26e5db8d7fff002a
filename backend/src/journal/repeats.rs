//! Keeps a module that repeats itself from flooding its log.

use std::{hash::BuildHasher, time::Duration};

use foldhash::{HashMap, fast::FixedState};
use tokio::time::Instant;

/// How long the same lines from the same queue are left out.
const REPEAT_INTERVAL: Duration = Duration::from_secs(60);

/// What each module last said for each queue. Many say the same on every tick.
#[derive(Default)]
pub(super) struct Repeats(HashMap<u64, (u64, Instant)>);

impl Repeats {
    pub(super) fn is_news(
        &mut self,
        module: &str,
        ran_for: &str,
        logs: &[String],
        error: Option<&str>,
    ) -> bool {
        let hasher = FixedState::default();
        let (speaker, said) = (hasher.hash_one((module, ran_for)), hasher.hash_one((logs, error)));
        if logs.is_empty() && error.is_none() {
            self.0.remove(&speaker);
            return false;
        }
        if self
            .0
            .get(&speaker)
            .is_some_and(|(last, at)| *last == said && at.elapsed() < REPEAT_INTERVAL)
        {
            return false;
        }
        // Callers name their profiles, so there is no other bound on this map.
        if self.0.len() >= 10_000 {
            self.0.clear();
        }
        self.0.insert(speaker, (said, Instant::now()));
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn the_same_lines_are_news_once_a_minute() {
        let (mut repeats, lines) = (Repeats::default(), ["no one near".to_owned()]);
        let mut says = |queue, error| repeats.is_news("duel@1", queue, &lines, error);
        let news = [says("a", None), says("a", None), says("b", None), says("b", Some("failed"))];
        assert_eq!(news, [true, false, true, true]);
        tokio::time::advance(REPEAT_INTERVAL).await;
        assert!(says("a", None));
    }
}
