//! CSV, with whichever separator makes sense of the header.

use std::io::Read;

use super::{Budget, Cell, HEADER_SEARCH_ROWS, Layout, Row, Sheet};
use crate::error::ReadError;

/// In order of preference.
const SEPARATORS: [u8; 4] = *b",;\t|";

/// Appended to the text to detect an unclosed quote, which the csv crate accepts silently. If this
/// does not come back as a row of its own, an open quote has swallowed it.
const END_MARK: &str = "\n\u{1}";

/// Lines in `text` end in `\n` alone.
pub(crate) fn from_text(
    text: &str,
    layout: &Layout<'_>,
    notes: &mut Vec<String>,
) -> Result<Sheet, ReadError> {
    let header_width = |&separator: &u8| {
        rows(text, separator)
            .take(HEADER_SEARCH_ROWS)
            .find(|row| layout.heads(row))
            .map(|row| row.width())
    };
    let separator = SEPARATORS.into_iter().rev().max_by_key(header_width).unwrap_or(b',');

    let (mut all, mut budget) = (Vec::new(), Budget::default());
    for row in rows(text, separator) {
        budget.spend(row.number, row.width(), row.cells.len())?;
        all.push(row);
    }
    if let Some(last) = all.pop().filter(|last| last.cells != [Cell::of_text(END_MARK)]) {
        return Err(unclosed_quote(&last));
    }
    let no_header = layout.no_header(all.first());
    let sheet = Sheet::find(all, layout, notes).ok_or(no_header)?;
    sheet.rows.iter().try_for_each(|row| check_shape(row, &sheet.header, separator, layout))?;
    // Where fields are not split by commas, it is often because numbers have them.
    Ok(Sheet { presume_decimal_point: separator == b',', ..sheet })
}

/// The rows that are not empty, and then the end mark.
fn rows(text: &str, separator: u8) -> impl Iterator<Item = Row> {
    let mut builder = csv::ReaderBuilder::new();
    let builder = builder.delimiter(separator).has_headers(false).flexible(true);
    // Reading valid UTF-8 from memory, into rows of any length, cannot fail.
    let records =
        builder.from_reader(text.as_bytes().chain(END_MARK.as_bytes())).into_records().flatten();
    let rows = records.map(|record| {
        // A record's position is that of the blank lines before it.
        let number = record.position().map_or(0, |at| {
            let blank = text.bytes().skip(at.byte() as usize).take_while(|&byte| byte == b'\n');
            at.line() as usize + blank.count()
        });
        Row { number, cells: record.iter().map(cell).collect() }
    });
    rows.filter(|row| !row.is_empty() && !is_code_fence(row))
}

/// After `, ` the csv crate takes quotes for part of the text.
fn cell(field: &str) -> Cell {
    let padded = field.strip_prefix(' ').map(str::trim);
    Cell::of_text(
        padded.and_then(|text| text.strip_prefix('"')?.strip_suffix('"')).unwrap_or(field),
    )
}

fn is_code_fence(row: &Row) -> bool {
    row.cells.len() == 1 && row.cell(0).text().starts_with("```")
}

/// With a cell too few or too many, the values after it are under the wrong names.
fn check_shape(
    row: &Row,
    header: &Row,
    separator: u8,
    layout: &Layout<'_>,
) -> Result<(), ReadError> {
    let (found, wanted, separator) = (row.cells.len(), header.width(), char::from(separator));
    let holds_a_row = |cell: &Cell| {
        let text = cell.text();
        text.contains('\n') && text.matches(separator).count() + 1 >= wanted
    };
    let advice = if row.cells.iter().any(holds_a_row) {
        return Err(unclosed_quote(row));
    } else if found < wanted {
        format!(
            "keep a {separator:?} for each empty cell, and remove lines that are not {}",
            layout.rows
        )
    } else if row.width() > header.cells.len() {
        format!("put a value that has a {separator:?} in double quotes")
    } else {
        return Ok(());
    };
    let cells = if found == 1 { "cell" } else { "cells" };
    Err(ReadError::new(format!(
        "row {}: it has {found} {cells} and the header has {wanted}; {advice}",
        row.number
    )))
}

fn unclosed_quote(row: &Row) -> ReadError {
    let problem =
        "a double quote opens a cell and is not closed on that row; close it or remove it";
    ReadError::new(format!("row {}: {problem}", row.number))
}
