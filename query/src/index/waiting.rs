//! The tickets that some pools hold, known by their places, so that only those chosen are read.

use std::sync::Arc;

use foldhash::HashMap;
use matchwright_model::{Id, Pool, Text, Ticket, Time};
use roaring::{MultiOps, RoaringBitmap};
use tokio::sync::OwnedMutexGuard;

use super::{Follower, Selected, Selection};
use crate::searchable::{Place, Searchable};

/// The index stands still until this is dropped.
pub struct Waiting {
    follower: OwnedMutexGuard<Follower>,
    pools: Vec<RoaringBitmap>,
    all: RoaringBitmap,
    now: Time,
}

/// The tickets of one pool whose pings are lowest in one region.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Line {
    pool: usize,
    home: Text,
}

impl Waiting {
    pub(super) fn new(follower: OwnedMutexGuard<Follower>, pools: &[Pool], now: Time) -> Self {
        let pools = Vec::from_iter(pools.iter().map(|pool| follower.mirror.tickets.members(pool)));
        Self { all: pools.iter().union(), follower, pools, now }
    }

    /// The store's time.
    pub fn now(&self) -> Time {
        self.now
    }

    /// Each ticket counts once.
    pub fn count(&self) -> usize {
        self.all.len() as usize
    }

    /// In no order.
    pub fn places(&self) -> Vec<Place> {
        self.places_of(&self.all)
    }

    /// Those that hold tickets, each with how many.
    pub fn lines(&self) -> Vec<(Line, usize)> {
        let lines = self.pools.iter().enumerate().flat_map(|(pool, members)| {
            self.tickets().by_home.iter().map(move |(home, locals)| {
                (Line { pool, home: home.clone() }, members.intersection_len(locals) as usize)
            })
        });
        lines.filter(|&(_, count)| count > 0).collect()
    }

    /// In no order.
    pub fn places_in(&self, line: &Line) -> Vec<Place> {
        let both = self.pools.get(line.pool).zip(self.tickets().by_home.get(&line.home));
        both.map(|(members, locals)| self.places_of(&(members & locals))).unwrap_or_default()
    }

    pub fn find(&self, id: &Id) -> Option<Place> {
        self.tickets().find(id).filter(|place| self.all.contains(place.slot))
    }

    /// A place may come from an earlier `Waiting`. It has no ticket if that has left the pools.
    pub fn ticket(&self, place: Place) -> Option<&Arc<Ticket>> {
        self.tickets().record(place).filter(|_| self.all.contains(place.slot))
    }

    /// The tickets at these places, each in all of its pools, and no backfills.
    pub fn select(self, mut places: Vec<Place>) -> Selection {
        places.sort_unstable();
        places.dedup();
        let mut records = Vec::with_capacity(places.len());
        places.retain(|&place| self.ticket(place).map(|it| records.push(it.clone())).is_some());
        let rows = match &self.pools[..] {
            [_] => vec![(0..records.len()).collect()],
            pools => rows_by_pool(pools, &places),
        };
        let backfills = Selected { records: Vec::new(), rows: vec![Vec::new(); rows.len()] };
        Selection { tickets: Selected { records, rows }, backfills, now: self.now }
    }

    fn tickets(&self) -> &Searchable<Ticket> {
        &self.follower.mirror.tickets
    }

    fn places_of(&self, slots: &RoaringBitmap) -> Vec<Place> {
        let mut places = Vec::with_capacity(slots.len() as usize);
        slots.iter().for_each(|slot| places.extend(self.tickets().place(slot)));
        places
    }
}

fn rows_by_pool(pools: &[RoaringBitmap], places: &[Place]) -> Vec<Vec<usize>> {
    let slots = || places.iter().map(|place| place.slot);
    let (chosen, row_of) =
        (RoaringBitmap::from_iter(slots()), HashMap::from_iter(slots().zip(0..)));
    let rows = |members: &RoaringBitmap| {
        let mut rows: Vec<usize> = (members & &chosen).iter().map(|slot| row_of[&slot]).collect();
        rows.sort_unstable();
        rows
    };
    pools.iter().map(rows).collect()
}
