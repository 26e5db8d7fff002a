//! Follows the backend's queues as they change, and keeps it told of the regions that are out.

use std::{collections::HashMap, sync::Arc, time::Duration};

use futures::future::{join_all, select_all};
use matchwright_proto::v1::{
    ListQueuesRequest, Queue, RegionReport, ReportRegionsRequest, queue::Director,
};
use tokio::time::sleep;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::{directing::Directing, poller::Poller, trouble::Backoff};

const LIST_INTERVAL: Duration = Duration::from_millis(500);

/// What a poller depends on. It is replaced when any of this changes, and so polls at once.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Job {
    queue: String,
    allocator: String,
    tick: Option<prost_types::Duration>,
}

impl Job {
    fn of(queue: &Queue) -> Self {
        Self { queue: queue.name.clone(), allocator: queue.allocator.clone(), tick: queue.tick }
    }
}

/// Keeps a poller running for each of the backend's stock-directed queues, until `shutdown`.
pub(crate) async fn direct(directing: Directing, shutdown: &CancellationToken) {
    let directing = Arc::new(directing);
    let mut running: HashMap<Job, DropGuard> = HashMap::new();
    let mut backoff = Backoff::default();
    let follow_list = async {
        loop {
            let mut client = directing.backend.client();
            let listed =
                directing.backend.call("ListQueues", client.list_queues(ListQueuesRequest {}));
            let Ok(listed) = listed.await else {
                sleep(backoff.next_pause()).await;
                continue;
            };
            backoff = Backoff::default();
            let mut queues = listed.queues;
            queues.retain(|queue| queue.director() == Director::Stock && !queue.paused);
            // What is left of the old map stops as it is dropped.
            let mut before = std::mem::take(&mut running);
            for job in queues.iter().map(Job::of) {
                let poller =
                    before.remove(&job).unwrap_or_else(|| start(&directing, &job, shutdown));
                running.insert(job, poller);
            }
            drop(before);
            compare_regions(&directing, &queues).await;

            let news =
                directing.supplies.values().map(|supply| Box::pin(supply.taken_out.notified()));
            _ = tokio::time::timeout(LIST_INTERVAL, select_all(Vec::from_iter(news))).await;
        }
    };
    shutdown.run_until_cancelled(follow_list).await;
}

fn start(directing: &Arc<Directing>, job: &Job, shutdown: &CancellationToken) -> DropGuard {
    let (Job { queue, allocator, tick }, stop) = (job, shutdown.child_token());
    match directing.supplies.get(allocator) {
        Some(supply) => Poller::spawn(directing, queue, *tick, supply, stop.clone()),
        None => tracing::error!(
            tenant = &*directing.tenant,
            queue,
            allocator,
            "this director's config lacks the queue's allocator, so it makes no matches here; \
             give the director the backend's [allocators] and restart it"
        ),
    }
    stop.drop_guard()
}

/// Reports what the backend does not know, so a report that is lost or flushed is made again.
/// Nothing is ever reported back in: a report runs out by itself, and so directors cannot quarrel.
async fn compare_regions(directing: &Directing, queues: &[Queue]) {
    let mut calls = Vec::new();
    for queue in queues {
        let Some(supply) = directing.supplies.get(&queue.allocator) else { continue };
        for region in &queue.unavailable_regions {
            supply.doubt(region);
        }
        for (region, left) in supply.out() {
            if region.is_empty() || queue.unavailable_regions.contains(&region) {
                continue;
            }
            let unavailable_for = left.max(Duration::from_millis(1)).try_into().ok();
            let reports = vec![RegionReport { queue: queue.name.clone(), region, unavailable_for }];
            // One to a call, so that a name which the backend refuses keeps back no other.
            calls.push(async {
                let (mut client, request) =
                    (directing.backend.client(), ReportRegionsRequest { reports });
                _ = directing.backend.call("ReportRegions", client.report_regions(request)).await;
            });
        }
    }
    join_all(calls).await;
}
