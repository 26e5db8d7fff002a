//! Several values of one setting, and the wait and match quality that each gives.

use std::iter::zip;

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

/// A value that matches this much less of the players than another has not earned its other figures.
const FEWER_MATCHED: f64 = 0.005;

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
    /// The lowest and highest seed's figure, for each of those three.
    pub(crate) ranges: Ranges,
    /// Whether another value, with no more faults, is as good in all three, and in one better under
    /// every seed.
    pub(crate) beaten: bool,
    /// Than another value that meets the limits.
    pub(crate) matches_fewer: bool,
    pub(crate) failed: bool,
    /// It has none of those three faults, and meets every limit.
    pub(crate) recommended: bool,
    pub(crate) limits: Vec<CheckedLimit>,
    /// Under how many seeds some limit was missed.
    pub(crate) missing_seeds: usize,
}

#[derive(Serialize)]
pub(crate) struct Ranges {
    wait: Option<[f64; 2]>,
    quality: Option<[f64; 2]>,
    matched: Option<[f64; 2]>,
}

/// What one value gave under one seed.
struct SeedRun {
    figures: [Option<f64>; 3],
    limits: Vec<Option<f64>>,
    failed: bool,
}

impl Point {
    fn of(value: &str, runs: &[SeedRun], expected: &[Expectation]) -> Self {
        let figures = |metric: usize| runs.iter().map(move |run| run.figures[metric]);
        let range = |metric| {
            let known = || figures(metric).flatten();
            mean(figures(metric))?;
            Some([known().reduce(f64::min)?, known().reduce(f64::max)?])
        };
        let misses =
            |run: &&SeedRun| zip(expected, &run.limits).any(|(it, &value)| !it.is_met_by(value));
        Self {
            value: value.into(),
            wait: mean(figures(0)),
            quality: mean(figures(1)),
            matched: mean(figures(2)),
            ranges: Ranges { wait: range(0), quality: range(1), matched: range(2) },
            beaten: false,
            matches_fewer: false,
            failed: runs.iter().any(|run| run.failed),
            recommended: false,
            limits: limits::check(
                expected,
                &Vec::from_iter(runs.iter().map(|run| &run.limits[..])),
            ),
            missing_seeds: runs.iter().filter(misses).count(),
        }
    }

    /// In the order of [`Sweep::metrics`], each with its range.
    pub(crate) fn figures(&self) -> [Option<(f64, [f64; 2])>; 3] {
        let Ranges { wait, quality, matched } = self.ranges;
        [self.wait.zip(wait), self.quality.zip(quality), self.matched.zip(matched)]
    }

    /// Whether its rounds worked and it meets every limit.
    fn passes(&self) -> bool {
        !self.failed && self.limits.iter().all(|limit| limit.met)
    }

    /// Whether its wait and quality can be taken at face value.
    pub(crate) fn is_sound(&self) -> bool {
        self.passes() && !self.matches_fewer
    }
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
            SeedRun {
                figures: metrics.each_ref().map(|it| it.value(&sample)),
                limits: limits::measure(expected, &sample),
                failed: run.failure().is_some(),
            }
        })?;
        Ok(Self {
            points: judge(values, &batch.figures, &metrics, expected),
            title: title(&simulations[0].1),
            key: key.clone(),
            notes: [simulations[0].1.file_notes(), &batch.notes].concat(),
            failures: batch.failures,
            seeds,
            metrics,
        })
    }
}

fn judge(
    values: &[String],
    runs: &[Vec<SeedRun>],
    metrics: &[Metric; 3],
    expected: &[Expectation],
) -> Vec<Point> {
    let mut points =
        Vec::from_iter(zip(values, runs).map(|(it, runs)| Point::of(it, runs, expected)));
    let most =
        |all: &mut dyn Iterator<Item = &Point>| all.filter_map(|it| it.matched).reduce(f64::max);
    let most = most(&mut points.iter().filter(|it| it.passes())).or(most(&mut points.iter()));
    for point in &mut points {
        point.matches_fewer =
            point.matched.zip(most).is_some_and(|(own, most)| most - own > FEWER_MATCHED);
    }
    for own in 0..points.len() {
        let beaten = (0..points.len()).any(|other| {
            points[other].is_sound() >= points[own].is_sound()
                && is_as_good(&points[other], &points[own], metrics)
                && is_always_better(&runs[other], &runs[own], metrics)
        });
        let point = &mut points[own];
        point.beaten = beaten;
        point.recommended = !beaten && point.is_sound() && point.matched > Some(0.0);
    }
    points
}

/// How far `one` is ahead of `other`.
fn lead(one: Option<f64>, other: Option<f64>, metric: &Metric) -> Option<f64> {
    match metric.better() {
        Better::Lower => Some(other? - one?),
        Better::Higher => Some(one? - other?),
        Better::Neither => None,
    }
}

fn is_as_good(one: &Point, other: &Point, metrics: &[Metric; 3]) -> bool {
    let [one, other] = [one, other].map(|it| [it.wait, it.quality, it.matched]);
    (0..3).all(|place| lead(one[place], other[place], &metrics[place]) >= Some(0.0))
}

/// In some one metric. A lead that turns with the seed is noise.
fn is_always_better(one: &[SeedRun], other: &[SeedRun], metrics: &[Metric; 3]) -> bool {
    metrics.iter().enumerate().any(|(place, metric)| {
        zip(one, other).all(|(a, b)| lead(a.figures[place], b.figures[place], metric) > Some(0.0))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each value has its seeds' wait, gap and share matched. The limit is on a fourth figure.
    fn judged(values: &[(&[[f64; 3]], f64)]) -> Vec<Point> {
        let metrics = ["wait.p95", "team_gap.p95", "matched"].map(|it| it.parse().unwrap());
        let runs = values.iter().map(|&(seeds, ping)| {
            let run = |it: &[f64; 3]| SeedRun {
                figures: it.map(Some),
                limits: vec![Some(ping)],
                failed: false,
            };
            seeds.iter().map(run).collect()
        });
        let names = vec![String::new(); values.len()];
        judge(&names, &Vec::from_iter(runs), &metrics, &["ping.p95<80ms".parse().unwrap()])
    }

    #[test]
    fn a_value_that_misses_a_limit_or_matches_fewer_beats_none_that_does_not() {
        let points = judged(&[
            (&[[5.0, 20.0, 1.0]], 200.0),
            (&[[6.0, 20.0, 0.9]], 50.0),
            (&[[9.0, 40.0, 0.99]], 50.0),
            (&[[9.0, 50.0, 0.99]], 50.0),
        ]);
        let verdicts = points.iter().map(|it| [it.matches_fewer, it.beaten, it.recommended]);
        let (no, yes) = (false, true);
        assert_eq!(
            Vec::from_iter(verdicts),
            [[no, no, no], [yes, yes, no], [no, no, yes], [no, yes, no]]
        );
    }

    #[test]
    fn a_lead_that_turns_with_the_seed_beats_nothing() {
        let points = judged(&[
            (&[[5.0, 20.0, 1.0], [9.0, 20.0, 1.0]], 50.0),
            (&[[8.0, 20.0, 1.0], [7.0, 20.0, 1.0]], 50.0),
        ]);
        assert!(points.iter().all(|point| point.recommended));
        assert_eq!(points[0].figures()[0], Some((7.0, [5.0, 9.0])));
    }
}
