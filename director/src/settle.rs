//! Tells the backend what became of each match, in batches that grow with the load.

use std::time::Duration;

use futures::future::join_all;
use matchwright_proto::v1::{
    AssignRequest, LeaseStatus, MatchAssignment, MatchRelease, ReleaseRequest,
    lease_status::State as LeaseState,
};
use matchwright_server::quota::Quota;
use tokio::{
    sync::{
        mpsc::{UnboundedReceiver, UnboundedSender},
        oneshot,
    },
    time::Instant,
};
use tonic::{Code, Status};
use tonic_types::StatusExt;

use crate::{
    allocator::Allocation,
    backend::{BATCH, Backend, CallError},
    leases::Held,
    supply::NoServer,
    trouble::Backoff,
};

const MAX_REASON_CHARS: usize = 500;

/// A lease outlasts an outage of the store, so a match that has its server waits for one to end.
const RETRY_TIME: Duration = Duration::from_secs(30);

pub(crate) struct Outcome {
    held: Held,
    server: Result<Allocation, NoServer>,
    retry_until: Instant,
    /// Why the match will not be played, once that is certain.
    unplayed: Option<String>,
    done: oneshot::Sender<Option<String>>,
}

/// Assigns or releases a match. If it is certain not to be played, this gives the reason.
pub(crate) async fn settle(
    outcomes: &UnboundedSender<Outcome>,
    held: Held,
    server: Result<Allocation, NoServer>,
) -> Option<String> {
    let (done, verdict) = oneshot::channel();
    let unplayed = server.as_ref().err().map(|NoServer(reason)| brief(reason));
    let retry_until = Instant::now() + RETRY_TIME;
    // Nobody receives once a shutdown has run out of time; the lease then lapses.
    _ = outcomes.send(Outcome { held, server, retry_until, unplayed, done });
    verdict.await.ok()?
}

/// Runs until every sender is gone and all that they sent is settled.
pub(crate) async fn run(backend: &Backend, mut outcomes: UnboundedReceiver<Outcome>) {
    let mut batch = Vec::new();
    while outcomes.recv_many(&mut batch, BATCH).await > 0 {
        let until = batch.iter().map(|it| it.retry_until).max().unwrap_or_else(Instant::now);
        assign(backend, &mut batch, until).await;
        release(backend, &mut batch, until).await;
        for outcome in batch.drain(..) {
            _ = outcome.done.send(outcome.unplayed);
        }
    }
}

/// A match that cannot be assigned loses its server, and so is released.
async fn assign(backend: &Backend, batch: &mut [Outcome], until: Instant) {
    let placed = batch.iter_mut().filter_map(|outcome| {
        let Allocation { assignment, region } = std::mem::take(outcome.server.as_mut().ok()?);
        let lease = Some(outcome.held.lease.clone());
        Some((outcome, MatchAssignment { lease, assignment: Some(assignment), region }))
    });
    let (placed, assignments): (Vec<_>, Vec<_>) = placed.unzip();
    if placed.is_empty() {
        return;
    }
    let results = match call_assign(backend, &assignments, until).await {
        // One bad assignment fails a whole call, and so do many large ones.
        Err(error) if is_refusal(&error) && assignments.len() > 1 => {
            let singly = assignments.chunks(1).map(|one| call_assign(backend, one, until));
            let replies = join_all(Vec::from_iter(singly)).await.into_iter();
            replies.map(|reply| Ok(reply?.pop().unwrap_or_default())).collect()
        }
        Err(error) => vec![Err(error); assignments.len()],
        Ok(results) => results.into_iter().map(Ok).collect(),
    };
    for (outcome, result) in placed.into_iter().zip(results) {
        let problem = match result {
            Ok(status) if status.state() == LeaseState::Assigned => continue,
            Ok(status) if status.state() == LeaseState::Ended => {
                outcome.unplayed = Some("the match ended before it could be assigned".into());
                continue;
            }
            Ok(status) => format!("it is {}", status.state().as_str_name()),
            Err(CallError::Status(status)) => status.message().into(),
            Err(error) => error.to_string(),
        };
        outcome.server = Err(NoServer(format!("assigning it failed: {problem}")));
    }
}

async fn call_assign(
    backend: &Backend,
    assignments: &[MatchAssignment],
    until: Instant,
) -> Result<Vec<LeaseStatus>, CallError> {
    let assign = || async {
        let request = AssignRequest { assignments: assignments.into() };
        backend.call("Assign", backend.client().assign(request)).await
    };
    Ok(retry(until, assign).await?.results)
}

async fn release(backend: &Backend, batch: &mut [Outcome], until: Instant) {
    let unplaced = batch.iter_mut().filter_map(|outcome| {
        let reason = brief(&outcome.server.as_ref().err()?.0);
        let lease = Some(outcome.held.lease.clone());
        Some((outcome, MatchRelease { lease, reason }))
    });
    let (unplaced, releases): (Vec<_>, Vec<_>) = unplaced.unzip();
    if unplaced.is_empty() {
        return;
    }
    let request = ReleaseRequest { releases };
    let release =
        || async { backend.call("Release", backend.client().release(request.clone())).await };
    // Should this fail, the leases lapse, which comes to the same.
    let Ok(response) = retry(until, release).await else { return };
    for ((outcome, sent), status) in
        unplaced.into_iter().zip(request.releases).zip(response.results)
    {
        // An Assign whose reply was lost may have worked, and then the server is in use.
        if status.state() == LeaseState::Ended {
            outcome.unplayed = Some(sent.reason);
        }
    }
}

/// Whether the call was refused for what is in it, so that a repeat would be refused too.
fn is_refusal(error: &CallError) -> bool {
    let CallError::Status(status) = error else { return false };
    matches!(status.code(), Code::InvalidArgument | Code::ResourceExhausted | Code::OutOfRange)
        && !is_too_soon(status)
}

fn is_too_soon(status: &Status) -> bool {
    let quota = status.get_details_error_info().and_then(|mut info| info.metadata.remove("quota"));
    quota.as_deref() == Some(Quota::RequestsPerSecond.name())
}

/// Both calls are safe to repeat.
async fn retry<T, F>(until: Instant, call: impl Fn() -> F) -> Result<T, CallError>
where
    F: Future<Output = Result<T, CallError>>,
{
    let (mut backoff, mut is_first) = (Backoff::default(), true);
    loop {
        match call().await {
            // A single call can outlast `until`, while its leases are still renewed.
            Err(error) if !is_refusal(&error) && (is_first || Instant::now() < until) => {
                is_first = false;
                tokio::time::sleep(backoff.next_pause()).await;
            }
            outcome => return outcome,
        }
    }
}

fn brief(reason: &str) -> String {
    reason.chars().take(MAX_REASON_CHARS).collect()
}
