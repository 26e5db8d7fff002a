//! One attribute of every row of a table. Like a slice, each panics on a row past its end.

use std::ops::{Index, Range};

use crate::wire;

#[inline]
pub(crate) fn span(offsets: &[u32], row: usize) -> Range<usize> {
    offsets[row] as usize..offsets[row + 1] as usize
}

/// A list of strings: ids, or the distinct texts of a column. Index it like a slice.
#[derive(Debug, Clone)]
pub struct Strings {
    text: String,
    offsets: Vec<u32>,
}

impl Strings {
    pub(crate) fn new(strings: wire::Strings) -> Self {
        let text = String::from_utf8(strings.utf8).expect("the host sends UTF-8");
        Self { text, offsets: strings.offsets }
    }

    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.len()).map(|place| &self[place])
    }

    /// Where `text` is, by a scan. In a dictionary that is its code.
    pub fn position(&self, text: &str) -> Option<usize> {
        self.iter().position(|known| known == text)
    }
}

impl Index<usize> for Strings {
    type Output = str;

    #[inline]
    fn index(&self, place: usize) -> &str {
        &self.text[span(&self.offsets, place)]
    }
}

/// A number for each row that has one.
#[derive(Debug, Clone)]
pub struct Numbers(pub(crate) wire::NumberColumn);

impl Numbers {
    /// The number may be NaN or infinite.
    #[inline]
    pub fn get(&self, row: usize) -> Option<f64> {
        (self.0.present[row] != 0).then(|| self.0.values[row])
    }

    /// The number, unless it is missing, NaN or infinite.
    #[inline]
    pub fn finite(&self, row: usize) -> Option<f64> {
        self.get(row).filter(|number| number.is_finite())
    }

    /// Whether any row has a number.
    pub fn any(&self) -> bool {
        self.0.present.contains(&1)
    }

    pub(crate) fn all(&self) -> bool {
        !self.0.present.contains(&0)
    }

    /// With 0 for the rows that have none.
    pub(crate) fn into_values(self) -> Vec<f64> {
        self.0.values
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Option<f64>> + Clone {
        (0..self.0.present.len()).map(|row| self.get(row))
    }
}

/// A text for each row that has one.
#[derive(Debug, Clone)]
pub struct Texts {
    dictionary: Strings,
    codes: Vec<u32>,
    present: Vec<u8>,
}

impl Texts {
    pub(crate) fn new(column: wire::TextColumn) -> Self {
        let wire::TextColumn { dictionary, codes, present } = column;
        Self { dictionary: Strings::new(dictionary), codes, present }
    }

    #[inline]
    pub fn get(&self, row: usize) -> Option<&str> {
        self.code(row).map(|code| &self.dictionary[code])
    }

    /// The text's place in the dictionary, which is quicker to compare and to group by.
    #[inline]
    pub fn code(&self, row: usize) -> Option<usize> {
        (self.present[row] != 0).then(|| self.codes[row] as usize)
    }

    /// The distinct texts, in the order of their first rows.
    pub fn dictionary(&self) -> &Strings {
        &self.dictionary
    }
}

/// A list of texts for each row. A row without one reads as empty.
#[derive(Debug, Clone)]
pub struct TextLists {
    dictionary: Strings,
    offsets: Vec<u32>,
    codes: Vec<u32>,
    present: Vec<u8>,
}

impl TextLists {
    pub(crate) fn new(column: wire::TextListColumn) -> Self {
        let wire::TextListColumn { dictionary, offsets, codes, present } = column;
        Self { dictionary: Strings::new(dictionary), offsets, codes, present }
    }

    /// Tells an empty list from a missing one.
    #[inline]
    pub fn is_present(&self, row: usize) -> bool {
        self.present[row] != 0
    }

    pub fn get(&self, row: usize) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.codes(row).map(|code| &self.dictionary[code])
    }

    /// The texts' places in the dictionary.
    #[inline]
    pub fn codes(&self, row: usize) -> impl ExactSizeIterator<Item = usize> + Clone {
        self.codes[self.span(row)].iter().map(|&code| code as usize)
    }

    /// The distinct texts, in the order in which they first appear.
    pub fn dictionary(&self) -> &Strings {
        &self.dictionary
    }

    #[inline]
    pub(crate) fn span(&self, row: usize) -> Range<usize> {
        span(&self.offsets, row)
    }
}

/// A map from text to number for each row. A row without one reads as empty.
#[derive(Debug, Clone)]
pub struct NumberMaps {
    keys: TextLists,
    values: Vec<f64>,
}

impl NumberMaps {
    pub(crate) fn new(column: wire::NumberMapColumn) -> Self {
        Self { keys: TextLists::new(column.keys), values: column.values }
    }

    /// Each row's keys, sorted.
    pub fn keys(&self) -> &TextLists {
        &self.keys
    }

    /// A row's values, in the order of its keys.
    #[inline]
    pub fn values(&self, row: usize) -> &[f64] {
        &self.values[self.keys.span(row)]
    }

    pub fn get(&self, row: usize, key: &str) -> Option<f64> {
        self.entries(row).find_map(|(known, value)| (known == key).then_some(value))
    }

    pub fn entries(&self, row: usize) -> impl ExactSizeIterator<Item = (&str, f64)> + Clone {
        self.keys.get(row).zip(self.values(row).iter().copied())
    }
}

/// A list of row numbers for each row.
#[derive(Debug, Clone)]
pub struct RowLists {
    offsets: Vec<u32>,
    rows: Vec<usize>,
}

impl RowLists {
    pub(crate) fn new(lists: wire::RowLists) -> Self {
        Self { offsets: lists.offsets, rows: widen(lists.rows) }
    }

    #[inline]
    pub fn get(&self, row: usize) -> &[usize] {
        &self.rows[span(&self.offsets, row)]
    }

    /// Every row's list, end to end.
    pub fn all(&self) -> &[usize] {
        &self.rows
    }
}

pub(crate) fn widen(rows: Vec<u32>) -> Vec<usize> {
    rows.into_iter().map(|row| row as usize).collect()
}

pub(crate) fn flags(mask: Vec<u8>) -> Vec<bool> {
    mask.into_iter().map(|flag| flag != 0).collect()
}

/// Seconds from each time until `now`, never negative.
pub(crate) fn waits(now: i64, create_times: Vec<i64>) -> Vec<f64> {
    create_times.into_iter().map(|time| now.saturating_sub(time).max(0) as f64 / 1e6).collect()
}
