use std::iter;

use matchwright_model::{Invalid, Time};
use matchwright_proto::v1;
use tokio::sync::{mpsc, oneshot};

use super::group::{Ending, Outcome};
use crate::{
    Database, Error, PlayedMatch, Report, roster,
    sql::{Access, Session},
    tables::{MATCHES, PARTICIPANTS, RATING_CHANGES, RESULT_TALLIES},
};

/// More than can be written before the first of them has timed out.
const WAITING: usize = 20_000;

/// A group is closed at this [`PlayedMatch::weight`], so that other tenants soon have their turn.
const GROUP_WEIGHT: usize = 2_000;

type Waiting = (Ending, oneshot::Sender<Outcome>);

/// One tenant's way to end matches. Clones share it.
#[derive(Clone)]
pub struct Results {
    database: Database,
    queue: mpsc::Sender<Waiting>,
}

impl Results {
    /// It works until its last clone is dropped.
    pub fn start(database: Database) -> Self {
        let (queue, waiting) = mpsc::channel(WAITING);
        tokio::spawn(keep_settling(database.clone(), waiting));
        Self { database, queue }
    }

    /// Ends a match, and returns once that is on disk. A repeat gets the same answer.
    pub async fn settle(
        &self,
        played: PlayedMatch,
        report: Report,
        now: Time,
    ) -> Result<v1::MatchResult, Error> {
        let (database, time) = (&self.database, roster::create_time(&played.game));
        // Its row may have expired, and with it the proof that it has been counted.
        if database.storage.config.retention.matches.is_some_and(|kept| time + kept <= now) {
            let id = Invalid::quote(&played.game.id);
            return Err(Error::NotFound(format!("match {id} is past history.retention.matches")));
        }
        let ending = Ending::new(played, report, now)?;
        let settling = async {
            let _under_way = database.settling.read().await;
            let of_match = [MATCHES, PARTICIPANTS, RATING_CHANGES].map(|table| table.period(time));
            database.prepare([&of_match[..], &[RESULT_TALLIES.period(now)]].concat()).await?;
            let (reply, outcome) = oneshot::channel();
            _ = self.queue.send((ending, reply)).await;
            outcome.await.map_err(|_| Error::Unavailable("the write was cut short".into()))?
        };
        database.call(settling).await
    }
}

async fn keep_settling(database: Database, mut waiting: mpsc::Receiver<Waiting>) {
    while let Some(first) = waiting.recv().await {
        // Whatever comes until the database has time for it joins the group.
        let session = database.within_deadline(database.session(Access::Results)).await;
        let all = iter::once(first).chain(iter::from_fn(|| waiting.try_recv().ok()));
        let awaited = all.filter(|(_, reply)| !reply.is_closed());
        match session {
            Ok(session) => {
                let (place_in_line, has_moved_up) = oneshot::channel();
                tokio::spawn(settle(database.clone(), session, group(awaited), place_in_line));
                _ = has_moved_up.await;
            }
            Err(error) => awaited.for_each(|(_, reply)| _ = reply.send(Err(error.clone()))),
        }
    }
}

fn group(mut awaited: impl Iterator<Item = Waiting>) -> Vec<Waiting> {
    let (mut group, mut weight) = (Vec::new(), 0);
    while weight < GROUP_WEIGHT
        && let Some(next) = awaited.next()
    {
        weight += next.0.weight;
        group.push(next);
    }
    group
}

/// The next group starts once this one holds the ratings. So on PostgreSQL it writes its matches
/// meanwhile, and yet cannot overtake.
async fn settle(
    database: Database,
    session: Session,
    group: Vec<Waiting>,
    place_in_line: oneshot::Sender<()>,
) {
    let (mut endings, replies): (Vec<_>, Vec<_>) = group.into_iter().unzip();
    let together = database.settle_group(session, &mut endings, || drop(place_in_line));
    let outcomes = match database.within_deadline(together).await {
        Ok(outcomes) => outcomes,
        // The database refused a row, which must fail only its own report.
        Err(Error::Failed(_)) if endings.len() > 1 => {
            let mut outcomes = Vec::new();
            for ending in endings.chunks_mut(1) {
                let alone = database.within_deadline(async {
                    let session = database.session(Access::Results).await?;
                    database.settle_group(session, ending, || ()).await?.remove(0)
                });
                outcomes.push(alone.await);
            }
            outcomes
        }
        Err(error) => vec![Err(error); endings.len()],
    };
    iter::zip(replies, outcomes).for_each(|(reply, outcome)| _ = reply.send(outcome));
}
