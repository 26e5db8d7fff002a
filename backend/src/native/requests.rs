//! Checks the fields of a director's calls.

use std::time::Duration;

use matchwright_model::{Invalid, Text, limits};
use matchwright_proto::v1::{self};
use matchwright_store::Lease;

const DEFAULT_MATCHES: u32 = 1_000;
const MAX_MATCHES: u32 = 100_000;

const DEFAULT_LEASE: Duration = Duration::from_millis(1_500);
const LEASES: std::ops::RangeInclusive<Duration> =
    Duration::from_millis(100)..=Duration::from_secs(60);

const LONGEST_OUTAGE: Duration = Duration::from_secs(3_600);

pub(super) fn max_matches(given: u32) -> Result<usize, Invalid> {
    match given {
        0 => Ok(DEFAULT_MATCHES as usize),
        1..=MAX_MATCHES => Ok(given as usize),
        _ => Err(Invalid::new("max_matches", format!("must be at most {MAX_MATCHES}"))),
    }
}

pub(super) fn lease_duration(given: Option<prost_types::Duration>) -> Result<Duration, Invalid> {
    let duration = given.map_or(Some(DEFAULT_LEASE), |given| given.try_into().ok());
    duration
        .filter(|duration| LEASES.contains(duration))
        .ok_or_else(|| Invalid::new("lease_duration", "must be from 0.1s to 60s"))
}

pub(super) fn lease(given: Option<v1::Lease>) -> Result<Lease, Invalid> {
    let whole = given.filter(|given| !given.match_id.is_empty() && !given.token.is_empty());
    let problem = "needs its match_id and token; give the lease that came with the match";
    let v1::Lease { match_id, token } = whole.ok_or_else(|| Invalid::new("lease", problem))?;
    Ok(Lease { match_id: match_id.into(), token: token.into() })
}

pub(super) fn region_report(given: v1::RegionReport) -> Result<(Text, Text, Duration), Invalid> {
    if given.region.is_empty() {
        return Err(Invalid::new("region", "is required"));
    }
    limits::check_bytes("region", given.region.len(), limits::ID_BYTES)?;
    let out_for = Duration::try_from(given.unavailable_for.unwrap_or_default()).ok();
    let problem = "must be from 0s to 3600s; report again to keep a region out for longer";
    let out_for = (out_for.filter(|out_for| *out_for <= LONGEST_OUTAGE))
        .ok_or_else(|| Invalid::new("unavailable_for", problem))?;
    Ok((given.queue.into(), given.region.into(), out_for))
}

/// Checks every item of the list `field` before any is acted on.
pub(super) fn each<T, U>(
    field: &str,
    items: Vec<T>,
    check: impl Fn(T) -> Result<U, Invalid>,
) -> Result<Vec<U>, Invalid> {
    let checked = items.into_iter().enumerate().map(|(place, item)| {
        check(item).map_err(|error| error.within(&format!("{field}[{place}]")))
    });
    checked.collect()
}
