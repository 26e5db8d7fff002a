//! One poll loop for each queue, so that a slow or broken queue holds up no other.

use std::{collections::HashMap, sync::Arc, time::Duration};

use matchwright_proto::v1::{
    ListQueuesRequest, Match, PollRequest, Queue, QueueReport, poll_response::Event,
    queue::Director,
};
use tokio::{
    sync::{Semaphore, mpsc::UnboundedSender},
    time::{Instant, sleep},
};
use tokio_util::sync::{CancellationToken, DropGuard};
use tonic::Status;

use crate::{
    allocator::{Allocator, Allocators, NoServer},
    backend::Backend,
    leases::{self, Held, Leases},
    settle::Outcome,
    trouble::{Backoff, Trouble},
};

const LIST_INTERVAL: Duration = Duration::from_secs(2);
/// Matches that one queue may have unsettled. Beyond that its tickets are better left searching.
const MAX_HELD: usize = 10_000;
/// Far above any function's deadline: it catches only a backend that hangs.
const POLL_TIMEOUT: Duration = Duration::from_secs(300);
const ALLOCATION_TIMEOUT: Duration = Duration::from_secs(30);
/// The pause after a poll that does not say when its queue is next due.
const DEFAULT_PAUSE: Duration = Duration::from_secs(1);

pub(crate) struct Shared {
    pub(crate) backend: Backend,
    pub(crate) allocators: Allocators,
    pub(crate) leases: Arc<Leases>,
    pub(crate) outcomes: UnboundedSender<Outcome>,
    /// Cancelled when a shutdown can wait no longer for polls and allocations.
    pub(crate) give_up: CancellationToken,
}

/// Keeps a poll loop running for each of the backend's stock-directed queues, until `shutdown`.
pub(crate) async fn direct(shared: Shared, shutdown: &CancellationToken) {
    let shared = Arc::new(shared);
    let mut running: HashMap<String, (Queue, DropGuard)> = HashMap::new();
    let mut backoff = Backoff::default();
    let follow_list = async {
        loop {
            let mut client = shared.backend.client();
            let listed =
                shared.backend.call("ListQueues", client.list_queues(ListQueuesRequest {}));
            let Ok(listed) = listed.await else {
                sleep(backoff.next_pause()).await;
                continue;
            };
            backoff = Backoff::default();
            running.retain(|_, (queue, _)| listed.queues.contains(queue));
            for queue in
                listed.queues.into_iter().filter(|queue| queue.director() == Director::Stock)
            {
                running.entry(queue.name.clone()).or_insert_with(|| {
                    let stop = shutdown.child_token();
                    Poller::spawn(&shared, &queue, stop.clone());
                    (queue, stop.drop_guard())
                });
            }
            sleep(LIST_INTERVAL).await;
        }
    };
    shutdown.run_until_cancelled(follow_list).await;
}

struct Poller {
    queue: String,
    shared: Arc<Shared>,
    allocator: Arc<dyn Allocator>,
    room: Arc<Semaphore>,
    function_trouble: Trouble,
    allocator_trouble: Trouble,
}

impl Poller {
    fn spawn(shared: &Arc<Shared>, queue: &Queue, stop: CancellationToken) {
        let Some(allocator) = shared.allocators.get(&queue.allocator) else {
            let (queue, allocator) = (&queue.name, &queue.allocator);
            tracing::error!(
                queue,
                allocator,
                "not polling a queue whose allocator is missing from this director's config"
            );
            return;
        };
        let poller = Arc::new(Self {
            queue: queue.name.clone(),
            shared: shared.clone(),
            allocator: allocator.clone(),
            room: Arc::new(Semaphore::new(MAX_HELD)),
            function_trouble: Trouble::default(),
            allocator_trouble: Trouble::default(),
        });
        tokio::spawn(poller.run(stop));
    }

    async fn run(self: Arc<Self>, stop: CancellationToken) {
        let mut backoff = Backoff::default();
        // The permit goes straight back: this only waits until there is room for one more match.
        while stop.run_until_cancelled(self.room.acquire()).await.is_some() {
            // A poll under way outlives `stop`, since matches are being claimed for it.
            let poll = self.shared.backend.watch("Poll", POLL_TIMEOUT, self.poll());
            let pause = match self.shared.give_up.run_until_cancelled(poll).await {
                Some(Ok(next_due)) => {
                    backoff = Backoff::default();
                    next_due
                }
                Some(Err(_)) => backoff.next_pause(),
                None => return,
            };
            stop.run_until_cancelled(sleep(pause)).await;
        }
    }

    /// Gives the time until the queue is next due.
    async fn poll(self: &Arc<Self>) -> Result<Duration, Status> {
        let request = PollRequest {
            queues: vec![self.queue.clone()],
            max_matches: self.room.available_permits() as u32,
            lease_duration: Some(leases::DURATION),
        };
        let mut events = self.shared.backend.client().poll(request).await?.into_inner();
        let mut next_due = DEFAULT_PAUSE;
        while let Some(response) = events.message().await? {
            match response.event {
                Some(Event::Claimed(claimed)) => {
                    let (Some(game), Some(lease)) = (claimed.r#match, claimed.lease) else {
                        continue;
                    };
                    let Ok(room) = self.room.clone().acquire_owned().await else { continue };
                    tokio::spawn(self.clone().place(game, self.shared.leases.hold(lease, room)));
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
        let (queue, error) = (&self.queue, &report.error);
        if !error.is_empty() {
            if let Some(failures) = self.function_trouble.failed() {
                tracing::warn!(queue, error, failures, "the queue's run failed");
            }
        } else if report.ran && self.function_trouble.recovered() {
            tracing::info!(queue, "the queue runs again");
        }
    }

    async fn place(self: Arc<Self>, game: Match, held: Held) {
        let server = tokio::select! {
            biased;
            server = self.allocator.allocate(&game) => server,
            () = held.ended.cancelled() => return,
            () = self.shared.give_up.cancelled() => Err(NoServer("the director is stopping".into())),
            () = sleep(ALLOCATION_TIMEOUT) => {
                Err(NoServer(format!("the allocator gave no answer in {ALLOCATION_TIMEOUT:?}")))
            }
        };
        if let Err(NoServer(reason)) = &server
            && let Some(matches) = self.allocator_trouble.failed()
        {
            tracing::warn!(
                queue = self.queue,
                reason,
                matches,
                "releasing matches that got no game server"
            );
        }
        // Nobody receives once a shutdown has run out of time; the lease then lapses.
        _ = self.shared.outcomes.send(Outcome { held, server, at: Instant::now() });
    }
}
