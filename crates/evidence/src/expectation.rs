//! A limit on a metric, such as `wait.p95<45s`.

use std::{fmt, str::FromStr};

use matchwright_model::Invalid;

use crate::{
    catalogue::{Unit, rounded},
    metric::{Figures, Metric, MetricError},
};

#[derive(Debug, Clone, PartialEq)]
pub struct Expectation {
    metric: Metric,
    is_ceiling: bool,
    is_inclusive: bool,
    limit: f64,
    text: String,
}

#[derive(Debug, thiserror::Error)]
pub enum ExpectationError {
    #[error(
        "give a metric, one of < <= > >=, and a limit, as in 'wait.p95<45s'; \
         the shell needs the quotes"
    )]
    NoComparison,
    #[error(transparent)]
    Metric(#[from] MetricError),
    #[error("a limit on {metric} is {}, not {}", limit_form(.metric.unit()), Invalid::quote(.given))]
    Limit { metric: Metric, given: String },
}

impl FromStr for Expectation {
    type Err = ExpectationError;

    fn from_str(text: &str) -> Result<Self, ExpectationError> {
        let place = text.rfind(['<', '>']).ok_or(ExpectationError::NoComparison)?;
        let (metric, rest) = (text[..place].parse::<Metric>()?, &text[place + 1..]);
        let given = rest.strip_prefix('=').unwrap_or(rest).trim();
        let Some(limit) = read_limit(given, metric.unit()) else {
            return Err(ExpectationError::Limit { metric, given: given.into() });
        };
        Ok(Self {
            limit,
            is_ceiling: text[place..].starts_with('<'),
            is_inclusive: rest.starts_with('='),
            text: text.trim().into(),
            metric,
        })
    }
}

fn limit_form(unit: Unit) -> &'static str {
    match unit {
        Unit::Seconds => "a length of time, as in 45s or 2m",
        Unit::Milliseconds => "a length of time, as in 150ms",
        Unit::Share => "a share, as in 2% or 0.02",
        Unit::Points | Unit::Number => "a number",
    }
}

fn read_limit(text: &str, unit: Unit) -> Option<f64> {
    let number = |text: &str| text.trim().parse().ok().filter(|number: &f64| number.is_finite());
    let time = || humantime::parse_duration(text).ok();
    match unit {
        Unit::Seconds => number(text).or_else(|| Some(time()?.as_secs_f64())),
        Unit::Milliseconds => number(text).or_else(|| Some(time()?.as_nanos() as f64 / 1e6)),
        Unit::Share => match text.strip_suffix('%') {
            Some(percent) => number(percent).map(|percent| rounded(percent / 100.0)),
            // A bare 1 could be meant either way, and as 100% would let anything pass.
            None => number(text).filter(|share| (0.0..1.0).contains(share)),
        },
        Unit::Points | Unit::Number => number(text),
    }
}

impl fmt::Display for Expectation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Expectation {
    pub fn metric(&self) -> &Metric {
        &self.metric
    }

    pub fn is_ceiling(&self) -> bool {
        self.is_ceiling
    }

    /// The figure that the limit is held against. Over every group, it is the nearest to failing.
    pub fn value(&self, sample: &impl Figures) -> Option<f64> {
        self.metric.extreme(sample, self.is_ceiling)
    }

    /// No data meets no limit.
    pub fn is_met_by(&self, value: Option<f64>) -> bool {
        value.is_some_and(|value| match value == self.limit {
            true => self.is_inclusive,
            false => (value < self.limit) == self.is_ceiling,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn limits_are_read_in_their_metrics_unit() {
        for (text, passes, fails) in [
            ("wait.p95<45s", 44.9, 45.0),
            (" wait.p99 <= 1m 30s ", 90.0, 90.1),
            ("wait.mean[party_size=5]<20", 19.0, 21.0),
            ("ping.max<=150ms", 150.0, 151.0),
            ("abandoned[region=*]<=7%", 0.07, 0.071),
            ("matched>0.99", 0.995, 0.99),
            ("explain.team_gap.p95>=-3", -3.0, -4.0),
        ] {
            let limit: Expectation = text.parse().unwrap();
            let met = [Some(passes), Some(fails), None].map(|value| limit.is_met_by(value));
            assert_eq!(met, [true, false, false], "{text}");
        }
    }

    #[test]
    fn fuzz_limits() {
        let samples = [
            "wait.p99 <= 1m 30s",
            "abandoned[region=*]<7%",
            "explain.gap.p95>=-3",
            "wait.p95[period=5m..1h]<9",
        ];
        matchwright_testkit::fuzz_text(1_000, &samples, |text| {
            let Ok(parsed) = text.parse::<Expectation>() else { return false };
            assert!(parsed.limit.is_finite());
            true
        });
    }

    #[test]
    fn a_limit_that_cannot_be_checked_is_refused() {
        for (text, advice) in [
            ("wait.p95", "the shell needs the quotes"),
            ("wiat.p95<45s", r#"the nearest is "wait.p95""#),
            ("wait<45s", r#"the nearest is "wait.p95""#),
            ("abandoned.p95<2%", r#"the nearest is "abandoned""#),
            ("explain.gap<2", r#"the nearest is "explain.gap.p95""#),
            ("wait.p95[mode=a]<45s", "name a group as"),
            ("wait.p95[period=soon]<45s", "name a period by its start"),
            ("abandoned<1", "a share, as in 2%"),
            ("team_gap.p95<25s", "is a number"),
            ("wait.p95<inf", "a length of time"),
        ] {
            let refusal = text.parse::<Expectation>().unwrap_err().to_string();
            assert!(refusal.contains(advice), "{text}: {refusal}");
        }
    }
}
