mod capacity;
mod matches;
mod purge;
mod queues;

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use bytes::Bytes;
use matchwright_model::{BackfillBody, Id, Text, Time};
use parking_lot::RwLock;

use crate::{
    Acknowledged, AssignmentGroup, BackfillRecord, Beat, Capacity, Claim, Claimed, Clock, Counts,
    Created, Cursor, Error, Feed, NewTicket, PlayerRecord, Searching, Settings, Shelf,
    TicketRecord,
    memory::Memory,
    operation::{self as op, Operation, Scanned},
    records::{StoredMatch, StoredPlayer},
    redis::Redis,
};

/// How often deadlines are applied when no call does it.
const SWEEP_INTERVAL: Duration = Duration::from_millis(500);

/// The most tickets that one step assigns, unless they must go together.
const ASSIGN_STEP: usize = 500;

/// The most tickets that one step reads for an index.
const READ_STEP: usize = 500;

pub(crate) enum Engine {
    Memory(Box<Memory>),
    Redis(Redis),
}

/// One tenant's tickets, matches and backfills. Clones share it.
///
/// Every call first applies the deadlines that are due. A call that takes a list treats each item
/// as an atomic step of its own, and answers in the same order.
#[derive(Clone)]
pub struct Store {
    engine: Arc<Engine>,
    shelf: Shelf,
    capacity: Arc<RwLock<Option<Capacity>>>,
}

impl Store {
    /// A store that lives and dies with this process. Needs a Tokio runtime.
    pub fn memory(settings: Settings, clock: Arc<dyn Clock>) -> Self {
        Self::unswept(Engine::Memory(Box::new(Memory::new(settings, clock)))).swept()
    }

    /// A store on Redis 6.2 or later. It connects on first use, and again after any failure.
    pub fn redis(url: &str, tenant: &str, settings: Settings) -> Result<Self, Error> {
        Ok(Self::unswept(Engine::Redis(Redis::new(url, tenant, settings, None)?)).swept())
    }

    pub(crate) fn unswept(engine: Engine) -> Self {
        Self::on(Arc::new(engine))
    }

    fn on(engine: Arc<Engine>) -> Self {
        Self { engine, shelf: Shelf::default(), capacity: Arc::default() }
    }

    /// Replaces the shelf, which at first is in memory.
    #[must_use]
    pub fn with_shelf(self, shelf: Shelf) -> Self {
        Self { shelf, ..self }
    }

    pub fn shelf(&self) -> &Shelf {
        &self.shelf
    }

    fn swept(self) -> Self {
        tokio::spawn(sweep(Arc::downgrade(&self.engine)));
        self
    }

    pub(crate) fn engine(&self) -> &Engine {
        &self.engine
    }

    async fn run<O: Operation>(
        &self,
        operations: impl IntoIterator<Item = O>,
    ) -> Result<Vec<O::Output>, Error> {
        let operations = Vec::from_iter(operations);
        match self.engine() {
            Engine::Memory(memory) => Ok(memory.run(operations).await),
            Engine::Redis(redis) => redis.run(operations).await,
        }
    }

    pub(crate) async fn run_one<O: Operation>(&self, operation: O) -> Result<O::Output, Error> {
        self.run([operation]).await?.pop().ok_or_else(no_answer)
    }

    /// Runs one step for each item.
    async fn run_each<T, O: Operation>(
        &self,
        items: Vec<T>,
        step: impl Fn(T) -> O,
    ) -> Result<Vec<O::Output>, Error> {
        let operations: Vec<O> = items.into_iter().map(step).collect();
        self.run(operations).await
    }

    async fn scan<T, O: Operation<Output = Scanned<T>>>(
        &self,
        part: impl Fn(Option<Text>) -> O,
    ) -> Result<Vec<T>, Error> {
        let (mut parts, mut from) = (Vec::new(), None);
        loop {
            let (found, next) = self.run_one(part(from)).await?;
            parts.push(found);
            if next.is_none() {
                return Ok(parts);
            }
            from = next;
        }
    }

    /// The store's time, which also shows that it answers.
    pub async fn now(&self) -> Result<Time, Error> {
        self.run_one(op::Tidy {}).await
    }

    /// A new reader of the change log.
    pub fn feed(&self) -> Feed {
        Feed::new(self.clone(), None)
    }

    /// A reader that goes on where another stopped, if the log still reaches back so far.
    pub fn feed_from(&self, cursor: Cursor) -> Feed {
        Feed::new(self.clone(), Some(cursor))
    }

    pub async fn create_ticket(&self, ticket: NewTicket) -> Result<Created, Error> {
        let (ticket, capacity) = (ticket.with_scoped_key(), self.capacity());
        self.run_one(op::CreateTicket { ticket, capacity }).await
    }

    pub async fn create_tickets(&self, tickets: Vec<NewTicket>) -> Result<Vec<Created>, Error> {
        let capacity = self.capacity();
        let step =
            |ticket: NewTicket| op::CreateTicket { ticket: ticket.with_scoped_key(), capacity };
        self.run_each(tickets, step).await
    }

    pub async fn ticket(&self, id: Id) -> Result<Option<TicketRecord>, Error> {
        self.run_one(op::GetTicket { id }).await
    }

    pub async fn tickets(&self, ids: Vec<Id>) -> Result<Vec<Option<TicketRecord>>, Error> {
        self.run_each(ids, |id| op::GetTicket { id }).await
    }

    /// Replaces the body of a ticket that is still searching at `version`, keeping its place.
    pub async fn edit_ticket(
        &self,
        id: Id,
        version: u64,
        body: Bytes,
    ) -> Result<Option<TicketRecord>, Error> {
        self.add_one(op::EditTicket { id, version, body }).await
    }

    /// Keeps an unfinished ticket from vanishing. It may also replace the body that the ticket has
    /// at a version, which voids no proposal or claim.
    pub async fn heartbeat(
        &self,
        id: Id,
        refresh: Option<(u64, Bytes)>,
    ) -> Result<Option<(Beat, TicketRecord)>, Error> {
        self.add_one(op::Heartbeat { id, refresh }).await
    }

    /// Cancels an unfinished ticket, voiding the native match that holds it. Until the deadline of
    /// a ready check, that is a decline by all of its players.
    pub async fn cancel_ticket(&self, id: Id) -> Result<Option<TicketRecord>, Error> {
        self.run_one(op::CancelTicket { id }).await
    }

    pub async fn cancel_tickets(&self, ids: Vec<Id>) -> Result<Vec<Option<TicketRecord>>, Error> {
        self.run_each(ids, |id| op::CancelTicket { id }).await
    }

    /// Cancels a ticket even if it is assigned.
    pub async fn delete_ticket(&self, id: Id) -> Result<(), Error> {
        self.run_one(op::DeleteTicket { id }).await
    }

    /// Expires, each with a reason, tickets that are still searching at the given revisions.
    pub async fn give_up_tickets(&self, tickets: Vec<(Id, u64, Text)>) -> Result<Vec<bool>, Error> {
        let step = |(id, revision, reason)| op::GiveUpTicket { id, revision, reason };
        self.add_all(tickets.into_iter().map(step).collect()).await
    }

    pub async fn player(&self, id: Text) -> Result<PlayerRecord, Error> {
        let StoredPlayer { ticket, latest_match, cooldown } =
            self.run_one(op::GetPlayer { id }).await?;
        let latest_match = latest_match.map(StoredMatch::whole).transpose()?;
        Ok(PlayerRecord { ticket, latest_match, cooldown })
    }

    /// Cancels a player's unfinished ticket, with no penalty, and drops their cooldown, their
    /// private data in their latest match, and the lookups by their id. Finished tickets and rosters
    /// are other players' too, and keep the id until they age out.
    pub async fn forget_player(&self, id: Text) -> Result<(), Error> {
        self.run_one(op::ForgetPlayer { id }).await
    }

    pub async fn counts(&self) -> Result<Counts, Error> {
        self.run_one(op::CountTickets {}).await
    }

    /// Those of the tickets that are searching.
    pub async fn searching_among(&self, ids: &[Id]) -> Result<Vec<Searching>, Error> {
        let mut found = Vec::with_capacity(ids.len());
        for ids in ids.chunks(READ_STEP) {
            found.append(&mut self.run_one(op::GetSearching { ids: ids.into() }).await?);
        }
        Ok(found)
    }

    /// Every ticket that is searching throughout the call, in no order and perhaps more than once.
    pub async fn searching_tickets(&self) -> Result<Vec<Searching>, Error> {
        Ok(self.scan(|from| op::ScanSearching { from }).await?.into_iter().flatten().collect())
    }

    /// Each claim takes all of its tickets and its backfill, or nothing.
    pub async fn claim_tickets(&self, claims: Vec<Claim>) -> Result<Vec<Option<Claimed>>, Error> {
        self.add_claims(claims.into_iter().map(|claim| op::ClaimTickets { claim }).collect()).await
    }

    /// Assigns tickets whatever holds them, and gives the ids of those that are gone.
    pub async fn assign_tickets(&self, groups: Vec<AssignmentGroup>) -> Result<Vec<Id>, Error> {
        let mut steps = Vec::new();
        for group in &groups {
            steps.extend(group.tickets.chunks(ASSIGN_STEP).map(|tickets| {
                let part = AssignmentGroup {
                    tickets: tickets.to_vec(),
                    assignment: group.assignment.clone(),
                };
                op::AssignTickets { groups: vec![part], all_or_none: false }
            }));
        }
        Ok(self.add_all(steps).await?.concat())
    }

    /// Assigns each set of groups whole or not at all, and gives the ids that are gone from each.
    pub async fn assign_all_or_none(
        &self,
        sets: Vec<Vec<AssignmentGroup>>,
    ) -> Result<Vec<Vec<Id>>, Error> {
        let step = |groups| op::AssignTickets { groups, all_or_none: true };
        self.add_all(sets.into_iter().map(step).collect()).await
    }

    /// Returns claimed tickets to searching: any holder's, or one's. Leased ones are left alone.
    pub async fn release_tickets(&self, ids: Vec<Id>, holder: Option<Id>) -> Result<(), Error> {
        self.run_each(ids, |id| op::ReleaseTicket { id, holder: holder.clone() }).await.map(drop)
    }

    /// Releases every ticket that was claimed without a lease before this call.
    pub async fn release_all_tickets(&self) -> Result<(), Error> {
        let claimed_by = self.now().await?;
        self.scan(|from| op::ReleaseAll { from, claimed_by }).await.map(drop)
    }

    pub async fn create_backfill(
        &self,
        id: Id,
        body: BackfillBody,
    ) -> Result<BackfillRecord, Error> {
        self.add_one(op::CreateBackfill { id, body }).await
    }

    pub async fn backfill(&self, id: Id) -> Result<Option<BackfillRecord>, Error> {
        self.run_one(op::GetBackfill { id }).await
    }

    pub async fn backfills(&self, ids: Vec<Id>) -> Result<Vec<Option<BackfillRecord>>, Error> {
        self.run_each(ids, |id| op::GetBackfill { id }).await
    }

    /// Replaces a backfill's body and releases the tickets that wait on it.
    pub async fn update_backfill(
        &self,
        id: Id,
        body: BackfillBody,
    ) -> Result<Option<BackfillRecord>, Error> {
        self.add_one(op::UpdateBackfill { id, body }).await
    }

    /// Removes a backfill and releases the tickets that wait on it.
    pub async fn delete_backfill(&self, id: Id) -> Result<(), Error> {
        self.run_one(op::DeleteBackfill { id }).await
    }

    /// Renews a backfill's life and assigns the tickets that wait on it.
    pub async fn acknowledge_backfill(
        &self,
        id: Id,
        assignment: Bytes,
    ) -> Result<Option<Acknowledged>, Error> {
        self.add_one(op::AcknowledgeBackfill { id, assignment }).await
    }

    /// Every backfill that exists throughout the call, in no order and perhaps more than once.
    pub async fn all_backfills(&self) -> Result<Vec<BackfillRecord>, Error> {
        Ok(self.scan(|from| op::ScanBackfills { from }).await?.into_iter().flatten().collect())
    }
}

fn no_answer() -> Error {
    Error::Failed("an operation got no answer".into())
}

/// Nothing depends on this for correctness: it frees memory, and tells watchers of deadlines.
async fn sweep(engine: Weak<Engine>) {
    loop {
        tokio::time::sleep(SWEEP_INTERVAL).await;
        let Some(engine) = engine.upgrade() else { return };
        // The Redis connection logs its own outages.
        _ = Store::on(engine).now().await;
    }
}
