//! One poll: runs the queues that are due, side by side, and streams what they claim.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use matchwright_host::Proposal;
use matchwright_model::Id;
use matchwright_proto::v1::{self, poll_response::Event};
use matchwright_service::OrStatus;
use matchwright_store::{Error, Lease, NewMatch};
use prost::Message;
use tokio::{sync::mpsc, time::Instant};
use tokio_stream::wrappers::ReceiverStream;
use tonic::Status;

use super::{Queue, round::RoundError};
use crate::sandbox::versions;

/// Leases run from the claim, so matches are claimed only this far ahead of the caller's reading.
const CLAIM_BATCH: usize = 250;

pub(crate) type Events = ReceiverStream<Result<v1::PollResponse, Status>>;

struct Poll {
    lease: Duration,
    /// How many more matches its queues may claim between them.
    allowance: AtomicUsize,
    events: mpsc::Sender<Result<v1::PollResponse, Status>>,
}

pub(crate) fn poll(queues: Vec<Arc<Queue>>, max_matches: usize, lease: Duration) -> Events {
    let (events, stream) = mpsc::channel(CLAIM_BATCH);
    let poll = Arc::new(Poll { lease, allowance: max_matches.into(), events });
    for queue in queues {
        let poll = poll.clone();
        tokio::spawn(async move {
            let report = poll.serve(&queue).await.or_status();
            _ = poll
                .events
                .send(report.map(|report| v1::PollResponse { event: Some(Event::Report(report)) }))
                .await;
        });
    }
    ReceiverStream::new(stream)
}

impl Poll {
    async fn serve(&self, queue: &Arc<Queue>) -> Result<v1::QueueReport, Error> {
        let tick = queue.config.tick;
        let due_in = |wait: Duration| v1::QueueReport {
            queue: queue.name.clone(),
            next_due: wait.try_into().ok(),
            ..Default::default()
        };
        let Ok(mut last_error) = queue.round.try_lock() else { return Ok(due_in(tick)) };
        if let Some(wait) = queue.store.take_turn(queue.name.as_str().into(), tick).await? {
            return Ok(due_in(wait));
        }
        let began = Instant::now();
        let (accepted, error) = match queue.run_round().await {
            Ok(accepted) => (accepted, String::new()),
            Err(RoundError::Store(error)) => return Err(error),
            Err(error) => (Vec::new(), error.to_string()),
        };
        if !error.is_empty() && error != *last_error {
            tracing::warn!(
                queue = queue.name,
                error,
                "a round failed, and its tickets keep searching"
            );
        }
        last_error.clone_from(&error);
        // A caller that reads slowly must not keep the queue from everyone else.
        drop(last_error);

        let matches = self.claim(queue, &accepted).await?;
        Ok(v1::QueueReport {
            ran: true,
            matches,
            error,
            ..due_in(tick.saturating_sub(began.elapsed()))
        })
    }

    /// Claims and sends proposals in order, until they or the allowance run out or the caller leaves.
    async fn claim(&self, queue: &Queue, mut accepted: &[Proposal]) -> Result<u32, Error> {
        let mut sent = 0;
        while !accepted.is_empty() {
            let wanted = accepted.len().min(CLAIM_BATCH);
            let Ok(room) = self.events.reserve_many(wanted).await else { break };
            let allowed = self
                .allowance
                .update(Relaxed, Relaxed, |left| left.saturating_sub(wanted))
                .min(wanted);
            let Some(batch) = accepted.split_off(..allowed).filter(|batch| !batch.is_empty())
            else {
                break;
            };

            let (claims, offers): (Vec<_>, Vec<_>) =
                batch.iter().map(|proposal| self.offer(queue, proposal)).unzip();
            let won = queue.store.claim_matches(claims).await?;
            let claimed: Vec<_> = offers
                .into_iter()
                .zip(won)
                .filter_map(|(offer, won)| won.then_some(offer))
                .collect();
            self.allowance.fetch_add(allowed - claimed.len(), Relaxed);
            for (offer, place) in claimed.into_iter().zip(room) {
                place.send(Ok(v1::PollResponse { event: Some(Event::Claimed(offer)) }));
                sent += 1;
            }
        }
        Ok(sent)
    }

    fn offer(&self, queue: &Queue, proposal: &Proposal) -> (NewMatch, v1::ClaimedMatch) {
        let lease = Lease { match_id: Id::random(), token: Id::random() };
        let offered =
            v1::Lease { match_id: (&lease.match_id).into(), token: (&lease.token).into() };
        let made = v1::Match {
            id: offered.match_id.clone(),
            function: queue.function.entry.label.clone(),
            ..proposal.to_match()
        };
        let claim = NewMatch {
            lease,
            duration: self.lease,
            tickets: versions(proposal),
            body: made.encode_to_vec().into(),
        };
        (
            claim,
            v1::ClaimedMatch { r#match: Some(made), lease: Some(offered), ..Default::default() },
        )
    }
}
