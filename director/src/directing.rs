use std::sync::Arc;

use tokio::sync::mpsc::UnboundedSender;
use tokio_util::sync::CancellationToken;

use crate::{backend::Backend, leases::Leases, settle::Outcome, supply::Supplies};

/// What it takes to direct one tenant's queues. All its pollers use the same one.
pub(crate) struct Directing {
    pub(crate) tenant: Arc<str>,
    pub(crate) backend: Backend,
    pub(crate) supplies: Supplies,
    pub(crate) leases: Arc<Leases>,
    pub(crate) outcomes: UnboundedSender<Outcome>,
    /// Cancelled when a shutdown can wait no longer for polls, ready checks and allocations.
    pub(crate) give_up: CancellationToken,
}
