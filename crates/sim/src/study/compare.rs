//! Two configurations on the same arrivals, and which of their differences are real.

use matchwright_evidence::USUAL_METRICS;

use super::{
    batch::{self, Progress},
    limits::{self, CheckedLimit},
};
use crate::{
    measure::{Difference, Expectation, Metric, differences},
    record::Run,
    simulation::{Error, Simulation},
    wording::title,
};

/// Smaller parts of a file share too many matches to count as separate trials.
pub(crate) const MIN_TICKETS_IN_PART: usize = 100;

pub struct Comparison {
    pub(crate) title: String,
    /// What A and B are.
    pub(crate) sides: [String; 2],
    /// What gives a pair of figures, in the singular and the plural: a seed, or a part of the file.
    pub(crate) trial: [&'static str; 2],
    pub(crate) pairs: usize,
    pub(crate) metrics: Vec<(Metric, Difference)>,
    pub(crate) limits: Vec<CheckedLimit>,
    pub(crate) failures: Vec<String>,
    pub(crate) notes: Vec<String>,
}

impl Comparison {
    /// Runs A and B, each given with its description. With no `asked` metrics it compares the usual
    /// ones. The `expected` limits apply to B.
    pub fn run(
        [(first, a), (second, b)]: [(String, Simulation); 2],
        asked: &[Metric],
        expected: &[Expectation],
        seeds: usize,
        progress: Progress<'_>,
    ) -> Result<Self, Error> {
        let (title, sides, mut notes) = (title(&a), [first, second], a.file_notes().to_vec());
        if !a.scenario.has_the_arrivals_of(&b.scenario) {
            notes.push("A and B differ in their players, and not only in their queues".into());
        }

        let usual = USUAL_METRICS.iter().filter_map(|name| name.parse().ok());
        let metrics = if asked.is_empty() { usual.collect() } else { asked.to_vec() };
        let (seeds, parts, trial) = match &a.file {
            Some(file) => {
                let parts = (file.tickets.len() / MIN_TICKETS_IN_PART).clamp(1, seeds);
                (1, parts, ["part of the file", "parts of the file"])
            }
            None => (seeds, 1, ["seed", "seeds"]),
        };
        let batch =
            batch::many(&[("A".into(), a), ("B".into(), b)], seeds, progress, |run: &Run| {
                let parts = run.equal_parts(parts);
                let figures =
                    parts.map(|part| Vec::from_iter(metrics.iter().map(|it| it.value(&part))));
                (Vec::from_iter(figures), limits::measure(expected, &run.sample()))
            })?;
        let trials = |side: usize| batch.figures[side].iter().flat_map(|(parts, _)| parts);
        let pairs =
            |metric: usize| trials(0).zip(trials(1)).map(|(a, b)| [a[metric], b[metric]]).collect();
        let found = differences((0..metrics.len()).map(pairs).collect());
        let mut metrics = Vec::from_iter(metrics.into_iter().zip(found));
        if asked.is_empty() {
            let is_unused = |figure: Option<f64>| figure.is_none_or(|figure| figure == 0.0);
            metrics.retain(|(_, found)| !(is_unused(found.a) && is_unused(found.b)));
        }
        let of_b = Vec::from_iter(batch.figures[1].iter().map(|(_, limits)| &limits[..]));
        let limits = limits::check(expected, &of_b);
        notes.extend(batch.notes);
        let (pairs, failures) = (seeds * parts, batch.failures);
        Ok(Self { title, sides, trial, pairs, metrics, limits, failures, notes })
    }
}
