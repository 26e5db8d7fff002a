//! This frontend's copy of what each queue's rounds publish. All tickets of a queue share it.

use std::{sync::Arc, time::Duration};

use foldhash::HashMap;
use matchwright_model::{
    Text, Time,
    outlook::{Searches, Waits},
};
use matchwright_notes::health::{Condition, Signs};
use matchwright_server::catalog::Catalog;
use matchwright_store::{Error, Store};
use parking_lot::Mutex;
use prost::Message;
use tokio::time::{Instant, timeout};

/// How long a copy is used, and how long its one reader waits for the next.
const FRESH: Duration = Duration::from_millis(500);

/// The copy of a queue that nobody has asked about for this long is dropped.
const IDLE: Duration = Duration::from_secs(60);

/// A standstill is expected to last as long again, within these bounds.
const SHORTEST_STANDSTILL: Duration = Duration::from_secs(30);
const LONGEST_STANDSTILL: Duration = Duration::from_mins(30);

#[derive(Default)]
pub(super) struct Outlook {
    pub(super) waits: Waits,
    pub(super) searches: Searches,
    pub(super) standstill: Option<Standstill>,
}

/// The queue gives nobody a match just now, so its past waits and reports mislead.
pub(super) struct Standstill {
    /// Fit for players.
    pub(super) obstacle: &'static str,
    pub(super) expected_for: Duration,
}

#[derive(Default)]
pub(super) struct Outlooks {
    by_queue: Copies<Outlook>,
    /// One copy, under the empty name, serves all queues.
    signs: Copies<Signs>,
}

impl Outlooks {
    pub(super) async fn of(
        &self,
        queue: &Text,
        store: &Store,
        catalog: &Catalog,
        now: Time,
    ) -> Arc<Outlook> {
        let read = || async {
            let all = Text::default();
            let (waits, searches, signs) = tokio::join!(
                store.note(Waits::note_name(queue).into()),
                store.note(Searches::note_name(queue).into()),
                self.signs.of(&all, || Signs::read(store.shelf()))
            );
            Ok::<_, Error>(Outlook {
                waits: Waits::decode(waits?.unwrap_or_default()).unwrap_or_default(),
                searches: Searches::decode(searches?.unwrap_or_default()).unwrap_or_default(),
                standstill: standstill(&signs, queue, catalog, now),
            })
        };
        self.by_queue.of(queue, read).await
    }
}

fn standstill(signs: &Signs, name: &str, catalog: &Catalog, now: Time) -> Option<Standstill> {
    let health = signs.health(name, &*catalog.known(name)?, catalog.is_paused(name), now);
    let obstacle = match health.condition {
        Condition::Running | Condition::Compiling | Condition::FewServers => return None,
        // Its director may be about to poll for the first time.
        Condition::Unpolled if health.since.is_none() => return None,
        Condition::Paused => "the queue is paused",
        Condition::Unpolled | Condition::RoundsFail => "the queue is making no matches just now",
        Condition::NoServers => "no game server is available",
    };
    let lasted = health.since.map_or(Duration::ZERO, |since| now.since(since));
    Some(Standstill {
        obstacle,
        expected_for: lasted.clamp(SHORTEST_STANDSTILL, LONGEST_STANDSTILL),
    })
}

#[derive(Default)]
struct Kept<T> {
    copy: Arc<T>,
    asked_for: Option<Instant>,
}

#[derive(Default)]
struct Copies<T>(Mutex<HashMap<Text, Kept<T>>>);

impl<T: Default> Copies<T> {
    /// One caller renews an old copy while the others go on with it. So does everyone while the
    /// store is away, since an old estimate serves a player better than an error.
    async fn of<F>(&self, name: &Text, read: impl FnOnce() -> F) -> Arc<T>
    where
        F: Future<Output = Result<T, Error>>,
    {
        let old = {
            let mut all = self.0.lock();
            let kept = all.entry(name.clone()).or_default();
            if kept.asked_for.is_some_and(|time| time.elapsed() < FRESH) {
                return kept.copy.clone();
            }
            kept.asked_for = Some(Instant::now());
            kept.copy.clone()
        };
        // Boxed, or every waiting player's stream would carry room for a read that few make.
        let Ok(Ok(new)) = Box::pin(timeout(FRESH, read())).await else { return old };
        let (new, mut all) = (Arc::new(new), self.0.lock());
        all.retain(|_, kept| kept.asked_for.is_some_and(|time| time.elapsed() < IDLE));
        all.entry(name.clone()).or_default().copy = new.clone();
        new
    }
}
