//! Cells that hold ids.

use matchwright_model::Invalid;

use super::{Cell, Row, Sheet, numbers};
use crate::error::ReadError;

const SUMMARY_IDS: [&str; 6] = ["total", "totals", "grand total", "sum", "average", "mean"];

pub(crate) fn check_not_totals(sheet: &Sheet, row: &Row, column: usize) -> Result<(), ReadError> {
    let is_last = sheet.rows.last().is_some_and(|last| last.number == row.number);
    if is_last
        && SUMMARY_IDS.contains(&row.cell(column).text().to_lowercase().trim_end_matches(':'))
    {
        let problem = "this looks like a row of totals, not a player; remove it";
        return Err(sheet.mistake(row, column, problem));
    }
    Ok(())
}

/// Spreadsheets round long numbers and turn `3-4` into a date, and ids that differed may then not.
pub(crate) fn check_id(sheet: &Sheet, row: &Row, column: usize) -> Result<(), ReadError> {
    let cell = row.cell(column);
    let mangled = match cell {
        Cell::Number(number) => number.abs() >= 1e15,
        Cell::Text(text) => {
            text.starts_with('#') && text.ends_with(['!', '?'])
                || text == "#N/A"
                || (text.contains("E+") && numbers::is_number(cell))
        }
        Cell::Date(_) => true,
        Cell::Empty => false,
    };
    if !mangled {
        return Ok(());
    }
    let id = Invalid::quote(&cell.text());
    Err(sheet.mistake(row, column, format!("the spreadsheet has turned this id into {id}; format the column as text and enter it again")))
}

/// Whether the id is the same after a trip through a spreadsheet's cell and the checks above.
pub(crate) fn is_plain(id: &str) -> bool {
    Cell::of_text(id).text() == id
        && !id.starts_with(['=', '+', '-', '@', '#', '`'])
        && !id.contains(char::is_control)
        && !id.contains("E+")
        && !SUMMARY_IDS.contains(&id.to_lowercase().trim_end_matches(':'))
}

pub(crate) fn items(cell: &Cell) -> Vec<String> {
    cell.text().split('|').map(str::trim).filter(|item| !item.is_empty()).map(Into::into).collect()
}
