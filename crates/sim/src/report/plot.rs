//! Axes with round ends, and a scatter plot for a terminal.

use matchwright_model::printable;

use crate::{
    measure::{Metric, Unit},
    wording::{capital, with_decimals},
};

const COLUMNS: usize = 61;
const ROWS: usize = 13;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Axis {
    pub(super) low: f64,
    pub(super) high: f64,
    pub(super) step: f64,
}

impl Axis {
    /// It holds all the values, in about `steps` round steps.
    pub(super) fn around(values: impl IntoIterator<Item = f64>, steps: u8) -> Self {
        let ends = values.into_iter().map(|value| (value, value));
        let (low, high) = ends.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
        let (low, high) = (low.clamp(-1e100, 1e100), high.clamp(-1e100, 1e100));
        let is_flat = high - low <= high.abs().max(1.0) * 1e-9;
        let step =
            round_up(if is_flat { high.abs().max(1.0) } else { high - low } / f64::from(steps));
        let low = (low / step + 1e-9).floor() * step;
        Self { low, high: ((high / step - 1e-9).ceil() * step).max(low + step), step }
    }

    /// From 0 at its low end to 1 at its high end.
    pub(super) fn place(&self, value: f64) -> f64 {
        ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0)
    }

    pub(super) fn marks(self) -> impl Iterator<Item = f64> {
        let steps = ((self.high - self.low) / self.step + 1e-6) as u32;
        (0..=steps).map(move |step| self.low + self.step * f64::from(step))
    }
}

/// To 1, 2 or 5 times a power of ten.
pub(super) fn round_up(size: f64) -> f64 {
    let power = 10_f64.powf(size.log10().floor());
    [1.0, 2.0, 5.0].map(|it| it * power).into_iter().find(|&it| it >= size).unwrap_or(10.0 * power)
}

/// A round value on an axis, with all the digits that tell it from its neighbours.
pub(super) fn mark(value: f64, unit: Unit) -> String {
    match unit {
        Unit::Seconds => format!("{} s", with_decimals(value, 6)),
        Unit::Milliseconds => format!("{} ms", with_decimals(value, 6)),
        Unit::Share => format!("{}%", with_decimals(value * 100.0, 6)),
        Unit::Points | Unit::Number => with_decimals(value, 6),
    }
}

/// A point with how far it strays, across and up.
#[derive(Clone, Copy)]
pub(super) struct Spot {
    pub(super) letter: char,
    pub(super) at: [f64; 2],
    pub(super) ranges: [[f64; 2]; 2],
}

/// Points that fall on one place show as `*`.
pub(super) fn scatter(points: &[Spot], across: &Metric, up: &Metric) -> String {
    if points.is_empty() {
        return format!(
            "No value has both {across} and {up}; choose others with --wait and --quality."
        );
    }
    let [x, y] = [0, 1].map(|axis| Axis::around(points.iter().flat_map(|it| it.ranges[axis]), 5));
    let cell = |share: f64, cells: usize| (share * (cells - 1) as f64).round() as usize;
    let mut grid = [[' '; COLUMNS]; ROWS];
    let column = |across| cell(x.place(across), COLUMNS);
    let row = |up| ROWS - 1 - cell(y.place(up), ROWS);
    for &Spot { at: [across, up], ranges: [[left, right], [low, high]], .. } in points {
        grid[row(high)..=row(low)].iter_mut().for_each(|cells| cells[column(across)] = ':');
        grid[row(up)][column(left)..=column(right)].fill('-');
    }
    for &Spot { letter, at: [across, up], .. } in points {
        let place = &mut grid[row(up)][column(across)];
        *place = if matches!(*place, ' ' | '-' | ':') { letter } else { '*' };
    }

    let [top, bottom] = [y.high, y.low].map(|end| mark(end, up.unit()));
    let margin = top.len().max(bottom.len()) + 2;
    let mut lines = vec![format!("  {}", printable(&capital(&up.words())))];
    for (row, cells) in grid.iter().enumerate() {
        let label = if row == 0 {
            &top
        } else if row == ROWS - 1 {
            &bottom
        } else {
            ""
        };
        lines.push(format!("{label:>margin$} |{}", String::from_iter(cells).trim_end()));
    }
    let [left, right] = [x.low, x.high].map(|end| mark(end, across.unit()));
    let rest = COLUMNS.saturating_sub(left.len());
    lines.push(format!("{:margin$} +{}", "", "-".repeat(COLUMNS)));
    lines.push(format!("{:margin$}  {left}{right:>rest$}", ""));
    let name = format!("{:^COLUMNS$}", printable(&capital(&across.words())));
    lines.push(format!("{:margin$}  {}", "", name.trim_end()));
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_axis_has_round_ends_and_some_length_whatever_its_values() {
        let marks =
            |values: &[f64]| Vec::from_iter(Axis::around(values.iter().copied(), 4).marks());
        assert_eq!(marks(&[3.0, 17.8]), [0.0, 5.0, 10.0, 15.0, 20.0]);
        assert_eq!(marks(&[150.0, 150.0]), [150.0, 200.0]);
        assert_eq!(marks(&[]), [0.0, 0.5]);
        assert!((2..9).contains(&marks(&[f64::MIN, f64::MAX]).len()));
    }
}
