//! `openmatch.FrontendService`. Where a message is worded oddly, Open Match's clients expect it so.

use std::sync::Arc;

use futures::{StreamExt, stream::BoxStream};
use matchwright_model::{BackfillBody, Id, QUEUE_ARGUMENT, Text, Ticket, assignment_body, limits};
use matchwright_proto::openmatch::{self as om, frontend_service_server::FrontendService};
use matchwright_server::OrStatus;
use matchwright_store::{NewTicket, Store, TicketRecord};
use prost::Message;
use tonic::{Request, Response, Status};

use crate::{
    history::History,
    latency::Latency,
    opt_in,
    refusals::{self, Refusal, Reply, reply, unreadable},
    sight::Sight,
    views,
    watch::{Interest, Watchers},
};

pub(crate) struct OpenMatch {
    pub(crate) store: Store,
    pub(crate) watchers: Arc<Watchers>,
    pub(crate) latency: Arc<Latency>,
    pub(crate) history: History,
}

impl OpenMatch {
    async fn show(&self, stored: &TicketRecord) -> Reply<om::Ticket> {
        let assigned = views::match_of(&self.store, stored).await.or_status()?;
        reply(views::open_match_ticket(stored, assigned))
    }
}

fn not_found(kind: &'static str, id: &str) -> Refusal {
    // A status travels in a header, which has room for only so much.
    let id = &id[..id.floor_char_boundary(limits::ID_BYTES)];
    Refusal::UnknownId { kind, id: id.into() }
}

fn live(id: &str, stored: Option<TicketRecord>) -> Result<TicketRecord, Refusal> {
    stored.filter(|ticket| !ticket.state.has_ended()).ok_or_else(|| not_found("Ticket", id))
}

fn required<T>(field: &'static str, value: Option<T>) -> Result<T, Refusal> {
    value.ok_or(Refusal::Required(field))
}

fn required_id(field: &'static str, id: &str) -> Result<Id, Refusal> {
    required(field, (!id.is_empty()).then(|| id.into()))
}

#[tonic::async_trait]
impl FrontendService for OpenMatch {
    type WatchAssignmentsStream = BoxStream<'static, Result<om::WatchAssignmentsResponse, Status>>;

    async fn create_ticket(&self, request: Request<om::CreateTicketRequest>) -> Reply<om::Ticket> {
        self.history.quota.check_room_for_tickets()?;
        let (headers, _, request) = request.into_parts();
        let mut ticket = required("ticket", request.ticket)?;
        if ticket.assignment.is_some() {
            return Err(Refusal::ServersField { kinds: "tickets", field: "an assignment" }.into());
        }
        if ticket.create_time.is_some() {
            return Err(Refusal::ServersField { kinds: "tickets", field: "create time set" }.into());
        }
        self.latency.admit_party(&mut ticket).or_status()?;
        let named = ticket.search_fields.as_ref().and_then(|it| it.string_args.get(QUEUE_ARGUMENT));
        let queue = named.filter(|name| name.len() <= limits::ID_BYTES).map(Text::from);
        let (id, body) = (Id::clustered(), Ticket::body_from_open_match(ticket).or_status()?);
        let new = NewTicket {
            id: id.clone(),
            body: body.clone(),
            players: opt_in::players(&headers).or_status()?,
            idempotency_key: opt_in::idempotency_key(&headers).or_status()?,
            queue,
            ..NewTicket::default()
        };
        self.watchers.expect(id.clone());
        let outcome = self.store.create_ticket(new).await.or_status()?;
        self.show(&refusals::created(id, body, outcome)?).await
    }

    async fn delete_ticket(&self, request: Request<om::DeleteTicketRequest>) -> Reply<()> {
        let id = Id::from(request.into_inner().ticket_id);
        self.watchers.stop_expecting(&id);
        reply(self.store.delete_ticket(id).await)
    }

    async fn get_ticket(&self, request: Request<om::GetTicketRequest>) -> Reply<om::Ticket> {
        let (sight, id) = (Sight::of(&request)?, Id::from(request.into_inner().ticket_id));
        let stored = live(&id, self.store.ticket(id.clone()).await.or_status()?)?;
        Ok(sight.show(self.show(&stored).await?))
    }

    async fn watch_assignments(
        &self,
        request: Request<om::WatchAssignmentsRequest>,
    ) -> Reply<Self::WatchAssignmentsStream> {
        let id = Id::from(request.into_inner().ticket_id);
        let mut watch = self.watchers.watch(id.clone(), Interest::Finish);
        let mut ticket = match watch.began_unfinished() {
            true => None,
            false => Some(live(&id, self.store.ticket(id.clone()).await.or_status()?)?),
        };
        let (store, watchers) = (self.store.clone(), self.watchers.clone());
        let assignments = async_stream::try_stream! {
            let mut sent = None;
            loop {
                // Taken, since a waiting watcher should not hold a copy of its ticket.
                if let Some(ticket) = ticket.take() {
                    let assigned = watchers.patiently(|| views::match_of(&store, &ticket)).await?;
                    let assignment = views::open_match_assignment(&ticket, assigned)?;
                    drop(ticket);
                    if assignment != sent {
                        sent.clone_from(&assignment);
                        yield om::WatchAssignmentsResponse { assignment };
                    }
                }
                // Only the first may come from the log: a read may have been ahead of it since.
                match watch.woken().await.filter(|_| sent.is_none()) {
                    Some(logged) => {
                        sent = Some(om::Assignment::decode(logged).map_err(unreadable)?);
                        yield om::WatchAssignmentsResponse { assignment: sent.clone() };
                    }
                    None => ticket = Some(live(&id, watch.read().await?)?),
                }
            }
        };
        Ok(Response::new(assignments.boxed()))
    }

    async fn acknowledge_backfill(
        &self,
        request: Request<om::AcknowledgeBackfillRequest>,
    ) -> Reply<om::AcknowledgeBackfillResponse> {
        let request = request.into_inner();
        let id = required_id("backfill_id", &request.backfill_id)?;
        let assignment =
            assignment_body(&required("assignment", request.assignment)?).or_status()?;
        let done = self.store.acknowledge_backfill(id.clone(), assignment).await.or_status()?;
        let done = done.ok_or_else(|| not_found("Backfill", &id))?;
        let tickets = done.tickets.iter().map(|ticket| views::open_match_ticket(ticket, None));
        Ok(Response::new(om::AcknowledgeBackfillResponse {
            tickets: tickets.collect::<Result<_, _>>()?,
            backfill: Some(views::backfill(done.backfill)?),
        }))
    }

    async fn create_backfill(
        &self,
        request: Request<om::CreateBackfillRequest>,
    ) -> Reply<om::Backfill> {
        let backfill = required("backfill", request.into_inner().backfill)?;
        if backfill.create_time.is_some() {
            return Err(
                Refusal::ServersField { kinds: "backfills", field: "create time set" }.into()
            );
        }
        let body = BackfillBody::from_open_match(&backfill).or_status()?;
        reply(views::backfill(self.store.create_backfill(Id::random(), body).await.or_status()?))
    }

    async fn delete_backfill(&self, request: Request<om::DeleteBackfillRequest>) -> Reply<()> {
        let id = required_id("backfill_id", &request.get_ref().backfill_id)?;
        reply(self.store.delete_backfill(id).await)
    }

    async fn get_backfill(&self, request: Request<om::GetBackfillRequest>) -> Reply<om::Backfill> {
        let id = Id::from(request.into_inner().backfill_id);
        let stored = self.store.backfill(id.clone()).await.or_status()?;
        reply(views::backfill(stored.ok_or_else(|| not_found("Backfill", &id))?))
    }

    async fn update_backfill(
        &self,
        request: Request<om::UpdateBackfillRequest>,
    ) -> Reply<om::Backfill> {
        let backfill = required("backfill", request.into_inner().backfill)?;
        let id = required_id("backfill.id", &backfill.id)?;
        let body = BackfillBody::from_open_match(&backfill).or_status()?;
        let stored = self.store.update_backfill(id.clone(), body).await.or_status()?;
        reply(views::backfill(stored.ok_or_else(|| not_found("Backfill", &id))?))
    }
}
