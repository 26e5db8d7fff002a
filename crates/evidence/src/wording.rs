//! Figures and verdicts, in words.

use matchwright_wording::{grouped, listed};

use crate::{
    catalogue::{Better, Unit},
    metric::Metric,
    significance::{Difference, Verdict},
};

/// Stands for a figure that has no data.
pub const NO_DATA: &str = "-";

pub fn figure(value: Option<f64>, unit: Unit) -> String {
    let Some(value) = value else { return NO_DATA.into() };
    match unit {
        Unit::Seconds => format!("{} s", rough(value)),
        Unit::Milliseconds => format!("{} ms", rough(value)),
        Unit::Share => percent(value),
        Unit::Points | Unit::Number => rough(value),
    }
}

/// To about three digits.
fn rough(value: f64) -> String {
    let decimals = match value.abs() {
        size if size >= 1e15 => return format!("{value:.2e}"),
        size if size >= 99.95 => 0,
        size if size >= 1.0 => 1,
        _ => 3,
    };
    with_decimals(value, decimals)
}

/// With at most so many decimals, and no trailing zeros.
pub fn with_decimals(value: f64, decimals: usize) -> String {
    let digits = format!("{:.decimals$}", value.abs());
    let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
    let whole = whole.parse::<u64>().map_or_else(|_| whole.into(), grouped);
    let size = format!("{whole}.{fraction}");
    let size = size.trim_end_matches('0').trim_end_matches('.');
    format!("{}{size}", if value < 0.0 && size != "0" { "-" } else { "" })
}

/// Never rounds to 0% or 100%: those mean exactly none and exactly all.
fn percent(share: f64) -> String {
    let points = share * 100.0;
    match points {
        _ if points > 0.0 && points < 0.005 => "<0.01%".into(),
        _ if points > 99.995 && points < 100.0 => ">99.99%".into(),
        ..=-1.0 | 1.0..=99.0 => format!("{}%", with_decimals(points, 1)),
        _ => format!("{}%", with_decimals(points, 2)),
    }
}

pub fn capital(text: &str) -> String {
    match text.split_at_checked(1) {
        // A name such as "p95" keeps its small letter.
        Some((first, rest)) if !rest.starts_with(char::is_numeric) => first.to_uppercase() + rest,
        _ => text.into(),
    }
}

pub fn p_value(p: Option<f64>) -> String {
    p.map_or(NO_DATA.into(), |p| if p < 0.001 { "<0.001".into() } else { with_decimals(p, 3) })
}

/// How B stands, where the difference is real.
pub fn standing(metric: &Metric, found: &Difference) -> Option<&'static str> {
    let is_lower = found.b < found.a;
    (found.verdict == Verdict::Real).then_some(match (metric.better(), is_lower) {
        (Better::Lower, true) | (Better::Higher, false) => "better",
        (Better::Lower, false) | (Better::Higher, true) => "worse",
        (Better::Neither, true) => "lower",
        (Better::Neither, false) => "higher",
    })
}

/// A sentence for each way in which B really differs.
pub fn real_differences(metrics: &[(Metric, Difference)]) -> Vec<String> {
    let sentences = ["better", "worse", "lower", "higher"].into_iter().filter_map(|word| {
        let metrics = metrics.iter().filter(|it| standing(&it.0, &it.1) == Some(word));
        let names = Vec::from_iter(metrics.map(|(metric, _)| metric.words()));
        (!names.is_empty()).then(|| format!("B is {word}, beyond chance, in {}.", listed(&names)))
    });
    sentences.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_short_and_never_round_to_none_or_all() {
        let numbers = [0.0, -0.0001, 0.125, 17.84, 99.97, 1200.0, -2500.4].map(rough);
        assert_eq!(numbers, ["0", "0", "0.125", "17.8", "100", "1,200", "-2,500"]);
        let shares = [0.0, 1e-6, 0.0042, 0.125, 0.9994, 0.999_999, 1.0].map(percent);
        assert_eq!(shares, ["0%", "<0.01%", "0.42%", "12.5%", "99.94%", ">99.99%", "100%"]);
    }
}
