//! Head starts, and the order in which they put the tickets.

use super::{
    MAX_NUMBER, Rules,
    attributes::{is_given, player_numbers},
    hints::log_absent,
    lists::{sort_key, sorted_places},
};
use crate::{Input, Parties};

/// Each ticket's head start in seconds, which is the longest of its players'. Empty if none has one.
pub(super) fn read_head_starts(input: &Input, parties: &Parties, rules: &Rules) -> Vec<f64> {
    let name = &rules.head_start_attribute;
    let has_numbers = || input.players().numbers(name).any() || input.tickets().numbers(name).any();
    if !is_given(input, name) || !has_numbers() {
        if *name != Rules::default().head_start_attribute {
            log_absent(input, "head_start_attribute", name);
        }
        return Vec::new();
    }
    let given = player_numbers(input, parties, name);
    let longest = |ticket| given[parties.players(ticket)].iter().copied().fold(0.0, f64::max);
    (0..input.tickets().len()).map(|ticket| longest(ticket).min(MAX_NUMBER)).collect()
}

/// The tickets by their waits, longest first. It is empty where that is the order of their rows.
#[derive(Default)]
pub(super) struct Order {
    rows: Vec<usize>,
    places: Vec<usize>,
}

impl Order {
    pub(super) fn of(waits: &[f64]) -> Self {
        let rows = sorted_places(&Vec::from_iter(waits.iter().map(|&wait| sort_key(-wait))));
        let mut places = vec![0; rows.len()];
        rows.iter().enumerate().for_each(|(place, &row)| places[row] = place);
        Self { rows, places }
    }

    #[inline]
    pub(super) fn has_head_starts(&self) -> bool {
        !self.rows.is_empty()
    }

    pub(super) fn rows(&self, tickets: usize) -> Vec<usize> {
        if self.has_head_starts() { self.rows.clone() } else { (0..tickets).collect() }
    }

    #[inline(always)]
    pub(super) fn place(&self, ticket: usize) -> usize {
        self.places.get(ticket).copied().unwrap_or(ticket)
    }

    #[inline(always)]
    pub(super) fn is_before(&self, a: usize, b: usize) -> bool {
        self.place(a) < self.place(b)
    }

    /// The rows by their values, and in this order where those are equal.
    pub(super) fn sorted_by(&self, values: &[f64]) -> Vec<usize> {
        if !self.has_head_starts() {
            return sorted_places(&Vec::from_iter(values.iter().map(|&value| sort_key(value))));
        }
        let keys = Vec::from_iter(self.rows.iter().map(|&row| sort_key(values[row])));
        sorted_places(&keys).into_iter().map(|place| self.rows[place]).collect()
    }
}
