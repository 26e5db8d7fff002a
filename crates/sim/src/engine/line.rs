//! The waiting tickets, in a server's memory store and index, on a clock that the engine sets.

use std::{
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering::Relaxed},
    },
    time::Duration,
};

use bytes::Bytes;
use matchwright_host::{Input, PoolRows, Proposal};
use matchwright_model::{Id, Pool, Time};
use matchwright_query::{Index, SelectError};
use matchwright_store::{Claim, Clock, Error, NewTicket, Settings, Store, TicketVersion};

#[derive(Default)]
struct SetClock(AtomicI64);

impl Clock for SetClock {
    fn now(&self) -> Time {
        Time::from_micros(self.0.load(Relaxed))
    }
}

pub(super) struct Line {
    clock: Arc<SetClock>,
    store: Store,
    index: Index,
}

impl Line {
    pub(super) fn new() -> Self {
        // The engine ends every claim and ticket itself, since it has to record how each ended.
        let forever = Duration::from_secs(365 * 24 * 3600);
        let settings = Settings { pending_release_timeout: forever, ..Settings::default() };
        let clock = Arc::<SetClock>::default();
        let store = Store::memory(settings, clock.clone());
        Self { clock, index: Index::new(store.clone()), store }
    }

    /// Time must never go back.
    pub(super) fn set_time(&self, now: Time) {
        self.clock.0.store(now.micros(), Relaxed);
    }

    pub(super) async fn add(&self, id: Id, body: Bytes) -> Result<(), Error> {
        self.store.create_ticket(NewTicket { id, body, ..NewTicket::default() }).await.map(drop)
    }

    pub(super) async fn remove(&self, id: Id) -> Result<(), Error> {
        self.store.delete_ticket(id).await
    }

    /// Claims each proposal's tickets, and says which proposals got them all.
    pub(super) async fn claim(&self, proposals: &[Proposal]) -> Result<Vec<bool>, Error> {
        let claims = proposals.iter().map(|proposal| {
            let tickets = proposal.tickets();
            let tickets = tickets.map(|one| TicketVersion { id: one.id.clone(), revision: None });
            Claim { tickets: tickets.collect(), ..Claim::default() }
        });
        Ok(self.store.claim_tickets(claims.collect()).await?.iter().map(Option::is_some).collect())
    }

    pub(super) async fn release(&self, id: Id) -> Result<(), Error> {
        self.store.release_tickets(vec![id], None).await
    }

    /// An input with its tickets, pools and time.
    pub(super) async fn select(&self, pools: &[Pool]) -> Result<Input, SelectError> {
        let selection = self.index.select(pools).await?;
        let pools = pools.iter().zip(selection.tickets.rows).map(|(pool, tickets)| PoolRows {
            name: pool.name.clone(),
            tickets,
            backfills: Vec::new(),
        });
        let (tickets, now) = (selection.tickets.records, selection.now);
        Ok(Input { tickets, pools: pools.collect(), now, ..Input::default() })
    }
}
