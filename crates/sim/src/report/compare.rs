//! A comparison in words, as a table and as JSON.

use matchwright_evidence::wording::{p_value, real_differences, standing};
use matchwright_model::printable;
use matchwright_wording::{counted, joined, table};
use serde_json::{Value, json};

use super::tables::{self, ReportTable};
use crate::{
    measure::{Difference, MIN_PAIRS, Metric, Verdict},
    study::{Comparison, compare::MIN_TICKETS_IN_PART},
    wording::{NO_DATA, capital, figure},
};

pub(super) fn verdict(metric: &Metric, found: &Difference) -> String {
    match found.verdict {
        Verdict::Real => format!("B is {}", standing(metric, found).unwrap_or_default()),
        Verdict::CouldBeChance => "could be chance".into(),
        Verdict::Identical => "identical".into(),
        Verdict::TooFewPairs => "too few runs to tell".into(),
        Verdict::NoData => "a run had no data".into(),
    }
}

impl Comparison {
    pub(super) fn basis(&self) -> String {
        let [one, many] = self.trial;
        format!("Each figure is the mean over {}.", counted(self.pairs, one, many))
    }

    pub(super) fn table(&self) -> ReportTable {
        let rows = self.metrics.iter().map(|(metric, found)| {
            let change = match found.a.zip(found.b) {
                Some((a, b)) if a == b => "0%".into(),
                Some((a, b)) if a != 0.0 => format!("{:+.1}%", (b - a) / a.abs() * 100.0),
                _ => NO_DATA.into(),
            };
            let [a, b] = [found.a, found.b].map(|value| figure(value, metric.unit()));
            let p = p_value(found.p);
            vec![capital(&metric.words()), a, b, change, p, verdict(metric, found)]
        });
        ReportTable::new(["", "A", "B", "Change", "p", "Verdict"], rows).with_figures_in(1..5)
    }

    /// What a reader should take from the figures, in whole sentences.
    pub(super) fn conclusion(&self) -> Vec<String> {
        let has = |verdict| self.metrics.iter().any(|(_, found)| found.verdict == verdict);
        let mut sentences = real_differences(&self.metrics);
        let trials = self.trial[1];
        sentences.extend(match sentences.is_empty() {
            _ if has(Verdict::TooFewPairs) && self.trial[0] == "seed" => Some(format!(
                "No difference can be told from chance with fewer than {MIN_PAIRS} {trials}; raise --seeds."
            )),
            _ if has(Verdict::TooFewPairs) => Some(format!(
                "No difference can be told from chance with fewer than {MIN_PAIRS} {trials}, \
                 of {MIN_TICKETS_IN_PART} tickets each."
            )),
            false => has(Verdict::CouldBeChance).then(|| "The other differences could be chance.".into()),
            true if has(Verdict::CouldBeChance) => Some(format!(
                "Every difference could be chance. A small one may still show with more {trials}."
            )),
            true if has(Verdict::Identical) => Some("A and B gave the same figures every time.".into()),
            true => Some("There was no data to compare.".into()),
        });
        if !self.failures.is_empty() {
            sentences.insert(0, "Some runs failed, so do not rely on these figures.".into());
        }
        sentences
    }

    pub(super) fn to_text(&self) -> String {
        let [a, b] = self.sides.clone();
        let conclusion = self.conclusion();
        let sections = [
            table([["A".into(), a], ["B".into(), b]]),
            self.table().text(),
            tables::limits(&self.limits).text(),
            String::from_iter(
                [&self.basis()]
                    .into_iter()
                    .chain(&conclusion)
                    .map(|it| format!("{}\n", printable(it))),
            ),
        ];
        joined(sections, "\n")
    }

    pub(super) fn to_json(&self) -> Value {
        let metrics = self.metrics.iter().map(|(metric, found)| (metric.to_string(), json!(found)));
        json!({
            "a": self.sides[0],
            "b": self.sides[1],
            "metrics": Value::from_iter(metrics),
            "conclusion": self.conclusion().join(" "),
            "limits": self.limits,
            "failures": self.failures,
            "notes": self.notes,
        })
    }
}
