//! How the limits of `--expect` fared.

use matchwright_sim::{Expectation, Sample};
use serde::Serialize;

use super::{batch::mean, tables::Table, wording::figure};

/// Its fields are the names in `--json`.
#[derive(Serialize)]
pub(super) struct Checked {
    pub(super) limit: String,
    value: Option<f64>,
    pub(super) met: bool,
    #[serde(skip)]
    pub(super) shown: String,
}

/// The figure that each limit is held against.
pub(super) fn measure(limits: &[Expectation], sample: &Sample<'_>) -> Vec<Option<f64>> {
    limits.iter().map(|limit| limit.value(sample)).collect()
}

/// Holds each limit against the mean of what [`measure`] gave for some runs.
pub(super) fn check(limits: &[Expectation], runs: &[&[Option<f64>]]) -> Vec<Checked> {
    let checked = limits.iter().enumerate().map(|(place, limit)| {
        let value = mean(runs.iter().map(|figures| figures[place]));
        let shown = value.map_or("no data".into(), |_| figure(value, limit.metric().unit()));
        Checked { limit: limit.to_string(), value, met: limit.is_met_by(value), shown }
    });
    checked.collect()
}

pub(super) fn missed(limits: &[Checked]) -> impl Iterator<Item = String> {
    limits.iter().filter(|it| !it.met).map(|it| format!("missed {}, with {}", it.limit, it.shown))
}

pub(super) fn table(limits: &[Checked]) -> Table {
    let rows = limits.iter().map(|it| {
        vec![it.limit.clone(), it.shown.clone(), if it.met { "met" } else { "MISSED" }.into()]
    });
    Table::new(["Limit", "Figure", "Result"], rows).with_figures_in(1..2)
}
