//! A sweep as a table, a plot and JSON.

use matchwright_model::printable;
use matchwright_wording::counted;
use serde_json::{Value, json};

use super::{plot, tables::ReportTable};
use crate::{
    study::sweep::{Point, Sweep},
    wording::{capital, figure},
};

impl Sweep {
    pub(super) fn basis(&self) -> String {
        format!("Each figure is the mean over {}.", counted(self.seeds, "seed", "seeds"))
    }

    /// With `has_letters`, each row starts with the letter of its point.
    pub(super) fn table(&self, has_letters: bool) -> ReportTable {
        let skipped = usize::from(!has_letters);
        let rows = self.points.iter().zip('a'..).map(|(point, letter)| {
            let figures = [point.wait, point.quality, point.matched].into_iter().zip(&self.metrics);
            let missed = point.limits.iter().filter(|limit| !limit.met);
            let missed = missed.map(|limit| format!("misses {} ({})", limit.limit, limit.shown));
            let mut remarks = Vec::from_iter(missed);
            if remarks.is_empty() && !point.limits.is_empty() {
                remarks.push("meets every limit".into());
            }
            remarks.extend(point.beaten.then(|| "beaten by another value".into()));
            let cells = figures.map(|(value, metric)| figure(value, metric.unit()));
            let start = [letter.to_string(), point.value.clone()];
            start.into_iter().skip(skipped).chain(cells).chain([remarks.join("; ")]).collect()
        });
        let names = self.metrics.iter().map(|metric| capital(&metric.words()));
        let header = [String::new(), self.key.clone()].into_iter().chain(names);
        ReportTable::new(header.skip(skipped).chain([String::new()]), rows)
            .with_figures_in(2 - skipped..5 - skipped)
    }

    /// The letter, wait and quality of each point that has both.
    pub(super) fn places(&self) -> impl Iterator<Item = (char, &Point, [f64; 2])> {
        let lettered = self.points.iter().zip('a'..);
        lettered.filter_map(|(point, letter)| Some((letter, point, [point.wait?, point.quality?])))
    }

    pub(super) fn to_text(&self) -> String {
        let places = Vec::from_iter(self.places().map(|(letter, _, place)| (letter, place)));
        let [wait, quality, _] = &self.metrics;
        let heading = format!("{}. {}\n", printable(&self.title), self.basis());
        [heading, self.table(true).text(), plot::scatter(&places, wait, quality)].join("\n")
    }

    pub(super) fn to_json(&self) -> Value {
        json!({
            "key": self.key,
            "wait": self.metrics[0].to_string(),
            "quality": self.metrics[1].to_string(),
            "seeds": self.seeds,
            "points": self.points,
            "failures": self.failures,
            "notes": self.notes,
        })
    }
}
