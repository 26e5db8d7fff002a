//! The ratings that this frontend has seen lately, for queueing players while the database is away.

use std::{
    hash::BuildHasher,
    mem,
    time::{Duration, Instant},
};

use foldhash::{HashMap, HashSet};
use matchwright_model::{Points, Text};
use parking_lot::Mutex;

/// There are two generations, and the older goes when the newer is this full or this old.
const RATINGS: usize = 450_000;
const AGE: Duration = Duration::from_mins(30);

/// By a keyed hash of a player and a ladder, which makes a full one 13 MB.
type Generation = HashMap<u64, Points>;

#[derive(Default)]
pub(super) struct RatingCache(Mutex<Generations>);

#[derive(Default)]
struct Generations {
    newer: Generation,
    older: Generation,
    begun: Option<Instant>,
    hasher: std::hash::RandomState,
    ladders: HashSet<Text>,
}

impl Generations {
    fn age(&mut self) {
        if self.newer.len() >= RATINGS || self.begun.is_none_or(|begun| begun.elapsed() >= AGE) {
            self.older = mem::take(&mut self.newer);
            self.begun = Some(Instant::now());
        }
    }
}

impl RatingCache {
    pub(super) fn put(&self, player: &str, ladder: &str, points: Points) {
        let mut all = self.0.lock();
        all.age();
        if !all.ladders.contains(ladder) {
            all.ladders.insert(ladder.into());
        }
        let key = all.hasher.hash_one((player, ladder));
        all.newer.insert(key, points);
    }

    pub(super) fn get(&self, player: &str, ladder: &str) -> Option<Points> {
        let all = self.0.lock();
        let key = all.hasher.hash_one((player, ladder));
        all.newer.get(&key).or(all.older.get(&key)).copied()
    }

    pub(super) fn forget(&self, player: &str) {
        let Generations { newer, older, hasher, ladders, .. } = &mut *self.0.lock();
        for key in ladders.iter().map(|ladder| hasher.hash_one((player, ladder.as_str()))) {
            newer.remove(&key);
            older.remove(&key);
        }
    }

    /// Keeps the maximum age even on a frontend that gets no tickets.
    pub(super) fn forget_old(&self) {
        self.0.lock().age();
    }
}
