//! `PC` and `pc` are two platforms to a function, and almost never to the file's author.

use std::collections::HashMap;

use matchwright_model::Invalid;
use unicode_normalization::UnicodeNormalization;

use super::{Sheet, ids::items};

/// A text without what depends only on how it was typed.
pub(crate) fn folded(text: &str) -> String {
    text.trim_end_matches('.').nfkc().collect::<String>().to_lowercase()
}

/// A note on the first two texts of some columns that differ only in how they were typed.
pub(crate) fn note(sheet: &Sheet, columns: &[usize]) -> Option<String> {
    let mut seen = HashMap::new();
    for (row, &column) in sheet.rows.iter().flat_map(|row| columns.iter().map(move |it| (row, it)))
    {
        for text in items(row.cell(column)) {
            let (first_row, first) =
                seen.entry(folded(&text)).or_insert_with(|| (row.number, text.clone()));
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
