//! The column `joined`: seconds, times of day, or timestamps.

use std::time::Duration;

use jiff::{Timestamp, civil::DateTime, tz::Offset};
use matchwright_model::{Invalid, Time};

use super::numbers::{self, Marks};
use crate::{
    ReadError,
    sheet::{Cell, Row, Sheet},
};

const FORMS: &str = "write seconds, or a time such as 2030-01-31 09:30:00";

/// In the year 5138, and in 1973 if these are really milliseconds.
const MAX_SECONDS: f64 = 1e11;
/// The years 2000 to 2099, as spreadsheets count days.
const DAY_NUMBERS: std::ops::Range<f64> = 36_526.0..73_051.0;

const YEAR_FIRST: [&str; 3] = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d"];
const NAMED_MONTH: [&str; 7] =
    ["%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d %Y", "%B %d %Y", "%a %d %b %Y"];
const DAY_FIRST: [&str; 5] = ["%d.%m.%Y", "%d.%m.%y", "%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y"];
const MONTH_FIRST: [&str; 5] = ["%d.%m.%Y", "%d.%m.%y", "%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y"];
const TIMES: [&str; 5] = [" %H:%M:%S%.f", " %H:%M", " %I:%M:%S%.f %p", " %I:%M %p", ""];

#[derive(Default)]
pub(super) struct Joined {
    /// Row by row.
    pub(super) times: Vec<Option<Time>>,
    pub(super) are_timestamps: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    TimeOfDay,
    Local,
    Zoned,
}

pub(super) fn read(sheet: &Sheet, column: usize, marks: Marks) -> Result<Joined, ReadError> {
    let mut filled = sheet.column(column).map(|(_, cell)| cell).filter(|cell| !cell.is_empty());
    if filled.next().is_none_or(numbers::is_number) {
        return Ok(Joined { times: seconds(sheet, column, marks)?, are_timestamps: false });
    }
    let times = match [DAY_FIRST, MONTH_FIRST].map(|dates| timestamps(sheet, column, &dates)) {
        [Ok(day_first), Ok(month_first)] => {
            // Only the time between tickets matters, so one day's file needs no choice.
            let pairs = sheet.rows.iter().zip(day_first.iter().zip(&month_first));
            let shifts: Vec<_> = pairs
                .filter_map(|(row, (&a, &b))| Some((row, a?.micros() - b?.micros())))
                .collect();
            if let Some((row, _)) = shifts.iter().find(|(_, shift)| *shift != shifts[0].1) {
                return Err(refuse(
                    sheet,
                    row,
                    column,
                    "could have the day or the month first; write dates as 2030-01-31",
                ));
            }
            day_first
        }
        [Ok(times), Err(_)] | [Err(_), Ok(times)] => times,
        // The reading that got further is the likelier one.
        [Err(a), Err(b)] => return Err(if a.0 >= b.0 { a.1 } else { b.1 }),
    };
    Ok(Joined { times, are_timestamps: true })
}

fn refuse(sheet: &Sheet, row: &Row, column: usize, problem: &str) -> ReadError {
    sheet.mistake(row, column, format!("{} {problem}", Invalid::quote(&row.cell(column).text())))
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
    // As seconds, a month of such days would be over in half a minute, ten hours after the start.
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

fn from_seconds(seconds: f64) -> Time {
    Time::from_micros((seconds * 1e6).round() as i64)
}

/// The error comes with its row's number.
fn timestamps(
    sheet: &Sheet,
    column: usize,
    dates: &[&str],
) -> Result<Vec<Option<Time>>, (usize, ReadError)> {
    let dates = YEAR_FIRST.iter().chain(dates).chain(&NAMED_MONTH);
    let mut formats: Vec<_> =
        dates.flat_map(|date| TIMES.map(|time| format!("{date}{time}"))).collect();
    let mut first_kind = None;
    let times = sheet.column(column).map(|(row, cell)| {
        let refuse = |problem: &str| (row.number, refuse(sheet, row, column, problem));
        let (kind, time) = match cell {
            Cell::Empty => return Ok(None),
            Cell::Date(date) => in_utc(*date).map(|time| (Kind::Local, time)),
            Cell::Text(text) if !numbers::is_number(cell) => timestamp(text, &mut formats),
            Cell::Text(_) | Cell::Number(_) => return Err(refuse("is a number among timestamps; use one form in every row")),
        }
        .ok_or_else(|| refuse(&format!("is not a time; {FORMS}")))?;
        if *first_kind.get_or_insert(kind) != kind {
            return Err(refuse("differs from the rows above in having a date or a time zone; use one form in every row"));
        }
        Ok(Some(time))
    });
    let times: Vec<_> = times.collect::<Result<_, _>>()?;
    if first_kind == Some(Kind::TimeOfDay)
        && let Some(row) = after_long_silence(sheet, &times)
    {
        let problem =
            "is over 12 hours after the time before it, so the file may cross midnight; add dates";
        return Err((row.number, refuse(sheet, row, column, problem)));
    }
    Ok(times)
}

fn after_long_silence<'a>(sheet: &'a Sheet, times: &[Option<Time>]) -> Option<&'a Row> {
    let mut timed: Vec<_> =
        times.iter().zip(&sheet.rows).filter_map(|(time, row)| Some(((*time)?, row))).collect();
    timed.sort_by_key(|&(time, _)| time);
    timed
        .windows(2)
        .find(|pair| pair[1].0.since(pair[0].0) > Duration::from_hours(12))
        .map(|pair| pair[1].1)
}

/// Moves the format that fits to the front, as the next row will most likely have it too.
fn timestamp(text: &str, formats: &mut [String]) -> Option<(Kind, Time)> {
    if let Some(seconds) = time_of_day(text) {
        return Some((Kind::TimeOfDay, from_seconds(seconds)));
    }
    if let Ok(instant) = text.replacen(" +", "+", 1).replacen(" -", "-", 1).parse::<Timestamp>() {
        return Some((Kind::Zoned, Time::from_micros(instant.as_microsecond())));
    }
    let in_zone = [" UTC", " GMT"].iter().find_map(|zone| text.strip_suffix(zone));
    let (kind, text) = in_zone.map_or((Kind::Local, text), |text| (Kind::Zoned, text));
    let text = text.replace(", ", " ").replace(['\u{a0}', '\u{202f}'], " ");
    // With a T between date and time. jiff would also read an offset here, and ignore it.
    let iso =
        text.parse::<DateTime>().ok().filter(|_| text.contains('T') && !text.contains(['+', '[']));
    let date = iso.or_else(|| {
        let fitting = formats.iter().enumerate().find_map(|(place, format)| {
            // %Y takes two digits as well, and would put 1/2/30 in the year 1 or 30.
            Some((
                place,
                DateTime::strptime(format, &text).ok().filter(|date| date.year() >= 1900)?,
            ))
        });
        fitting.inspect(|&(place, _)| formats[..=place].rotate_right(1)).map(|(_, date)| date)
    })?;
    Some((kind, in_utc(date)?))
}

/// `H:MM:SS`, on a clock or as time elapsed. `5:30` alone could be hours or minutes.
fn time_of_day(text: &str) -> Option<f64> {
    let upper = text.to_uppercase();
    let half = [("AM", 0), ("PM", 12)]
        .into_iter()
        .find_map(|(mark, start)| Some((upper.strip_suffix(mark)?, start)));
    let mut parts = half.map_or(&*upper, |(time, _)| time.trim_end()).splitn(3, ':');
    let (hours, minutes): (u16, u8) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
    let seconds: f64 = parts.next()?.replace(',', ".").parse().ok()?;
    let hours = half.map_or(hours, |(_, start)| hours % 12 + start);
    (minutes < 60 && (0.0..60.0).contains(&seconds))
        .then(|| f64::from(hours) * 3_600.0 + f64::from(minutes) * 60.0 + seconds)
}

fn in_utc(date: DateTime) -> Option<Time> {
    Offset::UTC.to_timestamp(date).ok().map(|instant| Time::from_micros(instant.as_microsecond()))
}
