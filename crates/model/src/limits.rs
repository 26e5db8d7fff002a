//! The sizes that callers' input may reach. Each sits well above what games really send.

use std::{ops::RangeInclusive, time::Duration};

use crate::Invalid;

/// One ticket or backfill, as protobuf. Twice the 64 KiB that is promised, so that the party and
/// queue which the native API wraps around a caller's data never count against them.
pub const TICKET_BYTES: usize = 128 * 1024;

/// A ticket's search fields, counted once for each player, because a match function's columns
/// repeat them so. Without this, a few tickets could fill its memory.
pub const PARTY_FIELD_BYTES: usize = 8 * TICKET_BYTES;

/// One assignment, as protobuf. Every ticket of a match stores a copy.
pub const ASSIGNMENT_BYTES: usize = 128 * 1024;

/// How long a running match's seats may stay open.
pub const BACKFILL_LIFETIMES: RangeInclusive<Duration> =
    Duration::from_secs(1)..=Duration::from_hours(1);

/// Players on one ticket.
pub const PARTY_SIZE: usize = 256;

/// A player id or an idempotency key, in bytes.
pub const ID_BYTES: usize = 256;

/// Regions to which one player claims a ping.
pub const PING_REGIONS: usize = 256;

/// The recent opponents that are kept of one player. Earlier ones are dropped, not refused.
pub const RECENT_OPPONENTS: usize = 32;

/// The seconds of the years 1 to 9999, which is all that a `Timestamp` may hold.
pub const TIMESTAMP_SECONDS: RangeInclusive<i64> = -62_135_596_800..=253_402_300_799;

/// Filters in one pool.
pub const POOL_FILTERS: usize = 1_000;

/// Pools in one profile.
pub const PROFILE_POOLS: usize = 10_000;

/// Tickets in one bulk call.
pub const BULK_TICKETS: usize = 1_000;

/// Ratings in one import call.
pub const IMPORT_RATINGS: usize = 10_000;

/// Refuses `actual` bytes in `field` when they pass `limit`.
pub fn check_bytes(field: &str, actual: usize, limit: usize) -> Result<(), Invalid> {
    if actual <= limit {
        return Ok(());
    }
    let problem = format!("is {actual} bytes, over the limit of {limit}; make it smaller");
    Err(Invalid::new(field, problem))
}

pub fn check_party_size(players: usize) -> Result<(), Invalid> {
    if (1..=PARTY_SIZE).contains(&players) {
        return Ok(());
    }
    Err(Invalid::new("players", format!("a ticket needs 1 to {PARTY_SIZE} players, not {players}")))
}

/// Error paths start at `rtt_ms`.
pub fn check_ping(region: &str, rtt_ms: f64) -> Result<(), Invalid> {
    let problem = match rtt_ms {
        _ if region.is_empty() => "needs a region name".to_owned(),
        _ if is_round_trip(rtt_ms) => return Ok(()),
        _ => format!("must be a number of milliseconds from 0 up, not {rtt_ms}"),
    };
    Err(Invalid::new(Invalid::key(region), problem).within("rtt_ms"))
}

pub(crate) fn is_round_trip(milliseconds: f64) -> bool {
    milliseconds.is_finite() && milliseconds >= 0.0
}
