//! Groups and runs, in words.

pub(crate) use matchwright_evidence::wording::{NO_DATA, capital, figure, with_decimals};

use crate::{
    measure::{By, Group},
    simulation::Simulation,
};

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

pub(crate) fn title(simulation: &Simulation) -> String {
    let fallback = || format!("Simulation of {}", simulation.trial.matcher.label);
    simulation.scenario.title.clone().unwrap_or_else(fallback)
}
