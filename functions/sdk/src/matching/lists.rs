//! Flat containers and one sort, shared by everything here so that modules stay small.

use std::ops::Index;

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

    pub(super) fn rows(&self) -> usize {
        self.ends.len() - 1
    }

    pub(super) fn row_mut(&mut self, row: usize) -> &mut [T] {
        &mut self.items[self.ends[row]..self.ends[row + 1]]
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
        &self.items[self.ends[row]..self.ends[row + 1]]
    }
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
    let varying = keys.iter().fold(0, |bits, key| bits | (key ^ keys[0]));
    let mut order: Vec<usize> = (0..keys.len()).collect();
    let mut next = vec![0; keys.len()];
    for shift in (0..64).step_by(8).filter(|shift| (varying >> shift) as u8 != 0) {
        let digit = |key: u64| usize::from((key >> shift) as u8);
        let mut starts = [0; 256];
        keys.iter().for_each(|&key| starts[digit(key)] += 1);
        starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        for &place in &order {
            let start = &mut starts[digit(keys[place])];
            next[*start] = place;
            *start += 1;
        }
        std::mem::swap(&mut order, &mut next);
    }
    order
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

/// Inserts into a short list that is sorted by `key`, after equal keys, and keeps the first `limit`.
#[inline]
pub(super) fn insert_sorted<T>(list: &mut Vec<T>, item: T, limit: usize, key: impl Fn(&T) -> f64) {
    let place = list.iter().rposition(|known| key(known) <= key(&item)).map_or(0, |last| last + 1);
    if place < limit {
        list.insert(place, item);
        list.truncate(limit);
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
}
