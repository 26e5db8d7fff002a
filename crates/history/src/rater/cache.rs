//! The ratings that this frontend has seen lately, for queueing players while the database is away.

use std::{
    mem,
    time::{Duration, Instant},
};

use foldhash::HashMap;
use matchwright_model::{Points, Text};
use parking_lot::Mutex;

/// There are two generations, and the older goes when the newer is this full or this old.
const PLAYERS: usize = 250_000;
const AGE: Duration = Duration::from_mins(30);

/// By player, then by ladder.
type Generation = HashMap<Text, Vec<(Text, Points)>>;

#[derive(Default)]
pub(super) struct RatingCache(Mutex<Generations>);

#[derive(Default)]
struct Generations {
    newer: Generation,
    older: Generation,
    begun: Option<Instant>,
}

impl Generations {
    fn age(&mut self) {
        if self.newer.len() >= PLAYERS || self.begun.is_none_or(|begun| begun.elapsed() >= AGE) {
            self.older = mem::take(&mut self.newer);
            self.begun = Some(Instant::now());
        }
    }
}

impl RatingCache {
    pub(super) fn put(&self, player: &str, ladder: &str, points: Points) {
        let mut all = self.0.lock();
        all.age();
        let ladders = all.newer.entry(player.into()).or_insert_with(|| Vec::with_capacity(1));
        ladders.retain(|(name, _)| name != ladder);
        ladders.push((ladder.into(), points));
    }

    pub(super) fn get(&self, player: &str, ladder: &str) -> Option<Points> {
        let all = self.0.lock();
        let mut known =
            [&all.newer, &all.older].into_iter().filter_map(|it| it.get(player)).flatten();
        known.find(|(name, _)| name == ladder).map(|(_, points)| *points)
    }

    pub(super) fn forget(&self, player: &str) {
        let mut all = self.0.lock();
        all.newer.remove(player);
        all.older.remove(player);
    }

    /// Keeps the maximum age even on a frontend that gets no tickets.
    pub(super) fn forget_old(&self) {
        self.0.lock().age();
    }
}
