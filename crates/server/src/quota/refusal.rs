//! What a caller is told at a quota, and under overload.

use std::{fmt, time::Duration};

use matchwright_store::Excess;
use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

use super::Quota;

const DOMAIN: &str = "matchwright";

/// Names the quota, or is [`OVERLOAD`]. The layer counts refusals by it, wherever they were made.
pub(super) const HEADER: &str = "matchwright-refusal";
pub(super) const OVERLOAD: &str = "overload";

/// For room that others free at a time that nobody can tell.
const SHORTLY: Duration = Duration::from_secs(1);

/// A call would take its tenant past a quota. It has changed nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub struct Exceeded {
    quota: Quota,
    limit: u64,
    /// `None` where waiting does not help.
    retry_after: Option<Duration>,
}

impl Exceeded {
    pub(super) fn new(quota: Quota, limit: u64) -> Self {
        let retry_after = match quota {
            Quota::HistoryBytes | Quota::Modules | Quota::ModuleBytes | Quota::Queues => None,
            Quota::StoredBytes => Some(10 * SHORTLY),
            _ => Some(SHORTLY),
        };
        Self { quota, limit, retry_after }
    }

    pub(super) fn for_another(self, wait: Duration) -> Self {
        Self { retry_after: Some(whole_millis(wait)), ..self }
    }
}

fn whole_millis(wait: Duration) -> Duration {
    Duration::from_millis(wait.as_micros().div_ceil(1_000).max(1) as u64)
}

impl fmt::Display for Exceeded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (unit, fix) = match self.quota {
            Quota::RequestsPerSecond => ("requests a second", "call less often"),
            Quota::OpenStreams => ("open streams", "close those that are not needed"),
            Quota::WaitingTickets => ("waiting tickets", "let some match or cancel them"),
            Quota::StoredBytes => {
                ("stored bytes", "send less data, or let old tickets and matches age out")
            }
            Quota::HistoryBytes => ("bytes of history", "let old history age out"),
            Quota::Modules => ("pushed functions", "delete those that are not used"),
            Quota::ModuleBytes => ("bytes of modules", "delete versions that are not used"),
            Quota::Queues => ("applied queues", "delete those that are not used"),
            Quota::SandboxRuns => ("runs at once", "run fewer modules"),
            Quota::CompileTime => ("ms of compiling an hour", "push fewer or smaller modules"),
        };
        let (limit, name) = (self.limit, self.quota.name());
        write!(
            f,
            "this would pass the tenant's quota of {limit} {unit}; {fix}, \
             or have the operator raise quotas.{name}"
        )?;
        match self.retry_after {
            Some(wait) => write!(f, "; try again in {}", humantime::format_duration(wait)),
            None => f.write_str("; trying again will not help until then"),
        }
    }
}

impl From<Exceeded> for Status {
    fn from(exceeded: Exceeded) -> Self {
        let name = exceeded.quota.name();
        let facts = [("quota".into(), name.into()), ("limit".into(), exceeded.limit.to_string())];
        let mut details = ErrorDetails::with_error_info("QUOTA_EXCEEDED", DOMAIN, facts);
        if let Some(wait) = exceeded.retry_after {
            details.set_retry_info(Some(wait));
        }
        let message = exceeded.to_string();
        marked(Self::with_error_details(Code::ResourceExhausted, message, details), name)
    }
}

/// For a step that the store had no room for.
pub fn store_refusal(excess: Excess) -> Status {
    Status::from(match excess {
        Excess::Tickets { limit } => Exceeded::new(Quota::WaitingTickets, limit),
        Excess::Bytes { limit } => Exceeded::new(Quota::StoredBytes, limit),
    })
}

/// Turns away a call that would otherwise queue. `what` is a plural, such as "calls".
pub fn overloaded(what: &str) -> Status {
    let mut details = ErrorDetails::with_error_info("OVERLOADED", DOMAIN, []);
    details.set_retry_info(Some(SHORTLY));
    let message = format!("this server has too many {what} under way; try again in 1s");
    marked(Status::with_error_details(Code::Unavailable, message, details), OVERLOAD)
}

/// `limit` completes "a token's holder may".
pub(super) fn token_refusal(limit: &str, wait: Duration) -> Status {
    let (mut details, wait) =
        (ErrorDetails::with_error_info("TOKEN_LIMIT", DOMAIN, []), whole_millis(wait));
    details.set_retry_info(Some(wait));
    let message = format!(
        "a token's holder may {limit}, and try again in {}",
        humantime::format_duration(wait)
    );
    Status::with_error_details(Code::ResourceExhausted, message, details)
}

fn marked(mut status: Status, cause: &'static str) -> Status {
    status.metadata_mut().insert(HEADER, tonic::metadata::MetadataValue::from_static(cause));
    status
}
