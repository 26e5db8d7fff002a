//! One poll: runs the queues that are due, side by side, and streams what they claim.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use matchwright_model::{Id, rate_seats_by_role};
use matchwright_proto::v1::{self, poll_response::Event};
use matchwright_service::{OrStatus, telemetry::Span};
use matchwright_store::{Error, Lease, NewMatch};
use prost::Message;
use tokio::{sync::mpsc, time::Instant};
use tokio_stream::wrappers::ReceiverStream;
use tonic::Status;

use super::{
    Queue,
    backfills::{self, Claimable, TraitReader},
    facts,
    round::RoundError,
};
use crate::{measures, sandbox::versions};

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
        tokio::spawn(Span::current().within(async move {
            let report = poll.serve(&queue).await.or_status();
            _ = poll
                .events
                .send(report.map(|report| v1::PollResponse { event: Some(Event::Report(report)) }))
                .await;
        }));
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
        if queue.is_paused() {
            return Ok(due_in(tick));
        }
        let Ok(mut last_error) = queue.round.try_lock() else { return Ok(due_in(tick)) };
        if let Some(wait) = queue.shared.store.take_turn(queue.name.as_str().into(), tick).await? {
            return Ok(due_in(wait));
        }
        let began = Instant::now();
        let (accepted, error) = match queue.run_round().await {
            Ok(accepted) => (accepted, String::new()),
            Err(RoundError::Store(error)) => return Err(error),
            Err(error) => (Vec::new(), error.to_string()),
        };
        let (accepted, mistake) = backfills::claimable(accepted, &queue.shared.store).await?;
        let error =
            mistake.map_or(error, |mistake| format!("{} {mistake}", queue.function_label()));
        if !error.is_empty() && error != *last_error {
            tracing::warn!(
                tenant = queue.shared.tenant.name(),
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
    async fn claim(&self, queue: &Queue, mut accepted: &[Claimable]) -> Result<u32, Error> {
        let (mut sent, traits) = (Vec::new(), TraitReader::new(&queue.config));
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
                batch.iter().map(|next| self.offer(queue, &traits, next)).unzip();
            let won = queue.claim_in_store(claims).await?;
            let claimed: Vec<_> = offers
                .into_iter()
                .zip(batch)
                .zip(won)
                .filter_map(|(offered, won)| won.then_some(offered))
                .map(|(offer, next)| {
                    queue.measure_waits(&next.proposal, &offer);
                    sent.push(&next.proposal);
                    offer
                })
                .collect();
            queue.shared.activity.claimed(&queue.name, &claimed);
            self.allowance.fetch_add(allowed - claimed.len(), Relaxed);
            for (offer, place) in claimed.into_iter().zip(room) {
                place.send(Ok(v1::PollResponse { event: Some(Event::Claimed(offer)) }));
            }
        }
        facts::publish_waits(&queue.name, &sent, &queue.config, &queue.shared.store).await;
        Ok(sent.len() as u32)
    }

    fn offer(
        &self,
        queue: &Queue,
        traits: &TraitReader<'_>,
        Claimable { proposal, joins }: &Claimable,
    ) -> (NewMatch, v1::ClaimedMatch) {
        let lease = Lease { match_id: Id::clustered(), token: Id::random() };
        let offered =
            v1::Lease { match_id: (&lease.match_id).into(), token: (&lease.token).into() };
        let mut made = v1::Match {
            id: offered.match_id.clone(),
            function: queue.function_label(),
            rating: Some(queue.config.match_rating()),
            ..proposal.to_match()
        };
        rate_seats_by_role(&mut made, queue.config.rating_attribute());
        if joins.is_some() {
            // The open seats are for players.
            made.teams.iter_mut().for_each(|team| team.players.retain(|seat| !seat.bot));
        }
        let tickets: Vec<_> = proposal.tickets().map(|ticket| &**ticket).collect();
        let claim = NewMatch {
            lease,
            duration: self.lease,
            tickets: versions(proposal),
            body: made.encode_to_vec().into(),
            traits: traits.read(&tickets).encode_to_vec().into(),
            ready_check: queue.config.ready_check,
            joins: joins.clone(),
        };
        let claimed = v1::ClaimedMatch {
            r#match: Some(made),
            lease: Some(offered),
            needs_confirming: claim.ready_check.is_some(),
            joins: joins.as_ref().map(|joins| (&joins.match_id).into()).unwrap_or_default(),
        };
        (claim, claimed)
    }
}

impl Queue {
    async fn claim_in_store(&self, claims: Vec<NewMatch>) -> Result<Vec<bool>, Error> {
        let span = Span::start("claim");
        span.text("matchwright.queue", &self.name).number("matchwright.claims", claims.len());
        let outcomes = self.shared.store.claim_matches(claims).await;
        let outcomes = outcomes.inspect_err(|_| span.fail("store_failed"))?;
        let won = outcomes.iter().filter(|&&won| won).count();
        span.number("matchwright.won", won);
        measures::claimed(self.shared.tenant.name(), &self.name, outcomes.len(), won);
        Ok(outcomes)
    }
}
