mod waiting;

use std::{
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use matchwright_model::{Backfill, Pool, Ticket, Time};
use matchwright_store::{Error, Store};
use tokio::sync::{Mutex, OwnedMutexGuard};

pub use self::waiting::{Line, Waiting};
use crate::{
    mirror::Mirror,
    searchable::{Place, Record, Searchable},
};

/// How often an index that has been used catches up unasked, so that no query meets a backlog.
const FOLLOW_INTERVAL: Duration = Duration::from_secs(1);

/// What the pools of one selection may hold together, counting a record once for each pool.
const MAX_ROWS: usize = 10_000_000;

#[derive(Debug, thiserror::Error)]
pub enum SelectError {
    #[error("its pools hold over {MAX_ROWS} rows together; make them overlap less")]
    TooManyRows,
    #[error(transparent)]
    Store(#[from] Error),
}

/// The searching tickets and the backfills of a store, ready for pools to select from.
///
/// Each selection sees every write that was acknowledged before it began. Clones share the index.
#[derive(Clone)]
pub struct Index(Arc<Mutex<Follower>>);

/// Keeps the mirror up with the store's log.
struct Follower {
    mirror: Mirror,
    /// When the latest catch-up began, and how it ended.
    latest: Option<(Instant, Result<Time, Error>)>,
}

/// What some pools select together.
#[derive(Debug)]
pub struct Selection {
    pub tickets: Selected<Ticket>,
    pub backfills: Selected<Backfill>,
    /// The store's time when they were selected.
    pub now: Time,
}

#[derive(Debug)]
pub struct Selected<R> {
    /// Each record once, oldest first.
    pub records: Vec<Arc<R>>,
    /// For each pool, its rows of `records`.
    pub rows: Vec<Vec<usize>>,
}

impl Index {
    /// Holds nothing and reads nothing until it is first used.
    pub fn new(store: Store) -> Self {
        Self(Arc::new(Mutex::new(Follower { mirror: Mirror::new(store), latest: None })))
    }

    pub async fn tickets(&self, pool: &Pool) -> Result<Vec<Arc<Ticket>>, Error> {
        let searchable = &self.current().await?.0.mirror.tickets;
        Ok(searchable.records(&searchable.select(pool)))
    }

    pub async fn backfills(&self, pool: &Pool) -> Result<Vec<Arc<Backfill>>, Error> {
        let searchable = &self.current().await?.0.mirror.backfills;
        Ok(searchable.records(&searchable.select(pool)))
    }

    pub async fn select(&self, pools: &[Pool]) -> Result<Selection, SelectError> {
        let (follower, now) = self.current().await?;
        let Mirror { tickets, backfills, .. } = &follower.mirror;
        Ok(Selection { tickets: union(tickets, pools)?, backfills: union(backfills, pools)?, now })
    }

    /// For a caller who may want only a part of what the pools hold.
    pub async fn waiting(&self, pools: &[Pool]) -> Result<Waiting, Error> {
        let (follower, now) = self.current().await?;
        Ok(Waiting::new(follower, pools, now))
    }

    async fn current(&self) -> Result<(OwnedMutexGuard<Follower>, Time), Error> {
        let asked = Instant::now();
        let mut follower = self.0.clone().lock_owned().await;
        match follower.latest.clone() {
            // A catch-up that began while this call queued serves it too, and so does its failure.
            Some((began, outcome)) if began > asked => return Ok((follower, outcome?)),
            Some(_) => {}
            None => start_following(Arc::downgrade(&self.0)),
        }
        // In a task, so that callers with short deadlines cannot keep a long rebuild from ending.
        let caught_up = tokio::spawn(async move {
            let (began, outcome) = (Instant::now(), follower.mirror.catch_up().await);
            follower.latest = Some((began, outcome.clone()));
            Ok((follower, outcome?))
        });
        caught_up
            .await
            .map_err(|error| Error::Failed(format!("the index could not catch up: {error}")))?
    }
}

fn start_following(follower: Weak<Mutex<Follower>>) {
    tokio::spawn(async move {
        loop {
            tokio::time::sleep(FOLLOW_INTERVAL).await;
            let Some(follower) = follower.upgrade() else { return };
            // The store logs its own outages, and the next selection reports them.
            _ = Index(follower).current().await;
        }
    });
}

fn union<R: Record>(
    searchable: &Searchable<R>,
    pools: &[Pool],
) -> Result<Selected<R>, SelectError> {
    let mut total = 0;
    let within_limit = pools.iter().map(|pool| {
        let hits = searchable.select(pool);
        total += hits.len();
        (total <= MAX_ROWS).then_some(hits).ok_or(SelectError::TooManyRows)
    });
    let selected: Vec<Vec<Place>> = within_limit.collect::<Result<_, _>>()?;
    if let [only] = &selected[..] {
        return Ok(Selected {
            records: searchable.records(only),
            rows: vec![(0..only.len()).collect()],
        });
    }
    let mut all = selected.concat();
    all.sort();
    all.dedup();
    let row_of = |hit: &Place| all.partition_point(|other| other < hit);
    let rows = selected.iter().map(|hits| hits.iter().map(row_of).collect()).collect();
    Ok(Selected { records: searchable.records(&all), rows })
}
