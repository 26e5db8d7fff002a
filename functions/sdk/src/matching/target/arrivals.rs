//! Who has lately joined the queue, and who has had to wait.

use crate::{
    Input,
    matching::{
        Seekers,
        lists::lower,
        roles::{MAX_ROLES, each_role},
    },
};

/// The latest ratings stand for the ladder.
pub(super) const RATINGS: usize = 1024;
/// Shares of regions, sizes and roles are of about so many of the latest players.
const PLAYERS_COUNTED: f32 = 1000.0;
/// Regions are counted by a hash of their names. Two that collide only seem busier than they are.
const REGION_SLOTS: usize = 251;
/// Larger parties count as this size.
pub(super) const SIZES: usize = 16;

/// The roles or sides of a match.
pub struct Places {
    /// Of each.
    pub(in crate::matching) seats: Vec<usize>,
    /// For each ticket, a bit for each that it takes.
    pub(in crate::matching) taken: Vec<u8>,
}

/// A fading count of players: all, by party size, and by role or side.
#[derive(Default)]
pub(super) struct Census {
    pub all: f32,
    pub sizes: [f32; SIZES],
    pub places: [f32; MAX_ROLES],
}

impl Census {
    /// A ticket that takes several roles or sides is divided among them.
    #[inline]
    fn add(&mut self, size: usize, taken: u8, weight: f32) {
        let players = weight * size as f32;
        self.all += players;
        self.sizes[size.min(SIZES) - 1] += players;
        each_role(taken).for_each(|at| self.places[at] += players / taken.count_ones() as f32);
    }

    fn counts(&mut self) -> impl Iterator<Item = &mut f32> {
        [&mut self.all].into_iter().chain(&mut self.sizes).chain(&mut self.places)
    }

    /// One player of doubt keeps it above 0.
    #[inline]
    pub(super) fn share(&self, count: f32) -> f64 {
        lower(f64::from((count + 1.0) / (self.all + 1.0)), 1.0)
    }
}

pub(super) struct Arrivals {
    /// The latest create time that has been counted.
    pub newest: i64,
    /// The players of about one target wait: the count fades with that as its time constant.
    recent: f32,
    pub joined: Census,
    /// The same players by their best region.
    pub homes: [f32; REGION_SLOTS],
    /// Each weighted by their seconds of waiting.
    pub waited: Census,
    /// Oldest first.
    pub ratings: Vec<f32>,
}

impl Arrivals {
    pub(super) fn new() -> Self {
        Self {
            newest: i64::MIN,
            recent: 0.0,
            joined: Census::default(),
            homes: [0.0; REGION_SLOTS],
            waited: Census::default(),
            ratings: Vec::new(),
        }
    }

    /// Every count, starting with `recent`.
    pub(super) fn counts(&mut self) -> impl Iterator<Item = &mut f32> {
        let Self { recent, joined, homes, waited, .. } = self;
        [recent].into_iter().chain(joined.counts()).chain(homes).chain(waited.counts())
    }

    pub(super) fn recent(&self) -> f64 {
        self.recent.into()
    }

    /// Counts the tickets that no earlier run saw. Gives the players who have since stopped being
    /// recent, which is about those who joined one target wait ago.
    pub(super) fn learn(
        &mut self,
        input: &Input,
        seekers: &Seekers,
        places: Option<&Places>,
        (target, elapsed): (f64, f64),
    ) -> f64 {
        let times = input.tickets().create_times();
        let able = || seekers.tickets().filter(|&ticket| seekers.can_play(ticket));
        let new = Vec::from_iter(able().filter(|&ticket| times[ticket] > self.newest));
        self.newest = times.into_iter().fold(self.newest, i64::max);

        let players: usize = new.iter().map(|&ticket| seekers[ticket].size).sum();
        let kept = 1.0 / (1.0 + players as f32 / PLAYERS_COUNTED);
        self.counts().skip(1).for_each(|count| *count *= kept);
        let taken = |ticket: usize| places.map_or(0, |places| places.taken[ticket]);
        for ticket in able() {
            let seconds = seekers.waited(ticket).clamp(0.0, elapsed);
            self.waited.add(seekers[ticket].size, taken(ticket), seconds as f32);
        }
        let (slots, before) = (region_slots(seekers), self.recent());
        let mut recent = before * (-elapsed / target).exp();
        for &ticket in &new {
            let size = seekers[ticket].size;
            recent += size as f64 * (-seekers.waited(ticket).max(0.0) / target).exp();
            self.joined.add(size, taken(ticket), 1.0);
            self.homes[slot(&slots, seekers.regions.nearest(ticket, 0))] += size as f32;
        }
        self.ratings.extend(new.iter().map(|&ticket| seekers[ticket].rating as f32));
        self.ratings.drain(..self.ratings.len().saturating_sub(RATINGS));
        self.recent = recent as f32;
        before + players as f64 - recent
    }
}

pub(super) fn region_slots(seekers: &Seekers) -> Vec<usize> {
    let hash = |name: &str| {
        name.bytes()
            .fold(0x811c_9dc5u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
    };
    let regions = &seekers.regions;
    (0..regions.count()).map(|region| hash(regions.name(region)) as usize % REGION_SLOTS).collect()
}

#[inline]
pub(super) fn slot(slots: &[usize], region: usize) -> usize {
    slots.get(region).copied().unwrap_or(0)
}
