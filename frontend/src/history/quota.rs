//! A tenant's `history_bytes`. Nothing is removed for it, and no match or result is refused.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use matchwright_history::{Database, Size, StoreClock};
use matchwright_server::quota::{Account, Exceeded, Quota};

const LOOK_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub(crate) struct HistoryQuota {
    account: Account,
    /// What the tenant has in the database, as last measured.
    bytes: Arc<AtomicU64>,
}

impl HistoryQuota {
    pub(super) fn new(account: Account) -> Self {
        Self { account, bytes: Arc::default() }
    }

    /// Past the quota, trails are left out and imports are refused.
    pub(super) fn check_room(&self) -> Result<(), Exceeded> {
        self.account.check_room(Quota::HistoryBytes, self.bytes.load(Relaxed))
    }

    /// Tickets, and so the matches that they lead to, go on up to twice the quota.
    pub(crate) fn check_room_for_tickets(&self) -> Result<(), Exceeded> {
        self.account.check_room(Quota::HistoryBytes, self.bytes.load(Relaxed) / 2)
    }

    pub(super) async fn keep_measuring(self, database: Database, clock: StoreClock) {
        let (mut known, mut was_full) = (None::<Size>, false);
        loop {
            tokio::time::sleep(LOOK_INTERVAL).await;
            let Some(quota) = self.account.quotas().map(|it| it.history_bytes) else { continue };
            let now = clock.now();
            if known.is_none_or(|size| size.is_stale(quota, now))
                && !database.is_away()
                && let Ok(Some(size)) = database.size(quota, now).await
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
