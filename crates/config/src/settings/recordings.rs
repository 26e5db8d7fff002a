//! Which rounds are recorded, and for how long.

use std::time::Duration;

use crate::reading::{
    reader::Section,
    values::{bytes, duration, duration_or_zero, or_none, whole},
};

#[derive(Debug, Clone)]
pub struct RecordingsConfig {
    /// Between a queue's samples. `None` records failed rounds only.
    pub interval: Option<Duration>,
    /// Of each sort: rounds that failed, that made matches, and that made none.
    pub per_queue: usize,
    /// Of all recordings together.
    pub max_bytes: usize,
    pub max_age: Duration,
}

pub(crate) fn recordings(mut section: Section<'_>) -> RecordingsConfig {
    RecordingsConfig {
        interval: section.get("interval", "1m", or_none(duration_or_zero)),
        per_queue: section.get("per_queue", "20", whole(0..=1_000)),
        max_bytes: section.get("max_bytes", "32MiB", bytes),
        max_age: section.get("max_age", "24h", duration),
    }
}
