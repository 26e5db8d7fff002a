//! Bounds on what callers can hold before they have been let in.
//!
//! A port at its bound closes the oldest stranger's connection, so that strangers cannot shut out
//! whoever comes with a key.

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{
    sync::Notify,
    time::{Instant, timeout_at},
};
use tokio_util::sync::CancellationToken;

/// On one port, the connections on which no call has been let in.
const MAX_CONNECTIONS: usize = 1_024;
/// A new connection has this long for its handshake and first call, however many follow it.
const GRACE: Duration = Duration::from_secs(2);
/// On one connection, the health checks, health watches and reflection calls that are open.
const PUBLIC_CALLS: usize = 32;
/// The same, once a call on it has been let in. A proxy may send many clients' watches over one.
const PUBLIC_CALLS_OF_KNOWN: usize = 1_024;

/// One port's connections on which no call has been let in yet.
#[derive(Default)]
pub(super) struct Strangers {
    /// By order of arrival: when each came, and what cuts it.
    waiting: Mutex<BTreeMap<u64, (Instant, CancellationToken)>>,
    left: Notify,
}

impl Strangers {
    /// Returns when there is room for one more. Safe to cancel.
    pub(super) async fn make_room(&self) {
        loop {
            let due = {
                let mut waiting = self.waiting.lock();
                let is_full = waiting.len() >= MAX_CONNECTIONS;
                let Some(oldest) = waiting.first_entry().filter(|_| is_full) else { return };
                let due = oldest.get().0 + GRACE;
                if due <= Instant::now() {
                    return oldest.remove().1.cancel();
                }
                due
            };
            _ = timeout_at(due, self.left.notified()).await;
        }
    }

    /// `number` rises with each connection.
    pub(super) fn enter(self: &Arc<Self>, number: u64) -> Arc<Visit> {
        let cut = CancellationToken::new();
        self.waiting.lock().insert(number, (Instant::now(), cut.clone()));
        let (is_known, public_calls) = Default::default();
        Arc::new(Visit { strangers: self.clone(), number, cut, is_known, public_calls })
    }
}

/// One connection. It is among the extensions of each of its requests.
pub(crate) struct Visit {
    strangers: Arc<Strangers>,
    number: u64,
    pub(super) cut: CancellationToken,
    is_known: AtomicBool,
    public_calls: AtomicUsize,
}

impl Visit {
    /// One of its calls has been let in, so from now on a tenant's quotas apply instead.
    pub(crate) fn recognise(&self) {
        if !self.is_known.swap(true, Relaxed) {
            self.strangers.waiting.lock().remove(&self.number);
            self.strangers.left.notify_one();
        }
    }

    pub(crate) fn begin_public_call(self: &Arc<Self>) -> Result<PublicCall, TooManyPublicCalls> {
        let limit = if self.is_known.load(Relaxed) { PUBLIC_CALLS_OF_KNOWN } else { PUBLIC_CALLS };
        let (others, call) = (self.public_calls.fetch_add(1, Relaxed), PublicCall(self.clone()));
        if others >= limit {
            return Err(TooManyPublicCalls(limit));
        }
        Ok(call)
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        self.recognise();
    }
}

#[derive(Debug, thiserror::Error)]
#[error("this connection already has {0} health and reflection calls open; close some")]
pub(crate) struct TooManyPublicCalls(usize);

pub(crate) struct PublicCall(Arc<Visit>);

impl Drop for PublicCall {
    fn drop(&mut self) {
        self.0.public_calls.fetch_sub(1, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_full_port_waits_for_its_newcomers_and_then_cuts_the_oldest_stranger() {
        let strangers = Arc::new(Strangers::default());
        let mut visits = Vec::from_iter((0..MAX_CONNECTIONS as u64).map(|n| strangers.enter(n)));
        assert!(strangers.make_room().now_or_never().is_none());
        visits[0].recognise();
        assert!(strangers.make_room().now_or_never().is_some());

        visits.push(strangers.enter(u64::MAX));
        let began = Instant::now();
        strangers.make_room().await;
        assert_eq!(began.elapsed(), GRACE);
        let cut = visits.iter().filter(|visit| visit.cut.is_cancelled());
        assert_eq!(Vec::from_iter(cut.map(|visit| visit.number)), [1]);
    }
}
