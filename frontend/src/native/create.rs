//! From requests to stored tickets. One ticket takes the same way as a thousand.

use std::sync::Arc;

use matchwright_config::QueueConfig;
use matchwright_model::{Id, Invalid, Ticket, limits};
use matchwright_proto::v1;
use matchwright_store::{NewTicket, TicketRecord};

use super::Native;
use crate::refusals::{self, Refusal};

impl Native {
    /// An outcome for each request, unless the store itself fails or one cannot be read.
    pub(crate) async fn create_all(
        &self,
        requests: impl ExactSizeIterator<Item = Result<v1::CreateTicketRequest, Invalid>>,
    ) -> Result<Vec<Result<TicketRecord, Refusal>>, Refusal> {
        self.history.quota.check_room_for_tickets()?;
        let mut new = Vec::with_capacity(requests.len());
        for request in requests {
            let request = request?;
            // While the store is away, each further request would wait for it too.
            let queue = self.catalog.find(&request.queue).await?;
            let queue = queue.ok_or_else(|| self.no_queue(&request.queue));
            new.push(queue.and_then(|queue| self.check(&queue, request)).map_err(Refusal::from));
        }
        self.rate(&mut new).await;

        let sound = new.iter().flatten().cloned().collect();
        let mut created = self.store.create_tickets(sound).await?.into_iter();
        let outcome = |new: Result<NewTicket, Refusal>| {
            let NewTicket { id, body, .. } = new?;
            refusals::created(id, body, created.next().ok_or(Refusal::Unanswered)?)
        };
        Ok(new.into_iter().map(outcome).collect())
    }

    fn check(
        &self,
        queue: &QueueConfig,
        mut request: v1::CreateTicketRequest,
    ) -> Result<NewTicket, Invalid> {
        limits::check_bytes("idempotency_key", request.idempotency_key.len(), limits::ID_BYTES)?;
        limits::check_party_size(request.players.len())?;
        self.latency.admit(&mut request.players)?;
        new_ticket(queue, request)
    }

    /// Looks up the ratings of all the sound tickets together.
    async fn rate(&self, all: &mut [Result<NewTicket, Refusal>]) {
        let bodies = all.iter().flatten().map(|new| new.body.clone()).collect();
        let rated = self.history.rate_new(bodies).await;
        for (new, body) in all.iter_mut().filter(|new| new.is_ok()).zip(rated) {
            match body {
                Ok(body) => new.iter_mut().for_each(|new| new.body = body.clone()),
                Err(error) => *new = Err(error.into()),
            }
        }
    }

    pub(crate) async fn queue(&self, name: &str) -> Result<Arc<QueueConfig>, Refusal> {
        self.catalog.find(name).await?.ok_or_else(|| self.no_queue(name).into())
    }

    fn no_queue(&self, name: &str) -> Invalid {
        let known = self.catalog.queues().into_iter().take(20).map(|(name, _)| name);
        let known = Vec::from_iter(known).join(", ");
        let problem = match name {
            "" => "is required".into(),
            _ => format!("there is no queue {}", Invalid::quote(name)),
        };
        Invalid::new("queue", format!("{problem}; the queues include {known}"))
    }
}

fn new_ticket(queue: &QueueConfig, request: v1::CreateTicketRequest) -> Result<NewTicket, Invalid> {
    let key = request.idempotency_key.as_str();
    Ok(NewTicket {
        id: Id::clustered(),
        players: request.players.iter().map(|player| player.id.as_str().into()).collect(),
        idempotency_key: (!key.is_empty()).then(|| key.into()),
        is_native: true,
        heartbeat_timeout: queue.heartbeat_timeout,
        queue: Some(request.queue.as_str().into()),
        body: Ticket::body_from_native(request)?,
    })
}
