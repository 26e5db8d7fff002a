//! What commands print on standard output.

use std::io::{self, Write};

use matchwright_service::text::printable;
use unicode_width::UnicodeWidthStr;

/// A reader that has left, as `head` does, is no failure.
pub(crate) fn print(text: &str) -> io::Result<()> {
    match writeln!(io::stdout(), "{}", text.trim_end()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

/// Indented lines in aligned columns. Cells may hold anyone's text.
pub(crate) fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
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
pub(crate) fn grouped(count: impl TryInto<u64>) -> String {
    indicatif::HumanCount(count.try_into().unwrap_or(u64::MAX)).to_string()
}

/// As in `1 match` or `2,000 matches`.
pub(crate) fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{} {}", grouped(count), if count == 1 { one } else { many })
}
