//! Compiles the queues' stock modules after a start, so that their first rounds need not wait.

use std::sync::Arc;

use matchwright_config::QueueConfig;

use super::matchmaker::Matchmaker;
use crate::modules::ModuleUse;

impl Matchmaker {
    /// One at a time, since each keeps every core busy, and first for the queues where tickets wait.
    ///
    /// The stock queues always exist. So without tickets, one that the config leaves alone is prepared
    /// only if no other is set up and `keeps_code`, which makes this the work of the first start alone.
    pub(super) async fn warm_up(self: Arc<Self>, keeps_code: bool) {
        let is_untouched = |queue: &QueueConfig| queue.pools.iter().any(|pool| pool.native_only);
        let mut queues = self.catalog.queues();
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
        loop {
            let mut next = left.iter().position(|(queue, _)| wants_all || !is_untouched(queue));
            for (place, (queue, _)) in left.iter().enumerate() {
                if self.index.waiting(&queue.pools).await.is_ok_and(|it| it.count() > 0) {
                    next = Some(place);
                    break;
                }
            }
            let Some(next) = next else { return };
            // A round that needs it reports a failure.
            _ = left.remove(next).1.module().await;
            left.retain(|(_, code)| !code.is_compiled());
        }
    }
}
