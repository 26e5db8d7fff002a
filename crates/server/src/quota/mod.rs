//! What each tenant may use, and what it has used.
//!
//! An [`Account`] holds both for one tenant in one process. Each quota is checked where its
//! resource is spent: calls in the [`QuotaLayer`], their size and work by a `Meter`, tickets and
//! bytes in the store's own steps, history in the frontend, and the rest in the backend's registry and sandbox.

mod account;
mod bucket;
mod calls;
mod holders;
mod layer;
mod meter;
mod refusal;
#[cfg(test)]
mod tests;

use std::time::Duration;

pub use account::Account;
pub use calls::Class;
pub use layer::{Metered, QuotaLayer};
use matchwright_config::Quotas;
pub(crate) use meter::{Meter, Reserved};
pub use refusal::Exceeded;
pub(crate) use refusal::{HEADER, OVERLOAD, Refusal, SHORTLY};

/// A quota that has a running figure to set against it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quota {
    RequestsPerSecond,
    OpenStreams,
    WaitingTickets,
    StoredBytes,
    HistoryBytes,
    Modules,
    ModuleBytes,
    Queues,
    SandboxRuns,
    /// In milliseconds.
    CompileTime,
}

impl Quota {
    pub const ALL: [Self; 10] = [
        Self::RequestsPerSecond,
        Self::OpenStreams,
        Self::WaitingTickets,
        Self::StoredBytes,
        Self::HistoryBytes,
        Self::Modules,
        Self::ModuleBytes,
        Self::Queues,
        Self::SandboxRuns,
        Self::CompileTime,
    ];

    /// Its key under `tenants.NAME.quotas`, and its label in metrics.
    pub fn name(self) -> &'static str {
        match self {
            Self::RequestsPerSecond => "requests_per_second",
            Self::OpenStreams => "open_streams",
            Self::WaitingTickets => "waiting_tickets",
            Self::StoredBytes => "stored_bytes",
            Self::HistoryBytes => "history_bytes",
            Self::Modules => "modules",
            Self::ModuleBytes => "module_bytes",
            Self::Queues => "queues",
            Self::SandboxRuns => "sandbox_runs",
            Self::CompileTime => "compile_time",
        }
    }

    /// Whether it counts for the whole deployment, and not for each process apart.
    pub fn is_deployment_wide(self) -> bool {
        !matches!(
            self,
            Self::RequestsPerSecond | Self::OpenStreams | Self::SandboxRuns | Self::CompileTime
        )
    }

    fn limit(self, quotas: &Quotas) -> u64 {
        match self {
            Self::RequestsPerSecond => quotas.requests_per_second,
            Self::OpenStreams => quotas.open_streams,
            Self::WaitingTickets => quotas.waiting_tickets,
            Self::StoredBytes => quotas.stored_bytes,
            Self::HistoryBytes => quotas.history_bytes,
            Self::Modules => quotas.modules,
            Self::ModuleBytes => quotas.module_bytes,
            Self::Queues => quotas.queues,
            Self::SandboxRuns => quotas.sandbox_runs,
            Self::CompileTime => quotas.compile_time.as_millis() as u64,
        }
    }
}

/// One tenant's use, as one process sees it. The totals count from that process's start.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Usage {
    /// In the order of [`Quota::ALL`].
    pub quotas: Vec<QuotaUsage>,
    /// Calls that were let in. With no tenants configured, none are counted.
    pub requests: u64,
    /// Calls that were turned away for overload, which no quota governs.
    pub shed: u64,
    pub sandbox_time: Duration,
    pub compile_time: Duration,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct QuotaUsage {
    pub quota: Quota,
    /// `None` in a process that does not know it.
    pub used: Option<u64>,
    /// `None` with no tenants configured.
    pub limit: Option<u64>,
    pub refused: u64,
}

impl Usage {
    pub fn of(&self, quota: Quota) -> QuotaUsage {
        self.quotas[quota as usize]
    }
}
