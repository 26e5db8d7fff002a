//! `PC` and `pc` are two platforms to a function, and almost never to the file's author.

use std::collections::HashMap;

use matchwright_model::Invalid;
use unicode_normalization::UnicodeNormalization;

use super::cells::items;
use crate::sheet::Sheet;

/// A note on the first two texts of a column that differ only in how they were typed.
pub(super) fn note(sheet: &Sheet, column: usize) -> Option<String> {
    let mut seen = HashMap::new();
    for (row, cell) in sheet.column(column) {
        for text in items(cell) {
            let plain = text.trim_end_matches('.').nfkc().collect::<String>().to_lowercase();
            let (first_row, first) =
                seen.entry(plain).or_insert_with(|| (row.number, text.clone()));
            if *first != text {
                let [name, first, text] =
                    [&*sheet.header.cell(column).text(), first, &text].map(Invalid::quote);
                let row = row.number;
                return Some(format!(
                    "in column {name}, {first} (row {first_row}) and {text} (row {row}) count as different"
                ));
            }
        }
    }
    None
}
