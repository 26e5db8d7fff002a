//! The table in a CSV file or a workbook: its header found, and the clutter around it left out.
//! Nothing here knows what the columns mean.

mod delimited;
pub(crate) mod ids;
pub(crate) mod lookalikes;
pub(crate) mod numbers;
pub(crate) mod times;
mod workbook;

use std::borrow::Cow;

pub(crate) use delimited::from_text;
use jiff::civil::DateTime;
use matchwright_model::Invalid;
pub(crate) use workbook::from_xlsx;

use crate::error::ReadError;

/// How far down the header may be, in rows that are not empty.
const HEADER_SEARCH_ROWS: usize = 100;
const MAX_COLUMNS: usize = 1_000;
const MAX_CELLS: usize = 50_000_000;

/// The kind of table that a reader expects, and the words for its messages.
pub(crate) struct Layout<'a> {
    pub(crate) is_header: &'a dyn Fn(&[Cell]) -> bool,
    /// Completes "a header with".
    pub(crate) header: &'a str,
    /// How to write a header, for a file that has none.
    pub(crate) advice: &'a str,
    /// What each row stands for, in the plural, as in "players".
    pub(crate) rows: &'a str,
    /// Completes "it has no".
    pub(crate) contents: &'a str,
}

impl Layout<'_> {
    pub(crate) fn empty(&self) -> ReadError {
        ReadError::new(format!("it has no {}", self.contents))
    }

    fn heads(&self, row: &Row) -> bool {
        (self.is_header)(&row.cells)
    }

    fn no_header(&self, first_row: Option<&Row>) -> ReadError {
        let Some(row) = first_row else {
            return self.empty();
        };
        let cells: Vec<_> = row.cells.iter().take(10).map(Cell::text).collect();
        ReadError::new(format!(
            "no row is a header with {}; row {} starts {}. {}",
            self.header,
            row.number,
            Invalid::quote(&cells.join(",")),
            self.advice,
        ))
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) enum Cell {
    #[default]
    Empty,
    /// Trimmed, and never empty.
    Text(String),
    /// Numbers and dates come only from workbooks, which know their cells' types.
    Number(f64),
    Date(DateTime),
}

impl Cell {
    fn of_text(text: &str) -> Self {
        match text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'))
        {
            "" => Self::Empty,
            text => Self::Text(text.into()),
        }
    }

    pub(crate) fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Empty => "".into(),
            Self::Text(text) => text.into(),
            Self::Number(number) => number.to_string().into(),
            Self::Date(date) => date.to_string().into(),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::Empty
    }

    /// Whether it is the header of the column `id`.
    pub(crate) fn names_id(&self) -> bool {
        let letters = self.text().replace([' ', '_', '-'], "");
        ["id", "ticketid"].iter().any(|name| letters.eq_ignore_ascii_case(name))
    }
}

#[derive(Debug)]
pub(crate) struct Row {
    /// As an editor or a spreadsheet shows it.
    pub(crate) number: usize,
    cells: Vec<Cell>,
}

impl Row {
    pub(crate) fn cells(&self) -> &[Cell] {
        &self.cells
    }

    pub(crate) fn cell(&self, column: usize) -> &Cell {
        self.cells.get(column).unwrap_or(&Cell::Empty)
    }

    fn is_empty(&self) -> bool {
        self.cells.iter().all(Cell::is_empty)
    }

    /// Up to the last cell that has something in it.
    fn width(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }
}

#[derive(Debug)]
pub(crate) struct Sheet {
    pub(crate) header: Row,
    /// Without the empty rows.
    pub(crate) rows: Vec<Row>,
    /// Whether `1.500` may be taken for a decimal when no other number settles it.
    pub(crate) presume_decimal_point: bool,
}

impl Sheet {
    /// `None` when no row near the top is a header. No row of `rows` is empty.
    fn find(mut rows: Vec<Row>, layout: &Layout<'_>, notes: &mut Vec<String>) -> Option<Self> {
        let above = rows.iter().take(HEADER_SEARCH_ROWS).position(|row| layout.heads(row))?;
        let header = rows.drain(..=above).next_back()?;
        if above > 0 {
            notes
                .push(format!("the header is row {}; what is above it was skipped", header.number));
        }
        // Exports that were joined end to end each bring their header along.
        let repeats: Vec<_> = rows.extract_if(.., |row| row.cells == header.cells).collect();
        if let Some(first) = repeats.first() {
            notes.push(format!(
                "the header comes again in row {}; every repeat was skipped",
                first.number
            ));
        }
        Some(Self { header, rows, presume_decimal_point: true })
    }

    pub(crate) fn column(&self, column: usize) -> impl Iterator<Item = (&Row, &Cell)> + Clone {
        self.rows.iter().map(move |row| (row, row.cell(column)))
    }

    pub(crate) fn width(&self) -> usize {
        self.rows.iter().chain([&self.header]).map(Row::width).max().unwrap_or(0)
    }

    pub(crate) fn mistake(&self, row: &Row, column: usize, problem: impl AsRef<str>) -> ReadError {
        let name = match self.header.cell(column) {
            Cell::Empty => column_letters(column),
            name => Invalid::quote(&name.text()),
        };
        ReadError::new(format!("row {}, column {name}: {}", row.number, problem.as_ref()))
    }
}

/// As a spreadsheet names it: A to Z, then AA.
pub(crate) fn column_letters(column: usize) -> String {
    let before = (column / 26).checked_sub(1).map(column_letters).unwrap_or_default();
    format!("{before}{}", char::from(b'A' + (column % 26) as u8))
}

/// Counts cells as they are read, so that a huge sheet is refused before it fills the memory.
#[derive(Default)]
struct Budget(usize);

impl Budget {
    fn spend(&mut self, row: usize, width: usize, cells: usize) -> Result<(), ReadError> {
        self.0 += cells;
        let limit = if width > MAX_COLUMNS {
            format!("{MAX_COLUMNS} columns; remove some")
        } else if self.0 > MAX_CELLS {
            format!("{MAX_CELLS} cells; split the file")
        } else {
            return Ok(());
        };
        Err(ReadError::new(format!("row {row}: the table is over the limit of {limit}")))
    }
}
