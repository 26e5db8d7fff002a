//! This frontend's copy of what each queue's rounds publish. All tickets of a queue share it.

use std::{sync::Arc, time::Duration};

use foldhash::HashMap;
use matchwright_model::{
    Text,
    outlook::{Searches, Waits},
};
use matchwright_store::{Error, Store};
use parking_lot::Mutex;
use prost::Message;
use tokio::time::{Instant, timeout};

/// How long a copy is used, and how long its one reader waits for the next.
const FRESH: Duration = Duration::from_millis(500);

/// The copy of a queue that nobody has asked about for this long is dropped.
const IDLE: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(super) struct Outlook {
    pub(super) waits: Waits,
    pub(super) searches: Searches,
}

#[derive(Default)]
struct Kept {
    outlook: Arc<Outlook>,
    asked_for: Option<Instant>,
}

#[derive(Default)]
pub(super) struct Outlooks(Mutex<HashMap<Text, Kept>>);

impl Outlooks {
    /// One caller renews an old copy while the others go on with it. So does everyone while the
    /// store is away, since an old estimate serves a player better than an error.
    pub(super) async fn of(&self, queue: &Text, store: &Store) -> Arc<Outlook> {
        let old = {
            let mut all = self.0.lock();
            let kept = all.entry(queue.clone()).or_default();
            if kept.asked_for.is_some_and(|time| time.elapsed() < FRESH) {
                return kept.outlook.clone();
            }
            kept.asked_for = Some(Instant::now());
            kept.outlook.clone()
        };
        let Ok(Ok(new)) = timeout(FRESH, read(queue, store)).await else { return old };
        let mut all = self.0.lock();
        all.retain(|_, kept| kept.asked_for.is_some_and(|time| time.elapsed() < IDLE));
        all.entry(queue.clone()).or_default().outlook = new.clone();
        new
    }
}

async fn read(queue: &str, store: &Store) -> Result<Arc<Outlook>, Error> {
    let (waits, searches) = tokio::try_join!(
        store.note(Waits::note_name(queue).into()),
        store.note(Searches::note_name(queue).into())
    )?;
    Ok(Arc::new(Outlook {
        waits: Waits::decode(waits.unwrap_or_default()).unwrap_or_default(),
        searches: Searches::decode(searches.unwrap_or_default()).unwrap_or_default(),
    }))
}
