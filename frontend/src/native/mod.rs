//! `matchwright.v1.Frontend`.

mod answers;
mod create;
mod edits;
mod private;

use std::{sync::Arc, time::Duration};

use futures::StreamExt;
use matchwright_history::native_match;
use matchwright_model::{Id, Invalid, Reader, with_matchmaker_data};
use matchwright_proto::v1::{self, frontend_server::Frontend};
use matchwright_server::{OrStatus, catalog::Catalog};
use matchwright_store::{Counts, Store, TicketRecord};
use tonic::{Request, Response};

use crate::{
    history::History,
    latency::Latency,
    refusals::{Refusal, Reply, reply},
    sight::Sight,
    status::{Statuses, Updates},
    tokens::{Voice, admit_to_match, admit_to_ticket},
    views,
};

const MAX_WAIT: Duration = Duration::from_secs(60);

pub(crate) struct Native {
    pub(crate) store: Store,
    pub(crate) catalog: Catalog,
    pub(crate) history: History,
    pub(crate) latency: Arc<Latency>,
    pub(crate) statuses: Arc<Statuses>,
}

fn checked_wait(wait: Option<prost_types::Duration>) -> Result<Duration, Invalid> {
    let wait = Duration::try_from(wait.unwrap_or_default()).ok().filter(|wait| *wait <= MAX_WAIT);
    wait.ok_or_else(|| Invalid::new("wait", "must be from 0s to 60s; ask again to wait longer"))
}

impl Native {
    async fn whole_match(&self, id: Id) -> Result<v1::Match, Refusal> {
        match self.store.assigned_match(id.clone()).await? {
            Some(stored) => Ok(native_match(stored, Reader::GameServer)?),
            None => self.history.database.past_match(&id).await?.ok_or(Refusal::NoMatch(id)),
        }
    }

    async fn show(&self, voice: &Voice, stored: &TicketRecord) -> Reply<v1::Ticket> {
        reply(voice.censor(self.statuses.show(stored).await?))
    }
}

#[tonic::async_trait]
impl Frontend for Native {
    type WatchTicketStream = Updates;

    async fn create_ticket(&self, request: Request<v1::CreateTicketRequest>) -> Reply<v1::Ticket> {
        let request = request.into_inner();
        let wait = checked_wait(request.wait).or_status()?;
        let stored = self
            .create_all(std::iter::once(Ok(request)))
            .await?
            .pop()
            .ok_or(Refusal::Unanswered)??;
        // The ticket exists now, so its id must reach the caller even if the wait goes wrong.
        if !wait.is_zero()
            && let Ok(later) = self.statuses.await_news(&stored.id, wait).await
        {
            return Ok(Response::new(later));
        }
        reply(self.statuses.show(&stored).await)
    }

    async fn get_ticket(&self, request: Request<v1::GetTicketRequest>) -> Reply<v1::Ticket> {
        let voice = admit_to_ticket(&request, &request.get_ref().id)?;
        let (sight, request) = (Sight::of(&request)?, request.into_inner());
        let wait = checked_wait(request.wait).or_status()?;
        let ticket = self.statuses.await_news(&request.id.into(), wait).await?;
        Ok(sight.show(reply(voice.censor(ticket))?))
    }

    async fn update_ticket(&self, request: Request<v1::UpdateTicketRequest>) -> Reply<v1::Ticket> {
        let edited = self.edit(request.into_inner()).await?;
        reply(self.statuses.show(&edited).await)
    }

    async fn watch_ticket(&self, request: Request<v1::WatchTicketRequest>) -> Reply<Updates> {
        let voice = admit_to_ticket(&request, &request.get_ref().id)?;
        let updates = self.statuses.clone().follow(request.into_inner().id.into()).await?;
        Ok(Response::new(updates.map(move |ticket| Ok(voice.censor(ticket?)?)).boxed()))
    }

    async fn accept_match(&self, request: Request<v1::AcceptMatchRequest>) -> Reply<v1::Ticket> {
        let voice = admit_to_ticket(&request, &request.get_ref().id)?;
        let accept = |id, player| self.store.accept_match(id, player);
        let v1::AcceptMatchRequest { id, player } = request.into_inner();
        self.show(&voice, &answers::give(&voice, &id, player, accept).await?).await
    }

    async fn decline_match(&self, request: Request<v1::DeclineMatchRequest>) -> Reply<v1::Ticket> {
        let voice = admit_to_ticket(&request, &request.get_ref().id)?;
        let decline = |id, player| self.store.decline_match(id, player);
        let v1::DeclineMatchRequest { id, player } = request.into_inner();
        self.show(&voice, &answers::give(&voice, &id, player, decline).await?).await
    }

    async fn heartbeat(&self, request: Request<v1::HeartbeatRequest>) -> Reply<v1::Ticket> {
        let voice = admit_to_ticket(&request, &request.get_ref().id)?;
        let mut request = request.into_inner();
        voice.narrow(&mut request.player)?;
        self.show(&voice, &self.beat(request).await?).await
    }

    async fn cancel_ticket(&self, request: Request<v1::CancelTicketRequest>) -> Reply<v1::Ticket> {
        let voice = admit_to_ticket(&request, &request.get_ref().id)?;
        let id = Id::from(request.into_inner().id);
        if let Some(player) = voice.player() {
            // In a ready check a cancel is everyone's decline, and only this one should pay for it.
            let declined = self.store.decline_match(id.clone(), Some(player.into())).await;
            if let Some((_, stored)) = declined.or_status()? {
                let ticket = views::decode(&stored)?;
                voice.check_among(ticket.players().iter().map(|member| member.id.as_str()))?;
            }
        }
        let stored = self.store.cancel_ticket(id.clone()).await.or_status()?;
        self.show(&voice, &stored.ok_or(Refusal::NoTicket(id))?).await
    }

    async fn count_tickets(&self, _: Request<v1::CountTicketsRequest>) -> Reply<v1::TicketCounts> {
        let Counts { searching, proposed, confirming, assigned, .. } =
            self.store.counts().await.or_status()?;
        let [searching, proposed, confirming, assigned] =
            [searching, proposed, confirming, assigned]
                .map(|count| Some(count.try_into().unwrap_or(u32::MAX)));
        Ok(Response::new(v1::TicketCounts { searching, proposed, assigned, confirming }))
    }

    async fn get_player(&self, request: Request<v1::GetPlayerRequest>) -> Reply<v1::PlayerStatus> {
        let (sight, id) = (Sight::of(&request)?, request.into_inner().id);
        let found = self.store.player(id.as_str().into()).await.or_status()?;
        let ticket = match &found.ticket {
            Some(ticket) => Some(self.statuses.show(ticket).await?),
            None if found.latest_match.is_some() || found.cooldown.is_some() => None,
            None => return Err(Refusal::NoPlayer(id).into()),
        };
        let latest = found.latest_match.map(|stored| views::roster(stored, Reader::Player(&id)));
        Ok(sight.show(Response::new(v1::PlayerStatus {
            r#match: latest.transpose()?,
            cooldown_seconds: found.cooldown.map(views::seconds),
            id,
            ticket,
        })))
    }

    async fn create_match(&self, request: Request<v1::CreateMatchRequest>) -> Reply<v1::Match> {
        reply(self.book(request.into_inner()).await)
    }

    async fn get_match(&self, request: Request<v1::GetMatchRequest>) -> Reply<v1::Match> {
        admit_to_match(&request, &request.get_ref().id)?;
        let (sight, id) = (Sight::of(&request)?, request.into_inner().id);
        Ok(sight.show(reply(self.whole_match(id.into()).await.map(with_matchmaker_data))?))
    }
}
