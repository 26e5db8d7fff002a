//! One poll: runs the queues that are due, side by side, and streams what they claim.

use std::{sync::Arc, time::Duration};

use futures::{StreamExt, TryStreamExt};
use matchwright_proto::v1::{self, poll_response::Event};
use matchwright_server::telemetry::Span;
use matchwright_store::Error;
use tokio::{sync::mpsc, time::Instant};
use tokio_stream::wrappers::ReceiverStream;

use super::{
    backfills,
    claim::{CLAIM_BATCH, Claimer},
    queue::Queue,
    vacancies::{Outage, Vacancies},
};
use crate::{
    refusal::{ReplyStream, status},
    round::RoundError,
};

/// A director whose allocator is merely slow has room again by then.
const ROOM_PATIENCE: Duration = Duration::from_secs(10);

pub(super) fn poll(
    queues: Vec<Arc<Queue>>,
    vacancies: Vacancies,
    lease: Duration,
) -> ReplyStream<v1::PollResponse> {
    let (events, stream) = mpsc::channel(CLAIM_BATCH);
    let claimer = Arc::new(Claimer { lease, allowance: vacancies.matches().into(), events });
    let vacancies = Arc::new(vacancies);
    for queue in queues {
        let (claimer, vacancies) = (claimer.clone(), vacancies.clone());
        tokio::spawn(Span::current().within(async move {
            let report = queue.tick_if_due(&claimer, &vacancies).await;
            _ = claimer.events.send(report.map(Event::Report)).await;
        }));
    }
    let events = ReceiverStream::new(stream);
    events.map_ok(|event| v1::PollResponse { event: Some(event) }).map_err(status).boxed()
}

impl Queue {
    async fn tick_if_due(
        self: &Arc<Self>,
        claimer: &Claimer,
        vacancies: &Vacancies,
    ) -> Result<v1::QueueReport, Error> {
        let tick = self.config.tick;
        let due_in = |wait: Duration| v1::QueueReport {
            queue: self.name.clone(),
            next_due: wait.try_into().ok(),
            ..Default::default()
        };
        if self.is_paused() {
            return Ok(due_in(tick));
        }
        let Ok(mut last_error) = self.last_error.try_lock() else { return Ok(due_in(tick)) };
        if let Some(wait) = self.matchmaker.store.take_turn(self.name.as_str().into(), tick).await?
        {
            return Ok(due_in(wait));
        }
        let began = Instant::now();
        let (side, mark) = self.side_now().await;
        let (accepted, error) = match side.reporting_during(side.run_round(mark.as_ref())).await {
            Ok(accepted) => (accepted, String::new()),
            Err(RoundError::Store(error)) => return Err(error),
            Err(error) => (Vec::new(), error.to_string()),
        };
        let (accepted, mistake) = backfills::claimable(accepted, &self.matchmaker.store).await?;
        let mistake = mistake.map(|mistake| format!("{} {mistake}", side.function_label()));
        if let Some(mistake) = &mistake {
            side.blame_candidate(mark.as_ref(), mistake).await;
        }
        let error = mistake.unwrap_or(error);
        if !error.is_empty() && error != *last_error {
            tracing::warn!(
                tenant = self.matchmaker.tenant.name(),
                queue = self.name,
                error,
                "a round failed, and its tickets keep searching"
            );
        }
        last_error.clone_from(&error);
        // A caller that reads slowly must not keep the queue from everyone else.
        drop(last_error);

        let private = claimer.claim_private(self, vacancies).await?;
        let made = accepted.len();
        let chosen = vacancies.choose(accepted, &mut self.seniority.lock());
        self.note_shortage(vacancies, made > 0 && chosen.is_empty());
        let matches = claimer.claim(&side, mark.as_ref(), &chosen, began).await?;
        side.round_size.lock().placed(made, matches as usize);
        Ok(v1::QueueReport {
            ran: true,
            matches: private + matches,
            error,
            ..due_in(tick.saturating_sub(began.elapsed()))
        })
    }

    /// A director claims nothing for a region that it knows to be failing, so it releases nothing.
    fn note_shortage(&self, vacancies: &Vacancies, is_withheld: bool) {
        let mut since = self.withheld_since.lock();
        *since = is_withheld.then(|| since.unwrap_or_else(Instant::now));
        match vacancies.outage() {
            Some(Outage { cause, is_total }) if *is_total || is_withheld => {
                self.ledger.failed(&self.name, cause.clone());
            }
            Some(Outage { cause, .. }) => self.ledger.limited(&self.name, cause.clone()),
            None if since.is_some_and(|since| since.elapsed() > ROOM_PATIENCE) => {
                self.ledger.failed(&self.name, "its director's polls have no room for them".into());
            }
            None => {}
        }
    }
}
