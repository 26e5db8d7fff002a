//! What becomes of the matches that this backend has claimed. Waits count, and a queue works, only
//! once a match is assigned.
//!
//! Most are assigned or released through this same backend, which costs no read. The store is asked
//! about the others, ever less often.

use std::{mem, sync::Arc, time::Duration};

use foldhash::HashMap;
use matchwright_model::{Id, Segment, Text};
use matchwright_notes::placements::Placing;
use matchwright_server::CancellationToken;
use matchwright_store::{Error, Lease, LeaseState, Setback};
use parking_lot::Mutex;
use prost::Message;
use tokio::{
    sync::Notify,
    time::{Instant, sleep},
};

use super::{entrants::Entrants, facts};
use crate::round::Matchmaker;

/// Ten queues' worth of what the stock director holds at most. Further matches are not followed.
const FOLLOWED: usize = 100_000;

/// The most waits of one queue that are published at once.
const WAITS_SAMPLED: usize = 10_000;
const PUBLISH_INTERVAL: Duration = Duration::from_millis(250);

const FIRST_LOOK: Duration = Duration::from_secs(1);
/// The store knows for a minute why a lease ended.
const LONGEST_BETWEEN_LOOKS: Duration = Duration::from_secs(30);

pub(super) struct Ledger {
    matchmaker: Arc<Matchmaker>,
    /// By match.
    open: Mutex<HashMap<Id, Claim>>,
    /// By queue.
    news: Mutex<HashMap<Text, News>>,
    has_news: Notify,
    has_claims: Notify,
}

struct Claim {
    token: Id,
    queue: Text,
    entrants: Entrants,
    made: Instant,
    next_look: Instant,
}

#[derive(Default)]
struct News {
    has_assigned: bool,
    waits: Vec<(Segment, Duration)>,
    failure: Option<String>,
    limit: Option<String>,
}

/// The part of a match that names its queue.
#[derive(Message)]
struct QueueOfMatch {
    #[prost(string, tag = "2")]
    queue: String,
}

impl Ledger {
    pub(super) fn start(matchmaker: &Arc<Matchmaker>, shutdown: &CancellationToken) -> Arc<Self> {
        let (open, news, has_news, has_claims) = Default::default();
        let ledger =
            Arc::new(Self { matchmaker: matchmaker.clone(), open, news, has_news, has_claims });
        let kept = ledger.clone();
        tokio::spawn(shutdown.clone().run_until_cancelled_owned(async move {
            tokio::join!(kept.keep_publishing(), kept.keep_looking())
        }));
        ledger
    }

    pub(super) fn claimed(&self, queue: &str, lease: Lease, entrants: Entrants) {
        let (made, mut open) = (Instant::now(), self.open.lock());
        if open.len() < FOLLOWED {
            let (token, queue, next_look) = (lease.token, queue.into(), made + FIRST_LOOK);
            open.insert(lease.match_id, Claim { token, queue, entrants, made, next_look });
            self.has_claims.notify_one();
        }
    }

    /// Takes in how a lease stands. If it is over, that was so long `ago`.
    pub(super) fn settle(&self, lease: &Lease, state: LeaseState, ago: Duration) {
        if matches!(state, LeaseState::Held | LeaseState::Confirming) {
            return;
        }
        let Some(Claim { queue, entrants, .. }) = self.close(lease) else { return };
        if state == LeaseState::Assigned {
            let waits = entrants.measure(self.matchmaker.tenant.name(), &queue, ago);
            self.tell(&queue, |news| {
                news.has_assigned = true;
                news.waits.extend(waits.into_iter().take(WAITS_SAMPLED - news.waits.len()));
            });
        } else if state == LeaseState::Ended(Some(Setback::Lapsed)) {
            self.failed(
                &queue,
                "its director let a match's lease lapse without assigning it".into(),
            );
        }
    }

    /// Releases matches, and counts each against its queue for the reason that is given.
    pub(super) async fn release(
        &self,
        releases: Vec<(Lease, String)>,
    ) -> Result<Vec<LeaseState>, Error> {
        let (store, (leases, reasons)): (_, (Vec<_>, Vec<_>)) =
            (&self.matchmaker.store, releases.into_iter().unzip());
        // Another backend may have claimed them, and a release leaves nothing to read.
        let held = store.held_matches(leases.clone()).await?;
        let states = store.release_matches(leases).await?;
        for (held, reason) in held.into_iter().zip(reasons) {
            if let Some(made) = held.and_then(|held| QueueOfMatch::decode(held.body).ok()) {
                let reason = Some(reason).filter(|reason| !reason.is_empty());
                let silence = || "its director released a match and gave no reason".into();
                self.failed(&made.queue, reason.unwrap_or_else(silence));
            }
        }
        Ok(states)
    }

    /// A match of the queue got no server, or none could have.
    pub(super) fn failed(&self, queue: &str, cause: String) {
        self.tell(queue, |news| news.failure = Some(cause));
    }

    /// Some of the queue's regions are out.
    pub(super) fn limited(&self, queue: &str, cause: String) {
        self.tell(queue, |news| news.limit = Some(cause));
    }

    fn close(&self, lease: &Lease) -> Option<Claim> {
        let mut open = self.open.lock();
        open.get(&lease.match_id).filter(|claim| claim.token == lease.token)?;
        open.remove(&lease.match_id)
    }

    fn tell(&self, queue: &str, change: impl FnOnce(&mut News)) {
        change(self.news.lock().entry(queue.into()).or_default());
        self.has_news.notify_one();
    }

    async fn keep_publishing(&self) {
        let (store, journal) = (&self.matchmaker.store, &self.matchmaker.journal);
        loop {
            self.has_news.notified().await;
            let all = mem::take(&mut *self.news.lock());
            let Ok(now) = store.now().await else { continue };
            for (queue, news) in &all {
                let limited = news.limit.as_ref().map(|cause| Placing::limited(now, cause));
                let failed = news.failure.as_ref().map(|cause| Placing::failed(now, cause));
                let assigned = news.has_assigned.then(|| Placing::assigned(now));
                for placing in [limited, failed, assigned].into_iter().flatten() {
                    journal.placed(queue, placing);
                }
            }
            let sampled = all.iter().filter(|(_, news)| !news.waits.is_empty());
            let publishing =
                sampled.map(|(queue, news)| facts::publish_waits(queue, &news.waits, now, store));
            futures::future::join_all(Vec::from_iter(publishing)).await;
            sleep(PUBLISH_INTERVAL).await;
        }
    }

    async fn keep_looking(&self) {
        loop {
            if self.open.lock().is_empty() {
                self.has_claims.notified().await;
            }
            sleep(FIRST_LOOK).await;
            let due = self.due(Instant::now());
            let states = self.matchmaker.store.leases(due.clone()).await.unwrap_or_default();
            for (lease, (state, ago)) in due.iter().zip(states) {
                self.settle(lease, state, ago);
            }
        }
    }

    fn due(&self, now: Instant) -> Vec<Lease> {
        let mut open = self.open.lock();
        let due = open.iter_mut().filter(|(_, claim)| claim.next_look <= now).map(|(id, claim)| {
            claim.next_look = now + (now - claim.made).min(LONGEST_BETWEEN_LOOKS);
            Lease { match_id: id.clone(), token: claim.token.clone() }
        });
        due.collect()
    }
}
