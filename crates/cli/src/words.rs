//! The API's times and states, and paths, as people read them.

use std::path::Path;

use matchwright_proto::v1::{
    ExperimentSide, Fallback, Figure, QueueStatus, RunCosts, queue_status::State,
};
use matchwright_wording::{grouped, joined, number};
use prost_types::{Duration, Timestamp};

pub(crate) fn in_seconds(duration: Duration) -> f64 {
    duration.seconds as f64 + f64::from(duration.nanos) / 1e9
}

/// To the second, in UTC. Empty for none.
pub(crate) fn time(time: Option<Timestamp>) -> String {
    time.map(|time| Timestamp { nanos: 0, ..time }.to_string()).unwrap_or_default()
}

/// As in `Rating gap 40; Worst ping 25 ms`.
pub(crate) fn figures<'a>(all: impl IntoIterator<Item = &'a Figure>) -> String {
    joined(all.into_iter().map(|it| format!("{} {}", it.label, it.text)), "; ")
}

/// As in `teams@2 (side B)`.
pub(crate) fn with_side(function: &str, experiment: Option<&ExperimentSide>) -> String {
    experiment.map_or(function.into(), |it| format!("{function} (side {})", it.side.to_uppercase()))
}

pub(crate) fn fallback(it: &Fallback) -> String {
    format!("fell back from version {} to {}: {}", it.from_version, it.to_version, it.error)
}

pub(crate) fn queue_state(status: &QueueStatus) -> String {
    let name = match status.state() {
        State::Unpolled => "not polled".into(),
        State::Unspecified => "unknown, as the backend is of an earlier release".into(),
        state => state.as_str_name().to_lowercase(),
    };
    let state = joined([name, status.cause.clone()], ": ");
    let round =
        status.last_round.iter().filter(|it| !it.overdue && status.state() != State::Paused);
    let notices = round.flat_map(|it| &it.notices).map(|it| format!("{}: {}", it.code, it.text));
    let state = joined([state].into_iter().chain(notices), "; ");
    let fell_back = status.fallback.as_ref().map(fallback).unwrap_or_default();
    joined([state, fell_back, status.problem.clone()], "; ")
}

/// Fuel and time for one run.
pub(crate) fn mean_costs(costs: &RunCosts) -> [String; 2] {
    match costs.runs as f64 {
        0.0 => ["-".into(), "-".into()],
        runs => [
            grouped((costs.total_fuel / runs) as u64),
            format!("{} ms", number(costs.total_millis / runs)),
        ],
    }
}

/// A path as it must be typed in a shell.
pub(crate) fn quoted(path: &Path) -> String {
    let text = path.display().to_string();
    let text = if text.starts_with('-') { format!("./{text}") } else { text };
    if text.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c)) {
        text
    } else if cfg!(windows) {
        format!("\"{text}\"")
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

#[cfg(test)]
mod tests {
    use matchwright_proto::v1::{LastRound, QueueNotice};

    use super::*;

    #[test]
    fn a_running_queues_state_has_its_functions_notices() {
        let slow =
            QueueNotice { code: "slow".into(), text: "too few".into(), ..Default::default() };
        let last_round = Some(LastRound { notices: vec![slow], ..Default::default() });
        let status = QueueStatus { last_round, state: State::Running.into(), ..Default::default() };
        assert_eq!(queue_state(&status), "running; slow: too few");
    }
}
