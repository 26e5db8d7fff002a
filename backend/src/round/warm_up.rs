//! Compiles the queues' stock modules after a start, so that their first rounds need not wait.

use std::{sync::Arc, time::Duration};

use matchwright_config::QueueConfig;
use tokio::time::{Instant, sleep};

use super::matchmaker::Matchmaker;
use crate::modules::ModuleUse;

/// A ticket that comes just after a start would otherwise wait for its tick, and then for a compile.
const WATCH_TIME: Duration = Duration::from_secs(1);
const WATCH_INTERVAL: Duration = Duration::from_millis(100);

impl Matchmaker {
    /// One at a time, since each keeps every core busy, and first for the queues where tickets wait.
    ///
    /// The stock queues always exist. So without tickets, one that the config leaves alone is prepared
    /// only in the background, and only if no other is set up and `keeps_code`, which makes this the
    /// work of the first start alone.
    pub(super) async fn warm_up(self: Arc<Self>, keeps_code: bool) {
        let is_untouched = |queue: &QueueConfig| queue.pools.iter().any(|pool| pool.native_only);
        let (mut queues, began) = (self.catalog.queues(), Instant::now());
        let wants_all = keeps_code && queues.iter().all(|(_, queue)| is_untouched(queue));
        // Every guide starts with a duel.
        queues.sort_by_key(|(name, _)| name != "duel");

        let mut left = Vec::new();
        for (name, queue) in &queues {
            let uses = [ModuleUse::evaluator(name, queue), ModuleUse::function(name, queue)];
            let found = uses.iter().filter_map(|used| self.library.configure(used).ok());
            left.extend(
                found.map(|it| (queue, it.module.code)).filter(|(_, code)| code.is_stock()),
            );
        }
        while !left.is_empty() {
            let mut next = left.iter().position(|(queue, _)| !is_untouched(queue));
            for (place, (queue, _)) in left.iter().enumerate() {
                if self.index.waiting(&queue.pools).await.is_ok_and(|it| it.count() > 0) {
                    next = Some(place);
                    break;
                }
            }
            match next {
                // A round that needs it reports a failure.
                Some(next) => _ = left.remove(next).1.module().await,
                None if began.elapsed() < WATCH_TIME => sleep(WATCH_INTERVAL).await,
                None => break,
            }
            left.retain(|(_, code)| !code.is_compiled());
        }
        if wants_all {
            left.iter().for_each(|(_, code)| code.compile_in_background());
        }
    }
}
