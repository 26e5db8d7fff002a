//! Whether the candidate breaks a limit of `stop_if`.
//!
//! Limits are looked at all the time, from the first tickets on. So the candidate has the benefit of
//! the doubt, or one unlucky minute would end a sound experiment.

use std::collections::BTreeMap;

use matchwright_evidence::{Better, By, Expectation, Figures, Group, Metric, wording::figure};

use crate::tally::{Reading, Tally, percent_of};

/// By how many standard errors a figure must miss its limit.
const DOUBT: f64 = 3.0;

/// Fewer tickets, matches or results than this break no limit.
const FEWEST_CASES: u64 = 5;

/// How far a histogram's percentile may be from the true one.
const COARSENESS: f64 = 0.01;

/// All of B's periods together.
#[derive(Default)]
pub(crate) struct Candidate {
    pub(crate) whole: Tally,
    /// By the name of the division, and of the group.
    pub(crate) groups: BTreeMap<(&'static str, String), Tally>,
}

struct View<'c> {
    candidate: &'c Candidate,
    tally: &'c Tally,
    /// To which side the doubt moves a figure: -1 or 1. `None` for the figure as it is.
    lean: Option<f64>,
}

/// How the reason begins of an experiment that this limit stopped.
pub(crate) fn blame(limit: &Expectation) -> String {
    format!("B broke the limit {limit}, with ")
}

impl Candidate {
    pub(crate) fn value(&self, limit: &Expectation) -> Option<f64> {
        limit.value(&View { candidate: self, tally: &self.whole, lean: None })
    }

    /// How it breaks the limit, if it does.
    pub(crate) fn breach(&self, limit: &Expectation) -> Option<String> {
        let lean = Some(if limit.is_ceiling() { -1.0 } else { 1.0 });
        let at_best = limit.value(&View { candidate: self, tally: &self.whole, lean })?;
        if limit.is_met_by(Some(at_best)) {
            return None;
        }
        let hint = match (limit.metric().better(), limit.is_ceiling()) {
            (Better::Lower, false) | (Better::Higher, true) => {
                "; a limit says what must hold, so this one may point the wrong way"
            }
            _ => "",
        };
        let value = figure(self.value(limit), limit.metric().unit());
        Some(format!("{}{value}{hint}", blame(limit)))
    }
}

impl Figures for View<'_> {
    fn figure(&self, metric: &Metric) -> Option<f64> {
        let plain = self.tally.figure(metric)?;
        let Some(lean) = self.lean else { return Some(plain) };
        let reading = self.tally.reading(metric.name())?;
        let (Reading::Share(_, cases) | Reading::Values(_, cases)) = reading;
        let errors = (cases >= FEWEST_CASES).then(|| lean * DOUBT / (cases as f64).sqrt())?;
        match (reading, percent_of(metric)) {
            // Wilson's bound.
            (Reading::Share(share, _), _) => {
                let square = errors * errors;
                let reach = errors * (share * (1.0 - share) + square / 4.0).sqrt();
                Some((share + square / 2.0 + reach) / (1.0 + square))
            }
            (Reading::Values(values, _), Some(percent)) => {
                let rank = percent + errors * (percent * (100.0 - percent)).sqrt();
                Some(values.percentile(rank)? * (1.0 + lean * COARSENESS))
            }
            (Reading::Values(values, _), None) => Some(match metric.statistic() {
                Some("mean") => plain + errors * values.deviation()?,
                Some("min") => plain * (1.0 + lean * COARSENESS),
                _ => plain,
            }),
        }
    }

    fn groups(&self, by: By) -> Vec<(Group, Self)> {
        let groups =
            self.candidate.groups.iter().filter(|((division, _), _)| *division == by.name());
        let named = groups
            .map(|((_, name), tally)| (Group::Name(name.as_str().into()), Self { tally, ..*self }));
        named.collect()
    }
}
