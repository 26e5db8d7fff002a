//! The leases that this director holds, and their renewal.

use std::{collections::HashMap, sync::Arc, time::Duration};

use matchwright_proto::v1::{Lease, LeaseState, RenewRequest};
use parking_lot::Mutex;
use tokio::{
    sync::OwnedSemaphorePermit,
    time::{Instant, MissedTickBehavior},
};
use tokio_util::sync::CancellationToken;

use crate::backend::{BATCH, Backend};

/// How long players stay stuck in a match whose director has died.
pub(crate) const DURATION: prost_types::Duration =
    prost_types::Duration { seconds: 1, nanos: 500_000_000 };

/// Several renewals can fail before a lease lapses. Most matches are settled before their first.
const RENEWAL_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(crate) struct Leases(Mutex<HashMap<String, Entry>>);

struct Entry {
    token: String,
    since: Instant,
    ended: CancellationToken,
}

/// A lease that is renewed until this is dropped.
pub(crate) struct Held {
    pub(crate) lease: Lease,
    /// Cancelled when the backend says that the match is no more.
    pub(crate) ended: CancellationToken,
    leases: Arc<Leases>,
    _room_in_queue: OwnedSemaphorePermit,
}

impl Drop for Held {
    fn drop(&mut self) {
        self.leases.0.lock().remove(&self.lease.match_id);
    }
}

impl Leases {
    pub(crate) fn hold(self: &Arc<Self>, lease: Lease, room: OwnedSemaphorePermit) -> Held {
        let ended = CancellationToken::new();
        let entry =
            Entry { token: lease.token.clone(), since: Instant::now(), ended: ended.clone() };
        self.0.lock().insert(lease.match_id.clone(), entry);
        Held { lease, ended, leases: self.clone(), _room_in_queue: room }
    }

    pub(crate) fn len(&self) -> usize {
        self.0.lock().len()
    }

    /// Never returns.
    pub(crate) async fn keep_renewing(&self, backend: &Backend) {
        let mut interval = tokio::time::interval(RENEWAL_INTERVAL);
        interval.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            interval.tick().await;
            let due = self.due();
            futures::future::join_all(due.chunks(BATCH).map(|batch| self.renew(backend, batch)))
                .await;
        }
    }

    fn due(&self) -> Vec<Lease> {
        let held = self.0.lock();
        let due = held.iter().filter(|(_, entry)| entry.since.elapsed() >= RENEWAL_INTERVAL);
        due.map(|(id, entry)| Lease { match_id: id.clone(), token: entry.token.clone() }).collect()
    }

    async fn renew(&self, backend: &Backend, leases: &[Lease]) {
        let request = RenewRequest { leases: leases.into(), lease_duration: Some(DURATION) };
        let Ok(response) = backend.call("Renew", backend.client().renew(request)).await else {
            return;
        };
        let held = self.0.lock();
        let ended = response.results.iter().filter(|status| status.state() == LeaseState::Ended);
        for entry in ended.filter_map(|status| held.get(&status.match_id)) {
            entry.ended.cancel();
        }
    }
}
