//! A sweep as a table, a plot and JSON.

use matchwright_model::printable;
use matchwright_wording::{counted, listed};
use serde_json::{Value, json};

use super::{plot, tables::ReportTable};
use crate::{
    measure::Unit,
    study::sweep::{Point, Sweep},
    wording::{capital, figure},
};

impl Sweep {
    pub(super) fn basis(&self) -> String {
        match self.seeds {
            1 => "Each figure is from 1 seed, so how much of it is noise does not show.".into(),
            seeds => format!("Each figure is the mean over {seeds} seeds, ± the furthest of them."),
        }
    }

    /// With `has_letters`, each row starts with the letter of its point.
    pub(super) fn table(&self, has_letters: bool) -> ReportTable {
        let skipped = usize::from(!has_letters);
        let rows = self.lettered().map(|(letter, point)| {
            let figures = point.figures().into_iter().zip(&self.metrics);
            let cells = figures.map(|(found, metric)| self.with_noise(found, metric.unit()));
            let start = [letter.to_string(), point.value.clone()];
            start.into_iter().skip(skipped).chain(cells).chain([self.remarks(point)]).collect()
        });
        let names = self.metrics.iter().map(|metric| capital(&metric.words()));
        let header = [String::new(), self.key.clone()].into_iter().chain(names);
        ReportTable::new(header.skip(skipped).chain([String::new()]), rows)
            .with_figures_in(2 - skipped..5 - skipped)
    }

    pub(super) fn with_noise(&self, found: Option<(f64, [f64; 2])>, unit: Unit) -> String {
        let mean = figure(found.map(|(mean, _)| mean), unit);
        match found.filter(|_| self.seeds > 1) {
            Some((middle, [low, high])) => {
                format!("{mean} ± {}", figure(Some((middle - low).max(high - middle)), unit))
            }
            None => mean,
        }
    }

    pub(super) fn remarks(&self, point: &Point) -> String {
        let missed = point.limits.iter().filter(|limit| !limit.met);
        let mut remarks =
            Vec::from_iter(missed.map(|it| format!("misses {} ({})", it.limit, it.shown)));
        if remarks.is_empty() && !point.limits.is_empty() {
            remarks.push(match point.missing_seeds {
                0 => "meets every limit".into(),
                seeds => {
                    format!("meets every limit, but not under {}", counted(seeds, "seed", "seeds"))
                }
            });
        }
        let faults = [
            (point.failed, "its rounds fail"),
            (point.matches_fewer, "matches fewer players"),
            (point.beaten, "beaten by another value"),
        ];
        remarks.extend(faults.into_iter().filter(|(has, _)| *has).map(|(_, fault)| fault.into()));
        remarks.join("; ")
    }

    pub(super) fn conclusion(&self) -> String {
        let recommended = self.points.iter().filter(|point| point.recommended);
        match &Vec::from_iter(recommended.map(|point| point.value.clone()))[..] {
            [] => format!("No value of {} can be recommended.", self.key),
            [value] => format!("The best value of {} is {value}.", self.key),
            values => {
                format!("Choose {} from {}; none of them beats another.", self.key, listed(values))
            }
        }
    }

    /// A recommended value's is a capital.
    fn lettered(&self) -> impl Iterator<Item = (char, &Point)> {
        let lettered = ('a'..).zip(&self.points);
        lettered.map(|(it, point)| {
            (if point.recommended { it.to_ascii_uppercase() } else { it }, point)
        })
    }

    /// Each point that has both a wait and a quality.
    pub(super) fn places(&self) -> impl Iterator<Item = (&Point, plot::Spot)> {
        self.lettered().filter_map(|(letter, point)| {
            let [Some((across, width)), Some((up, height)), _] = point.figures() else {
                return None;
            };
            Some((point, plot::Spot { letter, at: [across, up], ranges: [width, height] }))
        })
    }

    pub(super) fn to_text(&self) -> String {
        let spots = Vec::from_iter(self.places().map(|(_, spot)| spot));
        let [wait, quality, _] = &self.metrics;
        let heading = format!("{}. {}\n", printable(&self.title), self.basis());
        let reach = if self.seeds > 1 { " Lines span the seeds." } else { "" };
        let end = format!("\nCapitals are recommended.{reach}\n{}", printable(&self.conclusion()));
        [heading, self.table(true).text(), plot::scatter(&spots, wait, quality), end].join("\n")
    }

    pub(super) fn to_json(&self) -> Value {
        json!({
            "key": self.key,
            "wait": self.metrics[0].to_string(),
            "quality": self.metrics[1].to_string(),
            "seeds": self.seeds,
            "points": self.points,
            "conclusion": self.conclusion(),
            "failures": self.failures,
            "notes": self.notes,
        })
    }
}
