//! The column `joined`: seconds, times of day, or timestamps.

use matchwright_model::Time;

use crate::{
    error::ReadError,
    sheet::{
        Sheet,
        numbers::{self, Marks},
        times::{self, Order, from_seconds, refuse},
    },
};

const FORMS: &str = "write seconds, or a time such as 2030-01-31 09:30:00";

/// The year 5138. A larger number is most likely a Unix time in milliseconds.
const MAX_SECONDS: f64 = 1e11;
/// The years 2000 to 2099, as spreadsheets count days.
const DAY_NUMBERS: std::ops::Range<f64> = 36_526.0..73_051.0;

#[derive(Default)]
pub(super) struct Joined {
    /// Row by row.
    pub(super) times: Vec<Option<Time>>,
    pub(super) are_timestamps: bool,
}

pub(super) fn read(sheet: &Sheet, column: usize, marks: Marks) -> Result<Joined, ReadError> {
    let mut filled = sheet.column(column).map(|(_, cell)| cell).filter(|cell| !cell.is_empty());
    if filled.next().is_none_or(numbers::is_number) {
        return Ok(Joined { times: seconds(sheet, column, marks)?, are_timestamps: false });
    }
    // Only the time between tickets matters, so one day's file needs no choice of day and month.
    let times = times::read(sheet, column, FORMS, Order::Relative)?;
    Ok(Joined { times, are_timestamps: true })
}

fn seconds(sheet: &Sheet, column: usize, marks: Marks) -> Result<Vec<Option<Time>>, ReadError> {
    let numbers = numbers::read_column(
        sheet,
        column,
        marks,
        "give seconds in every row, or a timestamp in every row",
    )?;
    let given =
        || sheet.rows.iter().zip(&numbers).filter_map(|(row, number)| Some((row, (*number)?)));
    if let Some((row, _)) =
        given().find(|(_, number)| number.is_nan() || number.abs() >= MAX_SECONDS)
    {
        return Err(refuse(
            sheet,
            row,
            column,
            &format!("is not a possible number of seconds; {FORMS}, and not milliseconds"),
        ));
    }
    // A spreadsheet's dates, saved as numbers, would pass for seconds that lie very close together.
    let (least, most) =
        given().fold((f64::MAX, f64::MIN), |(least, most), (_, n)| (least.min(n), most.max(n)));
    if DAY_NUMBERS.contains(&least)
        && most - least < 31.0
        && let Some((row, _)) =
            given().find(|(_, number)| (number * 1e3 - (number * 1e3).round()).abs() > 1e-4)
    {
        return Err(refuse(
            sheet,
            row,
            column,
            &format!("looks like a spreadsheet's day number; {FORMS}"),
        ));
    }
    Ok(numbers.iter().map(|number| number.map(from_seconds)).collect())
}
