//! What a bench found, in the shape of its JSON.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::scenario::{Api, Scenario};

/// Every run of one bench.
#[derive(Serialize)]
pub struct Report {
    pub(crate) scenario: Scenario,
    pub(crate) api: Api,
    pub(crate) seed: u64,
    pub(crate) servers: Setup,
    /// Redis's CPU for one plain SET.
    pub(crate) set_cpu_us: Option<f64>,
    pub(crate) exactly_once: bool,
    /// Absent without a search, or when no rate held.
    pub(crate) highest_rate: Option<u32>,
    pub(crate) runs: Vec<Run>,
    pub(crate) notes: Vec<String>,
}

impl Report {
    /// Whether every ticket was assigned exactly once.
    pub fn is_sound(&self) -> bool {
        self.exactly_once
    }
}

#[derive(Clone, Serialize)]
pub(crate) struct Setup {
    pub(crate) kind: Kind,
    pub(crate) redis: Option<bool>,
    pub(crate) settings: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Separate,
    Serve,
    Given,
}

#[derive(Default, Serialize)]
pub(crate) struct Run {
    pub(crate) rate: Option<u32>,
    /// How long it was measured.
    pub(crate) seconds: f64,
    pub(crate) holds: Option<bool>,
    pub(crate) objections: Vec<String>,
    pub(crate) assigned_per_second: Option<f64>,
    pub(crate) tickets: Tickets,
    pub(crate) faults: Faults,
    pub(crate) failed_calls: u64,
    pub(crate) first_failure: Option<String>,
    pub(crate) latency_ms: Latencies,
    pub(crate) fetch: Option<Fetch>,
    pub(crate) backlog: Option<Backlog>,
    pub(crate) cost: Option<Costs>,
    pub(crate) generator_cores: Option<f64>,
    pub(crate) samples: Vec<Sample>,
}

/// With those of the warm-up.
#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Tickets {
    pub(crate) offered: u64,
    pub(crate) shed: u64,
    pub(crate) created: u64,
    pub(crate) assigned: u64,
    pub(crate) expired: u64,
    /// Through backfills, filler included.
    pub(crate) joined: u64,
    pub(crate) filler: u64,
}

#[derive(Default, Serialize)]
pub(crate) struct Faults {
    pub(crate) duplicated: u64,
    pub(crate) lost: u64,
    pub(crate) misdirected: u64,
    /// Matches and backfills, where the others count tickets.
    pub(crate) wrong_size: u64,
    pub(crate) examples: Vec<String>,
}

impl Faults {
    pub(crate) fn any(&self) -> bool {
        self.duplicated + self.lost + self.misdirected + self.wrong_size > 0
    }
}

#[derive(Default, Serialize)]
pub(crate) struct Latencies {
    pub(crate) create: Option<Spread>,
    pub(crate) wait: Option<Spread>,
    pub(crate) assignment_to_watcher: Option<Spread>,
    pub(crate) result: Option<Spread>,
}

#[derive(Serialize)]
pub(crate) struct Spread {
    pub(crate) count: u64,
    pub(crate) p50: f64,
    pub(crate) p90: f64,
    pub(crate) p95: f64,
    pub(crate) p99: f64,
    pub(crate) max: f64,
}

#[derive(Serialize)]
pub(crate) struct Fetch {
    pub(crate) seconds: f64,
    /// Of an empty fetch before it, in which the index took the tickets in.
    pub(crate) catch_up_seconds: f64,
    pub(crate) tickets: u64,
}

#[derive(Serialize)]
pub(crate) struct Backlog {
    /// From the resume to the assignment, for the oldest tenth of the tickets and so on.
    pub(crate) median_seconds_by_tenth: Vec<f64>,
}

#[derive(Serialize)]
pub(crate) struct Costs {
    pub(crate) total: Cost,
    pub(crate) processes: BTreeMap<&'static str, Cost>,
}

#[derive(Serialize)]
pub(crate) struct Cost {
    pub(crate) cores: f64,
    pub(crate) cpu_us_per_ticket: Option<f64>,
    pub(crate) sets_per_ticket: Option<f64>,
    /// Since the process started.
    pub(crate) peak_mib: f64,
}

#[derive(Serialize)]
pub(crate) struct Sample {
    /// Since the warm-up ended.
    pub(crate) seconds: f64,
    pub(crate) waiting: usize,
    pub(crate) memory_mib: BTreeMap<&'static str, f64>,
}

pub(crate) fn rounded(value: f64, places: i32) -> f64 {
    let scale = 10_f64.powi(places);
    (value * scale).round() / scale
}
