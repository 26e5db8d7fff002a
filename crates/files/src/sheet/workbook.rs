//! XLSX.

use std::io::Cursor;

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Style, Xlsx, XlsxError};
use jiff::civil::DateTime;
use matchwright_model::Invalid;

use super::{Budget, Cell, Layout, Row, Sheet, column_letters};
use crate::error::ReadError;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

const SECONDS_A_DAY: f64 = 86_400.0;
/// Text counts towards the limit on cells too, since many cells can share one long string.
const BYTES_A_CELL: usize = 32;

/// The first visible sheet that has a header.
pub(crate) fn from_xlsx(
    bytes: &[u8],
    layout: &Layout<'_>,
    notes: &mut Vec<String>,
) -> Result<Sheet, ReadError> {
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?;
    let sheets = workbook.sheets_metadata().iter();
    let visible =
        sheets.filter(|it| it.visible == SheetVisible::Visible && it.typ == SheetType::WorkSheet);
    let names: Vec<_> = visible.map(|sheet| sheet.name.clone()).collect();

    let mut failure = None;
    for name in &names {
        let rows = rows(&mut workbook, name)?;
        failure = failure.or_else(|| rows.first().map(|first| layout.no_header(Some(first))));
        let Some(sheet) = Sheet::find(rows, layout, notes) else {
            continue;
        };
        check_formulas(&mut workbook, name, &sheet)?;
        if names.len() > 1 {
            notes.push(format!(
                "only the sheet {} was read, of {}",
                Invalid::quote(name),
                names.len()
            ));
        }
        return Ok(sheet);
    }
    Err(failure.unwrap_or_else(|| layout.empty()))
}

fn unreadable(error: XlsxError) -> ReadError {
    ReadError::new(format!(
        "it is not a whole XLSX workbook ({error}); save it again as .xlsx or .csv"
    ))
}

/// Cell by cell, because one stray cell far away would make a whole range enormous.
fn rows(workbook: &mut Workbook<'_>, name: &str) -> Result<Vec<Row>, ReadError> {
    let mut reader = workbook.worksheet_cells_reader(name).map_err(unreadable)?;
    let (mut rows, mut budget) = (Vec::<Row>::new(), Budget::default());
    while let Some((found, style)) = reader.next_cell_with_style_id().map_err(unreadable)? {
        let cell = cell(found.get_value(), reader.styles().get(style));
        if cell.is_empty() {
            continue;
        }
        let (number, column) =
            (found.get_position().0 as usize + 1, found.get_position().1 as usize);
        let mut row =
            rows.pop_if(|last| last.number == number).unwrap_or(Row { number, cells: Vec::new() });
        let width = row.cells.len().max(column + 1);
        let text_bytes = if let Cell::Text(text) = &cell { text.len() } else { 0 };
        budget.spend(number, width, width - row.cells.len() + text_bytes / BYTES_A_CELL)?;
        row.cells.resize(width, Cell::Empty);
        row.cells[column] = cell;
        rows.push(row);
    }
    Ok(rows)
}

fn cell(value: &DataRef<'_>, style: Option<&Style>) -> Cell {
    match value {
        DataRef::Empty => Cell::Empty,
        DataRef::Int(number) => shown_number(*number as f64, style),
        DataRef::Float(number) => shown_number(*number, style),
        DataRef::Bool(flag) => Cell::Text(flag.to_string()),
        DataRef::SharedString(text) => Cell::of_text(text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            Cell::of_text(text)
        }
        DataRef::DateTime(time) => date_or_clock(time),
        DataRef::Error(error) => Cell::Text(error.to_string()),
    }
}

/// Under the format `000`, the number 7 is what its author knows as `007`.
fn shown_number(number: f64, style: Option<&Style>) -> Cell {
    let format =
        style.and_then(|style| style.number_format.as_ref()).map_or("", |it| &it.format_code);
    if format.len() > 1 && format.bytes().all(|byte| byte == b'0') && number.fract() == 0.0 {
        return Cell::Text(format!("{number:0>digits$}", digits = format.len().min(64)));
    }
    Cell::Number(number)
}

/// A time with no date becomes the text that a CSV would have for it.
fn date_or_clock(time: &ExcelDateTime) -> Cell {
    if time.is_duration() || time.as_f64() < 1.0 {
        let millis = (time.as_f64() * SECONDS_A_DAY * 1_000.0).round() as i64;
        let (hours, minutes, seconds) = (millis / 3_600_000, millis / 60_000 % 60, millis % 60_000);
        return Cell::Text(format!("{hours}:{minutes:02}:{:06.3}", seconds as f64 / 1_000.0));
    }
    let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
    let [month, day, hour, minute, second] =
        [month, day, hour, minute, second].map(|part| part as i8);
    DateTime::new(year as i16, month, day, hour, minute, second, i32::from(milli) * 1_000_000)
        .map_or_else(|_| Cell::Text("#DATE!".into()), Cell::Date)
}

/// A workbook that a script wrote may hold formulas that nothing has calculated. They read as empty.
fn check_formulas(workbook: &mut Workbook<'_>, name: &str, sheet: &Sheet) -> Result<(), ReadError> {
    let mut reader = workbook.worksheet_cells_reader(name).map_err(unreadable)?;
    while let Some(cell) = reader.next_cell_with_formula().map_err(unreadable)? {
        let (row, column) = (cell.pos.0 as usize + 1, cell.pos.1 as usize);
        if cell.formula.is_some() && cell.value == DataRef::Empty && row > sheet.header.number {
            return Err(ReadError::new(format!(
                "row {row}, column {}: its formula has no saved result; open the workbook in a spreadsheet and save it",
                column_letters(column)
            )));
        }
    }
    Ok(())
}
