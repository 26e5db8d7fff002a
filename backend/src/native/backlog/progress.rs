//! How far rounds have got through one line of a backlog, and whom the next takes from it.

use std::cmp::Reverse;

use matchwright_query::Place;
use rand::{Rng, RngExt, seq::IndexedRandom};

use super::{Picks, likeness::Likeness};

#[derive(Default)]
pub(super) struct Progress {
    /// Those whom the last round took for being the oldest.
    front: Vec<Place>,
    /// Whether the last round took none but the oldest.
    was_moving: bool,
    /// Every ticket up to this one has had a round.
    seen: Option<Place>,
    /// What is left of a pass over those.
    sweep: Vec<Place>,
    passes: usize,
}

impl Progress {
    /// While most of the front leaves, a round takes the oldest. Otherwise a quarter of it is the
    /// oldest, an eighth the newest, and the rest take turns: first by age, then by likeness.
    pub(super) fn draw(
        &mut self,
        picks: &mut Picks<'_>,
        mut places: Vec<Place>,
        share: usize,
        dice: &mut impl Rng,
    ) {
        let stayed = self.front.iter().filter(|&&place| picks.ticket(place).is_some()).count();
        self.was_moving = 2 * stayed <= self.front.len();
        let (start, spare) = (picks.weight, picks.aside.len());

        let part = if self.was_moving { share } else { share.div_ceil(4) };
        let oldest = picks.take(first(&mut places, part + spare, |&it| it), start + part);
        self.seen = self.seen.max(oldest.last().copied());
        self.front = oldest.to_vec();
        if self.was_moving {
            return;
        }

        let until = picks.weight + share / 8;
        picks.take(first(&mut places, share / 8 + spare, |&it| Reverse(it)), until);

        let mut unseen = Vec::from_iter(places.extract_if(.., |place| Some(*place) > self.seen));
        let next = picks.take(first(&mut unseen, share + spare, |&it| it), start + share * 3 / 4);
        self.seen = self.seen.max(next.last().copied());

        if self.sweep.is_empty() {
            // An order has not had its chance if many were missing from its pass.
            let is_nearly_whole = unseen.len() <= share.max(places.len() / 8);
            self.begin_pass(picks, places, dice);
            self.passes += usize::from(is_nearly_whole);
        }
        // At least one, however much the others weigh.
        let until = (start + share).max(picks.weight + 1);
        picks.take(std::iter::from_fn(|| self.sweep.pop()), until);
    }

    /// A failed round does not show that the front is stuck.
    pub(super) fn failed(&mut self) {
        if self.was_moving {
            self.front.clear();
        }
    }

    /// This reads every ticket, but only once for all the rounds that the pass lasts.
    fn begin_pass(&mut self, picks: &Picks<'_>, mut places: Vec<Place>, dice: &mut impl Rng) {
        let ticket = |place: &Place| picks.waiting.ticket(*place);
        let Some(sample) = places.choose(dice).and_then(ticket) else { return };
        let likeness = Likeness::of_pass(self.passes, picks.rating_attribute, sample, dice);
        places.sort_by_cached_key(|place| ticket(place).map(|it| likeness.key(it)));
        // So that no two neighbours are parted in every pass.
        let start = dice.random_range(0..places.len());
        places.rotate_left(start);
        self.sweep = places;
    }
}

/// The first `count` in the order of `key`, without sorting the others.
pub(super) fn first<K: Ord>(
    places: &mut [Place],
    count: usize,
    key: impl Fn(&Place) -> K + Copy,
) -> impl Iterator<Item = Place> {
    if count < places.len() {
        places.select_nth_unstable_by_key(count, key);
    }
    let count = count.min(places.len());
    places[..count].sort_unstable_by_key(key);
    places[..count].iter().copied()
}
