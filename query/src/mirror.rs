//! The store's searching tickets and its backfills, kept current from its change log.

use foldhash::{HashSet, fast::RandomState};
use indexmap::IndexSet;
use matchwright_model::{Backfill, Id, Invalid, Ticket, Time};
use matchwright_store::{
    BackfillRecord, Change, Error, Feed, Searching, State, Store, TicketChange,
};

use crate::searchable::{Record, Searchable};

/// How many records are decoded before other tasks get a turn.
const DECODE_BATCH: usize = 1_000;

pub(crate) struct Mirror {
    pub(crate) tickets: Searchable<Ticket>,
    pub(crate) backfills: Searchable<Backfill>,
    store: Store,
    feed: Feed,
    // What the log has announced and the store has yet to give. A failed call keeps them.
    needs_everything: bool,
    /// In order of arrival, so that they lie in memory much as rounds go through them.
    stale_tickets: IndexSet<Id, RandomState>,
    stale_backfills: HashSet<Id>,
}

impl Mirror {
    pub(crate) fn new(store: Store) -> Self {
        let (tickets, backfills, stale_tickets, stale_backfills) = Default::default();
        Self {
            tickets,
            backfills,
            feed: store.feed(),
            store,
            needs_everything: true,
            stale_tickets,
            stale_backfills,
        }
    }

    /// Takes in every write that was acknowledged before the call, and gives the store's time.
    ///
    /// A fetched record may be newer than the log has told so far. That is harmless: the change
    /// still arrives, and is applied again.
    pub(crate) async fn catch_up(&mut self) -> Result<Time, Error> {
        self.store.apply_deadlines().await?;
        let now = loop {
            let page = self.feed.next().await?;
            self.needs_everything |= page.reset;
            page.changes.into_iter().for_each(|change| self.note(change));
            if page.caught_up {
                break page.now;
            }
        };
        if self.needs_everything {
            self.fetch_everything().await?;
        } else {
            self.fetch_stale().await?;
        }
        // Replaced and not cleared, so that a burst does not leave large empty sets to walk.
        (self.needs_everything, self.stale_tickets, self.stale_backfills) = Default::default();
        Ok(now)
    }

    fn note(&mut self, change: Change) {
        match change {
            Change::Ticket(TicketChange { id, state: Some(State::Searching), .. }) => {
                self.tickets.remove(&id);
                self.stale_tickets.insert(id);
            }
            Change::Ticket(TicketChange { id, .. }) => {
                self.tickets.remove(&id);
                self.stale_tickets.swap_remove(&id);
            }
            Change::Backfill(id) => {
                self.backfills.remove(&id);
                self.stale_backfills.insert(id);
            }
        }
    }

    async fn fetch_everything(&mut self) -> Result<(), Error> {
        (self.tickets, self.backfills) = Default::default();
        fill(&mut self.tickets, self.store.searching_tickets().await?, ticket).await;
        fill(&mut self.backfills, self.store.all_backfills().await?, backfill).await;
        Ok(())
    }

    async fn fetch_stale(&mut self) -> Result<(), Error> {
        let stale = Vec::from_iter(self.stale_tickets.iter().cloned());
        fill(&mut self.tickets, self.store.searching_among(&stale).await?, ticket).await;

        let found = self.store.backfills(self.stale_backfills.iter().cloned().collect()).await?;
        fill(&mut self.backfills, found.into_iter().flatten().collect(), backfill).await;
        Ok(())
    }
}

type Decoded<R> = (u64, Result<R, Invalid>);

fn ticket(stored: Searching) -> Decoded<Ticket> {
    (stored.sequence, Ticket::decode(stored.id, stored.create_time, stored.revision, stored.body))
}

fn backfill(stored: BackfillRecord) -> Decoded<Backfill> {
    (
        stored.sequence,
        Backfill::decode(stored.id, stored.create_time, stored.generation, &stored.body),
    )
}

async fn fill<S, R: Record>(
    searchable: &mut Searchable<R>,
    stored: Vec<S>,
    decode: fn(S) -> Decoded<R>,
) {
    for (count, stored) in (1..).zip(stored) {
        match decode(stored) {
            (sequence, Ok(record)) => searchable.insert(sequence, record),
            // One damaged record must not stop all matching.
            (sequence, Err(error)) => {
                tracing::error!(sequence, %error, "a stored record is unreadable and is left out")
            }
        }
        if count % DECODE_BATCH == 0 {
            tokio::task::yield_now().await;
        }
    }
}
