//! Dates and times as people write them.

use std::time::Duration;

use jiff::{Timestamp, civil::DateTime, tz::Offset};
use matchwright_model::{Invalid, Time};

use super::{Cell, Row, Sheet, numbers};
use crate::error::ReadError;

const YEAR_FIRST: [&str; 4] = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d"];
const NAMED_MONTH: [&str; 7] =
    ["%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d %Y", "%B %d %Y", "%a %d %b %Y"];
const DAY_FIRST: [&str; 5] = ["%d.%m.%Y", "%d.%m.%y", "%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y"];
const MONTH_FIRST: [&str; 5] = ["%d.%m.%Y", "%d.%m.%y", "%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y"];
const TIMES: [&str; 5] = [" %H:%M:%S%.f", " %H:%M", " %I:%M:%S%.f %p", " %I:%M %p", ""];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    TimeOfDay,
    Local,
    Zoned,
}

/// What a reader needs of its times.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Order {
    /// Only how far apart they are.
    Relative,
    /// The dates themselves.
    Absolute,
}

/// A column's times, row by row. `forms` says how to write one.
pub(crate) fn read(
    sheet: &Sheet,
    column: usize,
    forms: &str,
    order: Order,
) -> Result<Vec<Option<Time>>, ReadError> {
    // The column is read both ways. If both succeed and differ, it is ambiguous and is refused.
    match [DAY_FIRST, MONTH_FIRST].map(|dates| timestamps(sheet, column, &dates, forms)) {
        [Ok(day_first), Ok(month_first)] => {
            let pairs = sheet.rows.iter().zip(day_first.iter().zip(&month_first));
            let shifts: Vec<_> = pairs
                .filter_map(|(row, (&a, &b))| Some((row, a?.micros() - b?.micros())))
                .collect();
            let harmless = shifts.first().filter(|_| order == Order::Relative).map_or(0, |it| it.1);
            if let Some((row, _)) = shifts.iter().find(|(_, shift)| *shift != harmless) {
                let problem = "could have the day or the month first; write dates as 2030-01-31";
                return Err(refuse(sheet, row, column, problem));
            }
            Ok(day_first)
        }
        [Ok(times), Err(_)] | [Err(_), Ok(times)] => Ok(times),
        // The reading that got further is the likelier one.
        [Err(a), Err(b)] => Err(if a.0 >= b.0 { a.1 } else { b.1 }),
    }
}

pub(crate) fn refuse(sheet: &Sheet, row: &Row, column: usize, problem: &str) -> ReadError {
    sheet.mistake(row, column, format!("{} {problem}", Invalid::quote(&row.cell(column).text())))
}

pub(crate) fn from_seconds(seconds: f64) -> Time {
    Time::from_micros((seconds * 1e6).round() as i64)
}

/// The error comes with its row's number.
fn timestamps(
    sheet: &Sheet,
    column: usize,
    dates: &[&str],
    forms: &str,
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
        .ok_or_else(|| refuse(&format!("is not a time; {forms}")))?;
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
                DateTime::strptime(format, &text).ok().filter(|date| date.year() >= 1000)?,
            ))
        });
        fitting.inspect(|&(place, _)| formats[..=place].rotate_right(1)).map(|(_, date)| date)
    })?;
    Some((kind, in_utc(date)?))
}

/// `H:MM:SS`, on a clock or as time elapsed. `5:30` alone could be hours or minutes.
pub(crate) fn time_of_day(text: &str) -> Option<f64> {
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

pub(crate) fn in_utc(date: DateTime) -> Option<Time> {
    Offset::UTC.to_timestamp(date).ok().map(|instant| Time::from_micros(instant.as_microsecond()))
}
