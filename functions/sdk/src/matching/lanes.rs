//! An index for finding the nearest free tickets that a ticket could play with.

use std::ops::Range;

use super::{
    Seekers,
    groups::cross,
    lists::{Lists, ranks, small_numbers, sort_key, sorted_places},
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

/// Where a shelf is being filled, and with what last.
#[derive(Clone, Copy)]
struct Front {
    place: usize,
    value: f64,
    first_equal: usize,
}

const NO_TICKET: Entry = Entry { value: 0.0, ticket: usize::MAX, first_equal: 0, links: [0; 2] };
const NOBODY: (f64, usize) = (f64::INFINITY, usize::MAX);
const DOWN: usize = 0;
const UP: usize = 1;

impl Lanes {
    /// Indexes the free tickets. `values` and `kinds` have an item for each ticket.
    pub fn new(seekers: &Seekers, values: &[f64], kinds: &[u32]) -> Self {
        let numbers = cross(&seekers.groups, &seekers.regions.nearest_first);
        let mut tickets = sorted_places(&Vec::from_iter(values.iter().map(|&v| sort_key(v))));
        tickets.retain(|&ticket| seekers.is_free(ticket));
        let (codes, count) = shelf_codes(&numbers, kinds);

        // Each shelf's lane, kind and size.
        let mut shelves = vec![(0, 0, 0); count];
        for ticket in seekers.tickets().filter(|&ticket| seekers.is_free(ticket)) {
            for (&lane, &code) in numbers[ticket].iter().zip(&codes[numbers.span(ticket)]) {
                shelves[code] = (lane, kinds[ticket], shelves[code].2 + 1);
            }
        }
        let (mut shelves_of, mut end) = (Lists::with_capacity(0), 1);
        let mut fronts = vec![Front { place: 0, value: f64::NAN, first_equal: 0 }; count];
        for (&(lane, kind, size), front) in shelves.iter().zip(&mut fronts) {
            if size > 0 {
                (shelves_of.rows()..lane).for_each(|_| shelves_of.end_row());
                shelves_of.push(Shelf { kind, start: end, end: end + size });
                (front.place, end) = (end, end + size);
            }
        }
        shelves_of.end_row();

        let mut lanes: Vec<_> =
            numbers.items().iter().map(|&number| Lane { number, place: 0 }).collect();
        let mut entries = vec![NO_TICKET; end + 1];
        for ticket in tickets {
            let (value, slots) = (values[ticket], numbers.span(ticket));
            for (lane, &code) in lanes[slots.clone()].iter_mut().zip(&codes[slots]) {
                let front = &mut fronts[code];
                let place = front.place;
                let first_equal = if value == front.value { front.first_equal } else { place };
                *front = Front { place: place + 1, value, first_equal };
                entries[place] =
                    Entry { value, ticket, first_equal, links: [place - 1, place + 1] };
                lane.place = first_equal;
            }
        }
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
            heads: [None; 2],
        }
    }
}

/// For each lane of each ticket, a small number that rises with the lane and then with the
/// ticket's kind. Also gives a bound on those numbers.
fn shelf_codes(lanes: &Lists<usize>, kinds: &[u32]) -> (Vec<usize>, usize) {
    let bound = |codes: &[usize]| codes.iter().max().map_or(0, |most| most + 1);
    let lane_count = bound(lanes.items());
    if kinds.iter().all(|&kind| kind == kinds[0]) {
        return (lanes.items().into(), lane_count);
    }
    let kinds = ranks(&Vec::from_iter(kinds.iter().map(|&kind| u64::from(kind))));
    let (kind_count, mut codes) = (bound(&kinds) as u64, Vec::with_capacity(lanes.items().len()));
    for (ticket, &kind) in kinds.iter().enumerate() {
        codes.extend(lanes[ticket].iter().map(|&lane| lane as u64 * kind_count + kind as u64));
    }
    let codes = small_numbers(&codes, lane_count as u64 * kind_count);
    let count = bound(&codes);
    (codes, count)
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
    /// The next distance and ticket downwards and upwards, where known.
    heads: [Option<(f64, usize)>; 2],
}

impl Nearest<'_> {
    /// The distance and the ticket of the next free entry below, or [`NOBODY`].
    #[inline(always)]
    fn lower_head(&mut self) -> (f64, usize) {
        if !self.lower.is_empty() {
            self.lower.start = self.skip_taken(self.lower.start, UP);
        }
        if self.lower.is_empty() {
            let last = self.skip_taken(self.floor - 1, DOWN);
            if last < self.shelf.start {
                return NOBODY;
            }
            self.floor = self.entries[last].first_equal;
            let first = if self.floor == last { last } else { self.skip_taken(self.floor, UP) };
            self.lower = first..last + 1;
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
        let is_taken = |entry: &Entry| self.taken.get(entry.ticket) == Some(&true);
        let mut entry = &self.entries[from];
        if !is_taken(entry) {
            return from;
        }
        let found = loop {
            let next = entry.links[way];
            entry = &self.entries[next];
            if !is_taken(entry) {
                break next;
            }
        };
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
        let lower = self.heads[DOWN].unwrap_or_else(|| self.lower_head());
        let upper = self.heads[UP].unwrap_or_else(|| self.upper_head());
        if upper.0 < lower.0 || (upper.0 == lower.0 && upper.1 < lower.1) {
            (self.upper, self.heads) = (self.upper + 1, [Some(lower), None]);
            return Some((upper.1, upper.0));
        }
        (self.lower.start, self.heads) = (self.lower.start + 1, [None, Some(upper)]);
        (lower.1 != NOBODY.1).then_some((lower.1, lower.0))
    }
}
