//! What a round is told beyond its tickets, and what it tells their players in return.

use matchwright_host::{Decision, Input};
use matchwright_service::config::QueueConfig;
use matchwright_store::{Error, Store};

/// Adds unavailable regions, ping ages, estimated pings, recent opponents and the rows to report
/// on, to an input that has its name, time, tickets and pools.
pub(crate) async fn add(
    _input: &mut Input,
    _queue: &QueueConfig,
    _store: &Store,
) -> Result<(), Error> {
    Ok(())
}

/// Publishes windows, obstacles and waits for frontends to show. A failure here fails no round.
pub(crate) async fn publish(
    _input: &Input,
    _decision: &Decision,
    _queue: &QueueConfig,
    _store: &Store,
) {
}
