//! What a study found: for a terminal, as JSON, and as a page with charts.

mod compare;
mod html;
mod plot;
mod round;
mod run;
mod sweep;
mod tables;

pub use round::RoundReport;
use serde::Serialize;

use crate::study::{Comparison, SingleRun, Sweep, limits};

pub trait Report {
    fn text(&self) -> String;

    fn json(&self) -> impl Serialize;

    /// One self-contained page.
    fn html(&self) -> String;

    /// What was skipped or assumed, and whatever else could mislead a reader of the figures.
    fn notes(&self) -> &[String];

    /// Failed rounds and missed limits.
    fn problems(&self) -> Vec<String>;
}

impl Report for SingleRun {
    fn text(&self) -> String {
        run::text(self)
    }

    fn json(&self) -> impl Serialize {
        run::json(self)
    }

    fn html(&self) -> String {
        html::run::page(self, &self.problems())
    }

    fn notes(&self) -> &[String] {
        &self.notes
    }

    fn problems(&self) -> Vec<String> {
        self.run.failure().into_iter().chain(limits::missed(&self.limits)).collect()
    }
}

impl Report for Comparison {
    fn text(&self) -> String {
        self.to_text()
    }

    fn json(&self) -> impl Serialize {
        self.to_json()
    }

    fn html(&self) -> String {
        html::compare::page(self, &self.problems())
    }

    fn notes(&self) -> &[String] {
        &self.notes
    }

    fn problems(&self) -> Vec<String> {
        self.failures.iter().cloned().chain(limits::missed(&self.limits)).collect()
    }
}

impl Report for Sweep {
    fn text(&self) -> String {
        self.to_text()
    }

    fn json(&self) -> impl Serialize {
        self.to_json()
    }

    fn html(&self) -> String {
        html::sweep::page(self)
    }

    fn notes(&self) -> &[String] {
        &self.notes
    }

    fn problems(&self) -> Vec<String> {
        let all_miss = self.points.iter().all(|point| point.limits.iter().any(|limit| !limit.met));
        let missed = all_miss.then(|| format!("no value of {} meets every limit", self.key));
        self.failures.iter().cloned().chain(missed).collect()
    }
}
