//! Whole experiments, over made-up traffic.

use std::{collections::BTreeMap, time::Duration};

use matchwright_evidence::Ending;
use matchwright_model::{Segment, Time};
use matchwright_proto::v1;
use prost_types::Struct;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::{Entry, Evidence, Experiment, Schedule, Side, Tally, Visit};

const PERIOD: f64 = 100.0;

fn at(seconds: f64) -> Time {
    Time::default() + Duration::from_secs_f64(seconds)
}

/// An experiment, and what history and the index know of it.
struct Queue {
    experiment: Experiment,
    stored: BTreeMap<String, Tally>,
    waiting: Vec<f64>,
    segment: Segment,
}

impl Queue {
    fn new(seed: u64, share: f64, stop_if: &[&str]) -> Self {
        let (period, tick) = (Duration::from_secs_f64(PERIOD), Duration::from_secs(1));
        let experiment = Experiment {
            schedule: Schedule::new(at(0.0), period, tick, share, seed),
            stop_if: stop_if.iter().map(|&limit| limit.into()).collect(),
            ..Experiment::default()
        };
        Self {
            experiment,
            stored: BTreeMap::new(),
            waiting: Vec::new(),
            segment: Segment::default(),
        }
    }

    /// So many times of joining in each period, with whose it is.
    fn arrivals(&self, periods: u32, each: u32) -> Vec<(f64, Side)> {
        let times = (0..periods * each).map(|it| (f64::from(it) + 0.5) * PERIOD / f64::from(each));
        times.map(|time| (time, self.experiment.schedule.of_round(at(time)).side)).collect()
    }

    fn visit<'a>(&'a self, joined: f64, wait: f64, ending: Ending) -> Visit<'a> {
        let (joined, wait) = (at(joined), Duration::from_secs_f64(wait));
        Visit {
            ticket_id: "t",
            joined,
            wait,
            ending,
            players: 1,
            segment: &self.segment,
            game: None,
        }
    }

    fn store(&mut self, entries: impl IntoIterator<Item = Entry>) {
        entries.into_iter().for_each(|it| self.stored.entry(it.part).or_default().add(&it.tally));
    }

    fn end(&mut self, joined: f64, wait: f64, ending: Ending) {
        self.store(self.experiment.entries(&self.visit(joined, wait, ending)));
    }

    /// Against another ticket, whose ending adds no second match.
    fn duel(&mut self, joined: f64, wait: f64, gap: f64, ping: f64, won: bool) {
        let team = |ticket: &str, rating: f64| v1::Team {
            players: vec![v1::Seat {
                ticket_id: ticket.into(),
                attributes: Some(Struct { fields: [("rating".into(), rating.into())].into() }),
                rtt_ms: [("eu".into(), ping)].into(),
                ..Default::default()
            }],
            ..Default::default()
        };
        let game = v1::Match {
            teams: vec![team("t", 1_500.0), team("u", 1_500.0 + gap)],
            region: "eu".into(),
            experiment: Some(self.experiment.mark(self.experiment.schedule.of_round(at(joined)))),
            ..Default::default()
        };
        let visit = Visit { game: Some(&game), ..self.visit(joined, wait, Ending::Matched) };
        let entries = self.experiment.entries(&visit);
        self.store(entries.into_iter().chain(Entry::of_result(&game, f64::from(won))));
    }

    fn evidence(&self, now: f64) -> Evidence {
        let stored = Vec::from_iter(self.stored.clone());
        let mut evidence = Evidence::new(self.experiment.clone(), stored, at(now));
        let waiting = self.waiting.iter();
        evidence.add_waiting(waiting.map(|&it| self.visit(it, now - it, Ending::StillWaiting)));
        evidence
    }
}

/// Waits drift through the day and each period has its own luck. B's are `factor` times as long.
fn noisy(seed: u64, share: f64, periods: u32, factor: f64) -> v1::ExperimentReport {
    let (mut queue, mut dice) = (Queue::new(seed, share, &[]), Pcg64Mcg::seed_from_u64(!seed));
    for period in queue.arrivals(periods, 4).chunks(4) {
        let luck = dice.random_range(0.8..1.2) * (1.0 + period[0].0 / 500.0);
        for &(joined, side) in period {
            let wait =
                luck * dice.random_range(1.0..3.0) * if side == Side::B { factor } else { 1.0 };
            let [gap, ping] = [200.0, 80.0].map(|most| dice.random_range(0.0..most));
            match dice.random_bool(0.1) {
                true => queue.end(joined, wait, Ending::Abandoned),
                false => queue.duel(joined, wait, gap, ping, dice.random()),
            }
        }
    }
    queue.evidence(f64::from(periods) * PERIOD).report()
}

fn findings(report: &v1::ExperimentReport) -> Vec<(&str, &str)> {
    let real = report.metrics.iter().filter(|(_, found)| found.verdict == "real");
    real.map(|(name, found)| (name.as_str(), found.standing.as_str())).collect()
}

#[test]
fn a_against_a_finds_a_difference_about_one_time_in_twenty() {
    let misled = (0..200).map(|seed| match seed % 4 {
        0 => noisy(seed << 32, 0.25, 32, 1.0),
        _ => noisy(seed << 32, 0.5, 16, 1.0),
    });
    let misled = misled.filter(|report| !findings(report).is_empty()).count();
    assert!((3..=18).contains(&misled), "{misled} of 200");
}

#[test]
fn a_real_difference_is_found_and_no_other() {
    let report = noisy(1, 0.5, 28, 2.0);
    assert_eq!(
        findings(&report),
        ["wait.mean", "wait.p50", "wait.p95", "wait.p99"].map(|it| (it, "worse"))
    );
    assert!(report.metrics["wait.p95"].change_low > Some(0.0), "{report:?}");
    for name in ["team_gap.p95", "ping.mean", "abandoned", "favourite_won"] {
        assert_eq!(report.metrics[name].verdict, "could_be_chance", "{name}");
    }
}

#[test]
fn too_little_data_gives_no_verdict() {
    let report = noisy(1, 0.5, 11, 10.0);
    assert!(report.metrics.values().all(|found| found.verdict == "too_few_pairs"), "{report:?}");
    assert!(report.conclusion.contains("takes 6 pairs of periods; it has 5"));
    let idle = Queue::new(1, 0.5, &[]).evidence(50.0 * PERIOD).report();
    assert!(idle.metrics.values().all(|found| found.verdict == "no_data" && found.a.is_none()));
}

#[test]
fn a_side_that_leaves_players_waiting_looks_worse() {
    let mut queue = Queue::new(2, 0.5, &[]);
    for (place, (joined, side)) in queue.arrivals(24, 10).into_iter().enumerate() {
        match side {
            Side::A => queue.end(joined, 5.0, Ending::Matched),
            Side::B if place % 3 == 0 => queue.waiting.push(joined),
            Side::B => queue.end(joined, 1.0, Ending::Matched),
        }
    }
    let report = queue.evidence(24.0 * PERIOD).report();
    let standings = ["wait.p95", "matched"].map(|name| report.metrics[name].standing.as_str());
    assert_eq!(standings, ["worse"; 2]);
}

#[test]
fn a_long_experiment_keeps_as_many_tallies_as_a_short_one() {
    let mut queue = Queue::new(3, 0.5, &[]);
    for (joined, side) in queue.arrivals(2_000, 1) {
        queue.duel(joined, 2.0, if side == Side::B { 40.0 } else { 50.0 }, 30.0, true);
    }
    let report = queue.evidence(2_000.0 * PERIOD).report();
    assert_eq!((queue.stored.len(), report.pairs, report.players_b), (128, 1_000, 1_000));
    let gap = &report.metrics["team_gap.mean"];
    assert_eq!((gap.a, gap.b, gap.standing.as_str()), (Some(50.0), Some(40.0), "better"));
}

#[test]
fn only_a_clear_breach_by_b_stops_it() {
    // Of B's players, so many in twenty wait 90 s and leave. All of A's do.
    let breach = |limit: &str, unlucky: usize, periods: u32| {
        let mut queue = Queue::new(4, 0.5, &[limit]);
        queue.segment.region = "eu".into();
        for (place, (joined, side)) in queue.arrivals(periods, 40).into_iter().enumerate() {
            match side == Side::A || (place + 10) % 20 < unlucky {
                true => queue.end(joined, 90.0, Ending::Abandoned),
                false => queue.end(joined, 10.0, Ending::Matched),
            }
        }
        queue.evidence(f64::from(periods) * PERIOD).breach()
    };
    for limit in ["wait.p95<45s", "wait.mean<14s", "abandoned<5%", "matched[region=*]>95%"] {
        assert_eq!(breach(limit, 0, 40), None);
        assert_eq!(breach(limit, 2, 2), None, "{limit} is missed, perhaps by chance");
        assert!(breach(limit, 2, 40).is_some_and(|it| it.contains(limit)), "{limit}");
        assert!(breach(limit, 20, 2).is_some(), "{limit}");
    }
    assert_eq!(breach("abandoned[region=us]<5%", 20, 40), None);
    assert!(breach("wait.p95>45s", 0, 40).unwrap().contains("the wrong way"));
}

#[test]
fn those_who_still_wait_break_a_limit_once_they_have_waited_long() {
    let breaches = ["wait.p95<3m", "matched>90%"].map(|limit| {
        let mut queue = Queue::new(5, 0.5, &[limit]);
        let of_b = queue.arrivals(2, 20).into_iter().filter(|(_, side)| *side == Side::B);
        queue.waiting = of_b.map(|(joined, _)| joined).collect();
        let end_of_b = queue.waiting[19];
        [0.0, 300.0].map(|later| queue.evidence(end_of_b + later).breach().is_some())
    });
    assert_eq!(breaches, [[false, true]; 2]);
}

#[test]
fn those_who_wait_through_a_pause_do_not_count() {
    let mut queue = Queue::new(5, 0.5, &["wait.p95<30s"]);
    let of_b = queue.arrivals(4, 20).into_iter().filter(|(_, side)| *side == Side::B);
    let of_b = Vec::from_iter(of_b.map(|(joined, _)| joined));
    let resumed = of_b[19] + 1.0;
    queue.waiting = of_b[..20].into();
    assert!(queue.evidence(resumed).breach().is_some());
    queue.experiment.set_paused(true, at(of_b[3]));
    assert_eq!(queue.evidence(resumed).breach(), None);

    queue.experiment.set_paused(false, at(resumed));
    for joined in std::mem::take(&mut queue.waiting) {
        queue.end(joined, resumed - joined, Ending::Matched);
    }
    assert!(queue.stored.is_empty());
    of_b[20..].iter().for_each(|&joined| queue.end(joined, 60.0, Ending::Matched));
    assert!(queue.evidence(5.0 * PERIOD).breach().is_some());
}

#[test]
fn limits_hold_in_periods_of_b_that_are_in_no_pair() {
    let limits =
        ["wait.p95<45s", "wait.p95[party_size=1]<45s", "team_gap.mean<50", "favourite_won<60%"];
    for limit in limits {
        let mut queue = Queue::new(6, 0.99, &[limit]);
        assert_eq!(queue.experiment.schedule.of_round(at(PERIOD / 2.0)).pair, None);
        for (joined, _) in queue.arrivals(1, 40) {
            queue.duel(joined, 90.0, 200.0, 30.0, true);
        }
        let evidence = queue.evidence(PERIOD);
        assert!(evidence.breach().is_some(), "{limit}");
        assert_eq!(evidence.report().players_b, 0);
    }
}
