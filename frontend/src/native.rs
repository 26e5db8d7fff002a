//! `matchwright.v1.Frontend`.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use matchwright_model::{Id, Invalid, Ticket, limits};
use matchwright_proto::v1::{self, frontend_server::Frontend};
use matchwright_service::OrStatus;
use matchwright_store::{Counts, Created, NewTicket, State, Store, TicketRecord};
use tonic::{Request, Response, Status};

use crate::{
    views,
    watch::{Watch, Watchers},
};

const MAX_WAIT: Duration = Duration::from_secs(60);

/// How often an edit starts over because another landed between its read and its write.
const EDIT_ATTEMPTS: usize = 16;

pub(crate) struct Native {
    pub(crate) store: Store,
    pub(crate) watchers: Arc<Watchers>,
    pub(crate) queues: BTreeSet<String>,
}

type Reply<T> = Result<Response<T>, Status>;

impl Native {
    fn check_queue(&self, queue: &str) -> Result<(), Invalid> {
        if self.queues.contains(queue) {
            return Ok(());
        }
        let known = Vec::from_iter(self.queues.iter().take(20).map(String::as_str)).join(", ");
        let problem = match queue {
            "" => "is required".into(),
            _ => format!("there is no queue {}", Invalid::quote(queue)),
        };
        Err(Invalid::new("queue", format!("{problem}; the queues include {known}")))
    }

    async fn read(&self, id: &Id) -> Result<TicketRecord, Status> {
        self.store.ticket(id.clone()).await.or_status()?.ok_or_else(|| no_ticket(id))
    }

    async fn show(&self, stored: &TicketRecord) -> Result<v1::Ticket, Status> {
        views::native_ticket(stored, views::match_of(&self.store, stored).await.or_status()?)
    }

    /// The ticket once it has finished, or as it is after `wait`.
    async fn await_finish(&self, id: &Id, wait: Duration) -> Result<v1::Ticket, Status> {
        let watch = (!wait.is_zero()).then(|| self.watchers.watch(id.clone()));
        let mut ticket = self.read(id).await?;
        if let Some(watch) = watch.filter(|_| !ticket.state.is_finished()) {
            ticket = match tokio::time::timeout(wait, finished(watch)).await {
                Ok(Some(finished)) => finished,
                _ => self.read(id).await?,
            };
        }
        self.show(&ticket).await
    }
}

/// `None` when the ticket is gone or the server is stopping.
async fn finished(mut watch: Watch) -> Option<TicketRecord> {
    loop {
        let ticket = watch.changed().await.ok()??;
        if ticket.state.is_finished() {
            return Some(ticket);
        }
    }
}

fn no_ticket(id: &str) -> Status {
    Status::not_found(format!(
        "there is no ticket {}; one that ended is kept for 60 s",
        Invalid::quote(id)
    ))
}

fn checked_wait(wait: Option<prost_types::Duration>) -> Result<Duration, Invalid> {
    let wait = Duration::try_from(wait.unwrap_or_default()).ok().filter(|wait| *wait <= MAX_WAIT);
    wait.ok_or_else(|| Invalid::new("wait", "must be from 0s to 60s; ask again to wait longer"))
}

fn new_ticket(request: v1::CreateTicketRequest) -> Result<NewTicket, Invalid> {
    limits::check_bytes("idempotency_key", request.idempotency_key.len(), limits::ID_BYTES)?;
    Ok(NewTicket {
        id: Id::random(),
        players: request.players.iter().map(|player| player.id.as_str().into()).collect(),
        idempotency_key: (!request.idempotency_key.is_empty())
            .then(|| request.idempotency_key.as_str().into()),
        repeats_ended: true,
        body: Ticket::body_from_native(request)?,
    })
}

#[tonic::async_trait]
impl Frontend for Native {
    type WatchTicketStream = futures::stream::BoxStream<'static, Result<v1::Ticket, Status>>;

    async fn watch_ticket(
        &self,
        _: Request<v1::WatchTicketRequest>,
    ) -> Reply<Self::WatchTicketStream> {
        Err(Status::unimplemented(""))
    }

    async fn accept_match(&self, _: Request<v1::ReadyCheckAnswer>) -> Reply<v1::Ticket> {
        Err(Status::unimplemented(""))
    }

    async fn decline_match(&self, _: Request<v1::ReadyCheckAnswer>) -> Reply<v1::Ticket> {
        Err(Status::unimplemented(""))
    }

    async fn heartbeat(&self, _: Request<v1::HeartbeatRequest>) -> Reply<v1::Ticket> {
        Err(Status::unimplemented(""))
    }

    async fn create_ticket(&self, request: Request<v1::CreateTicketRequest>) -> Reply<v1::Ticket> {
        let request = request.into_inner();
        self.check_queue(&request.queue).or_status()?;
        let wait = checked_wait(request.wait).or_status()?;
        let new = new_ticket(request).or_status()?;
        let (id, body) = (new.id.clone(), new.body.clone());
        let stored = match self.store.create_ticket(new).await.or_status()? {
            Created::New { create_time } => TicketRecord::just_created(id, create_time, body),
            Created::Repeated(first) => first,
            Created::PlayerBusy { player, ticket } => {
                return Err(views::player_busy(&player, &ticket));
            }
        };
        // The ticket exists now, so its id must reach the caller even if the wait goes wrong.
        if !wait.is_zero()
            && let Ok(later) = self.await_finish(&stored.id, wait).await
        {
            return Ok(Response::new(later));
        }
        self.show(&stored).await.map(Response::new)
    }

    async fn get_ticket(&self, request: Request<v1::GetTicketRequest>) -> Reply<v1::Ticket> {
        let request = request.into_inner();
        self.await_finish(&request.id.into(), checked_wait(request.wait).or_status()?)
            .await
            .map(Response::new)
    }

    async fn update_ticket(&self, request: Request<v1::UpdateTicketRequest>) -> Reply<v1::Ticket> {
        let request = request.into_inner();
        let id = Id::from(request.id.as_str());
        for _ in 0..EDIT_ATTEMPTS {
            let stored = self.read(&id).await?;
            if stored.state != State::Searching {
                let state = format!("{:?}", stored.state).to_uppercase();
                return Err(Status::failed_precondition(format!(
                    "ticket {id} is {state}; only one that is SEARCHING can be edited"
                )));
            }
            let body = views::decode(&stored)?.edited_body(request.clone()).or_status()?;
            if let Some(edited) =
                self.store.edit_ticket(id.clone(), stored.revision, body).await.or_status()?
            {
                return self.show(&edited).await.map(Response::new);
            }
        }
        Err(Status::aborted(format!(
            "ticket {id} is being edited by many callers at once; try again"
        )))
    }

    async fn cancel_ticket(&self, request: Request<v1::CancelTicketRequest>) -> Reply<v1::Ticket> {
        let id = Id::from(request.into_inner().id);
        let stored = self
            .store
            .cancel_ticket(id.clone())
            .await
            .or_status()?
            .ok_or_else(|| no_ticket(&id))?;
        self.show(&stored).await.map(Response::new)
    }

    async fn count_tickets(&self, _: Request<v1::CountTicketsRequest>) -> Reply<v1::TicketCounts> {
        let Counts { searching, proposed, assigned, .. } = self.store.counts().await.or_status()?;
        let [searching, proposed, assigned] =
            [searching, proposed, assigned].map(|count| Some(count.try_into().unwrap_or(u32::MAX)));
        Ok(Response::new(v1::TicketCounts { searching, proposed, assigned, confirming: None }))
    }

    async fn get_player(&self, request: Request<v1::GetPlayerRequest>) -> Reply<v1::PlayerStatus> {
        let id = request.into_inner().id;
        let found = self.store.player(id.as_str().into()).await.or_status()?;
        let ticket = match &found.ticket {
            Some(ticket) => Some(self.show(ticket).await?),
            None if found.latest_match.is_some() => None,
            None => {
                let problem = format!(
                    "player {} has no ticket, and no match within store.match_retention",
                    Invalid::quote(&id)
                );
                return Err(Status::not_found(problem));
            }
        };
        Ok(Response::new(v1::PlayerStatus {
            id,
            ticket,
            r#match: found.latest_match.map(views::roster).transpose()?,
        }))
    }

    async fn get_match(&self, request: Request<v1::GetMatchRequest>) -> Reply<v1::Match> {
        let id = Id::from(request.into_inner().id);
        let Some(stored) = self.store.assigned_match(id.clone()).await.or_status()? else {
            let problem = format!(
                "there is no match {}; one is kept from its assignment for store.match_retention",
                Invalid::quote(&id)
            );
            return Err(Status::not_found(problem));
        };
        views::native_match(stored).map(Response::new)
    }
}
