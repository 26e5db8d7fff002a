//! A sheet whose columns are known, and the kinds of value in them.

use std::{collections::BTreeMap, ops::RangeInclusive};

use jiff::civil::DateTime;
use matchwright_model::{Invalid, Time, limits};

use super::{Column, columns::plain, extras};
use crate::{
    error::ReadError,
    sheet::{
        Cell, Row, Sheet, ids, lookalikes,
        numbers::{self, Marks},
        times::{self, Order},
    },
};

const DATE_FORMS: &str = "write dates as 2030-01-31, with or without a time of day";

/// The years 1973 to 5138 as Unix seconds.
const UNIX_SECONDS: std::ops::Range<f64> = 1e8..1e11;

/// The years that a date without separators may have. Read as Unix milliseconds, the same digits
/// would fall in 1975 or 1976, so the two forms do not clash in practice.
const YEARS: RangeInclusive<i16> = 1800..=2199;

const PLAYERS: [Column; 5] =
    [Column::Player, Column::First, Column::Second, Column::Winner, Column::Loser];

/// Columns whose numbers are spelt alike.
const NUMERIC: [Column; 3] = [Column::Rating, Column::Rd, Column::Volatility];

pub(super) struct RatingSheet<'a> {
    pub(super) sheet: &'a Sheet,
    places: BTreeMap<Column, usize>,
}

impl<'a> RatingSheet<'a> {
    pub(super) fn new(
        sheet: &'a Sheet,
        places: BTreeMap<Column, usize>,
        notes: &mut Vec<String>,
    ) -> Result<Self, ReadError> {
        let header = sheet.header.cells();
        let mut unread = Vec::new();
        for (place, cell) in header.iter().enumerate().filter(|(_, cell)| !cell.is_empty()) {
            let same_name = |used: &&usize| plain(&header[**used].text()) == plain(&cell.text());
            match places.values().find(same_name) {
                None => unread.push(Invalid::quote(&cell.text())),
                Some(&used) if used == place => {}
                Some(_) => {
                    let problem = "an earlier column has that name; rename or remove one";
                    return Err(sheet.mistake(&sheet.header, place, problem));
                }
            }
        }
        if !unread.is_empty() {
            notes.push(format!("these columns were not read: {}", unread.join(", ")));
        }
        let table = Self { sheet, places };
        notes.extend(lookalikes::note(sheet, &table.places_of(&PLAYERS)));
        Ok(table)
    }

    /// Refuses unread columns that hold further players of a match.
    pub(super) fn check_no_more_sides(&self) -> Result<(), ReadError> {
        let header = &self.sheet.header;
        let name = |place| header.cell(place).text().into_owned();
        let sides = Vec::from_iter(self.places_of(&PLAYERS).into_iter().map(name));
        let extra = (0..header.cells().len()).filter(|place| {
            !self.places.values().any(|read| read == place)
                && extras::names_another_side(&name(*place), &sides)
                && self.sheet.column(*place).any(|(_, cell)| !cell.is_empty())
        });
        let extra = Vec::from_iter(extra.map(|place| Invalid::quote(&name(place))));
        if extra.is_empty() {
            return Ok(());
        }
        Err(ReadError::new(format!(
            "row {}: more players seem to be in {}, and nothing says who played with whom; write \
             each team in one cell, as ann|bob, or give each player a row under \
             match,team,player,rank. If they are not players, remove those columns",
            header.number,
            extra.join(", ")
        )))
    }

    fn places_of(&self, columns: &[Column]) -> Vec<usize> {
        columns.iter().filter_map(|column| self.places.get(column).copied()).collect()
    }

    /// Past every row's end for a column that the file lacks.
    fn place(&self, column: Column) -> usize {
        self.places.get(&column).copied().unwrap_or(usize::MAX)
    }

    pub(super) fn cell(&self, row: &'a Row, column: Column) -> &'a Cell {
        row.cell(self.place(column))
    }

    /// `problem` follows the cell's text.
    pub(super) fn refuse(&self, row: &Row, column: Column, problem: &str) -> ReadError {
        match row.cell(self.place(column)) {
            Cell::Empty => self.missing(row, column),
            _ => times::refuse(self.sheet, row, self.place(column), problem),
        }
    }

    pub(super) fn missing(&self, row: &Row, column: Column) -> ReadError {
        self.mistake(row, column, "is empty; fill it in, or remove the row")
    }

    pub(super) fn mistake(&self, row: &Row, column: Column, problem: &str) -> ReadError {
        self.sheet.mistake(row, self.place(column), problem)
    }

    pub(super) fn id(&self, row: &'a Row, column: Column) -> Result<String, ReadError> {
        self.checked_id(row, column, self.cell(row, column).text().into_owned())
    }

    /// An export quotes the ids that would not be read as they are.
    pub(super) fn player(&self, row: &'a Row) -> Result<String, ReadError> {
        let text = self.cell(row, Column::Player).text();
        let is_quoted = text.starts_with('"') && self.cell(row, Column::Quoted).text() == "1";
        if !is_quoted {
            return self.id(row, Column::Player);
        }
        let id = serde_json::from_str::<String>(&text).ok();
        id.filter(|id| (1..=limits::ID_BYTES).contains(&id.len())).ok_or_else(|| {
            self.refuse(row, Column::Player, "is not an id as a JSON string; empty the cell quoted")
        })
    }

    /// A team, with `|` between its players.
    pub(super) fn ids(&self, row: &'a Row, column: Column) -> Result<Vec<String>, ReadError> {
        let ids = ids::items(self.cell(row, column));
        if ids.is_empty() {
            return Err(self.missing(row, column));
        }
        ids.into_iter().map(|id| self.checked_id(row, column, id)).collect()
    }

    fn checked_id(&self, row: &Row, column: Column, id: String) -> Result<String, ReadError> {
        ids::check_not_totals(self.sheet, row, self.place(column))?;
        ids::check_id(self.sheet, row, self.place(column))?;
        if !(1..=limits::ID_BYTES).contains(&id.len()) {
            let problem =
                format!("is too long for an id, which has up to {} bytes", limits::ID_BYTES);
            return Err(self.refuse(row, column, &problem));
        }
        if id.contains(char::is_control) {
            let problem = "has a line break or another control character; remove it";
            return Err(self.refuse(row, column, problem));
        }
        Ok(id)
    }

    /// Row by row.
    pub(super) fn numbers(
        &self,
        column: Column,
        range: RangeInclusive<f64>,
    ) -> Result<Vec<Option<f64>>, ReadError> {
        let marks = Marks::in_columns(self.sheet, &self.places_of(&NUMERIC));
        let numbers = numbers::read_column(self.sheet, self.place(column), marks, "correct it")?;
        let mut given = self.sheet.rows.iter().zip(&numbers);
        match given.find(|(_, number)| number.is_some_and(|it| !range.contains(&it))) {
            Some((row, _)) => {
                let problem = format!("is not from {} to {}", range.start(), range.end());
                Err(self.refuse(row, column, &problem))
            }
            None => Ok(numbers),
        }
    }

    pub(super) fn counts(&self, column: Column) -> Result<Vec<Option<u32>>, ReadError> {
        let count = |row| {
            let cell = self.cell(row, column);
            let count = || {
                numbers::count(cell)
                    .ok_or_else(|| self.refuse(row, column, "is not a whole number"))
            };
            (!cell.is_empty()).then(count).transpose()
        };
        self.sheet.rows.iter().map(count).collect()
    }

    /// Row by row.
    pub(super) fn dates(&self) -> Result<Vec<Option<Time>>, ReadError> {
        let place = self.place(Column::Date);
        let first = self.sheet.column(place).find(|(_, cell)| !cell.is_empty());
        let Some((first_row, first)) = first else {
            return Ok(vec![None; self.sheet.rows.len()]);
        };
        let not_a_date =
            |row| self.refuse(row, Column::Date, &format!("is not a date; {DATE_FORMS}"));
        if !numbers::is_number(first) {
            if times::time_of_day(&first.text()).is_some() {
                return Err(not_a_date(first_row));
            }
            return times::read(self.sheet, place, DATE_FORMS, Order::Absolute);
        }
        let number = |cell: &Cell| cell.text().parse().unwrap_or(f64::NAN);
        let read = if run_together(number(first)).is_some() { run_together } else { unix_time };
        let time = |(row, cell): (&'a Row, &Cell)| {
            (!cell.is_empty())
                .then(|| read(number(cell)).ok_or_else(|| not_a_date(row)))
                .transpose()
        };
        self.sheet.column(place).map(time).collect()
    }
}

/// In seconds or milliseconds.
fn unix_time(number: f64) -> Option<Time> {
    [number, number / 1e3].into_iter().find(|it| UNIX_SECONDS.contains(it)).map(times::from_seconds)
}

/// As 20300131, 203001311745 or 20300131174500.
fn run_together(number: f64) -> Option<Time> {
    let digits = Some(number.to_string()).filter(|digits| [8, 12, 14].contains(&digits.len()))?;
    let date = DateTime::strptime("%Y%m%d%H%M%S", format!("{digits:0<14}")).ok()?;
    times::in_utc(date).filter(|_| YEARS.contains(&date.year()))
}
