//! The leases that this director holds, their renewal, and their ready checks.

use std::{collections::HashMap, sync::Arc, time::Duration};

use futures::future::join_all;
use matchwright_proto::v1::{
    ConfirmRequest, Lease, LeaseStatus, RenewRequest, lease_status::State as LeaseState,
};
use parking_lot::Mutex;
use tokio::{
    sync::{Notify, OwnedSemaphorePermit, oneshot},
    time::{Instant, MissedTickBehavior},
};
use tokio_util::sync::CancellationToken;

use crate::backend::{BATCH, Backend};

/// How long players stay stuck in a match whose director has died.
pub(crate) const DURATION: prost_types::Duration =
    prost_types::Duration { seconds: 1, nanos: 500_000_000 };

/// Several renewals can fail before a lease lapses. Most matches are settled before their first.
const RENEWAL_INTERVAL: Duration = Duration::from_millis(250);

/// How often the ready checks are asked after, which renews their leases too.
const CONFIRM_INTERVAL: Duration = Duration::from_millis(200);

#[derive(Default)]
pub(crate) struct Leases {
    held: Mutex<HashMap<String, Renewal>>,
    /// Those whose ready check should start without waiting for the next round.
    unconfirmed: Mutex<Vec<Lease>>,
    more_unconfirmed: Notify,
}

struct Renewal {
    token: String,
    since: Instant,
    ended: CancellationToken,
    /// Present during its ready check.
    accepted: Option<oneshot::Sender<()>>,
}

/// A lease that is renewed until this is dropped.
pub(crate) struct Held {
    pub(crate) lease: Lease,
    /// Cancelled when the backend says that the match is no more.
    pub(crate) ended: CancellationToken,
    leases: Arc<Leases>,
    _room_in_queue: OwnedSemaphorePermit,
}

impl Held {
    /// Runs the ready check, and gives whether everyone accepted.
    pub(crate) async fn confirm(&self) -> bool {
        let (accepted, outcome) = oneshot::channel();
        if let Some(renewal) = self.leases.held.lock().get_mut(&self.lease.match_id) {
            renewal.accepted = Some(accepted);
        }
        self.leases.unconfirmed.lock().push(self.lease.clone());
        self.leases.more_unconfirmed.notify_one();
        matches!(self.ended.run_until_cancelled(outcome).await, Some(Ok(())))
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.leases.held.lock().remove(&self.lease.match_id);
    }
}

impl Leases {
    pub(crate) fn hold(self: &Arc<Self>, lease: Lease, room: OwnedSemaphorePermit) -> Held {
        let ended = CancellationToken::new();
        let (token, since) = (lease.token.clone(), Instant::now());
        let renewal = Renewal { token, since, ended: ended.clone(), accepted: None };
        self.held.lock().insert(lease.match_id.clone(), renewal);
        Held { lease, ended, leases: self.clone(), _room_in_queue: room }
    }

    pub(crate) fn len(&self) -> usize {
        self.held.lock().len()
    }

    /// Never returns.
    pub(crate) async fn keep(&self, backend: &Backend) {
        let renewing = every(RENEWAL_INTERVAL, || async {
            let due = self.those(|renewal| {
                renewal.accepted.is_none() && renewal.since.elapsed() >= RENEWAL_INTERVAL
            });
            join_all(due.chunks(BATCH).map(|batch| self.renew(backend, batch))).await;
        });
        let confirming = every(CONFIRM_INTERVAL, || {
            self.confirm(backend, self.those(|renewal| renewal.accepted.is_some()))
        });
        let starting = async {
            loop {
                self.more_unconfirmed.notified().await;
                let leases = std::mem::take(&mut *self.unconfirmed.lock());
                self.confirm(backend, leases).await;
            }
        };
        tokio::join!(renewing, confirming, starting);
    }

    fn those(&self, wanted: impl Fn(&Renewal) -> bool) -> Vec<Lease> {
        let held = self.held.lock();
        let due =
            held.iter().filter(|(_, renewal)| !renewal.ended.is_cancelled() && wanted(renewal));
        due.map(|(id, renewal)| Lease { match_id: id.clone(), token: renewal.token.clone() })
            .collect()
    }

    async fn renew(&self, backend: &Backend, leases: &[Lease]) {
        let request = RenewRequest { leases: leases.into(), lease_duration: Some(DURATION) };
        if let Ok(response) = backend.call("Renew", backend.client().renew(request)).await {
            self.each(&response.results, LeaseState::Ended, |renewal| renewal.ended.cancel());
        }
    }

    /// Only Confirm's HELD counts as accepted: Renew may say it of a check that has yet to start.
    async fn confirm(&self, backend: &Backend, leases: Vec<Lease>) {
        let confirm = |batch: &[Lease]| {
            let request = ConfirmRequest { leases: batch.into(), lease_duration: Some(DURATION) };
            async {
                let Ok(response) = backend.call("Confirm", backend.client().confirm(request)).await
                else {
                    return;
                };
                self.each(&response.results, LeaseState::Ended, |renewal| renewal.ended.cancel());
                self.each(&response.results, LeaseState::Held, |renewal| {
                    _ = renewal.accepted.take().map(|accepted| accepted.send(()));
                });
            }
        };
        join_all(Vec::from_iter(leases.chunks(BATCH).map(confirm))).await;
    }

    fn each(&self, results: &[LeaseStatus], state: LeaseState, act: impl Fn(&mut Renewal)) {
        let mut held = self.held.lock();
        for status in results.iter().filter(|status| status.state() == state) {
            if let Some(renewal) = held.get_mut(&status.match_id) {
                act(renewal);
            }
        }
    }
}

async fn every<F: Future>(period: Duration, work: impl Fn() -> F) {
    let mut interval = tokio::time::interval(period);
    interval.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        interval.tick().await;
        work().await;
    }
}
