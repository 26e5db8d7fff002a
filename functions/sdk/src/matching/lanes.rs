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
    lanes_of: Lists<usize>,
    shelves_of: Lists<Shelf>,
    /// Every shelf's tickets, by value and then by age, with an unused entry at either end.
    entries: Vec<Entry>,
    /// Shortcuts past tickets that are taken.
    above: Vec<usize>,
    below: Vec<usize>,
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
}

const NO_TICKET: Entry = Entry { value: 0.0, ticket: usize::MAX, first_equal: 0 };

impl Lanes {
    /// Indexes the free tickets. `values` and `kinds` have an item for each ticket.
    pub fn new(seekers: &Seekers, values: &[f64], kinds: &[u32]) -> Self {
        let lanes_of = cross(&seekers.groups, &seekers.regions.nearest_first);
        let keys: Vec<_> = values.iter().map(|&value| sort_key(value)).collect();
        let capacity = lanes_of.items().len();
        let (mut tickets, mut shelves) =
            (Vec::with_capacity(capacity), Vec::with_capacity(capacity));
        for ticket in sorted_places(&keys).into_iter().filter(|&ticket| seekers.is_free(ticket)) {
            for &lane in &lanes_of[ticket] {
                tickets.push(ticket);
                shelves.push((lane as u64) << 32 | u64::from(kinds[ticket]));
            }
        }

        let mut entries = Vec::with_capacity(tickets.len() + 2);
        entries.push(NO_TICKET);
        let mut shelves_of = Lists::with_capacity(0);
        for run in sorted_places(&shelves).chunk_by(|&a, &b| shelves[a] == shelves[b]) {
            let (lane, kind) = ((shelves[run[0]] >> 32) as usize, shelves[run[0]] as u32);
            (shelves_of.rows()..lane).for_each(|_| shelves_of.end_row());
            shelves_of.push(Shelf { kind, start: entries.len(), end: entries.len() + run.len() });
            let (mut last, mut first_equal) = (f64::NAN, 0);
            for ticket in run.iter().map(|&place| tickets[place]) {
                if values[ticket] != last {
                    (last, first_equal) = (values[ticket], entries.len());
                }
                entries.push(Entry { value: last, ticket, first_equal });
            }
        }
        shelves_of.end_row();
        entries.push(NO_TICKET);
        let (above, below) = (
            (1..=entries.len()).collect(),
            (0..entries.len()).map(|at| at.saturating_sub(1)).collect(),
        );
        Self { lanes_of, shelves_of, entries, above, below }
    }

    /// A ticket's lanes, those of its best region first.
    #[inline]
    pub fn of(&self, ticket: usize) -> &[usize] {
        &self.lanes_of[ticket]
    }

    /// The shelves of a free ticket's lane, in the order of their kinds.
    #[inline]
    pub fn shelves(&self, lane: usize) -> &[Shelf] {
        &self.shelves_of[lane]
    }

    /// A shelf's free tickets with their distances from `value`: the nearest first, and of equally
    /// near ones the oldest. The searching ticket is among them if it is on this shelf.
    #[inline]
    pub fn nearest<'a>(
        &'a mut self,
        seekers: &'a Seekers,
        shelf: Shelf,
        value: f64,
    ) -> Nearest<'a> {
        let entries = &self.entries[shelf.start..shelf.end];
        let middle = shelf.start + entries.partition_point(|entry| entry.value < value);
        Nearest {
            lanes: self,
            taken: &seekers.taken,
            shelf,
            value,
            upper: middle,
            lower: middle..middle,
            floor: middle,
        }
    }
}

/// The iterator of [`Lanes::nearest`].
pub struct Nearest<'a> {
    lanes: &'a mut Lanes,
    taken: &'a [bool],
    shelf: Shelf,
    value: f64,
    upper: usize,
    /// What is left of a run of equal lower values, which is read upwards to give the oldest first.
    lower: Range<usize>,
    /// Where that run starts.
    floor: usize,
}

impl Nearest<'_> {
    #[inline]
    fn lower_head(&mut self) -> Option<Entry> {
        let Lanes { entries, above, below, .. } = &mut *self.lanes;
        loop {
            if !self.lower.is_empty() {
                self.lower.start = skip_taken(self.lower.start, above, entries, self.taken);
                if !self.lower.is_empty() {
                    return Some(entries[self.lower.start]);
                }
            }
            let last = skip_taken(self.floor - 1, below, entries, self.taken);
            if last < self.shelf.start {
                return None;
            }
            self.floor = entries[last].first_equal;
            self.lower = self.floor..last + 1;
        }
    }
}

impl Iterator for Nearest<'_> {
    type Item = (usize, f64);

    #[inline]
    fn next(&mut self) -> Option<(usize, f64)> {
        let lower = self.lower_head().map(|entry| (self.value - entry.value, entry.ticket));
        self.upper = skip_taken(self.upper, &mut self.lanes.above, &self.lanes.entries, self.taken);
        let upper = (self.upper < self.shelf.end).then(|| self.lanes.entries[self.upper]);
        let upper = upper.map(|entry| (entry.value - self.value, entry.ticket));
        if let Some((distance, ticket)) = upper.filter(|upper| lower.is_none_or(|l| *upper < l)) {
            self.upper += 1;
            return Some((ticket, distance));
        }
        self.lower.start += 1;
        lower.map(|(distance, ticket)| (ticket, distance))
    }
}

/// Follows `links` to an entry that is not taken, and shortens them for the next search.
#[inline]
fn skip_taken(from: usize, links: &mut [usize], entries: &[Entry], taken: &[bool]) -> usize {
    let mut found = from;
    while taken.get(entries[found].ticket) == Some(&true) {
        found = links[found];
    }
    let mut passed = from;
    while passed != found {
        passed = std::mem::replace(&mut links[passed], found);
    }
    found
}
