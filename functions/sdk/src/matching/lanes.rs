//! An index for finding the nearest free tickets that a ticket could play with.

use std::ops::Range;

use super::{
    Seekers,
    groups::cross,
    head_starts::Order,
    lists::{Lists, ranks, small_numbers},
};

/// A *lane* holds tickets that share a region and agree on what they must, so a search never
/// wades through others. Each lane has a *shelf* for each kind of ticket, sorted by a value.
pub struct Lanes {
    lanes_of: Lists<Lane>,
    shelves_of: Lists<Shelf>,
    /// Every shelf's tickets, by value and then by age, with an unused slot at either end.
    slots: Vec<Slot>,
}

/// One of a ticket's lanes.
#[derive(Debug, Clone, Copy)]
pub struct Lane {
    number: usize,
    /// The first slot with the ticket's value, on its own shelf.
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
struct Slot {
    value: f64,
    ticket: usize,
    /// The first slot of its shelf with the same value.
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

const NO_TICKET: Slot = Slot { value: 0.0, ticket: usize::MAX, first_equal: 0, links: [0; 2] };
const NOBODY: (f64, usize) = (f64::INFINITY, usize::MAX);
const DOWN: usize = 0;
const UP: usize = 1;

impl Lanes {
    /// Indexes the free tickets. `values` and `kinds` have an item for each ticket.
    pub fn new(seekers: &Seekers, values: &[f64], kinds: &[u32]) -> Self {
        let numbers = cross(&seekers.groups, &seekers.regions.nearest_first);
        let mut tickets = seekers.order.sorted_by(values);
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
        let mut slots = vec![NO_TICKET; end + 1];
        for ticket in tickets {
            let (value, own) = (values[ticket], numbers.span(ticket));
            for (lane, &code) in lanes[own.clone()].iter_mut().zip(&codes[own]) {
                let front = &mut fronts[code];
                let place = front.place;
                let first_equal = if value == front.value { front.first_equal } else { place };
                *front = Front { place: place + 1, value, first_equal };
                slots[place] = Slot { value, ticket, first_equal, links: [place - 1, place + 1] };
                lane.place = first_equal;
            }
        }
        Self { lanes_of: numbers.with_items(lanes), shelves_of, slots }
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
        let value = self.slots[lane.place].value;
        let is_own = (shelf.start..shelf.end).contains(&lane.place);
        let middle = if is_own { lane.place } else { self.first_from(shelf, value) };
        self.outwards(seekers, ticket, shelf, (middle, value))
    }

    /// As [`Lanes::nearest`], from any value and with no ticket left out.
    pub(super) fn around<'a>(
        &'a mut self,
        seekers: &'a Seekers,
        value: f64,
        shelf: Shelf,
    ) -> Nearest<'a> {
        let middle = self.first_from(shelf, value);
        self.outwards(seekers, NOBODY.1, shelf, (middle, value))
    }

    #[inline]
    fn first_from(&self, shelf: Shelf, value: f64) -> usize {
        shelf.start + self.slots[shelf.start..shelf.end].partition_point(|slot| slot.value < value)
    }

    #[inline]
    fn outwards<'a>(
        &'a mut self,
        seekers: &'a Seekers,
        ticket: usize,
        shelf: Shelf,
        (middle, value): (usize, f64),
    ) -> Nearest<'a> {
        Nearest {
            slots: &mut self.slots,
            taken: &seekers.taken,
            order: &seekers.order,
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
    slots: &'a mut [Slot],
    taken: &'a [bool],
    order: &'a Order,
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
    /// The distance and the ticket of the next free slot below, or [`NOBODY`].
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
            self.floor = self.slots[last].first_equal;
            let first = if self.floor == last { last } else { self.skip_taken(self.floor, UP) };
            self.lower = first..last + 1;
        }
        let slot = &self.slots[self.lower.start];
        (self.value - slot.value, slot.ticket)
    }

    #[inline(always)]
    fn upper_head(&mut self) -> (f64, usize) {
        loop {
            self.upper = self.skip_taken(self.upper, UP);
            let slot = &self.slots[self.upper];
            if self.upper >= self.shelf.end {
                return NOBODY;
            }
            if slot.ticket != self.ticket {
                return (slot.value - self.value, slot.ticket);
            }
            self.upper += 1;
        }
    }

    /// Follows links to a slot that is not taken, and shortens them for the next search.
    #[inline(always)]
    fn skip_taken(&mut self, from: usize, way: usize) -> usize {
        let is_taken = |slot: &Slot| self.taken.get(slot.ticket) == Some(&true);
        let mut slot = &self.slots[from];
        if !is_taken(slot) {
            return from;
        }
        let found = loop {
            let next = slot.links[way];
            slot = &self.slots[next];
            if !is_taken(slot) {
                break next;
            }
        };
        let mut passed = from;
        while passed != found {
            passed = std::mem::replace(&mut self.slots[passed].links[way], found);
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
        if upper.0 < lower.0 || (upper.0 == lower.0 && self.order.is_before(upper.1, lower.1)) {
            (self.upper, self.heads) = (self.upper + 1, [Some(lower), None]);
            return Some((upper.1, upper.0));
        }
        (self.lower.start, self.heads) = (self.lower.start + 1, [None, Some(upper)]);
        (lower.1 != NOBODY.1).then_some((lower.1, lower.0))
    }
}
