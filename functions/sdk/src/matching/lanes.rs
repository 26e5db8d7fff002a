//! An index for finding the nearest free tickets that a ticket could play with.

use std::ops::Range;

use super::{
    Seekers,
    groups::cross,
    lists::{Lists, sort_key, sorted_places},
};

/// A *lane* holds tickets that share a region and agree on what they must, so a search never
/// wades through others. Each lane has a *shelf* for each kind of ticket, sorted by a value.
pub struct Lanes {
    lanes_of: Lists<Lane>,
    shelves_of: Lists<Shelf>,
    /// Every shelf's tickets, by value and then by age, with an unused entry at either end.
    entries: Vec<Entry>,
}

/// One of a ticket's lanes.
#[derive(Debug, Clone, Copy)]
pub struct Lane {
    number: usize,
    /// The first entry with the ticket's value, on its own shelf.
    place: usize,
}

/// The tickets of one kind in one lane.
#[derive(Debug, Clone, Copy)]
pub struct Shelf {
    /// As given to [`Lanes::new`].
    pub kind: u32,
    start: usize,
    end: usize,
}

#[derive(Clone, Copy)]
struct Entry {
    value: f64,
    ticket: usize,
    /// The first entry of its shelf with the same value.
    first_equal: usize,
    /// Once its ticket is taken: where to look next, downwards and upwards.
    links: [usize; 2],
}

const NO_TICKET: Entry = Entry { value: 0.0, ticket: usize::MAX, first_equal: 0, links: [0; 2] };
const NOBODY: (f64, usize) = (f64::INFINITY, usize::MAX);
const DOWN: usize = 0;
const UP: usize = 1;

impl Lanes {
    /// Indexes the free tickets. `values` and `kinds` have an item for each ticket.
    pub fn new(seekers: &Seekers, values: &[f64], kinds: &[u32]) -> Self {
        let numbers = cross(&seekers.groups, &seekers.regions.nearest_first);
        let mut lanes: Vec<_> =
            numbers.items().iter().map(|&number| Lane { number, place: 0 }).collect();
        let keys: Vec<_> = values.iter().map(|&value| sort_key(value)).collect();
        let (mut visits, mut shelves) =
            (Vec::with_capacity(lanes.len()), Vec::with_capacity(lanes.len()));
        for ticket in sorted_places(&keys).into_iter().filter(|&ticket| seekers.is_free(ticket)) {
            for slot in numbers.span(ticket) {
                visits.push((values[ticket], ticket, slot));
                shelves.push((lanes[slot].number as u64) << 32 | u64::from(kinds[ticket]));
            }
        }

        let mut entries = Vec::with_capacity(visits.len() + 2);
        let mut shelves_of = Lists::with_capacity(0);
        entries.push(NO_TICKET);
        for run in sorted_places(&shelves).chunk_by(|&a, &b| shelves[a] == shelves[b]) {
            let (lane, kind) = ((shelves[run[0]] >> 32) as usize, shelves[run[0]] as u32);
            (shelves_of.rows()..lane).for_each(|_| shelves_of.end_row());
            shelves_of.push(Shelf { kind, start: entries.len(), end: entries.len() + run.len() });
            let (mut last, mut first_equal) = (f64::NAN, 0);
            for (value, ticket, slot) in run.iter().map(|&visit| visits[visit]) {
                let place = entries.len();
                if value != last {
                    (last, first_equal) = (value, place);
                }
                entries.push(Entry { value, ticket, first_equal, links: [place - 1, place + 1] });
                lanes[slot].place = first_equal;
            }
        }
        shelves_of.end_row();
        entries.push(NO_TICKET);
        Self { lanes_of: numbers.with_items(lanes), shelves_of, entries }
    }

    /// A ticket's lanes, those of its best region first.
    #[inline]
    pub fn of(&self, ticket: usize) -> &[Lane] {
        &self.lanes_of[ticket]
    }

    /// The shelves of a free ticket's lane, in the order of their kinds.
    #[inline]
    pub fn shelves(&self, lane: Lane) -> &[Shelf] {
        &self.shelves_of[lane.number]
    }

    /// The other free tickets on a shelf of a ticket's lane, with their distances from it: the
    /// nearest first, and of equally near ones the oldest.
    #[inline]
    pub fn nearest<'a>(
        &'a mut self,
        seekers: &'a Seekers,
        ticket: usize,
        lane: Lane,
        shelf: Shelf,
    ) -> Nearest<'a> {
        let entries = &mut self.entries[..];
        let value = entries[lane.place].value;
        let middle = if (shelf.start..shelf.end).contains(&lane.place) {
            lane.place
        } else {
            shelf.start
                + entries[shelf.start..shelf.end].partition_point(|entry| entry.value < value)
        };
        Nearest {
            entries,
            taken: &seekers.taken,
            shelf,
            ticket,
            value,
            upper: middle,
            lower: middle..middle,
            floor: middle,
        }
    }
}

/// The iterator of [`Lanes::nearest`].
pub struct Nearest<'a> {
    entries: &'a mut [Entry],
    taken: &'a [bool],
    shelf: Shelf,
    ticket: usize,
    value: f64,
    upper: usize,
    /// What is left of a run of equal lower values, which is read upwards to give the oldest first.
    lower: Range<usize>,
    /// Where that run starts.
    floor: usize,
}

impl Nearest<'_> {
    /// The distance and the ticket of the next free entry below, or [`NOBODY`].
    #[inline(always)]
    fn lower_head(&mut self) -> (f64, usize) {
        while self.lower.is_empty() || {
            self.lower.start = self.skip_taken(self.lower.start, UP);
            self.lower.is_empty()
        } {
            let last = self.skip_taken(self.floor - 1, DOWN);
            if last < self.shelf.start {
                return NOBODY;
            }
            self.floor = self.entries[last].first_equal;
            self.lower = self.floor..last + 1;
        }
        let entry = &self.entries[self.lower.start];
        (self.value - entry.value, entry.ticket)
    }

    #[inline(always)]
    fn upper_head(&mut self) -> (f64, usize) {
        loop {
            self.upper = self.skip_taken(self.upper, UP);
            let entry = &self.entries[self.upper];
            if self.upper >= self.shelf.end {
                return NOBODY;
            }
            if entry.ticket != self.ticket {
                return (entry.value - self.value, entry.ticket);
            }
            self.upper += 1;
        }
    }

    /// Follows links to an entry that is not taken, and shortens them for the next search.
    #[inline(always)]
    fn skip_taken(&mut self, from: usize, way: usize) -> usize {
        let mut found = from;
        while self.taken.get(self.entries[found].ticket) == Some(&true) {
            found = self.entries[found].links[way];
        }
        let mut passed = from;
        while passed != found {
            passed = std::mem::replace(&mut self.entries[passed].links[way], found);
        }
        found
    }
}

impl Iterator for Nearest<'_> {
    type Item = (usize, f64);

    #[inline(always)]
    fn next(&mut self) -> Option<(usize, f64)> {
        let (lower, upper) = (self.lower_head(), self.upper_head());
        if upper.0 < lower.0 || (upper.0 == lower.0 && upper.1 < lower.1) {
            self.upper += 1;
            return Some((upper.1, upper.0));
        }
        self.lower.start += 1;
        (lower.1 != NOBODY.1).then_some((lower.1, lower.0))
    }
}
