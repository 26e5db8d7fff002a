//! `matchwright.v1.Bulk`.

mod events;
mod statuses;

use std::sync::Arc;

use matchwright_model::{Id, Invalid};
use matchwright_proto::v1::{self, bulk_server::Bulk};
use matchwright_server::{
    OrStatus,
    quota::{Account, Class},
};
use matchwright_store::{Cursor, TicketRecord};
use prost::Message;
use tonic::{Request, Response, Status};

use self::{
    events::{Events, Followers},
    statuses::Details,
};
use crate::{
    native::Native,
    refusals::{Refusal, reply},
    watch::Watchers,
};

/// Tickets in one call.
const MAX_TICKETS: usize = 1_000;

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

    /// Each ticket counts as a request. Those past the tenant's rate are taken off the list, and
    /// their outcomes are given.
    fn admit<T>(
        &self,
        field: &str,
        items: &mut Vec<T>,
        class: Class,
    ) -> Result<Vec<Outcome>, Status> {
        if items.len() > MAX_TICKETS {
            let problem =
                format!("has {} tickets; send up to {MAX_TICKETS} in a call", items.len());
            return Err(Invalid::new(field, problem)).or_status();
        }
        // The call itself has paid for the first.
        let Err((taken, refusal)) =
            self.account.take_requests(class, items.len().saturating_sub(1))
        else {
            return Ok(Vec::new());
        };
        Ok(items.drain(1 + taken..).map(|_| Err(refusal.clone())).collect())
    }

    async fn results(&self, mut outcomes: Vec<Outcome>, mut refused: Vec<Outcome>) -> Reply {
        outcomes.append(&mut refused);
        let details =
            Details::of(&self.native.store, outcomes.iter().flatten()).await.or_status()?;
        let mut room = REPLY_BYTES;
        let mut status_of = |outcome: Outcome| {
            let status = details.status(&outcome?)?;
            let size = status.assignment.as_ref().map_or(0, Message::encoded_len);
            room = room.checked_sub(size).ok_or_else(|| Refusal::ReplyFull(status.id.clone()))?;
            Ok::<_, Status>(status)
        };
        let results = outcomes.into_iter().map(|outcome| match status_of(outcome) {
            Ok(status) => v1::TicketResult { status: Some(status), error: None },
            Err(error) => v1::TicketResult { status: None, error: Some(refusal(&error)) },
        });
        Ok(Response::new(v1::TicketResults { results: results.collect() }))
    }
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

fn refusal(status: &Status) -> v1::Refusal {
    v1::Refusal {
        code: status.code().into(),
        message: status.message().into(),
        details: tonic_types::Status::decode(status.details()).unwrap_or_default().details,
    }
}

#[tonic::async_trait]
impl Bulk for Handler {
    type WatchQueueStream = Events;

    async fn create_tickets(&self, request: Request<v1::CreateTicketsRequest>) -> Reply {
        let mut tickets = request.into_inner().tickets;
        let refused = self.admit("tickets", &mut tickets, Class::Ordinary)?;
        if let Some(place) = tickets.iter().position(|ticket| ticket.wait.is_some()) {
            let problem = "is only for a single ticket; follow the queue's events instead";
            return Err(Invalid::new(format!("tickets[{place}].wait"), problem)).or_status();
        }
        let created = self.native.create_all(tickets).await?.into_iter();
        self.results(created.map(|outcome| outcome.map_err(Status::from)).collect(), refused).await
    }

    async fn cancel_tickets(&self, request: Request<v1::CancelTicketsRequest>) -> Reply {
        let mut ids = request.into_inner().ids;
        let refused = self.admit("ids", &mut ids, Class::Finishing)?;
        let records = self.native.store.cancel_tickets(ticket_ids(&ids)).await.or_status()?;
        self.results(found(&ids, records), refused).await
    }

    async fn get_tickets(&self, request: Request<v1::GetTicketsRequest>) -> Reply {
        let mut ids = request.into_inner().ids;
        let refused = self.admit("ids", &mut ids, Class::Ordinary)?;
        let records = self.native.store.tickets(ticket_ids(&ids)).await.or_status()?;
        self.results(found(&ids, records), refused).await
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
