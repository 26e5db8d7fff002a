//! The search for the highest rate that holds.

use crate::args::MAX_RATE;

/// After the first run. They keep the default search to about 40 seconds.
const MAX_STEPS: u32 = 7;
const MIN_RATE: u32 = 5;
/// Above this it doubles, because the backlog of a fourfold overshoot takes long to drain.
const CAUTIOUS_FROM: u32 = 4_000;
/// Closer than this, two short runs differ mostly by chance.
const PRECISION: f64 = 1.1;

#[derive(Default)]
pub(crate) struct Search {
    pub(crate) highest_held: Option<u32>,
    pub(crate) lowest_failed: Option<u32>,
    runs: u32,
}

impl Search {
    /// Takes one run's outcome, and gives the rate to try next.
    pub(crate) fn after(&mut self, rate: u32, held: bool) -> Option<u32> {
        *(if held { &mut self.highest_held } else { &mut self.lowest_failed }) = Some(rate);
        self.runs += 1;
        let next = match (self.highest_held.map(f64::from), self.lowest_failed.map(f64::from)) {
            (Some(low), Some(high)) if high <= low * PRECISION => return None,
            (Some(low), Some(high)) => (low * high).sqrt().round() as u32,
            _ if held => rate * if rate < CAUTIOUS_FROM { 4 } else { 2 },
            _ => rate / 4,
        };
        let is_new = ![self.highest_held, self.lowest_failed].contains(&Some(next));
        (is_new && self.runs <= MAX_STEPS && (MIN_RATE..=MAX_RATE).contains(&next)).then_some(next)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn search(capacity: u32) -> Search {
        let (mut search, mut next) = (Search::default(), Some(500));
        while let Some(rate) = next {
            next = search.after(rate, rate <= capacity);
        }
        assert!(search.runs <= MAX_STEPS + 1);
        search
    }

    #[test]
    fn it_ends_within_a_tenth_below_the_capacity() {
        for capacity in (40..32_000).step_by(37) {
            let found = search(capacity).highest_held.unwrap();
            assert!(found <= capacity && f64::from(found) * PRECISION >= f64::from(capacity));
        }
    }

    #[test]
    fn it_ends_when_nothing_holds_or_everything_does() {
        assert_eq!(search(0).highest_held, None);
        let endless = search(u32::MAX);
        assert_eq!((endless.highest_held, endless.lowest_failed), (Some(256_000), None));
    }
}
