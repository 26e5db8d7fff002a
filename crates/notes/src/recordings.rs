//! The list of recordings, and which of them to give up.

use std::collections::BTreeMap;

use matchwright_config::RecordingsConfig;
use matchwright_model::Time;
use matchwright_proto::v1::RecordingSummary;
use matchwright_store::{Error, Shelf};
use prost::Message;

use crate::note::time_of;

/// The note that lists the recordings.
pub const INDEX: &str = "recordings";

/// The whole list is rewritten with each recording, so it must stay short.
const RECORDINGS: usize = 1_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum RoundSort {
    Matched,
    Unmatched,
    Failed,
}

impl RoundSort {
    pub fn of(summary: &RecordingSummary) -> Self {
        match summary.matches {
            _ if !summary.error.is_empty() => Self::Failed,
            0 => Self::Unmatched,
            _ => Self::Matched,
        }
    }
}

#[derive(Clone, PartialEq, Message)]
pub struct Index {
    /// Oldest first.
    #[prost(message, repeated, tag = "1")]
    pub recordings: Vec<RecordingSummary>,
}

impl Index {
    /// What is left of a stored list at `now`. The files of the rest expire by themselves.
    pub fn read(stored: Option<&[u8]>, now: Time, config: &RecordingsConfig) -> Self {
        let mut index = stored.and_then(|bytes| Self::decode(bytes).ok()).unwrap_or_default();
        index.recordings.retain(|it| now.since(time_of(it.time)) < config.max_age);
        index
    }

    /// Adds a recording, and gives the ids of those that made room. Room comes from whichever
    /// queue and sort has the most, so a queue that fails on every tick pushes out only its own.
    pub fn add(&mut self, new: RecordingSummary, config: &RecordingsConfig) -> Vec<String> {
        let place = self.recordings.partition_point(|it| time_of(it.time) <= time_of(new.time));
        self.recordings.insert(place, new);
        let mut dropped = Vec::new();
        while let Some(place) = self.next_to_go(config) {
            dropped.push(self.recordings.remove(place).id);
        }
        dropped
    }

    fn next_to_go(&self, config: &RecordingsConfig) -> Option<usize> {
        struct Group {
            oldest: usize,
            count: usize,
            bytes: usize,
        }

        let mut groups = BTreeMap::new();
        for (place, it) in self.recordings.iter().enumerate() {
            let new = Group { oldest: place, count: 0, bytes: 0 };
            let group = groups.entry((&it.queue, RoundSort::of(it))).or_insert(new);
            (group.count, group.bytes) = (group.count + 1, group.bytes + it.size_bytes as usize);
        }
        // Of equals, the one that holds the oldest recording.
        let most = |of: fn(&Group) -> usize| {
            groups.values().max_by_key(|group| (of(group), std::cmp::Reverse(group.oldest)))
        };
        let longest = most(|group| group.count)?;
        if longest.count > config.per_queue || self.recordings.len() > RECORDINGS {
            return Some(longest.oldest);
        }
        let bytes: usize = groups.values().map(|group| group.bytes).sum();
        most(|group| group.bytes).filter(|_| bytes > config.max_bytes).map(|group| group.oldest)
    }
}

/// The name of a recording's file on the shelf.
pub fn blob(id: &str) -> String {
    format!("recording-{id}")
}

pub async fn remove(shelf: &Shelf, config: &RecordingsConfig, id: &str) -> Result<(), Error> {
    // The file goes first, as only the list leads a repeat to it.
    shelf.remove_blob(&blob(id)).await?;
    let unlist = |stored: Option<&[u8]>| {
        let mut index = Index::decode(stored?).ok()?;
        index.recordings.retain(|it| it.id != id);
        Some(index.encode_to_vec())
    };
    shelf.edit_note(INDEX, config.max_age, unlist).await
}

#[cfg(test)]
mod tests {
    use matchwright_config::Config;

    use super::*;

    fn summary(second: i64, queue: &str, error: &str, size_bytes: u32) -> RecordingSummary {
        RecordingSummary {
            id: second.to_string(),
            queue: queue.into(),
            time: Some(Time::from_micros(second * 1_000_000).into()),
            error: error.into(),
            size_bytes,
            ..Default::default()
        }
    }

    fn kept_after_failures_of(size_bytes: u32) -> (Index, RecordingsConfig) {
        let toml = "recordings = { per_queue = 3, max_bytes = 1000, max_age = '100s' }";
        let (config, mut index) = (Config::from_toml(toml).unwrap().recordings, Index::default());
        index.add(summary(1, "sound", "once", 100), &config);
        index.add(summary(2, "broken", "", 100), &config);
        let failures = (3..50).map(|second| summary(second, "broken", "again", size_bytes));
        let dropped: usize = failures.map(|failure| index.add(failure, &config).len()).sum();
        assert_eq!(dropped + index.recordings.len(), 49);
        (index, config)
    }

    fn ids(index: &Index) -> Vec<&str> {
        index.recordings.iter().map(|it| it.id.as_str()).collect()
    }

    #[test]
    fn a_queue_that_keeps_failing_pushes_out_only_its_own_failures() {
        assert_eq!(ids(&kept_after_failures_of(10).0), ["1", "2", "47", "48", "49"]);
        assert_eq!(ids(&kept_after_failures_of(300).0), ["1", "2", "48", "49"]);
    }

    #[test]
    fn old_recordings_are_not_listed() {
        let (index, config) = kept_after_failures_of(10);
        let later =
            Index::read(Some(&index.encode_to_vec()), Time::from_micros(148_000_000), &config);
        assert_eq!(ids(&later), ["49"]);
    }
}
