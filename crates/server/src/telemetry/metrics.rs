//! Every metric. Dashboards and alerts depend on these names, labels and bucket bounds, so they
//! only ever grow. `docs/reference/metrics.md` describes each.

use super::family::{Counter, Family, Gauge, Histogram};

const SECONDS: &[f64] =
    &[0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0];
/// A quantile is exact only at a bound, so these hold the thresholds of the stock alerts.
const WAITS: &[f64] =
    &[1.0, 2.5, 5.0, 10.0, 20.0, 30.0, 45.0, 60.0, 90.0, 120.0, 180.0, 300.0, 600.0];
const GAPS: &[f64] = &[5.0, 10.0, 20.0, 40.0, 60.0, 100.0, 150.0, 200.0, 300.0, 500.0, 1000.0];

const SEGMENT: &[&str; 4] = &["tenant", "queue", "region", "band"];

macro_rules! metrics {
    ($($visibility:vis $name:ident: $kind:ident<$labels:literal> = $arguments:tt;)*) => {
        $($visibility static $name: $kind<$labels> = $kind::new $arguments;)*
        pub(super) static ALL: &[&Family] = &[$(&$name.0),*];
    };
}

metrics! {
    pub(super) BUILD: Gauge<1> = ("build_info", &["version"], "Always 1.");
    pub(super) READY: Gauge<1> = ("ready", &["service"], "Whether the service can do its work.");

    pub(super) CALLS: Counter<4> =
        ("calls", &["tenant", "method", "type", "code"], "Calls that have ended.");
    pub(super) CALL_TIME: Histogram<2> =
        ("call_duration_seconds", &["tenant", "method"], SECONDS, "How long unary calls took.");

    pub(crate) STORE_UP: Gauge<1> =
        ("store_up", &["tenant"], "Whether the store answered this scrape.");
    pub(crate) STORE_TIME: Gauge<1> =
        ("store_latency_seconds", &["tenant"], "How long the store took to answer this scrape.");
    pub(crate) STORE_EVICTS: Gauge<1> =
        ("store_evicts", &["tenant"], "Whether Redis may evict any key, so that tickets are refused.");
    pub(crate) REPLICAS_MISSING: Gauge<1> =
        ("store_replicas_missing", &["tenant"], "Replicas that writes no longer wait for.");
    pub(crate) UNREADABLE: Counter<1> =
        ("store_unreadable_records", &["tenant"], "Reads that met a damaged record.");
    pub(crate) REMOVED_EARLY: Counter<2> =
        ("store_removed_early", &["tenant", "kind"], "Tickets and matches removed to make room.");
    pub(crate) TICKETS: Gauge<2> = ("tickets", &["tenant", "state"], "Tickets in the store.");

    pub QUEUE_STATE: Gauge<3> =
        ("queue_state", &["tenant", "queue", "state"], "1 for the state that the queue is in.");
    pub WAITING: Gauge<4> = ("waiting_tickets", SEGMENT, "Tickets that are searching.");
    pub LONGEST_WAIT: Gauge<4> =
        ("longest_wait_seconds", SEGMENT, "The age of the oldest ticket that is searching.");
    pub WAIT: Histogram<4> =
        ("wait_seconds", SEGMENT, WAITS, "How long tickets had waited when they were assigned.");
    pub TEAM_GAP: Histogram<4> =
        ("team_gap", SEGMENT, GAPS, "The spread of teams' mean ratings, for each assigned ticket.");

    pub ROUNDS: Counter<3> = ("rounds", &["tenant", "queue", "outcome"], "Rounds and cycles.");
    pub ROUND_TIME: Histogram<2> =
        ("round_duration_seconds", &["tenant", "queue"], SECONDS, "How long they took.");
    pub CLAIMS: Counter<3> =
        ("claims", &["tenant", "queue", "outcome"], "Accepted matches, by whether the claim won.");

    pub RUNS: Counter<3> =
        ("function_runs", &["tenant", "function", "outcome"], "Runs of functions and evaluators.");
    pub RUN_TIME: Histogram<2> =
        ("function_duration_seconds", &["tenant", "function"], SECONDS, "How long runs took.");
    pub FUEL: Counter<2> = ("function_fuel", &["tenant", "function"], "Fuel that modules used.");

    pub PLACEMENTS: Counter<3> =
        ("placements", &["tenant", "queue", "outcome"], "Matches that a director has settled.");
    pub ALLOCATIONS: Counter<4> = (
        "allocations",
        &["tenant", "allocator", "region", "outcome"],
        "Times that a region was asked for a game server."
    );
    pub ALLOCATION_TIME: Histogram<3> = (
        "allocation_duration_seconds",
        &["tenant", "allocator", "region"],
        SECONDS,
        "How long it took to answer, with retries."
    );
    pub REGION_OUT: Gauge<3> =
        ("region_out", &["tenant", "allocator", "region"], "Whether the region is taken out.");

    pub(crate) QUOTA_USED: Gauge<2> = ("quota_used", &["tenant", "quota"], "What is in use.");
    pub(crate) QUOTA_LIMIT: Gauge<2> = ("quota_limit", &["tenant", "quota"], "What is allowed.");
    pub(crate) QUOTA_REFUSALS: Counter<2> =
        ("quota_refusals", &["tenant", "quota"], "Times that the quota said no.");
    pub(crate) SHED: Counter<1> =
        ("shed_calls", &["tenant"], "Calls turned away because the server was overloaded.");
    pub(crate) SANDBOX_TIME: Counter<1> =
        ("sandbox_seconds", &["tenant"], "Time spent running the tenant's modules.");
    pub(crate) COMPILE_TIME: Counter<1> =
        ("compile_seconds", &["tenant"], "Time spent compiling them.");
}
