//! What a ticket's trail means to the simulator. No I/O.

use std::time::Duration;

use matchwright_model::Time;
use matchwright_proto::v1::ticket_event::Kind;

use crate::trail::is_ending;

pub(super) struct Step<'a> {
    pub(super) time: Time,
    pub(super) kind: Kind,
    pub(super) reason: &'a str,
}

#[derive(Debug, Default, PartialEq)]
pub(super) struct Fate {
    /// `None` if its first round refused it.
    pub(super) wait: Option<Duration>,
    /// Its players ended the wait, and would have under any settings.
    pub(super) has_left: bool,
    /// How long the ready check that it passed took.
    pub(super) check: Option<Duration>,
}

impl Fate {
    /// As it stood at `now`. `steps` are in order. `None` for a ticket that never searched.
    pub(super) fn of(steps: &[Step<'_>], joined: Time, now: Time, tick: Duration) -> Option<Self> {
        let steps = &steps[..steps.partition_point(|step| step.time <= now)];
        let last = |kind: Kind| steps.iter().rfind(|it| it.kind == kind).map(|it| it.time);
        let (queued, proposed) = (last(Kind::Queued), last(Kind::Proposed));
        // A private match's tickets are claimed in the step that makes them.
        let is_private =
            steps.iter().any(|it| it.kind == Kind::Proposed && Some(it.time) == queued);
        if steps.is_empty() || is_private {
            return None;
        }
        let Some(end) = steps.iter().find(|step| is_ending(step.kind)) else {
            return Some(Self { wait: Some(now.since(joined)), ..Self::default() });
        };
        let wait = end.time.since(joined);
        Some(match (end.kind, proposed) {
            (Kind::Matched, Some(proposed)) if last(Kind::Confirming) >= Some(proposed) => {
                Self { wait: Some(wait), has_left: false, check: Some(end.time.since(proposed)) }
            }
            // Game servers are always to be had in a simulation.
            (Kind::Matched, Some(proposed)) => {
                Self { wait: Some(proposed.since(joined)), ..Self::default() }
            }
            (Kind::TimedOut, _) if end.reason.starts_with("gave_up") && wait < tick => {
                Self::default()
            }
            (Kind::Matched, None) => Self { wait: Some(wait), ..Self::default() },
            // A lifetime, or a function that gives tickets up, is among the settings under trial.
            (Kind::TimedOut, _) => {
                Self { wait: Some(wait), has_left: end.reason == "vanished", check: None }
            }
            _ => Self { wait: Some(wait), has_left: true, check: None },
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The seconds of its wait and its check, and whether it left.
    fn fate(steps: &[(Kind, u64, &str)]) -> Option<(Option<u64>, Option<u64>, bool)> {
        let at = |seconds| Time::default() + Duration::from_secs(seconds);
        let steps = [(Kind::Queued, 0, "")].iter().chain(steps);
        let steps = steps.map(|&(kind, time, reason)| Step { time: at(time), kind, reason });
        let it = Fate::of(&Vec::from_iter(steps), at(0), at(99), Duration::from_secs(2))?;
        Some((it.wait.map(|it| it.as_secs()), it.check.map(|it| it.as_secs()), it.has_left))
    }

    #[test]
    fn only_what_players_chose_carries_over() {
        use Kind::*;
        assert_eq!(fate(&[(Proposed, 5, ""), (Matched, 8, "")]), Some((Some(5), None, false)));
        let checked = [(Proposed, 5, ""), (Confirming, 5, ""), (Matched, 8, "")];
        assert_eq!(fate(&checked), Some((Some(8), Some(3), false)));
        for (kind, reason) in [(Cancelled, ""), (Declined, "no_show"), (TimedOut, "vanished")] {
            assert_eq!(fate(&[(kind, 7, reason)]), Some((Some(7), None, true)));
        }
        for reason in ["outlived", "gave_up: too long"] {
            assert_eq!(fate(&[(TimedOut, 7, reason)]), Some((Some(7), None, false)));
        }
        assert_eq!(fate(&[(TimedOut, 1, "gave_up: no rating")]), Some((None, None, false)));
        assert_eq!(fate(&[(Cancelled, 120, "")]), Some((Some(99), None, false)));
        assert_eq!(fate(&[(Proposed, 0, ""), (Matched, 1, "")]), None);
    }
}
