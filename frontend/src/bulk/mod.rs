//! `matchwright.v1.Bulk`.

mod events;
mod statuses;

use std::sync::Arc;

use matchwright_model::{Id, Invalid, limits::BULK_TICKETS};
use matchwright_proto::v1::{self, bulk_server::Bulk};
use matchwright_server::{
    Item, Items, OrStatus,
    quota::{Account, Class},
};
use matchwright_store::{Cursor, Store, TicketRecord};
use prost::Message;
use tonic::{Request, Response, Status};

use self::{
    events::{Events, Followers},
    statuses::{Details, READ_TOGETHER},
};
use crate::{
    native::Native,
    refusals::{Refusal, reply},
    sight::Sight,
    watch::Watchers,
};

/// What a reply's assignments may come to. gRPC clients take 4 MiB unless they are told otherwise.
const REPLY_BYTES: usize = 3 << 20;

pub(crate) struct Handler {
    native: Arc<Native>,
    account: Account,
    followers: Followers,
}

type Reply = Result<Response<v1::TicketResults>, Status>;

/// What became of one ticket of a call.
type Outcome = Result<TicketRecord, Status>;

impl Handler {
    pub(crate) fn new(native: Arc<Native>, watchers: Arc<Watchers>, account: Account) -> Self {
        Self { followers: Followers::new(native.store.clone(), watchers), native, account }
    }

    /// Each ticket counts as a request. Gives how many are within the tenant's rate, and the
    /// refusal of the others.
    fn admit(&self, field: &str, count: usize, class: Class) -> Result<(usize, Results), Status> {
        if count > BULK_TICKETS {
            let problem = format!("has {count} tickets; send up to {BULK_TICKETS} in a call");
            return Err(Invalid::new(field, problem)).or_status();
        }
        // The call itself has paid for the first.
        let (admitted, rest) = match self.account.take_requests(class, count.saturating_sub(1)) {
            Ok(()) => (count, Vec::new()),
            Err((taken, refusal)) => (1 + taken, vec![failed(&refusal); count - 1 - taken]),
        };
        Ok((admitted, Results { given: Vec::with_capacity(count), rest, room: Some(REPLY_BYTES) }))
    }
}

/// A reply that is being put together.
struct Results {
    given: Vec<v1::TicketResult>,
    /// Of the tickets past the tenant's rate, which come last.
    rest: Vec<v1::TicketResult>,
    /// For assignments. `None` once one did not fit.
    room: Option<usize>,
}

impl Results {
    async fn add(&mut self, store: &Store, outcomes: Vec<Outcome>) -> Result<(), Status> {
        let details = Details::of(store, outcomes.iter().flatten()).await.or_status()?;
        let status_of = |outcome: Outcome, room: &mut Option<usize>| {
            let status = details.status(&outcome?)?;
            if let Some(assignment) = &status.assignment {
                *room = room.and_then(|room| room.checked_sub(assignment.encoded_len()));
                room.ok_or_else(|| Refusal::ReplyFull(Invalid::quote(&status.id)))?;
            }
            Ok::<_, Status>(status)
        };
        for outcome in outcomes {
            self.given.push(match status_of(outcome, &mut self.room) {
                Ok(status) => v1::TicketResult { status: Some(status), error: None },
                Err(error) => failed(&error),
            });
        }
        Ok(())
    }

    fn into_reply(mut self) -> Response<v1::TicketResults> {
        self.given.append(&mut self.rest);
        Response::new(v1::TicketResults { results: self.given })
    }
}

fn new_ticket(item: Item) -> Result<v1::CreateTicketRequest, Invalid> {
    let ticket: v1::CreateTicketRequest = item.decode()?;
    let problem = "is only for a single ticket; follow the queue's events instead";
    ticket.wait.map_or(Ok(ticket), |_| Err(Invalid::new("wait", problem).within(&item.path())))
}

fn found(ids: &[String], records: Vec<Option<TicketRecord>>) -> Vec<Outcome> {
    let outcome = |(id, record): (&String, Option<TicketRecord>)| {
        record.ok_or_else(|| Refusal::NoTicket(id.as_str().into()).into())
    };
    ids.iter().zip(records).map(outcome).collect()
}

fn ticket_ids(given: &[String]) -> Vec<Id> {
    given.iter().map(|id| id.as_str().into()).collect()
}

fn failed(status: &Status) -> v1::TicketResult {
    let refusal = v1::Refusal {
        code: status.code().into(),
        message: status.message().into(),
        details: tonic_types::Status::decode(status.details()).unwrap_or_default().details,
    };
    v1::TicketResult { status: None, error: Some(refusal) }
}

#[tonic::async_trait]
impl Bulk for Handler {
    type WatchQueueStream = Events;

    async fn create_tickets(&self, request: Request<v1::CreateTicketsRequest>) -> Reply {
        let tickets = Items::of(&request)?;
        let (admitted, mut results) = self.admit("tickets", tickets.len(), Class::Ordinary)?;
        let created = self.native.create_all(tickets.take(admitted).map(new_ticket)).await?;
        let outcomes = created.into_iter().map(|outcome| outcome.map_err(Status::from)).collect();
        results.add(&self.native.store, outcomes).await?;
        Ok(results.into_reply())
    }

    async fn cancel_tickets(&self, request: Request<v1::CancelTicketsRequest>) -> Reply {
        let (ids, store) = (request.into_inner().ids, &self.native.store);
        let (admitted, mut results) = self.admit("ids", ids.len(), Class::Finishing)?;
        for ids in ids[..admitted].chunks(READ_TOGETHER) {
            let records = store.cancel_tickets(ticket_ids(ids)).await.or_status()?;
            results.add(store, found(ids, records)).await?;
        }
        Ok(results.into_reply())
    }

    async fn get_tickets(&self, request: Request<v1::GetTicketsRequest>) -> Reply {
        let sight = Sight::of(&request)?;
        let (ids, store) = (request.into_inner().ids, &self.native.store);
        let (admitted, mut results) = self.admit("ids", ids.len(), Class::Ordinary)?;
        for ids in ids[..admitted].chunks(READ_TOGETHER) {
            let outcomes = match results.room {
                Some(_) => found(ids, store.ticket_statuses(ticket_ids(ids)).await.or_status()?),
                None => ids
                    .iter()
                    .map(|id| Err(Refusal::ReplyFull(Invalid::quote(id)).into()))
                    .collect(),
            };
            results.add(store, outcomes).await?;
        }
        Ok(sight.show(results.into_reply()))
    }

    async fn watch_queue(
        &self,
        request: Request<v1::WatchQueueRequest>,
    ) -> Result<Response<Events>, Status> {
        let (headers, _, v1::WatchQueueRequest { queue, cursor }) = request.into_parts();
        // A browser reconnects to the URL that it began with, whose cursor is older.
        let last_event = headers.get("last-event-id").filter(|id| !id.is_empty());
        let cursor = last_event.map_or(cursor, |id| String::from_utf8_lossy(id.as_bytes()).into());
        self.native.queue(&queue).await?;
        let cursor =
            (!cursor.is_empty()).then(|| cursor.parse::<Cursor>()).transpose().or_status()?;
        reply(self.followers.follow(queue.into(), cursor).await)
    }
}
