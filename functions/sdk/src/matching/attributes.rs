//! Attributes as the stock functions read them: a player's own, or else their ticket's.

use std::collections::HashMap;

use serde_json::Value;

use super::lists::{Lists, sort_key, sorted_places};
use crate::{Input, Parties, Table};

/// A number for each player: their own, or else their ticket's, or else NaN.
pub fn player_numbers(input: &Input, parties: &Parties, name: &str) -> Vec<f64> {
    numbers_and_sources(input, parties, name).0
}

/// Also gives the players whose number is their ticket's.
pub(super) fn numbers_and_sources(
    input: &Input,
    parties: &Parties,
    name: &str,
) -> (Vec<f64>, Vec<usize>) {
    let mut from_ticket = Vec::new();
    let own = input.players().numbers(name);
    if own.all() {
        return (own.into_values(), from_ticket);
    }
    let mut numbers: Vec<f64> = own.iter().map(|number| number.unwrap_or(f64::NAN)).collect();
    for (ticket, shared) in input.tickets().numbers(name).iter().enumerate() {
        let Some(shared) = shared else { continue };
        for player in parties.players(ticket).filter(|&player| own.get(player).is_none()) {
            numbers[player] = shared;
            from_ticket.push(player);
        }
    }
    (numbers, from_ticket)
}

// The backend has a copy of `OFF`, for the traits of a running match.
pub(super) const ON: [&str; 4] = ["1", "true", "yes", "on"];
pub(super) const OFF: [&str; 4] = ["0", "false", "no", "off"];

pub(super) fn is_among(label: &str, words: [&str; 4]) -> bool {
    words.iter().any(|word| label.trim().eq_ignore_ascii_case(word))
}

/// Whether each player has a switch on: their own, or else their ticket's. `None` if nobody has it.
pub(super) fn switches(input: &Input, parties: &Parties, name: &str) -> Option<Vec<Option<bool>>> {
    if !is_given(input, name) {
        return None;
    }
    let read = |table: Table| {
        let (numbers, texts) = (table.numbers(name), table.texts(name));
        let is_on = Vec::from_iter(texts.dictionary().iter().map(|text| !is_among(text, OFF)));
        let of_row = |row| {
            let number = numbers.get(row).map(|number| number != 0.0);
            number.or_else(|| Some(is_on[texts.code(row)?]))
        };
        (numbers.any() || !is_on.is_empty()).then(|| Vec::from_iter((0..table.len()).map(of_row)))
    };
    let own = read(input.players());
    let Some(shared) = read(input.tickets()) else { return own };
    let mut all = own.unwrap_or_else(|| vec![None; input.players().len()]);
    for (ticket, shared) in shared.into_iter().enumerate() {
        all[parties.players(ticket)].iter_mut().for_each(|own| *own = own.or(shared));
    }
    Some(all)
}

/// Whether any player or ticket has an attribute. To ask is far cheaper than to read its columns.
pub(super) fn is_given(input: &Input, name: &str) -> bool {
    input.players().has_attribute(name) || input.tickets().has_attribute(name)
}

/// Names for things such as platforms and roles, each with a code that counts from 0. An
/// attribute may give a text, a list of texts, or a number, which is named by its digits.
#[derive(Debug, Default)]
pub struct Labels {
    codes: HashMap<String, usize>,
    first: usize,
    /// The labels that were given as numbers, by code.
    numbers: HashMap<usize, f64>,
}

impl Labels {
    /// Leaves the codes below `first` for other uses.
    pub(super) fn starting_at(first: usize) -> Self {
        Self { first, ..Self::default() }
    }

    /// The code of a label, which is added if it is new.
    pub fn code(&mut self, label: &str) -> usize {
        let next = self.first + self.codes.len();
        self.codes.get(label).copied().unwrap_or_else(|| {
            self.codes.insert(label.into(), next);
            next
        })
    }

    /// For each code, its label as it was given. Those below `first` are null.
    pub(super) fn into_values(self) -> Vec<Value> {
        let mut values = vec![Value::Null; self.first + self.codes.len()];
        for (label, code) in self.codes {
            values[code] = self.numbers.get(&code).map_or(label.into(), |&number| number.into());
        }
        values
    }

    /// For each code, whether its label passes a test.
    pub(super) fn test(&self, passes: impl Fn(&str) -> bool) -> Vec<bool> {
        let mut passing = vec![false; self.first + self.codes.len()];
        self.codes.iter().for_each(|(label, &code)| passing[code] = passes(label));
        passing
    }

    /// The first label, in alphabetical order, of those among `codes` that pass a test.
    pub(super) fn first_of(&self, codes: &[usize], passes: impl Fn(&str) -> bool) -> Option<&str> {
        let mut used = vec![false; self.first + self.codes.len()];
        codes.iter().for_each(|&code| used[code] = true);
        let found = self.codes.iter().filter(|&(label, &code)| used[code] && passes(label));
        found.map(|(label, _)| label.as_str()).min()
    }

    /// Each player's codes: their own, or else their ticket's.
    pub fn of_players(&mut self, input: &Input, parties: &Parties, name: &str) -> Lists<usize> {
        let own = self.of_rows(input.players(), name);
        if (0..own.rows()).all(|player| !own[player].is_empty()) {
            return own;
        }
        let shared = self.of_rows(input.tickets(), name);
        let mut codes = Lists::with_capacity(own.rows());
        for ticket in 0..shared.rows() {
            for own in parties.players(ticket).map(|player| &own[player]) {
                codes.push_row(if own.is_empty() { &shared[ticket] } else { own }.iter().copied());
            }
        }
        codes
    }

    /// Each row's codes. Of a list, only the first 64 count.
    pub fn of_rows(&mut self, table: Table, name: &str) -> Lists<usize> {
        let (rows, texts) = (table.len(), table.texts(name));
        let text_codes: Vec<_> = texts.dictionary().iter().map(|text| self.code(text)).collect();
        let mut codes = Lists::with_capacity(rows);
        if (0..rows).all(|row| texts.code(row).is_some()) {
            (0..rows).for_each(|row| codes.push_row(texts.code(row).map(|at| text_codes[at])));
            return codes;
        }
        let lists = table.text_lists(name);
        let item_codes: Vec<_> = lists.dictionary().iter().map(|text| self.code(text)).collect();
        let number_codes = self.of_numbers(table, name);
        for (row, number_code) in number_codes.into_iter().enumerate() {
            match texts.code(row).map(|at| text_codes[at]).or(number_code) {
                Some(code) => codes.push_row([code]),
                None => codes.push_row(lists.codes(row).take(64).map(|at| item_codes[at])),
            }
        }
        codes
    }

    fn of_numbers(&mut self, table: Table, name: &str) -> Vec<Option<usize>> {
        let numbers = table.numbers(name);
        let keys: Vec<_> = numbers.iter().map(|number| sort_key(number.unwrap_or(0.0))).collect();
        let (mut codes, mut last) = (vec![None; keys.len()], None);
        // In order, so that each distinct number is spelled out once.
        for row in sorted_places(&keys) {
            let Some(number) = numbers.get(row) else { continue };
            let known = last.filter(|&(key, _)| key == keys[row]);
            let (key, code) = known.unwrap_or_else(|| {
                let code = self.code(&spell(number));
                self.numbers.insert(code, number);
                (keys[row], code)
            });
            (codes[row], last) = (Some(code), Some((key, code)));
        }
        codes
    }
}

/// Whole numbers as their digits, and others as JSON writes them, which is never long.
fn spell(number: f64) -> String {
    match number as i64 {
        whole if whole as f64 == number => whole.to_string(),
        _ => Value::from(number).to_string(),
    }
}
