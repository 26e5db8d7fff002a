//! One queue's poll loop. Each queue has its own, so that a slow or broken one holds up no other.

use std::{sync::Arc, time::Duration};

use matchwright_proto::v1::{PollRequest, QueueReport, poll_response::Event};
use tokio::{
    sync::Semaphore,
    time::{Instant, sleep},
};
use tokio_util::sync::CancellationToken;
use tonic::{Code, Status};

use crate::{
    directing::Directing,
    place::Placer,
    supply::Supply,
    trouble::{Backoff, Trouble},
};

/// Matches that one queue may have unsettled, which is 500 a second under ready checks of 20 s.
/// Beyond that its tickets are better left searching.
const MAX_HELD: usize = 10_000;
/// Far above any function's deadline: it catches only a backend that hangs.
const POLL_TIMEOUT: Duration = Duration::from_secs(300);
/// The pause after a poll that does not say when its queue is next due.
const DEFAULT_PAUSE: Duration = Duration::from_secs(1);

pub(crate) struct Poller {
    queue: String,
    directing: Arc<Directing>,
    tick: Duration,
    placer: Arc<Placer>,
    room: Arc<Semaphore>,
    function_trouble: Trouble,
}

impl Poller {
    /// The matches that it has claimed by `stop` are still seen through.
    pub(crate) fn spawn(
        directing: &Arc<Directing>,
        queue: &str,
        tick: Option<prost_types::Duration>,
        supply: &Arc<Supply>,
        stop: CancellationToken,
    ) {
        let tick = tick.and_then(|tick| tick.try_into().ok()).unwrap_or(DEFAULT_PAUSE);
        let poller = Arc::new(Self {
            queue: queue.into(),
            directing: directing.clone(),
            tick,
            placer: Placer::new(directing.clone(), supply.clone(), tick).into(),
            room: Arc::new(Semaphore::new(MAX_HELD)),
            function_trouble: Trouble::default(),
        });
        tokio::spawn(poller.run(stop));
    }

    async fn run(self: Arc<Self>, stop: CancellationToken) {
        let mut backoff = Backoff::default();
        // The permit goes straight back: this only waits until there is room for one more match.
        while stop.run_until_cancelled(self.room.acquire()).await.is_some() {
            // A poll under way outlives `stop`, since matches are being claimed for it.
            let poll = self.directing.backend.watch("Poll", POLL_TIMEOUT, self.poll());
            let pause = match self.directing.give_up.run_until_cancelled(poll).await {
                Some(Ok(next_due)) => {
                    backoff = Backoff::default();
                    next_due + self.courtesy()
                }
                Some(Err(_)) => backoff.next_pause(),
                None => return,
            };
            stop.run_until_cancelled(sleep(pause)).await;
        }
    }

    /// The first poll takes the queue's turn, so a director that is short of room comes late.
    fn courtesy(&self) -> Duration {
        let is_strained = self.placer.supply.is_strained();
        if is_strained { self.tick.min(DEFAULT_PAUSE) / 20 } else { Duration::ZERO }
    }

    /// Gives the time until the queue is next due.
    async fn poll(&self) -> Result<Duration, Status> {
        let (leases, term) = (&self.directing.leases, self.directing.leases.term());
        let lasts_until = Instant::now() + term;
        let request = PollRequest {
            max_matches: self.room.available_permits() as u32,
            lease_duration: term.try_into().ok(),
            ..self.placer.supply.vacancies(&self.queue, self.placer.horizon)
        };
        let mut events = match self.directing.backend.client().poll(request).await {
            // It has just been removed, as the next listing will show.
            Err(status) if status.code() == Code::NotFound => return Ok(DEFAULT_PAUSE),
            reply => reply?.into_inner(),
        };
        let mut next_due = DEFAULT_PAUSE;
        while let Some(response) = events.message().await? {
            match response.event {
                Some(Event::Claimed(mut claimed)) => {
                    let Some(lease) = claimed.lease.take() else { continue };
                    let Ok(room) = self.room.clone().acquire_owned().await else { continue };
                    self.placer.start(claimed, leases.hold(lease, lasts_until, room));
                }
                Some(Event::Report(report)) => {
                    self.log(&report);
                    let told = report.next_due.map(|due| due.try_into().unwrap_or_default());
                    next_due = told.unwrap_or(next_due).max(Duration::from_millis(1));
                }
                None => {}
            }
        }
        Ok(next_due)
    }

    fn log(&self, report: &QueueReport) {
        let (tenant, queue, error) = (&*self.directing.tenant, &self.queue, &report.error);
        if !error.is_empty() {
            if let Some(failures) = self.function_trouble.failed() {
                tracing::warn!(tenant, queue, error, failures, "the queue's run failed");
            }
        } else if report.ran && self.function_trouble.recovered() {
            tracing::info!(tenant, queue, "the queue runs again");
        }
    }
}
