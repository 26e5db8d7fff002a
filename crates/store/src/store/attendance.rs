//! How a frontend shows that callers can be heard.

use std::{sync::atomic::Ordering::Relaxed, time::Duration};

use matchwright_model::storage::Error;
use tokio::time::sleep;

use super::Store;

/// Well within the gap that counts as an outage.
const ATTEND_INTERVAL: Duration = Duration::from_millis(250);

impl Store {
    /// For a frontend to run while it takes calls. While none does, or none reaches the store, no
    /// missed heartbeat, ready check, acknowledgement or renewal counts. It never returns.
    pub async fn keep_attending(&self) {
        loop {
            // The store logs its own outages.
            _ = self.attend().await;
            sleep(ATTEND_INTERVAL).await;
        }
    }

    pub(crate) async fn attend(&self) -> Result<(), Error> {
        if self.parts.has_missed_a_caller.swap(false, Relaxed) {
            return Ok(());
        }
        self.one((), |draft, _| draft.attend()).await
    }

    /// A store can answer and yet take no sign of life, as when its disk or its queue is full.
    /// A frontend does not attend while that goes on.
    pub(crate) fn heard<T>(&self, outcome: Result<T, Error>) -> Result<T, Error> {
        if matches!(outcome, Err(Error::Unavailable(_))) {
            self.parts.has_missed_a_caller.store(true, Relaxed);
        }
        outcome
    }
}
