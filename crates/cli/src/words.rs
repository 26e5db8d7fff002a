//! The API's times and states, and paths, as people read them.

use std::path::Path;

use matchwright_proto::v1::{Fallback, Queue, QueueStatus, RunCosts};
use matchwright_wording::{grouped, joined, number};
use prost_types::{Duration, Timestamp};

pub(crate) fn in_seconds(duration: Duration) -> f64 {
    duration.seconds as f64 + f64::from(duration.nanos) / 1e9
}

/// To the second, in UTC. Empty for none.
pub(crate) fn time(time: Option<Timestamp>) -> String {
    time.map(|time| Timestamp { nanos: 0, ..time }.to_string()).unwrap_or_default()
}

pub(crate) fn fallback(it: &Fallback) -> String {
    format!("fell back from version {} to {}: {}", it.from_version, it.to_version, it.error)
}

pub(crate) fn queue_state(status: &QueueStatus, queue: &Queue) -> String {
    let state = match status.last_round.as_ref().filter(|round| !round.overdue) {
        _ if queue.paused => "paused".into(),
        None => "not polled by a director".into(),
        Some(round) if round.error.is_empty() => {
            let notices = round.notices.iter().map(|it| format!("{}: {}", it.code, it.text));
            joined(["running".into()].into_iter().chain(notices), "; ")
        }
        Some(round) => format!("failing: {}", round.error),
    };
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
    fn a_queue_runs_only_until_its_last_round_is_overdue() {
        let state = |overdue| {
            let last_round = Some(LastRound { overdue, ..Default::default() });
            queue_state(&QueueStatus { last_round, ..Default::default() }, &Queue::default())
        };
        assert_eq!([false, true].map(state), ["running", "not polled by a director"]);
    }

    #[test]
    fn a_running_queues_state_has_its_functions_notices() {
        let slow =
            QueueNotice { code: "slow".into(), text: "too few".into(), ..Default::default() };
        let last_round = Some(LastRound { notices: vec![slow], ..Default::default() });
        let status = QueueStatus { last_round, ..Default::default() };
        assert_eq!(queue_state(&status, &Queue::default()), "running; slow: too few");
    }
}
