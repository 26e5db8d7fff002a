//! What a caller is told at a quota, and under overload.

use std::{fmt, time::Duration};

use matchwright_store::Excess;

use super::Quota;

/// A refusal's header, with the quota's name or [`OVERLOAD`]. By it the layer also counts the
/// refusals that handlers make.
pub(crate) const HEADER: &str = "matchwright-refusal";
pub(crate) const OVERLOAD: &str = "overload";

/// The wait that is advised when nobody can tell how soon there will be room.
pub(crate) const SHORTLY: Duration = Duration::from_secs(1);

/// A call would take its tenant past a quota. It has changed nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub struct Exceeded {
    pub(crate) quota: Quota,
    pub(crate) limit: u64,
    /// `None` where waiting does not help.
    pub(crate) retry_after: Option<Duration>,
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

impl From<Excess> for Exceeded {
    fn from(excess: Excess) -> Self {
        match excess {
            Excess::Tickets { limit } => Self::new(Quota::WaitingTickets, limit),
            Excess::Bytes { limit } => Self::new(Quota::StoredBytes, limit),
        }
    }
}

/// Why a call is turned away for now.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error(transparent)]
    Quota(#[from] Exceeded),
    /// Holds a plural, such as "calls".
    #[error("this server has too many {0} under way; try again in 1s")]
    Overloaded(&'static str),
    #[error("a token's holder may {limit}, and try again in {}", humantime::format_duration(*wait))]
    TokenLimit { limit: TokenLimit, wait: Duration },
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum TokenLimit {
    #[error("have {0} calls and streams open; close some")]
    OpenCalls(u32),
    #[error("make {0} calls a second; call less often")]
    Rate(f64),
}

impl TokenLimit {
    pub(super) fn for_another(self, wait: Duration) -> Refusal {
        Refusal::TokenLimit { limit: self, wait: whole_millis(wait) }
    }
}
