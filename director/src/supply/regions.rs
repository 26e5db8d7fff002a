//! The regions that one allocator has been asked for.

use std::{collections::HashMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::{sync::Semaphore, time::Instant};

use super::{
    health::{Health, Standing},
    refusals::Refusals,
    room::{Lanes, Pace},
};

/// Players' pings name the regions, so there may be any number. The least used are forgotten.
const MAX_REGIONS: usize = 1_000;

pub(super) struct Region {
    pub(super) name: String,
    pub(super) health: Mutex<Health>,
    /// Why it last failed a match.
    pub(super) last_failure: Mutex<String>,
    pub(super) refusals: Mutex<Refusals>,
    pub(super) pace: Mutex<Pace>,
    pub(super) lanes: Lanes,
    /// For each region apart, so that one that hangs takes no turns from the others.
    pub(super) calls: Semaphore,
    /// Held by the one match that tries a region on trial.
    pub(super) trial: Semaphore,
}

impl Region {
    pub(super) fn standing(&self) -> Standing {
        self.health.lock().standing(Instant::now())
    }

    pub(super) fn is_out(&self) -> bool {
        matches!(self.standing(), Standing::Out { .. })
    }

    /// Why it is out, if it is and its allocator has said.
    pub(super) fn problem(&self) -> Option<String> {
        self.is_out().then(|| self.last_failure.lock().clone()).filter(|it| !it.is_empty())
    }

    /// Whether a match could ask it without waiting for another's trial.
    pub(super) fn is_open(&self) -> bool {
        self.standing() == Standing::Good || self.trial.available_permits() > 0
    }
}

pub(super) struct Regions {
    /// Each with the time of its last use.
    known: Mutex<HashMap<String, (Arc<Region>, Instant)>>,
    concurrency: usize,
}

impl Regions {
    pub(super) fn new(concurrency: usize) -> Self {
        Self { known: Mutex::default(), concurrency }
    }

    pub(super) fn get(&self, name: &str) -> Arc<Region> {
        let mut known = self.known.lock();
        if let Some((region, used)) = known.get_mut(name) {
            *used = Instant::now();
            return region.clone();
        }
        if known.len() >= MAX_REGIONS
            && let Some((stale, _)) = known.values().min_by_key(|(_, used)| *used).cloned()
        {
            known.remove(&stale.name);
        }
        let region = Arc::new(Region {
            name: name.into(),
            health: Mutex::default(),
            last_failure: Mutex::default(),
            refusals: Mutex::default(),
            pace: Pace::new(self.concurrency).into(),
            lanes: Lanes::default(),
            calls: Semaphore::new(self.concurrency),
            trial: Semaphore::new(1),
        });
        known.insert(name.into(), (region.clone(), Instant::now()));
        region
    }

    pub(super) fn all(&self) -> Vec<Arc<Region>> {
        self.known.lock().values().map(|(region, _)| region.clone()).collect()
    }

    /// Those that are out, each with how much longer.
    pub(super) fn out(&self) -> Vec<(String, Duration)> {
        let (known, now) = (self.known.lock(), Instant::now());
        let out = known.values().filter_map(|(region, _)| match region.standing() {
            Standing::Out { until } => Some((region.name.clone(), until - now)),
            _ => None,
        });
        out.collect()
    }
}
