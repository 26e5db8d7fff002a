//! Which of a queue's tickets a round takes, when they do not all fit.
//!
//! `round_size` says how much it may hold. Each line, which is one region of one pool, gets a share of
//! that, and its `progress` says whom to take. Every backend keeps its own account: each gets
//! through the whole backlog in the rounds that fall to it.

mod likeness;
mod progress;
mod round_size;
#[cfg(test)]
mod tests;

use std::{cmp::Reverse, sync::Arc};

use foldhash::{HashMap, HashSet};
use matchwright_host::weight;
use matchwright_model::Ticket;
use matchwright_query::{Line, Place, Waiting};
use rand::{Rng, seq::SliceRandom};

pub(super) use self::round_size::RoundSize;
use self::{
    progress::{Progress, first},
    round_size::AMPLE,
};

#[derive(Default)]
pub(super) struct Backlog {
    lines: HashMap<Line, Progress>,
}

/// The tickets drawn for one round.
pub(super) struct Picks<'a> {
    waiting: &'a Waiting,
    /// Those that sit out.
    aside: &'a HashSet<Place>,
    rating_attribute: &'a str,
    /// A ticket may be here more than once.
    places: Vec<Place>,
    weight: usize,
}

impl Backlog {
    pub(super) fn draw(
        &mut self,
        mut picks: Picks<'_>,
        room: usize,
        dice: &mut impl Rng,
    ) -> Vec<Place> {
        if let Some(all) = picks.everyone(room) {
            self.lines = HashMap::default();
            return all;
        }
        let (mut lines, mut known) = (picks.waiting.lines(), std::mem::take(&mut self.lines));
        // With very many lines, some have to wait for another round.
        lines.shuffle(dice);
        let (count, total) = (lines.len(), lines.iter().map(|(_, size)| size).sum::<usize>());
        for (line, size) in lines {
            let mut progress = known.remove(&line).unwrap_or_default();
            // Mostly by its size, which keeps to the order of arrival, and a little in equal parts.
            let share = (room * 3 * size / total + room / count) / 4;
            let share = share.max(AMPLE.min(room / 2)).min(room.saturating_sub(picks.weight));
            if share > 0 {
                let places = picks.waiting.places_in(&line);
                progress.draw(&mut picks, places, share, dice);
            }
            self.lines.insert(line, progress);
        }
        picks.places
    }

    pub(super) fn failed(&mut self) {
        self.lines.values_mut().for_each(Progress::failed);
    }
}

impl<'a> Picks<'a> {
    pub(super) fn new(
        waiting: &'a Waiting,
        aside: &'a HashSet<Place>,
        rating_attribute: &'a str,
    ) -> Self {
        Self { waiting, aside, rating_attribute, places: Vec::new(), weight: 0 }
    }

    /// For a round about one ticket: it, and as many as fit of those that came just before it and
    /// just after it.
    pub(super) fn around(mut self, own: Place, room: usize) -> Vec<Place> {
        let mut places = self.everyone(room).unwrap_or_else(|| {
            let (mut older, mut newer): (Vec<_>, Vec<_>) =
                self.waiting.places().into_iter().partition(|&place| place < own);
            self.take(first(&mut older, room, |&it| Reverse(it)), room / 2);
            self.take(first(&mut newer, room, |&it| it), room);
            self.places
        });
        places.push(own);
        places
    }

    /// If they all fit.
    fn everyone(&self, room: usize) -> Option<Vec<Place>> {
        let might_fit = self.waiting.count() <= room + self.aside.len();
        let (mut places, mut total) = (might_fit.then(|| self.waiting.places())?, 0);
        places.retain(|&place| self.weight_of(place).inspect(|it| total += it).is_some());
        (total <= room).then_some(places)
    }

    /// `None` for a ticket that has left or sits out.
    fn ticket(&self, place: Place) -> Option<&'a Arc<Ticket>> {
        self.waiting.ticket(place).filter(|_| !self.aside.contains(&place))
    }

    fn weight_of(&self, place: Place) -> Option<usize> {
        Some(weight(self.ticket(place)?.body().len()))
    }

    /// Takes tickets until the picks weigh `until`, and gives them.
    fn take(&mut self, mut places: impl Iterator<Item = Place>, until: usize) -> &[Place] {
        let before = self.places.len();
        while self.weight < until
            && let Some(place) = places.next()
        {
            if let Some(weight) = self.weight_of(place) {
                self.weight += weight;
                self.places.push(place);
            }
        }
        &self.places[before..]
    }
}
