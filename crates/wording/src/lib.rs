//! Numbers, lists and aligned columns, as commands and reports print them.
//!
//! Part of Matchwright's binaries. It has no stable API.

pub mod names;

use indicatif::BinaryBytes;
use matchwright_model::printable;
use unicode_width::UnicodeWidthStr;

/// Indented lines in aligned columns. Cells may hold anyone's text.
pub fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    /// One long cell should not push every other row's columns off the screen.
    const MAX_ALIGNED: usize = 72;

    let rows: Vec<_> =
        rows.into_iter().map(|row| row.map(|cell| printable(&cell).into_owned())).collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].width().min(MAX_ALIGNED)).max().unwrap_or(0)
    });
    let mut text = String::new();
    for row in &rows {
        let cells = row.iter().zip(widths).map(|(cell, width)| {
            format!("  {cell}{}", " ".repeat(width.saturating_sub(cell.width())))
        });
        text += cells.collect::<String>().trim_end();
        text.push('\n');
    }
    text
}

/// As in `12,345`.
pub fn grouped(count: impl TryInto<u64>) -> String {
    indicatif::HumanCount(count.try_into().unwrap_or(u64::MAX)).to_string()
}

/// As in `1 match` or `2,000 matches`.
pub fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{} {}", grouped(count), if count == 1 { one } else { many })
}

/// With up to three decimals.
pub fn number(number: f64) -> String {
    if number.abs() < 1e15 {
        ((number * 1e3).round() / 1e3 + 0.0).to_string()
    } else {
        format!("{number:e}")
    }
}

/// To a tenth, as in `12.5 s`.
pub fn seconds(seconds: f64) -> String {
    format!("{} s", number((seconds * 10.0).round() / 10.0))
}

pub fn size(bytes: impl TryInto<u64>) -> String {
    BinaryBytes(bytes.try_into().unwrap_or(u64::MAX)).to_string()
}

/// Without the empty ones.
pub fn joined(parts: impl IntoIterator<Item = String>, separator: &str) -> String {
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(separator)
}

/// As in `level 12, rating 1500`.
pub fn numbers<'a>(named: impl IntoIterator<Item = (&'a String, &'a f64)>) -> String {
    joined(named.into_iter().map(|(name, value)| format!("{name} {}", number(*value))), ", ")
}

/// `text` after a label, or nothing if it is empty.
pub fn labelled(label: &str, text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("{label} {text}") }
}

/// As in "a, b and c".
pub fn listed(items: &[String]) -> String {
    match items {
        [others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => items.concat(),
    }
}
