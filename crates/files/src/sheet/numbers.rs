//! Numbers as people write them: `1500.5`, `1,500.5`, `1.500,5`, `1 500,5`, `55%`.

use matchwright_model::Invalid;

use super::{Cell, Sheet};
use crate::error::ReadError;

/// Digits beyond these do not survive in an `f64`.
const EXACT_DIGITS: usize = 15;

/// What a text is if its decimal mark is a point, and what if it is a comma.
#[derive(Clone, Copy, Default)]
struct Readings {
    point: Option<f64>,
    comma: Option<f64>,
}

impl Readings {
    fn of(cell: &Cell) -> Self {
        let both = |number| Self { point: Some(number), comma: Some(number) };
        let text = match cell {
            Cell::Text(text) => text,
            Cell::Number(number) => return both(*number),
            Cell::Empty | Cell::Date(_) => return Self::default(),
        };
        match ["false", "true"].iter().position(|flag| text.eq_ignore_ascii_case(flag)) {
            Some(flag) => both(flag as f64),
            None if text.contains(['.', ',']) => {
                Self { point: parse(text, '.', ','), comma: parse(text, ',', '.') }
            }
            None => parse(text, '.', ',').map(both).unwrap_or_default(),
        }
    }
}

fn parse(text: &str, decimal: char, thousands: char) -> Option<f64> {
    if let Some(percent) = text.strip_suffix('%').filter(|rest| !rest.ends_with('%')) {
        return parse(percent.trim_end(), decimal, thousands).map(|number| number / 100.0);
    }
    let (sign, text) =
        text.strip_prefix(['-', '\u{2212}']).map_or((1.0, text), |rest| (-1.0, rest));
    let (whole, fraction) = text.split_once(decimal).map_or((text, None), |(a, b)| (a, Some(b)));
    let is_gap = |c| c == thousands || matches!(c, ' ' | '\u{a0}' | '\u{202f}' | '\'' | '\u{2019}');
    if fraction.is_none() && !whole.contains(is_gap) {
        return whole
            .parse::<f64>()
            .ok()
            .filter(|_| !whole.starts_with('-'))
            .map(|number| sign * number);
    }
    let mut groups = whole.split(is_gap);
    let first = groups.next()?;
    let well_grouped = (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && groups.all(|group| group.len() == 3);
    if (whole.contains(is_gap) && !well_grouped) || whole.starts_with('-') {
        return None;
    }
    let plain = format!("{}.{}", whole.replace(is_gap, ""), fraction.unwrap_or("0"));
    plain.parse::<f64>().ok().map(|number| sign * number)
}

pub(crate) fn is_number(cell: &Cell) -> bool {
    any_reading(cell).is_some()
}

pub(crate) fn any_reading(cell: &Cell) -> Option<f64> {
    let Readings { point, comma } = Readings::of(cell);
    point.or(comma)
}

/// A cell that must be a whole number from 0 up, which settles what `1.500` is.
pub(crate) fn count(cell: &Cell) -> Option<u32> {
    let Readings { point, comma } = Readings::of(cell);
    let is_count = |number: &f64| number.fract() == 0.0 && (0.0..=u32::MAX.into()).contains(number);
    // Nobody writes a count with three decimals, so `2,000` is not 2.
    [point, comma].into_iter().flatten().filter(is_count).map(|number| number as u32).max()
}

/// Digits that are a code and not an amount: as a number, `007` or a Steam id would not survive.
pub(crate) fn is_code(cell: &Cell) -> bool {
    matches!(cell, Cell::Text(text) if text.bytes().all(|byte| byte.is_ascii_digit())
        && ((text.len() > 1 && text.starts_with('0')) || text.len() > EXACT_DIGITS))
}

/// The decimal marks that some cells leave no doubt about.
#[derive(Clone, Copy, Default)]
pub(crate) struct Marks {
    point: bool,
    comma: bool,
}

impl Marks {
    pub(crate) fn in_columns(sheet: &Sheet, columns: &[usize]) -> Self {
        let cells = columns.iter().flat_map(|&column| sheet.column(column));
        cells.map(|(_, cell)| Readings::of(cell)).fold(Self::default(), |marks, it| Self {
            point: marks.point || (it.point.is_some() && it.comma.is_none()),
            comma: marks.comma || (it.comma.is_some() && it.point.is_none()),
        })
    }

    fn choose(self, readings: Readings) -> Option<f64> {
        match (self.point, self.comma) {
            (true, false) => readings.point,
            (false, true) => readings.comma,
            _ => None,
        }
    }
}

/// A column's numbers, row by row. `1,500` is settled by the column's other cells, or else by
/// those of `in_file`. `advice` is for a cell that is no number.
pub(crate) fn read_column(
    sheet: &Sheet,
    column: usize,
    in_file: Marks,
    advice: &str,
) -> Result<Vec<Option<f64>>, ReadError> {
    let in_column = Marks::in_columns(sheet, &[column]);
    let numbers = sheet.column(column).map(|(row, cell)| {
        let refuse = |problem: String| sheet.mistake(row, column, format!("{} {problem}", Invalid::quote(&cell.text())));
        match Readings::of(cell) {
            _ if cell.is_empty() => Ok(None),
            readings @ Readings { point: Some(point), comma: Some(comma) } if point.total_cmp(&comma).is_ne() => {
                let presumed = sheet.presume_decimal_point && cell.text().contains('.');
                let chosen = in_column.choose(readings).or(in_file.choose(readings)).or(presumed.then_some(point));
                chosen.map(Some).ok_or_else(|| {
                    refuse(format!(
                        "could be {point} or {comma}; write it without a thousands mark, or with other than three decimals"
                    ))
                })
            }
            Readings { point, comma } => {
                point.or(comma).map(Some).ok_or_else(|| refuse(format!("is not a number; {advice}")))
            }
        }
    });
    numbers.collect()
}
