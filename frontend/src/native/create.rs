//! From requests to stored tickets. One ticket takes the same way as a thousand.

use std::sync::Arc;

use matchwright_model::{Id, Invalid, Ticket, limits};
use matchwright_proto::v1;
use matchwright_service::{OrStatus, config::QueueConfig};
use matchwright_store::{NewTicket, TicketRecord};
use tonic::Status;

use super::Native;
use crate::refusals;

type Checked = (Arc<QueueConfig>, v1::CreateTicketRequest);

impl Native {
    /// An outcome for each request, unless the store itself fails.
    pub(crate) async fn create_all(
        &self,
        requests: Vec<v1::CreateTicketRequest>,
    ) -> Result<Vec<Result<TicketRecord, Status>>, Status> {
        let mut checked = Vec::with_capacity(requests.len());
        for request in requests {
            checked.push(self.check(request).await.or_status());
        }
        self.rate(&mut checked).await;
        let new =
            Vec::from_iter(checked.into_iter().map(|checked| new_ticket(checked?).or_status()));

        let sound = new.iter().flatten().cloned().collect();
        let mut created = self.store.create_tickets(sound).await.or_status()?.into_iter();
        let outcome = |new: Result<NewTicket, Status>| {
            let NewTicket { id, body, .. } = new?;
            refusals::created(id, body, created.next().ok_or_else(refusals::unanswered)?)
        };
        Ok(new.into_iter().map(outcome).collect())
    }

    async fn check(&self, mut request: v1::CreateTicketRequest) -> Result<Checked, Invalid> {
        let queue = self.queue(&request.queue).await?;
        limits::check_bytes("idempotency_key", request.idempotency_key.len(), limits::ID_BYTES)?;
        limits::check_party_size(request.players.len())?;
        self.latency.admit(&mut request.players)?;
        Ok((queue, request))
    }

    /// Looks up the ratings of each rated queue's tickets together.
    async fn rate(&self, all: &mut [Result<Checked, Status>]) {
        let mut rated = Vec::<Arc<QueueConfig>>::new();
        for (queue, _) in all.iter().flatten().filter(|(queue, _)| queue.rating.is_some()) {
            if !rated.iter().any(|known| Arc::ptr_eq(known, queue)) {
                rated.push(queue.clone());
            }
        }
        for queue in rated {
            let is_its = |checked: &Checked| Arc::ptr_eq(&checked.0, &queue);
            let own = all.iter_mut().flatten().filter(|checked| is_its(checked));
            let requests = Vec::from_iter(own.map(|checked| &mut checked.1));
            if let Err(status) = self.history.rate(&queue, requests).await {
                let own = all.iter_mut().filter(|checked| checked.as_ref().is_ok_and(is_its));
                own.for_each(|checked| *checked = Err(status.clone()));
            }
        }
    }

    pub(crate) async fn queue(&self, name: &str) -> Result<Arc<QueueConfig>, Invalid> {
        self.catalog.queue(name).await.ok_or_else(|| {
            let known = self.catalog.queues().into_iter().take(20).map(|(name, _)| name);
            let known = Vec::from_iter(known).join(", ");
            let problem = match name {
                "" => "is required".into(),
                _ => format!("there is no queue {}", Invalid::quote(name)),
            };
            Invalid::new("queue", format!("{problem}; the queues include {known}"))
        })
    }
}

fn new_ticket((queue, request): Checked) -> Result<NewTicket, Invalid> {
    let key = request.idempotency_key.as_str();
    Ok(NewTicket {
        id: Id::clustered(),
        players: request.players.iter().map(|player| player.id.as_str().into()).collect(),
        idempotency_key: (!key.is_empty()).then(|| key.into()),
        repeats_ended: true,
        heartbeat_timeout: queue.heartbeat_timeout,
        queue: Some(request.queue.as_str().into()),
        body: Ticket::body_from_native(request)?,
    })
}
