//! A tenant's `history_bytes`. Nothing is removed for it, and no match or result is refused.

use std::{sync::atomic::Ordering::Relaxed, time::Duration};

use matchwright_history::Size;
use matchwright_server::quota::Quota;
use tonic::Status;

use super::History;

const LOOK_INTERVAL: Duration = Duration::from_secs(1);

impl History {
    /// Whether trails are left out, and imports refused.
    pub(super) fn check_room(&self) -> Result<(), Status> {
        Ok(self.account.check_room(Quota::HistoryBytes, self.bytes.load(Relaxed))?)
    }

    /// Tickets, and so the matches that they lead to, go on up to twice the quota.
    pub(crate) fn check_room_for_tickets(&self) -> Result<(), Status> {
        Ok(self.account.check_room(Quota::HistoryBytes, self.bytes.load(Relaxed) / 2)?)
    }

    pub(super) async fn keep_measuring(self) {
        let (mut known, mut was_full) = (None::<Size>, false);
        loop {
            tokio::time::sleep(LOOK_INTERVAL).await;
            let Some(quota) = self.account.quotas().map(|it| it.history_bytes) else { continue };
            let now = self.clock.now();
            if known.is_none_or(|size| size.is_stale(quota, now))
                && !self.database.is_away()
                && let Ok(Some(size)) = self.database.size(quota, now).await
            {
                known = Some(size);
                self.bytes.store(size.bytes, Relaxed);
                self.account.observe(Quota::HistoryBytes, move || size.bytes);
            }
            let is_full = self.check_room().is_err();
            if is_full && !was_full {
                tracing::warn!(
                    tenant = self.account.tenant(),
                    quota,
                    "history has passed quotas.history_bytes, so trails and service levels are no \
                     longer recorded, and at twice that new tickets are refused; raise it, or \
                     shorten history.retention"
                );
            }
            was_full = is_full;
        }
    }
}
