//! Builds the contract's columns, a row at a time.

use foldhash::HashMap;
use matchwright_model::Text;

use crate::{RunError, bindings::wire, error::mistake};

impl wire::Strings {
    pub(crate) fn new() -> Self {
        Self { utf8: Vec::new(), offsets: vec![0] }
    }

    pub(crate) fn push(&mut self, text: &str) {
        self.push_bytes(text.as_bytes());
    }

    pub(crate) fn push_bytes(&mut self, bytes: &[u8]) {
        self.utf8.extend_from_slice(bytes);
        self.offsets.push(self.utf8.len() as u32);
    }

    /// The strings that a module sent.
    pub(crate) fn unpack(&self) -> Result<Vec<&str>, RunError> {
        let text = str::from_utf8(&self.utf8).ok();
        let strings =
            self.offsets.windows(2).map(|ends| text?.get(ends[0] as usize..ends[1] as usize));
        match strings.collect() {
            Some(strings) => Ok(strings),
            None => mistake!("`strings` must hold UTF-8, with offsets that rise and count bytes"),
        }
    }
}

impl wire::NumberColumn {
    pub(crate) fn with_capacity(rows: usize) -> Self {
        Self { values: Vec::with_capacity(rows), present: Vec::with_capacity(rows) }
    }

    pub(crate) fn push(&mut self, number: Option<f64>) {
        self.values.push(number.unwrap_or(0.0));
        self.present.push(number.is_some().into());
    }
}

/// Gives each distinct text a code, in the order in which they first appear.
#[derive(Default)]
pub(crate) struct Dictionary<'a> {
    codes: HashMap<&'a str, u32>,
    /// Each text, and the code that last followed it. Rows mostly repeat one pattern, such as the
    /// same few regions, so this guess saves the hashing.
    entries: Vec<(&'a str, u32)>,
    last: u32,
}

/// For a text as short as a region's name, `==` spends longer on its call than on the bytes.
#[inline]
fn same(a: &str, b: &str) -> bool {
    match a.len() {
        ..=8 => a.len() == b.len() && a.bytes().zip(b.bytes()).all(|(a, b)| a == b),
        _ => a == b,
    }
}

impl<'a> Dictionary<'a> {
    pub(crate) fn with_capacity(texts: usize) -> Self {
        let codes = HashMap::with_capacity_and_hasher(texts, Default::default());
        Self { codes, entries: Vec::with_capacity(texts), last: 0 }
    }

    #[inline]
    pub(crate) fn code(&mut self, text: &'a str) -> u32 {
        let guess = self.entries.get(self.last as usize).map(|&(_, follower)| follower);
        let code = guess.filter(|&code| same(self.entries[code as usize].0, text));
        let code = code.unwrap_or_else(|| {
            let code = *self.codes.entry(text).or_insert_with(|| {
                self.entries.push((text, 0));
                self.entries.len() as u32 - 1
            });
            self.entries[self.last as usize].1 = code;
            code
        });
        self.last = code;
        code
    }

    fn finish(self) -> wire::Strings {
        let mut strings = wire::Strings::new();
        self.entries.iter().for_each(|(text, _)| strings.push(text));
        strings
    }
}

pub(crate) struct Texts<'a> {
    dictionary: Dictionary<'a>,
    codes: Vec<u32>,
    present: Vec<u8>,
}

impl<'a> Texts<'a> {
    pub(crate) fn with_capacity(rows: usize) -> Self {
        let (codes, present) = (Vec::with_capacity(rows), Vec::with_capacity(rows));
        Self { dictionary: Dictionary::default(), codes, present }
    }

    pub(crate) fn push_absent(&mut self, rows: usize) {
        self.codes.resize(self.codes.len() + rows, 0);
        self.present.resize(self.codes.len(), 0);
    }

    pub(crate) fn push(&mut self, text: Option<&'a str>) {
        self.codes.push(text.map_or(0, |text| self.dictionary.code(text)));
        self.present.push(text.is_some().into());
    }

    pub(crate) fn finish(self) -> wire::TextColumn {
        let Self { dictionary, codes, present } = self;
        wire::TextColumn { dictionary: dictionary.finish(), codes, present }
    }
}

/// Lists of texts, or maps from text to number.
///
/// The players of a ticket may all share its tags and pings, so such a column can be far larger
/// than the tickets. It stops growing once it could no longer fit the module's memory.
pub(crate) struct Ragged<'a> {
    dictionary: Dictionary<'a>,
    offsets: Vec<u32>,
    codes: Vec<u32>,
    values: Vec<f64>,
    present: Vec<u8>,
    memory_limit: usize,
}

impl<'a> Ragged<'a> {
    pub(crate) fn new(rows: usize, memory_limit: usize) -> Self {
        let (dictionary, codes, values) = Default::default();
        let (mut offsets, present) = (Vec::with_capacity(rows + 1), Vec::with_capacity(rows));
        offsets.push(0);
        Self { dictionary, offsets, codes, values, present, memory_limit }
    }

    /// Adds rows that have no list or map.
    pub(crate) fn with_absent(mut self, rows: usize) -> Self {
        self.offsets.resize(self.offsets.len() + rows, self.codes.len() as u32);
        self.present.resize(self.present.len() + rows, 0);
        self
    }

    /// Makes room for so many keys and values.
    pub(crate) fn reserve_entries(&mut self, entries: usize) {
        self.codes.reserve(entries);
        self.values.reserve(entries);
    }

    pub(crate) fn push_list(&mut self, list: Option<&'a [Text]>) {
        if self.fits() {
            self.codes.extend(list.unwrap_or(&[]).iter().map(|text| self.dictionary.code(text)));
        }
        self.end_row(list.is_some());
    }

    pub(crate) fn push_map(&mut self, map: Option<&'a [(Text, f64)]>) {
        if let Some(map) = map.filter(|_| self.fits()) {
            self.codes.extend(map.iter().map(|(key, _)| self.dictionary.code(key)));
            self.values.extend(map.iter().map(|(_, value)| value));
        }
        self.end_row(map.is_some());
    }

    /// A row for each map, with an empty one as absent. The caller has checked that they fit.
    pub(crate) fn push_maps(&mut self, maps: &[&'a [(Text, f64)]]) {
        for map in maps {
            self.values.extend(map.iter().map(|(_, value)| value));
        }
        let mut before: &[(Text, f64)] = &[];
        for &map in maps {
            let repeats = map.len() == before.len()
                && map.iter().zip(before).all(|((key, _), (earlier, _))| same(key, earlier));
            for (key, _) in map {
                let code = match repeats {
                    true => self.codes[self.codes.len() - map.len()],
                    false => self.dictionary.code(key),
                };
                self.codes.push(code);
            }
            self.end_row(!map.is_empty());
            before = map;
        }
    }

    pub(crate) fn into_lists(self) -> Result<wire::TextListColumn, RunError> {
        Ok(self.into_maps()?.keys)
    }

    pub(crate) fn into_maps(self) -> Result<wire::NumberMapColumn, RunError> {
        if !self.fits() {
            return Err(RunError::Memory { limit: self.memory_limit });
        }
        let Self { dictionary, offsets, codes, values, present, .. } = self;
        let keys =
            wire::TextListColumn { dictionary: dictionary.finish(), offsets, codes, present };
        Ok(wire::NumberMapColumn { keys, values })
    }

    fn fits(&self) -> bool {
        size_of_val(&self.codes[..]) + size_of_val(&self.values[..]) <= self.memory_limit
    }

    fn end_row(&mut self, present: bool) {
        self.offsets.push(self.codes.len() as u32);
        self.present.push(present.into());
    }
}

pub(crate) fn narrow(rows: &[usize]) -> Vec<u32> {
    rows.iter().map(|&row| row as u32).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_guess_does_not_change_a_code() {
        let mut dictionary = Dictionary::default();
        let codes = ["eu", "us", "eu", "us", "us", "", "eu", ""].map(|text| dictionary.code(text));
        assert_eq!(codes, [0, 1, 0, 1, 1, 2, 0, 2]);
        assert_eq!(dictionary.finish().unpack().unwrap(), ["eu", "us", ""]);
    }

    #[test]
    fn a_column_stops_growing_once_it_cannot_fit() {
        let tags = ["a".into(), "b".into()];
        let column = |rows| {
            let mut column = Ragged::new(rows, 16);
            (0..rows).for_each(|_| column.push_list(Some(&tags)));
            column
        };
        assert_eq!(column(2).into_lists().unwrap().codes, [0, 1, 0, 1]);
        assert_eq!(column(1_000).codes.len(), 6);
        assert_eq!(column(3).into_lists().unwrap_err(), RunError::Memory { limit: 16 });
    }
}
