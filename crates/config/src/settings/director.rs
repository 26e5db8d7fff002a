//! How long the director looks for a game server, and when it gives a region up.

use std::time::Duration;

use crate::reading::{
    reader::Section,
    tree::Node,
    values::{duration, expected, whole},
};

/// The keys under `[director]`, apart from its backend.
#[derive(Debug, Clone)]
pub struct AllocationConfig {
    /// How long one match may go on starting calls to its allocator.
    pub timeout: Duration,
    pub failover: FailoverConfig,
}

/// When a region is taken out, and how it comes back.
#[derive(Debug, Clone, Copy)]
pub struct FailoverConfig {
    pub failures: u32,
    pub successes: u32,
    pub hold_off: Duration,
    pub max_hold_off: Duration,
}

pub(crate) fn allocation(mut section: Section<'_>) -> AllocationConfig {
    // The backend keeps a region out for no longer.
    let up_to_an_hour = |node: &Node| match duration(node)? {
        span if span.as_secs_f64() > 3_600.0 => Err(expected("at most 1h", node)),
        span => Ok(span),
    };
    let mut failover = section.section("failover");
    let hold_off = failover.get("hold_off", "5s", up_to_an_hour);
    AllocationConfig {
        timeout: section.get("allocation_timeout", "30s", duration),
        failover: FailoverConfig {
            failures: failover.get("failures", "3", whole(1..=1_000)),
            successes: failover.get("successes", "3", whole(1..=1_000)),
            hold_off,
            max_hold_off: failover.get("max_hold_off", "1m", up_to_an_hour).max(hold_off),
        },
    }
}
