//! The leases that this director holds, their renewal, and their ready checks.

use std::{collections::HashMap, sync::Arc, time::Duration};

use futures::future::join_all;
use matchwright_proto::v1::{
    ConfirmRequest, Lease, LeaseStatus, RenewRequest, lease_status::State as LeaseState,
};
use parking_lot::Mutex;
use tokio::{
    sync::{Notify, OwnedSemaphorePermit, oneshot},
    time::{Instant, sleep_until, timeout_at},
};
use tokio_util::sync::CancellationToken;

use crate::backend::{BATCH, Backend};

/// A lease's term is how long players stay stuck in a match whose director has died.
const SHORTEST_TERM: Duration = Duration::from_millis(1_500);
const LONGEST_TERM: Duration = Duration::from_secs(10);
const TERM_EACH_CHECK: Duration = Duration::from_micros(375);

/// How often leases are looked over. Most matches are settled before their first renewal.
const RENEWAL_INTERVAL: Duration = Duration::from_millis(250);

/// How often the ready checks are asked after, which renews those that run low. Very many are asked
/// after less often.
const CONFIRM_INTERVAL: Duration = Duration::from_millis(200);
const CONFIRM_TIME_EACH: Duration = Duration::from_micros(250);

/// Matches that wait for a server are few, since polls ask only for what can soon be placed. Ready
/// checks are not, so past 4,000 the term grows to keep their renewal cheap. It also outlasts a
/// backend that keeps stalling, which would otherwise let no match be placed.
fn term(checking: usize, delay: Duration) -> Duration {
    let by_checks = TERM_EACH_CHECK * checking as u32;
    by_checks.max(3 * delay).clamp(SHORTEST_TERM, LONGEST_TERM)
}

pub(crate) struct Leases {
    held: Mutex<HashMap<String, Renewal>>,
    term: Mutex<Duration>,
    /// Notified when a match waits for its renewal.
    hurry: Notify,
    /// Those whose ready check should start without waiting for the next round.
    unconfirmed: Mutex<Vec<Lease>>,
    more_unconfirmed: Notify,
}

struct Renewal {
    token: String,
    since: Instant,
    /// It does not lapse before this.
    lasts_until: Instant,
    ended: CancellationToken,
    /// Present during its ready check.
    accepted: Option<oneshot::Sender<()>>,
    /// Present while its match waits for a renewal.
    renewed: Option<oneshot::Sender<()>>,
}

impl Renewal {
    fn fits(&self, term: Duration, now: Instant) -> bool {
        (now + term * 3 / 4..now + term * 5 / 4).contains(&self.lasts_until)
    }
}

/// A lease that is renewed until this is dropped.
pub(crate) struct Held {
    pub(crate) lease: Lease,
    /// Cancelled when the backend says that the match is no more.
    pub(crate) ended: CancellationToken,
    pub(crate) leases: Arc<Leases>,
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
    pub(crate) fn new() -> Self {
        let (held, hurry, unconfirmed, more_unconfirmed) = Default::default();
        Self { held, term: SHORTEST_TERM.into(), hurry, unconfirmed, more_unconfirmed }
    }

    /// How long a lease should be just now.
    pub(crate) fn term(&self) -> Duration {
        *self.term.lock()
    }

    pub(crate) fn hold(
        self: &Arc<Self>,
        lease: Lease,
        lasts_until: Instant,
        room: OwnedSemaphorePermit,
    ) -> Held {
        let ended = CancellationToken::new();
        let renewal = Renewal {
            token: lease.token.clone(),
            since: Instant::now(),
            lasts_until,
            ended: ended.clone(),
            accepted: None,
            renewed: None,
        };
        self.held.lock().insert(lease.match_id.clone(), renewal);
        Held { lease, ended, leases: self.clone(), _room_in_queue: room }
    }

    pub(crate) fn len(&self) -> usize {
        self.held.lock().len()
    }

    /// Waits until a match's lease is known to have half a term left, so that no server is taken
    /// for a match that has lapsed or is about to.
    pub(crate) async fn secure(&self, match_id: &str) {
        let (needed, (renewed, outcome)) = (Instant::now() + self.term() / 2, oneshot::channel());
        match self.held.lock().get_mut(match_id) {
            Some(renewal) if renewal.lasts_until < needed => renewal.renewed = Some(renewed),
            _ => return,
        }
        self.hurry.notify_one();
        _ = outcome.await;
    }

    /// Never returns.
    pub(crate) async fn keep(&self, backend: &Backend) {
        let renewing = async {
            loop {
                let (began, due) = (Instant::now(), self.due(self.revise_term(backend)));
                join_all(due.chunks(BATCH).map(|batch| self.renew(backend, batch))).await;
                _ = timeout_at(began + RENEWAL_INTERVAL, self.hurry.notified()).await;
            }
        };
        let confirming = async {
            loop {
                let (began, leases) = (Instant::now(), self.those(|it| it.accepted.is_some()));
                let interval = CONFIRM_TIME_EACH * leases.len() as u32;
                let term = self.term();
                let unfit = self.those(|it| it.accepted.is_some() && !it.fits(term, began));
                self.confirm(backend, leases, !unfit.is_empty()).await;
                sleep_until(began + interval.clamp(CONFIRM_INTERVAL, self.term() / 3)).await;
            }
        };
        let starting = async {
            loop {
                self.more_unconfirmed.notified().await;
                let leases = std::mem::take(&mut *self.unconfirmed.lock());
                self.confirm(backend, leases, true).await;
            }
        };
        tokio::join!(renewing, confirming, starting);
    }

    fn revise_term(&self, backend: &Backend) -> Duration {
        let held = self.held.lock();
        let checking = held.values().filter(|renewal| renewal.accepted.is_some()).count();
        let revised = term(checking, backend.delay.expected());
        *self.term.lock() = revised;
        revised
    }

    /// Several renewals can fail before one of these lapses. One from a longer term is cut short.
    fn due(&self, term: Duration) -> Vec<Lease> {
        let now = Instant::now();
        self.those(|renewal| {
            let is_fit = renewal.fits(term, now);
            let is_new = now < renewal.since + RENEWAL_INTERVAL;
            renewal.renewed.is_some() || (renewal.accepted.is_none() && !is_fit && !is_new)
        })
    }

    fn those(&self, wanted: impl Fn(&Renewal) -> bool) -> Vec<Lease> {
        let held = self.held.lock();
        let due =
            held.iter().filter(|(_, renewal)| !renewal.ended.is_cancelled() && wanted(renewal));
        due.map(|(id, renewal)| Lease { match_id: id.clone(), token: renewal.token.clone() })
            .collect()
    }

    async fn renew(&self, backend: &Backend, leases: &[Lease]) {
        let (began, term) = (Instant::now(), self.term());
        let request = RenewRequest { leases: leases.into(), lease_duration: term.try_into().ok() };
        if let Ok(response) = backend.call("Renew", backend.client().renew(request)).await {
            let is_prompt = began.elapsed() <= term / 2;
            self.extend(&response.results, Some(began + term), |renewal, _| {
                _ = renewal.renewed.take_if(|_| is_prompt).map(|renewed| renewed.send(()));
            });
        }
    }

    /// Only Confirm's HELD counts as accepted: Renew may say it of a check that has yet to start.
    async fn confirm(&self, backend: &Backend, leases: Vec<Lease>, renews: bool) {
        // Asked for half a term, the backend leaves a fit lease as it is, and writes nothing.
        let term = if renews { self.term() } else { self.term() / 2 };
        let lasts_until = renews.then(|| Instant::now() + term);
        let confirm = |batch: &[Lease]| {
            let request =
                ConfirmRequest { leases: batch.into(), lease_duration: term.try_into().ok() };
            async move {
                let Ok(response) = backend.call("Confirm", backend.client().confirm(request)).await
                else {
                    return;
                };
                self.extend(&response.results, lasts_until, |renewal, state| {
                    let accepted = renewal.accepted.take_if(|_| state == LeaseState::Held);
                    _ = accepted.map(|accepted| accepted.send(()));
                });
            }
        };
        join_all(Vec::from_iter(leases.chunks(BATCH).map(confirm))).await;
    }

    /// Takes in a reply, and acts on each lease that has not ended.
    fn extend(
        &self,
        results: &[LeaseStatus],
        lasts_until: Option<Instant>,
        act: impl Fn(&mut Renewal, LeaseState),
    ) {
        let mut held = self.held.lock();
        for status in results {
            match (held.get_mut(&status.match_id), status.state()) {
                (Some(renewal), LeaseState::Ended) => renewal.ended.cancel(),
                (Some(renewal), state) => {
                    renewal.lasts_until = lasts_until.unwrap_or(renewal.lasts_until);
                    act(renewal, state);
                }
                (None, _) => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use tokio::{sync::Semaphore, time::advance};

    use super::*;

    #[test]
    fn a_term_grows_only_with_thousands_of_checks_or_a_slow_backend() {
        let seconds = |(checks, delay)| term(checks, Duration::from_millis(delay)).as_secs_f64();
        let cases = [(0, 0), (4_000, 500), (8_000, 0), (80_000, 0), (1, 2_000)];
        assert_eq!(cases.map(seconds), [1.5, 1.5, 3.0, 10.0, 6.0]);
    }

    #[tokio::test(start_paused = true)]
    async fn a_lease_is_renewed_when_it_runs_low_or_outlasts_the_term() {
        let (leases, room) = (Arc::new(Leases::new()), Arc::new(Semaphore::new(3)));
        let _held = [1_000, 1_500, 9_000].map(|millis| {
            let lease = Lease { match_id: millis.to_string(), token: String::new() };
            let lasts_until = Instant::now() + Duration::from_millis(millis);
            leases.hold(lease, lasts_until, room.clone().try_acquire_owned().unwrap())
        });
        assert_eq!(leases.due(SHORTEST_TERM), []);
        advance(RENEWAL_INTERVAL).await;
        let mut due = Vec::from_iter(leases.due(SHORTEST_TERM).into_iter().map(|it| it.match_id));
        due.sort();
        assert_eq!(due, ["1000", "9000"]);
    }
}
