//! Figures and runs, in words.

use matchwright_wording::grouped;

use crate::{
    measure::{By, Group, Unit},
    simulation::Simulation,
};

/// Stands for a figure that has no data.
pub(crate) const NO_DATA: &str = "-";

pub(crate) fn figure(value: Option<f64>, unit: Unit) -> String {
    let Some(value) = value else { return NO_DATA.into() };
    match unit {
        Unit::Seconds => format!("{} s", rough(value)),
        Unit::Milliseconds => format!("{} ms", rough(value)),
        Unit::Share => percent(value),
        Unit::Points | Unit::Number => rough(value),
    }
}

/// To about three digits.
pub(crate) fn rough(value: f64) -> String {
    let decimals = match value.abs() {
        size if size >= 1e15 => return format!("{value:.2e}"),
        size if size >= 99.95 => 0,
        size if size >= 1.0 => 1,
        _ => 3,
    };
    with_decimals(value, decimals)
}

/// With at most so many decimals, and no trailing zeros.
pub(crate) fn with_decimals(value: f64, decimals: usize) -> String {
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
        1.0..=99.0 => format!("{}%", with_decimals(points, 1)),
        _ => format!("{}%", with_decimals(points, 2)),
    }
}

/// As in `1h 30m`.
pub(crate) fn time_span(seconds: f64) -> String {
    let span = std::time::Duration::from_millis((seconds * 1e3).round() as u64);
    humantime::format_duration(span).to_string()
}

pub(crate) fn division(by: By) -> &'static str {
    match by {
        By::Band => "rating band",
        By::Region => "region",
        By::PartySize => "party size",
        By::Role => "favourite role",
        By::Period => "time of joining",
    }
}

pub(crate) fn group(by: By, group: &Group, band_width: u32) -> String {
    match (by, group) {
        (By::Band, Group::Number(low)) => {
            format!("{low} to {}", low.saturating_add(i64::from(band_width) - 1))
        }
        (By::Period, Group::Number(start)) => time_span(*start as f64),
        _ => group.to_string(),
    }
}

pub(crate) fn capital(text: &str) -> String {
    match text.split_at_checked(1) {
        // A name such as "p95" keeps its small letter.
        Some((first, rest)) if !rest.starts_with(char::is_numeric) => first.to_uppercase() + rest,
        _ => text.into(),
    }
}

pub(crate) fn title(simulation: &Simulation) -> String {
    let fallback = || format!("Simulation of {}", simulation.trial.matcher.label);
    simulation.scenario.title.clone().unwrap_or_else(fallback)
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
