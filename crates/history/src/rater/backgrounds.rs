//! What the database knows of new tickets' players. Tickets that come together share a query, most
//! of whose cost is the way to the database and back.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    iter,
    sync::Arc,
    time::Duration,
};

use tokio::sync::{mpsc, oneshot};

use crate::{Database, Error, Standing, StoreClock, ratings::Opponents};

/// A question about more players has a query of its own, and holds up no other.
const FEW_PLAYERS: usize = 64;
const QUESTIONS_AT_ONCE: usize = 256;
const WAITING: usize = 20_000;

/// After a query that was shared, the next is left this long to fill. A lone caller never waits.
const GATHERING: Duration = Duration::from_millis(2);

pub(super) struct Backgrounds {
    /// By player.
    pub(super) standings: HashMap<String, Vec<Standing>>,
    pub(super) opponents: Opponents,
}

#[derive(Default)]
pub(super) struct Question {
    /// Whose ratings.
    pub(super) rated: Vec<String>,
    /// Whose opponents, from how many matches.
    pub(super) recent: Vec<(String, u32)>,
}

/// It may also tell of players whom others asked about.
pub(super) type Answer = Result<Arc<Backgrounds>, Error>;

type Waiting = (Question, oneshot::Sender<Answer>);

/// Clones share it.
#[derive(Clone)]
pub(super) struct Inquiries {
    database: Database,
    clock: StoreClock,
    queue: mpsc::Sender<Waiting>,
}

impl Inquiries {
    /// It works until its last clone is dropped.
    pub(super) fn start(database: Database, clock: StoreClock) -> Self {
        let (queue, waiting) = mpsc::channel(WAITING);
        tokio::spawn(keep_answering(database.clone(), clock.clone(), waiting));
        Self { database, clock, queue }
    }

    pub(super) async fn ask(&self, question: Question) -> Answer {
        let players = question.rated.len().max(question.recent.len());
        if !(1..=FEW_PLAYERS).contains(&players) {
            return Box::pin(answer(&self.database, &self.clock, &[question])).await;
        }
        let asking = async {
            let (reply, answered) = oneshot::channel();
            _ = self.queue.send((question, reply)).await;
            answered.await.map_err(|_| Error::Unavailable("the read was cut short".into()))?
        };
        self.database.within_deadline(asking).await
    }
}

async fn keep_answering(
    database: Database,
    clock: StoreClock,
    mut waiting: mpsc::Receiver<Waiting>,
) {
    while let Some(first) = waiting.recv().await {
        let all = iter::once(first).chain(iter::from_fn(|| waiting.try_recv().ok()));
        let awaited = all.filter(|(_, reply)| !reply.is_closed()).take(QUESTIONS_AT_ONCE);
        let (questions, replies): (Vec<_>, Vec<_>) = awaited.unzip();
        let answer = answer(&database, &clock, &questions).await;
        replies.into_iter().for_each(|reply| _ = reply.send(answer.clone()));
        if (2..QUESTIONS_AT_ONCE).contains(&questions.len()) {
            tokio::time::sleep(GATHERING).await;
        }
    }
}

async fn answer(database: &Database, clock: &StoreClock, questions: &[Question]) -> Answer {
    let (mut rated, mut recent) = (BTreeSet::new(), BTreeMap::new());
    for question in questions {
        rated.extend(question.rated.iter().map(String::as_str));
        for (player, matches) in &question.recent {
            recent.insert(player.as_str(), *matches);
        }
    }
    let (found, opponents) = database.backgrounds(rated, recent, clock.now()).await?;
    let mut standings = HashMap::<_, Vec<_>>::new();
    for standing in found {
        standings.entry(standing.player.clone()).or_default().push(standing);
    }
    Ok(Arc::new(Backgrounds { standings, opponents }))
}
