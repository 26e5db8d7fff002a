//! A trial's counts and latencies, and whether its rate held.

use std::{ops::Range, time::Duration};

use hdrhistogram::Histogram;

use crate::{
    crowd::{Arrival, Micros},
    ledger::Served,
    report::{Latencies, Spread, Tickets, rounded},
    scenario::Scenario,
};

const CREATE_LIMIT: Duration = Duration::from_secs(1);
/// Seconds of wait gained in a second. A server that is offered 5% too much gains as many.
const MAX_GROWTH: f64 = 0.05;
/// Waits alone would pass a matcher that gets nothing done until the arrivals end.
/// Loose, because in a short run one round more or less is a large share.
const MIN_ASSIGNED: f64 = 0.75;

struct Times(Histogram<u64>);

impl Default for Times {
    fn default() -> Self {
        const DAY: Micros = 86_400_000_000;
        Self(Histogram::new_with_max(DAY, 3).expect("the bounds are valid"))
    }
}

impl Times {
    fn add(&mut self, from: Micros, to: Micros) {
        self.0.saturating_record(to.saturating_sub(from));
    }

    fn at(&self, quantile: f64) -> Duration {
        Duration::from_micros(self.0.value_at_quantile(quantile))
    }

    fn spread(&self) -> Option<Spread> {
        let [p50, p90, p95, p99, max] = [0.5, 0.9, 0.95, 0.99, 1.0]
            .map(|quantile| rounded(self.at(quantile).as_secs_f64() * 1e3, 2));
        (!self.0.is_empty()).then(|| Spread { count: self.0.len(), p50, p90, p95, p99, max })
    }
}

#[derive(Default)]
pub(crate) struct Tally {
    /// Latencies count for the tickets that were due in it.
    window: Range<Micros>,
    pub(crate) tickets: Tickets,
    pub(crate) failed_calls: u64,
    pub(crate) first_failure: Option<String>,
    results: Times,
    assigned_in_window: u64,
    creates: Times,
    waits: Times,
    waits_by_half: [Times; 2],
    pushes: Times,
}

impl Tally {
    pub(crate) fn new(window: Range<Micros>) -> Self {
        Self { window, ..Self::default() }
    }

    fn measures(&self, due: Micros) -> bool {
        self.window.contains(&due)
    }

    fn half(&self) -> Micros {
        (self.window.end - self.window.start) / 2
    }

    pub(crate) fn created(&mut self, arrival: Arrival, now: Micros) {
        if arrival.party.is_filler {
            self.tickets.filler += 1;
            return;
        }
        self.tickets.created += 1;
        if self.measures(arrival.due) {
            self.creates.add(arrival.due, now);
        }
    }

    pub(crate) fn served(&mut self, Served { due, given, seen }: Served) {
        self.tickets.assigned += 1;
        self.assigned_in_window += u64::from(self.window.contains(&seen));
        if self.measures(due) {
            let is_late = due >= self.window.start + self.half();
            self.waits.add(due, seen);
            self.waits_by_half[usize::from(is_late)].add(due, seen);
            if let Some(given) = given {
                self.pushes.add(given, seen);
            }
        }
    }

    pub(crate) fn reported(&mut self, began: Micros, now: Micros) {
        if began >= self.window.start {
            self.results.add(began, now);
        }
    }

    pub(crate) fn latencies(&self) -> Latencies {
        Latencies {
            create: self.creates.spread(),
            wait: self.waits.spread(),
            assignment_to_watcher: self.pushes.spread(),
            result: self.results.spread(),
        }
    }

    /// Why the rate did not hold. Empty if it did.
    pub(crate) fn objections(&self, scenario: Scenario) -> Vec<String> {
        let Tickets { shed, expired, .. } = self.tickets;
        let (create, wait, limit) =
            (self.creates.at(0.99), self.waits.at(0.95), scenario.wait_limit());
        let [early, late] = [0, 1].map(|half| self.waits_by_half[half].at(0.5));
        // Where a half's edge falls between two rounds moves its median by itself.
        let slack = Duration::from_micros(self.half()).mul_f64(MAX_GROWTH) + scenario.tick() / 2;
        let (arrived, assigned) = (self.creates.0.len(), self.assigned_in_window);
        let lags = arrived == 0 || (assigned as f64) < MIN_ASSIGNED * arrived as f64;
        let checks = [
            (shed > 0, format!("{shed} tickets were shed, because too many were unfinished")),
            (self.failed_calls > 0, format!("{} calls failed", self.failed_calls)),
            (expired > 0, format!("{expired} tickets expired")),
            (create > CREATE_LIMIT, format!("create p99 was {create:.1?}, over {CREATE_LIMIT:?}")),
            (wait > limit, format!("wait p95 was {wait:.1?}, over {limit:?}")),
            (late > early + slack, format!("the median wait grew from {early:.1?} to {late:.1?}")),
            (
                shed == 0 && lags,
                format!("{assigned} tickets were assigned while {arrived} arrived"),
            ),
        ];
        checks.into_iter().filter_map(|(applies, objection)| applies.then_some(objection)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Micros = 1_000_000;

    /// One second of warm-up and four that count, with a ticket each millisecond.
    fn tally(wait: impl Fn(Micros) -> Micros) -> Tally {
        let mut tally = Tally::new(SECOND..5 * SECOND);
        for due in (0..5 * SECOND).step_by(1_000) {
            tally.created(Arrival { due, ..Arrival::default() }, due + 1_000);
            tally.served(Served { due, given: None, seen: due + wait(due) });
        }
        tally
    }

    #[test]
    fn level_waits_hold_and_the_warm_up_does_not_count() {
        let tally = tally(|due| if due < SECOND { 9 * SECOND } else { 50_000 });
        assert_eq!(tally.objections(Scenario::FirstCome), [""; 0]);
        let wait = tally.latencies().wait.unwrap();
        assert_eq!((tally.tickets.assigned, wait.count, wait.max.round()), (5_000, 4_000, 50.0));
    }

    #[test]
    fn a_growing_backlog_does_not_hold_though_every_wait_is_within_the_limit() {
        let objections = tally(|due| due / 12).objections(Scenario::FirstCome);
        assert!(matches!(&objections[..], [only] if only.contains("grew")), "{objections:?}");
    }

    #[test]
    fn matching_only_after_the_arrivals_does_not_hold() {
        let objections = tally(|due| 6 * SECOND - due).objections(Scenario::Teams);
        assert_eq!(objections, ["0 tickets were assigned while 4000 arrived"]);
    }

    #[test]
    fn long_waits_shedding_and_failures_do_not_hold() {
        let mut tally = tally(|_| 1_200_000);
        assert_eq!(tally.objections(Scenario::Teams), [""; 0]);
        (tally.tickets.shed, tally.failed_calls) = (1, 1);
        assert_eq!(tally.objections(Scenario::FirstCome).len(), 3);
    }
}
