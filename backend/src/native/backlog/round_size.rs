//! How much a queue's next round may hold, as a weight: about a ticket for each KiB.

use matchwright_host::RunError;

/// The stock functions take twice this within the default limits.
const MOST: usize = 50_000;

/// A round that passed a limit may shrink to one pair.
const LEAST: usize = 2;

/// Enough for any match. A crash seldom comes of a round's size, so it shrinks none below this.
pub(super) const AMPLE: usize = 256;

/// A director with little room gets this many times the matches that it takes to choose from, out
/// of a round no smaller than `LEAST_FOR_DIRECTOR`.
const CHOICE: usize = 8;
const LEAST_FOR_DIRECTOR: usize = 10_000;

/// For how many rounds a size is kept once growing past it has failed.
const HOLD_ROUNDS: u32 = 16;

pub(crate) struct RoundSize {
    /// What the modules are thought to bear.
    borne: usize,
    /// What the director can place.
    wanted: usize,
    last_weight: usize,
    is_regrowing: bool,
    hold: u32,
}

impl Default for RoundSize {
    fn default() -> Self {
        Self { borne: MOST, wanted: MOST, last_weight: 0, is_regrowing: false, hold: 0 }
    }
}

impl RoundSize {
    pub(crate) fn weight(&self) -> usize {
        self.borne.min(self.wanted)
    }

    /// For a round that should not test whether a larger one would pass.
    pub(crate) fn safe_weight(&self) -> usize {
        if self.is_regrowing { self.weight().min(self.borne / 2) } else { self.weight() }
    }

    pub(crate) fn passed(&mut self, weight: usize, has_matched: bool) {
        self.last_weight = weight;
        // It may have shrunk below the size of a match.
        let is_useless = !has_matched && self.borne < AMPLE;
        self.hold = if is_useless { 0 } else { self.hold.saturating_sub(1) };
        if self.hold == 0 {
            self.is_regrowing = self.borne < MOST;
            self.borne = MOST.min(2 * self.borne);
        }
    }

    /// Gives what it was before, for [`Self::restore`].
    pub(crate) fn failed(&mut self, weight: usize, error: &RunError) -> usize {
        let (before, least) = (self.borne, if error.is_limit() { LEAST } else { AMPLE });
        if weight > least {
            self.borne = (before.min(weight) / 2).max(least).min(before);
            self.hold = if std::mem::take(&mut self.is_regrowing) { HOLD_ROUNDS } else { 0 };
        }
        before
    }

    /// The failure was a ticket's doing after all.
    pub(crate) fn restore(&mut self, before: usize) {
        (self.borne, self.is_regrowing, self.hold) = (self.borne.max(before), false, 0);
    }

    /// Of the last round's matches, the director took so many.
    pub(crate) fn placed(&mut self, made: usize, taken: usize) {
        let enough = (self.last_weight * CHOICE * taken).checked_div(made).filter(|_| taken < made);
        self.wanted = enough.map_or(MOST, |enough| enough.clamp(LEAST_FOR_DIRECTOR, MOST));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OUTPUT: RunError = RunError::Output { limit: 0 };

    /// The weights of the rounds over an endless backlog, for modules that bear so much.
    fn rounds(room: &mut RoundSize, borne: usize, count: usize) -> Vec<usize> {
        let round = |_| {
            let weight = room.weight();
            match weight <= borne {
                true => room.passed(weight, true),
                false => _ = room.failed(weight, &OUTPUT),
            }
            weight
        };
        (0..count).map(round).collect()
    }

    #[test]
    fn it_settles_under_what_the_modules_bear_and_seldom_fails_there() {
        for borne in [2, 3, 780, 49_999] {
            let settled = rounds(&mut RoundSize::default(), borne, 190).split_off(20);
            let (passed, failed): (Vec<usize>, Vec<_>) =
                settled.into_iter().partition(|&weight| weight <= borne);
            assert_eq!(failed.len(), 10, "{borne}");
            assert!(passed.iter().all(|&weight| weight > borne / 2), "{borne}");
        }
    }

    #[test]
    fn it_grows_back_at_once_after_a_busy_spell() {
        let mut room = RoundSize::default();
        assert_eq!(rounds(&mut room, 0, 20)[19], LEAST);
        assert_eq!(rounds(&mut room, MOST, 16)[15], MOST);
    }

    #[test]
    fn a_crash_leaves_room_for_a_match() {
        let mut room = RoundSize::default();
        room.failed(10, &RunError::Stack);
        assert_eq!(room.weight(), MOST);
        (0..20).for_each(|_| _ = room.failed(room.weight(), &RunError::Stack));
        assert_eq!(room.weight(), AMPLE);
    }

    #[test]
    fn it_follows_what_the_director_takes() {
        let mut room = RoundSize::default();
        for (taken, weight) in [(1_000, 16_000), (0, 10_000), (25_000, MOST)] {
            room.passed(MOST, true);
            room.placed(25_000, taken);
            assert_eq!(room.weight(), weight);
        }
    }
}
