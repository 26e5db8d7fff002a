//! How the limits of `--expect` fared.

use serde::Serialize;

use super::batch::mean;
use crate::{
    measure::{Expectation, Sample},
    wording::figure,
};

/// Its fields are the names in `--json`.
#[derive(Serialize)]
pub(crate) struct CheckedLimit {
    pub(crate) limit: String,
    value: Option<f64>,
    pub(crate) met: bool,
    #[serde(skip)]
    pub(crate) shown: String,
}

/// The figure that each limit is held against.
pub(crate) fn measure(limits: &[Expectation], sample: &Sample<'_>) -> Vec<Option<f64>> {
    limits.iter().map(|limit| limit.value(sample)).collect()
}

/// Holds each limit against the mean of what [`measure`] gave for some runs.
pub(crate) fn check(limits: &[Expectation], runs: &[&[Option<f64>]]) -> Vec<CheckedLimit> {
    let checked = limits.iter().enumerate().map(|(place, limit)| {
        let value = mean(runs.iter().map(|figures| figures[place]));
        let shown = value.map_or("no data".into(), |_| figure(value, limit.metric().unit()));
        CheckedLimit { limit: limit.to_string(), value, met: limit.is_met_by(value), shown }
    });
    checked.collect()
}

pub(crate) fn missed(limits: &[CheckedLimit]) -> impl Iterator<Item = String> {
    limits.iter().filter(|it| !it.met).map(|it| format!("missed {}, with {}", it.limit, it.shown))
}
