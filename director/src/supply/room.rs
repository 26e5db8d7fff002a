//! How many more matches a region can soon place, and how the queues share that.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
    time::Duration,
};

use parking_lot::Mutex;

/// Bounds what is claimed in vain when a quick region turns slow or full, and so leaves most of a
/// queue's room to the other regions.
const MOST_TRUSTED: usize = 2_500;
/// What a region is trusted with at its first poll and after it was full or out, and with how many
/// more for each answer.
pub(super) const LEAST_TRUSTED: usize = 3;
const TRUST_PER_ANSWER: usize = 7;

/// What a region has shown that it can do.
pub(super) struct Pace {
    concurrency: usize,
    /// How long a match has lately kept one of its calls.
    call_time: Option<Duration>,
    trusted_with: usize,
}

impl Pace {
    pub(super) fn new(concurrency: usize) -> Self {
        Self { concurrency, call_time: None, trusted_with: concurrency }
    }

    pub(super) fn time(&mut self, took: Duration) {
        self.call_time = Some(self.call_time.map_or(took, |usual| (usual * 7 + took) / 8));
    }

    pub(super) fn trust(&mut self) {
        let most = MOST_TRUSTED.max(self.concurrency);
        self.trusted_with = (self.trusted_with + TRUST_PER_ANSWER).min(most);
    }

    pub(super) fn distrust(&mut self) {
        self.trusted_with = LEAST_TRUSTED;
    }

    /// The matches that it can be at work on or begin within `horizon`.
    pub(super) fn capacity(&self, horizon: Duration) -> usize {
        let turns = self.call_time.map_or(0.0, |time| horizon.div_duration_f64(time));
        let by_speed = (self.concurrency as f64 * (1.0 + turns)).ceil() as usize;
        by_speed.min(self.trusted_with)
    }
}

/// One queue's line for one region. Each match that is bound for the region holds it, and only the
/// one that has it locked waits for a call. So the queues take turns, however long their lines.
pub(super) type Lane = tokio::sync::Mutex<()>;

/// A region's lanes, by queue.
#[derive(Default)]
pub(super) struct Lanes(Mutex<HashMap<String, Weak<Lane>>>);

impl Lanes {
    pub(super) fn join(&self, queue: &str) -> Arc<Lane> {
        let mut lanes = self.0.lock();
        lanes.get(queue).and_then(Weak::upgrade).unwrap_or_else(|| {
            let lane = Arc::default();
            lanes.insert(queue.into(), Arc::downgrade(&lane));
            lane
        })
    }

    /// A queue may always have an equal share, and splits with the busy ones what the quiet leave.
    pub(super) fn room(&self, queue: &str, capacity: usize) -> usize {
        let mut lanes = self.0.lock();
        lanes.retain(|_, lane| lane.strong_count() > 0);
        let others = lanes.iter().filter(|(name, _)| *name != queue);
        let loads = Vec::from_iter(others.map(|(_, lane)| lane.strong_count()));
        let equal = capacity.div_ceil(loads.len() + 1);
        let (quiet, busy): (Vec<usize>, _) = loads.into_iter().partition(|load| 4 * load < equal);
        let share = capacity.saturating_sub(quiet.iter().sum()) / (busy.len() + 1);
        share.max(equal).saturating_sub(lanes.get(queue).map_or(0, Weak::strong_count))
    }
}
