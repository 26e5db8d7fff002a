//! Several values of one setting, and the wait and match quality that each gives.

use serde::Serialize;

use super::{
    Variation,
    batch::{self, Progress, mean},
    limits::{self, CheckedLimit},
};
use crate::{
    measure::{Better, Expectation, Metric},
    record::Run,
    simulation::{Error, Simulation},
    wording::title,
};

pub struct Sweep {
    pub(crate) title: String,
    pub(crate) key: String,
    pub(crate) seeds: usize,
    /// Wait and quality, and then the share matched, without which those two can mislead.
    pub(crate) metrics: [Metric; 3],
    pub(crate) points: Vec<Point>,
    pub(crate) failures: Vec<String>,
    pub(crate) notes: Vec<String>,
}

/// Its fields are the names in `--json`.
#[derive(Serialize)]
pub(crate) struct Point {
    pub(crate) value: String,
    pub(crate) wait: Option<f64>,
    pub(crate) quality: Option<f64>,
    pub(crate) matched: Option<f64>,
    /// Whether another value is as good in all three, and better in one.
    pub(crate) beaten: bool,
    pub(crate) limits: Vec<CheckedLimit>,
}

impl Sweep {
    /// `simulations` has one for each of the variation's values, in their order.
    pub fn run(
        variation: &Variation,
        simulations: Vec<Simulation>,
        [wait, quality]: [Metric; 2],
        expected: &[Expectation],
        seeds: usize,
        progress: Progress<'_>,
    ) -> Result<Self, Error> {
        let Variation { key, values } = variation;
        let simulations = Vec::from_iter(variation.settings().zip(simulations));
        let metrics = [wait, quality, "matched".parse().expect("it is a metric")];
        let batch = batch::many(&simulations, seeds, progress, |run: &Run| {
            let sample = run.sample();
            (metrics.each_ref().map(|it| it.value(&sample)), limits::measure(expected, &sample))
        })?;

        let means = Vec::from_iter(batch.figures.iter().map(|runs| {
            [0, 1, 2].map(|metric| mean(runs.iter().map(|(figures, _)| figures[metric])))
        }));
        let points = values.iter().zip(&means).zip(&batch.figures).map(|((value, own), runs)| {
            let (&[wait, quality, matched], runs) =
                (own, runs.iter().map(|(_, limits)| &limits[..]));
            let beaten = means.iter().any(|other| beats(other, own, &metrics));
            let limits = limits::check(expected, &Vec::from_iter(runs));
            Point { value: value.clone(), wait, quality, matched, beaten, limits }
        });
        Ok(Self {
            points: points.collect(),
            title: title(&simulations[0].1),
            key: key.clone(),
            notes: [simulations[0].1.file_notes(), &batch.notes].concat(),
            failures: batch.failures,
            seeds,
            metrics,
        })
    }
}

fn beats(one: &[Option<f64>; 3], other: &[Option<f64>; 3], metrics: &[Metric; 3]) -> bool {
    let is_as_good = |place: usize| match (one[place].zip(other[place]), metrics[place].better()) {
        (Some((one, other)), Better::Lower) => one <= other,
        (Some((one, other)), Better::Higher) => one >= other,
        _ => false,
    };
    one != other && (0..3).all(is_as_good)
}
