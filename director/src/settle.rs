//! Tells the backend what became of each match, in batches that grow with the load.

use std::time::Duration;

use matchwright_proto::v1::{
    AssignRequest, Assignment, LeaseState, MatchAssignment, MatchRelease, ReleaseRequest,
};
use tokio::{sync::mpsc::UnboundedReceiver, time::Instant};
use tonic::{Code, Status};

use crate::{
    allocator::{Allocation, NoServer},
    backend::{BATCH, Backend},
    leases::Held,
    trouble::Backoff,
};

/// Twice a lease. A backend that has been away so long has given the tickets back by itself.
const RETRY_FOR: Duration = Duration::from_secs(3);
const MAX_REASON_CHARS: usize = 500;

pub(crate) struct Outcome {
    pub(crate) held: Held,
    pub(crate) server: Result<Allocation, NoServer>,
    pub(crate) at: Instant,
}

/// Runs until every sender is gone and all that they sent is settled.
pub(crate) async fn run(backend: &Backend, mut outcomes: UnboundedReceiver<Outcome>) {
    let mut batch = Vec::new();
    while outcomes.recv_many(&mut batch, BATCH).await > 0 {
        settle(backend, &batch).await;
        batch.clear();
    }
}

async fn settle(backend: &Backend, batch: &[Outcome]) {
    let until = batch.last().map_or_else(Instant::now, |newest| newest.at) + RETRY_FOR;
    let (mut assignments, mut releases) = (Vec::new(), Vec::new());
    for Outcome { held, server, .. } in batch {
        let lease = Some(held.lease.clone());
        match server {
            Ok(Allocation { connection, region }) => assignments.push(MatchAssignment {
                lease,
                assignment: Some(Assignment {
                    connection: connection.clone(),
                    ..Default::default()
                }),
                region: region.clone(),
            }),
            Err(NoServer(reason)) => releases.push(MatchRelease { lease, reason: brief(reason) }),
        }
    }

    if !assignments.is_empty() {
        let request = AssignRequest { assignments };
        let assign =
            || async { backend.call("Assign", backend.client().assign(request.clone())).await };
        match retry(until, assign).await {
            Ok(response) => {
                let results = response.results.iter();
                let ended = results.filter(|status| status.state() != LeaseState::Assigned).count();
                tracing::debug!(
                    assigned = response.results.len() - ended,
                    ended,
                    "assigned matches"
                );
            }
            Err(status) => {
                let reason = brief(&format!("assigning it failed: {}", status.message()));
                let leases = request.assignments.into_iter().map(|assignment| assignment.lease);
                releases.extend(leases.map(|lease| MatchRelease { lease, reason: reason.clone() }));
            }
        }
    }
    if !releases.is_empty() {
        let request = ReleaseRequest { releases };
        let release =
            || async { backend.call("Release", backend.client().release(request.clone())).await };
        // Should this fail too, the leases lapse, which comes to the same.
        _ = retry(until, release).await;
    }
}

/// Both calls are safe to repeat.
async fn retry<T, F>(until: Instant, call: impl Fn() -> F) -> Result<T, Status>
where
    F: Future<Output = Result<T, Status>>,
{
    let mut backoff = Backoff::default();
    loop {
        match call().await {
            Err(status) if status.code() != Code::InvalidArgument && Instant::now() < until => {
                tokio::time::sleep(backoff.next_pause()).await;
            }
            outcome => return outcome,
        }
    }
}

fn brief(reason: &str) -> String {
    reason.chars().take(MAX_REASON_CHARS).collect()
}
