//! The latest lines of one version of a module.

use std::time::Duration;

use matchwright_model::Time;
use matchwright_proto::v1::{self, log_line::Kind};
use prost::Message;

use crate::note::{Note, cut, time_of};

const LINES: usize = 1_000;
const BYTES: usize = 128 << 10;
const LINE_BYTES: usize = 4 << 10;

/// Kept however much the module has written since, as they explain the rest.
const EVENTS: usize = 20;

#[derive(Clone, PartialEq, Message)]
pub struct Log {
    #[prost(message, repeated, tag = "1")]
    pub(crate) lines: Vec<v1::LogLine>,
}

pub fn note(function: &str, sha256: &str) -> String {
    format!("logs:{function}:{}", cut(sha256, 16))
}

impl Log {
    pub fn of<'a>(ran_for: &str, now: Time, lines: impl Iterator<Item = (Kind, &'a str)>) -> Self {
        let line = |(kind, text): (Kind, &str)| v1::LogLine {
            sequence: 0,
            time: Some(now.into()),
            kind: kind.into(),
            ran_for: ran_for.into(),
            text: cut(text, LINE_BYTES).to_owned()
                + if text.len() > LINE_BYTES { "…" } else { "" },
        };
        Self { lines: lines.map(line).collect() }
    }

    pub fn current(mut self, now: Time) -> Vec<v1::LogLine> {
        self.lines.retain(|line| now.since(time_of(line.time)) < Self::LIFE);
        self.lines
    }
}

impl Note for Log {
    /// Lines may hold player ids.
    const LIFE: Duration = Duration::from_secs(24 * 60 * 60);

    fn absorb(&mut self, news: &Self) {
        let mut now = Time::default();
        for line in &news.lines {
            now = now.max(time_of(line.time));
            // Numbered by the clock, so that a reader's `after` stays valid across versions.
            let next = self.lines.last().map_or(0, |last| last.sequence.saturating_add(1));
            let sequence = next.max(now.micros() as u64);
            self.lines.push(v1::LogLine { sequence, ..line.clone() });
        }
        let (mut lines, mut bytes, mut events) = (0, 0, 0);
        let newest_first = std::mem::take(self).current(now).into_iter().rev();
        self.lines.extend(newest_first.filter(|line| {
            let is_event = line.kind() == Kind::Event;
            (lines, bytes) = (lines + 1, bytes + line.encoded_len());
            events += usize::from(is_event);
            (lines <= LINES && bytes <= BYTES) || (is_event && events <= EVENTS)
        }));
        self.lines.reverse();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(seconds: i64, kind: Kind, text: &str, count: usize) -> Log {
        Log::of(
            "duel",
            Time::from_micros(seconds * 1_000_000),
            vec![(kind, text); count].into_iter(),
        )
    }

    #[test]
    fn a_flood_pushes_out_old_lines_but_no_event() {
        let mut log = at(1, Kind::Event, "pushed", 1);
        log.absorb(&at(2, Kind::Output, "short", 2 * LINES));
        assert_eq!((log.lines.len(), log.lines[0].text.as_str()), (LINES + 1, "pushed"));
        assert!(log.lines.is_sorted_by(|a, b| a.sequence < b.sequence));

        log.absorb(&at(3, Kind::Output, &"é".repeat(LINE_BYTES), LINES));
        assert!(log.encoded_len() < BYTES + 1_000 && log.lines[1].text.ends_with("é…"));

        log.absorb(&at(Log::LIFE.as_secs() as i64 + 3, Kind::Failure, "late", 1));
        assert_eq!(log.lines.len(), 1);
    }
}
