//! A count of every queue's waiting tickets, which all callers share for a while.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use matchwright_config::QueueConfig;
use matchwright_model::{Time, outlook::Waits};
use matchwright_proto::v1;
use matchwright_query::SelectError;
use matchwright_store::{Counts, Error};
use prost::Message;
use tokio::{sync::Mutex, time::Instant};

use super::load;
use crate::{blocking::off_thread, round::Matchmaker};

/// A survey is kept for ten times as long as it took, within these bounds. So however many people
/// watch, counting takes little of the time of the index, which rounds need.
const REST_FACTOR: u32 = 10;
const SHORTEST_REST: Duration = Duration::from_secs(1);
const LONGEST_REST: Duration = Duration::from_secs(30);

pub(super) struct Survey {
    pub(super) time: Time,
    pub(super) counts: Counts,
    pub(super) queues: BTreeMap<String, v1::QueueLoad>,
}

/// The last survey, and until when it serves.
type Kept = Option<(Arc<Survey>, Instant)>;

#[derive(Default)]
pub(super) struct Surveyor(Arc<Mutex<Kept>>);

impl Surveyor {
    pub(super) async fn latest(&self, matchmaker: &Arc<Matchmaker>) -> Result<Arc<Survey>, Error> {
        // Before the lock, so that while the store is away callers do not fail one after another.
        matchmaker.catalog.applied().refresh().await?;
        let (mut kept, matchmaker) = (self.0.clone().lock_owned().await, matchmaker.clone());
        if let Some((survey, _)) = kept.as_ref().filter(|(_, until)| Instant::now() < *until) {
            return Ok(survey.clone());
        }
        // In a task, so that callers who leave cannot make it start over and over.
        let taken = tokio::spawn(async move {
            let began = Instant::now();
            let survey = Arc::new(take(&matchmaker).await?);
            let rest = (began.elapsed() * REST_FACTOR).clamp(SHORTEST_REST, LONGEST_REST);
            *kept = Some((survey.clone(), Instant::now() + rest));
            Ok(survey)
        });
        taken.await.map_err(|stopped| Error::Failed(stopped.to_string()))?
    }
}

async fn take(matchmaker: &Matchmaker) -> Result<Survey, Error> {
    let (time, counts) = tokio::try_join!(matchmaker.store.now(), matchmaker.store.counts())?;
    let mut queues = BTreeMap::new();
    for (name, queue) in matchmaker.catalog.queues() {
        queues.insert(name.clone(), count(matchmaker, name, queue).await?);
    }
    Ok(Survey { time, counts, queues })
}

async fn count(
    matchmaker: &Matchmaker,
    name: String,
    queue: Arc<QueueConfig>,
) -> Result<v1::QueueLoad, Error> {
    let note = matchmaker.store.note(Waits::note_name(&name).into());
    let (selection, note) = tokio::join!(matchmaker.index.select(&queue.pools), note);
    let selection = match selection {
        Ok(selection) => selection,
        Err(SelectError::Store(error)) => return Err(error),
        // Its rounds fail for the same reason, and its status says so.
        Err(SelectError::TooManyRows) => {
            return Ok(v1::QueueLoad { queue: name, ..Default::default() });
        }
    };
    let waits = Waits::decode(note?.unwrap_or_default()).unwrap_or_default();
    let (tickets, now) = (selection.tickets.records, selection.now);
    Ok(off_thread(move || load::of(&name, &queue, &tickets, &waits, now)).await)
}
