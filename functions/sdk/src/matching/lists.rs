//! Flat containers and one sort, shared by everything here so that modules stay small.

use std::ops::{Index, Range};

/// A list for each row, in one allocation. Push a row's items, then end the row.
#[derive(Debug, Clone)]
pub struct Lists<T> {
    ends: Vec<usize>,
    items: Vec<T>,
}

impl<T> Lists<T> {
    pub fn with_capacity(rows: usize) -> Self {
        let mut ends = Vec::with_capacity(rows + 1);
        ends.push(0);
        Self { ends, items: Vec::with_capacity(rows) }
    }

    pub(super) fn reserve(&mut self, items: usize) {
        self.items.reserve_exact(items);
    }

    #[inline]
    pub fn push(&mut self, item: T) {
        self.items.push(item);
    }

    #[inline]
    pub fn end_row(&mut self) {
        self.ends.push(self.items.len());
    }

    #[inline]
    pub fn push_row(&mut self, items: impl IntoIterator<Item = T>) {
        self.items.extend(items);
        self.end_row();
    }

    /// Rows that each hold this one item.
    pub(super) fn uniform(rows: usize, item: T) -> Self
    where
        T: Clone,
    {
        Self { ends: (0..=rows).collect(), items: vec![item; rows] }
    }

    pub(super) fn rows(&self) -> usize {
        self.ends.len() - 1
    }

    pub(super) fn has_one_per_row(&self) -> bool {
        self.ends.iter().enumerate().all(|(row, &end)| end == row)
    }

    /// The items of the row that has yet to be ended.
    #[inline]
    pub(super) fn open_row(&mut self) -> &mut [T] {
        let start = self.ends[self.ends.len() - 1];
        &mut self.items[start..]
    }

    /// Where a row's items are among all of them.
    #[inline]
    pub(super) fn span(&self, row: usize) -> Range<usize> {
        self.ends[row]..self.ends[row + 1]
    }

    #[inline]
    pub(super) fn row_mut(&mut self, row: usize) -> &mut [T] {
        let span = self.span(row);
        &mut self.items[span]
    }

    /// Every row's items, end to end.
    pub(super) fn items(&self) -> &[T] {
        &self.items
    }

    /// The same rows with other items.
    pub(super) fn with_items<U>(self, items: Vec<U>) -> Lists<U> {
        Lists { ends: self.ends, items }
    }
}

impl<T> Index<usize> for Lists<T> {
    type Output = [T];

    #[inline]
    fn index(&self, row: usize) -> &[T] {
        &self.items[self.span(row)]
    }
}

/// In WebAssembly `f64::min` is a call, for the sake of NaNs that cannot occur here.
#[inline]
pub(super) fn lower(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[inline]
pub(super) fn higher(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// An integer that sorts as the number does.
#[inline]
pub(super) fn sort_key(number: f64) -> u64 {
    // Adding zero turns -0 into 0.
    let bits = (number + 0.0).to_bits();
    if bits >> 63 == 0 { bits | 1 << 63 } else { !bits }
}

/// The places of `keys`, in the order of the keys; equal keys keep their order. As a radix sort,
/// it takes linear time whatever the input.
pub(super) fn sorted_places(keys: &[u64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..keys.len()).collect();
    sort_places(&mut order, keys);
    order
}

/// Three bytes tell nearly all ratings apart. So it sorts by the first three that vary, and by
/// the others only where those are equal.
fn sort_places(order: &mut [usize], keys: &[u64]) {
    if order.len() <= 24 {
        return sort_short(order, |&place| keys[place]);
    }
    let first = keys[order[0]];
    let varying = order.iter().fold(0, |bits, &place| bits | (keys[place] ^ first));
    let (mut shifts, mut rest) = (Vec::with_capacity(3), varying);
    while rest != 0 && shifts.len() < 3 {
        let shift = rest.ilog2().saturating_sub(7);
        shifts.push(shift);
        rest &= (1 << shift) - 1;
    }
    let mut before = vec![0; order.len()];
    for &shift in shifts.iter().rev() {
        let digit = |place: usize| usize::from((keys[place] >> shift) as u8);
        let mut starts = [0; 256];
        before.copy_from_slice(order);
        before.iter().for_each(|&place| starts[digit(place)] += 1);
        starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        for &place in &before {
            let start = &mut starts[digit(place)];
            order[*start] = place;
            *start += 1;
        }
    }
    if rest != 0 {
        let runs = order.chunk_by_mut(|&a, &b| (keys[a] ^ keys[b]) & !rest == 0);
        runs.filter(|run| run.len() > 1).for_each(|run| sort_places(run, keys));
    }
}

/// The rank of each key among the distinct keys, from 0.
pub(super) fn ranks(keys: &[u64]) -> Vec<usize> {
    let (mut ranks, mut rank, mut last) = (vec![0; keys.len()], 0, None);
    for place in sorted_places(keys) {
        rank += usize::from(last.replace(keys[place]).is_some_and(|last| last != keys[place]));
        ranks[place] = rank;
    }
    ranks
}

/// Keys below `bound` as numbers in the same order that are fit to be places in a list.
pub(super) fn small_numbers(keys: &[u64], bound: u64) -> Vec<usize> {
    match bound {
        ..=4096 => keys.iter().map(|&key| key as usize).collect(),
        _ => ranks(keys),
    }
}

/// A stable sort for lists of a few items.
#[inline]
pub(super) fn sort_short<T, K: PartialOrd>(list: &mut [T], key: impl Fn(&T) -> K) {
    for mut place in 1..list.len() {
        while place > 0 && key(&list[place]) < key(&list[place - 1]) {
            list.swap(place, place - 1);
            place -= 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_sort_in_order_and_ties_keep_theirs() {
        let numbers = [3.5, -1e300, 0.0, 1e-300, -0.0, -2.0, 3.5, 1500.0];
        assert_eq!(sorted_places(&numbers.map(sort_key)), [1, 5, 2, 4, 3, 0, 6, 7]);
        assert_eq!(ranks(&numbers.map(sort_key)), [4, 0, 2, 3, 2, 1, 4, 5]);
        assert!(sorted_places(&[]).is_empty());
    }

    #[test]
    fn long_lists_sort_as_a_stable_sort_does_whichever_bits_vary() {
        for mask in
            [u64::MAX, 0, 0x3, 0xff00_0000_0000_0007, 0x0101_0101_0101_0101, 0x8000_0810_0000_ffff]
        {
            let mixed = |n: u64| n.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(n as u32 % 61);
            let keys: Vec<_> = (0..3_000).map(|n| mixed(n) & mask).collect();
            let mut expected: Vec<_> = (0..keys.len()).collect();
            expected.sort_by_key(|&place| keys[place]);
            assert_eq!(sorted_places(&keys), expected, "{mask:x}");
        }
    }
}
