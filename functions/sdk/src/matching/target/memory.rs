//! What one run leaves for the next: about 5 KiB, with nothing that names a player.

use super::{
    arrivals::{Arrivals, RATINGS},
    pace::Pace,
};

pub(super) struct Memory {
    /// The counts are in terms of it, so another target starts afresh.
    target: f64,
    /// Of the last run.
    now: i64,
    pub arrivals: Arrivals,
    pub pace: Pace,
}

impl Memory {
    fn new(target: f64, now: i64) -> Self {
        Self { target, now, arrivals: Arrivals::new(), pace: Pace::new() }
    }

    /// What cannot be read counts as lost.
    pub(super) fn read(bytes: &[u8], target: f64, now: i64) -> Self {
        Self::decode(bytes, target).unwrap_or_else(|| Self::new(target, now))
    }

    fn decode(bytes: &[u8], target: f64) -> Option<Self> {
        let (head, rest) = bytes.split_at_checked(24)?;
        let (&[known_target, now, newest], _) = head.as_chunks::<8>() else { return None };
        let mut memory = Self::new(target, i64::from_le_bytes(now));
        memory.arrivals.newest = i64::from_le_bytes(newest);
        let mut numbers = rest.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
        for count in memory.counts() {
            *count = numbers.next().filter(|count| (0.0..1e15).contains(count))?;
        }
        memory.arrivals.ratings.extend(numbers);
        let ratings = &memory.arrivals.ratings;
        let is_sound = ratings.len() <= RATINGS && ratings.iter().all(|rating| rating.is_finite());
        (is_sound && known_target == target.to_le_bytes()).then_some(memory)
    }

    pub(super) fn write(&mut self) -> Vec<u8> {
        let head =
            [self.target.to_le_bytes(), self.now.to_le_bytes(), self.arrivals.newest.to_le_bytes()];
        let mut bytes = head.concat();
        self.counts().for_each(|count| bytes.extend(count.to_le_bytes()));
        self.arrivals.ratings.iter().for_each(|rating| bytes.extend(rating.to_le_bytes()));
        bytes
    }

    fn counts(&mut self) -> impl Iterator<Item = &mut f32> {
        self.arrivals.counts().chain(self.pace.counts())
    }

    /// Gives the seconds since the last run. A clock that was put back must not hide arrivals.
    pub(super) fn advance(&mut self, now: i64) -> f64 {
        self.arrivals.newest = self.arrivals.newest.min(now);
        now.saturating_sub(std::mem::replace(&mut self.now, now)).max(0) as f64 / 1e6
    }
}
