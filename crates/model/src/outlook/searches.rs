//! What a queue's match function last said of its waiting tickets.

use std::{collections::BTreeMap, time::Duration};

use matchwright_proto::v1;

use crate::{Id, Time};

/// What the reports may take of a note. Those of the newest tickets are the first to be left out.
const REPORTS_BYTES: usize = 128 * 1024;
const OBSTACLE_BYTES: usize = 256;
const WINDOWS: usize = 8;
const WINDOW_NAME_BYTES: usize = 64;

/// The typical windows are known at waits this far apart, as a ratio, and forgotten after
/// [`Searches::LIFE`]. A month of waiting makes 160 steps.
const STEP: f64 = 1.1;

/// A typical window is not stretched to a wait that is more steps than this from any known one.
const REACH: u32 = 4;

/// A function's word on one ticket.
#[derive(Debug, Clone)]
pub struct Report<'a> {
    pub ticket: &'a Id,
    pub waited: Duration,
    pub windows: &'a [(String, f64)],
    pub obstacle: &'a str,
    pub clears_in_seconds: Option<f64>,
}

/// The latest reports, and the windows that are typical after each length of wait.
#[derive(Clone, PartialEq, prost::Message)]
pub struct Searches {
    /// When the reports were made.
    #[prost(int64, tag = "1")]
    micros: i64,
    /// Window names and obstacles, each once.
    #[prost(string, repeated, tag = "2")]
    texts: Vec<String>,
    /// Sorted by ticket.
    #[prost(message, repeated, tag = "3")]
    reports: Vec<Stored>,
    /// By step of wait.
    #[prost(btree_map = "uint32, message", tag = "4")]
    typical: BTreeMap<u32, Typical>,
}

#[derive(Clone, PartialEq, prost::Message)]
struct Stored {
    #[prost(string, tag = "1")]
    ticket: String,
    /// Places in `texts`, one for each of `widths`.
    #[prost(uint32, repeated, tag = "2")]
    names: Vec<u32>,
    #[prost(double, repeated, tag = "3")]
    widths: Vec<f64>,
    #[prost(uint32, tag = "4")]
    obstacle: u32,
    #[prost(float, optional, tag = "5")]
    clears_in_seconds: Option<f32>,
}

#[derive(Clone, PartialEq, prost::Message)]
struct Typical {
    #[prost(btree_map = "string, double", tag = "1")]
    windows: BTreeMap<String, f64>,
    #[prost(int64, tag = "2")]
    micros: i64,
}

fn step_of(waited: Duration) -> u32 {
    (waited.as_secs_f64().ln_1p() / STEP.ln()) as u32
}

fn cut(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

impl Report<'_> {
    fn windows(&self) -> impl Iterator<Item = (&str, f64)> {
        let windows = self.windows.iter().filter(|(_, width)| !width.is_nan()).take(WINDOWS);
        windows.map(|(name, width)| (cut(name, WINDOW_NAME_BYTES), *width))
    }
}

impl Searches {
    pub const LIFE: Duration = Duration::from_mins(10);

    pub fn note_name(queue: &str) -> String {
        format!("searches:{}:{queue}", super::VERSION)
    }

    /// Replaces the reports with those of one round, which come oldest ticket first.
    pub fn record(&mut self, reports: &[Report<'_>], now: Time) {
        self.micros = now.micros();
        self.store(reports);
        self.learn_typical(reports, now);
    }

    fn store(&mut self, reports: &[Report<'_>]) {
        (self.texts, self.reports) = Default::default();
        let (mut places, mut bytes) = (BTreeMap::new(), 0);
        for report in reports {
            let mut place_of = |text| {
                *places.entry(text).or_insert_with(|| {
                    bytes += str::len(text);
                    self.texts.push(String::from(text));
                    self.texts.len() as u32 - 1
                })
            };
            let clears_in = report.clears_in_seconds.filter(|seconds| seconds.is_finite());
            let stored = Stored {
                ticket: report.ticket.into(),
                names: report.windows().map(|(name, _)| place_of(name)).collect(),
                widths: report.windows().map(|(_, width)| width).collect(),
                obstacle: place_of(cut(report.obstacle, OBSTACLE_BYTES)),
                clears_in_seconds: clears_in.map(|seconds| seconds as f32),
            };
            bytes += prost::Message::encoded_len(&stored);
            self.reports.push(stored);
            if bytes > REPORTS_BYTES {
                break;
            }
        }
        self.reports.sort_unstable_by(|a, b| a.ticket.cmp(&b.ticket));
    }

    /// Of the tickets at each step, the one in the middle by its first window stands for all.
    fn learn_typical(&mut self, reports: &[Report<'_>], now: Time) {
        self.typical.retain(|_, typical| now.since(Time::from_micros(typical.micros)) < Self::LIFE);
        let mut steps = BTreeMap::<u32, Vec<_>>::new();
        for report in reports {
            if let Some((_, width)) = report.windows().next() {
                steps.entry(step_of(report.waited)).or_default().push((width, report));
            }
        }
        for (step, mut alike) in steps {
            alike.sort_by(|a, b| a.0.total_cmp(&b.0));
            let windows = alike[alike.len() / 2].1.windows();
            let windows = windows.map(|(name, width)| (name.into(), width)).collect();
            self.typical.insert(step, Typical { windows, micros: now.micros() });
        }
    }

    /// A ticket's own report, or else the windows that were typical after about as long a wait.
    pub fn of(&self, ticket: &str, waited: Duration, now: Time) -> Option<v1::Search> {
        let Ok(place) = self.reports.binary_search_by(|report| report.ticket.as_str().cmp(ticket))
        else {
            let step = step_of(waited);
            let near = self.typical.range(step.saturating_sub(REACH)..=step + 2 * REACH);
            let (_, typical) = near.min_by_key(|(known, _)| known.abs_diff(step))?;
            let windows = typical.windows.clone();
            return Some(v1::Search { windows, approximate: true, ..Default::default() });
        };
        let report = &self.reports[place];
        let text = |place: &u32| self.texts.get(*place as usize).cloned().unwrap_or_default();
        let since = now.since(Time::from_micros(self.micros)).as_secs_f64();
        let left = |seconds: f32| ((f64::from(seconds) - since).max(0.0) * 1e3).round() / 1e3;
        Some(v1::Search {
            windows: report.names.iter().map(text).zip(report.widths.iter().copied()).collect(),
            obstacle: text(&report.obstacle),
            clears_in_seconds: report.clears_in_seconds.map(left),
            approximate: false,
        })
    }
}

#[cfg(test)]
mod tests {
    use prost::Message;

    use super::*;

    const START: Time = Time::from_micros(1_800_000_000_000_000);

    /// Tickets by id, seconds waited and rating window.
    fn record(searches: &mut Searches, tickets: &[(&str, u64, f64)], obstacle: &str, now: Time) {
        let owned = tickets.iter().map(|&(id, waited, width)| {
            (Id::from(id), waited, [("rating".to_owned(), width)], format!("{id}{obstacle}"))
        });
        let owned = Vec::from_iter(owned);
        let reports = owned.iter().map(|(ticket, waited, windows, obstacle)| Report {
            ticket,
            waited: Duration::from_secs(*waited),
            windows,
            obstacle,
            clears_in_seconds: Some(5.0),
        });
        searches.record(&Vec::from_iter(reports), now);
    }

    #[test]
    fn a_ticket_gets_its_own_report_or_what_was_typical_at_its_age() {
        let (mut searches, later) = (Searches::default(), START + Duration::from_secs(2));
        record(&mut searches, &[("a", 0, 50.0), ("b", 0, 75.0), ("c", 0, 225.0)], "", START);
        record(&mut searches, &[("old", 100, 400.0)], " is alone", START);
        let of =
            |searches: &Searches, id, waited| searches.of(id, Duration::from_secs(waited), later);

        let own = of(&searches, "old", 102).unwrap();
        assert_eq!((own.windows["rating"], &*own.obstacle), (400.0, "old is alone"));
        assert_eq!((own.clears_in_seconds, own.approximate), (Some(3.0), false));
        let new = of(&searches, "new", 0).unwrap();
        assert_eq!((new.windows["rating"], &*new.obstacle, new.approximate), (75.0, "", true));
        assert_eq!(of(&searches, "new", 10), None);

        record(&mut searches, &[], "", START + Searches::LIFE);
        assert_eq!(of(&searches, "new", 0), None);
    }

    #[test]
    fn a_wordy_function_cannot_swell_the_note() {
        let ids = Vec::from_iter((0..5_000).map(|n| n.to_string()));
        let tickets = Vec::from_iter(ids.iter().map(|id| (id.as_str(), 9, 100.0)));
        let mut searches = Searches::default();
        record(&mut searches, &tickets, &"é".repeat(1_000), START);

        assert!(searches.encoded_len() < 140 * 1024);
        let of = |id| searches.of(id, Duration::from_secs(9), START).unwrap();
        assert_eq!((of("0").obstacle.len(), of("4999").approximate), (255, true));
    }
}
