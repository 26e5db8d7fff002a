//! `matchwright.v1.Staff`: players, ladders and corrections, for the console.

use std::sync::Arc;

use matchwright_desk::{Desk, Error};
use matchwright_history::{StoreClock, check_player, find_match};
use matchwright_model::{QUEUE_ARGUMENT, Ticket};
use matchwright_proto::v1::{self, staff_server, ticket};
use matchwright_store::{State, TicketRecord};
use tokio::sync::OnceCell;
use tonic::{Request, Response, Status};

use crate::{
    refusal::{Refusal, Reply, answer, status},
    round::Matchmaker,
};

pub(crate) struct Staff {
    matchmaker: Arc<Matchmaker>,
    desk: OnceCell<Desk>,
}

impl Staff {
    pub(crate) fn new(matchmaker: &Arc<Matchmaker>) -> Self {
        Self { matchmaker: matchmaker.clone(), desk: OnceCell::new() }
    }

    async fn desk(&self) -> Result<&Desk, Status> {
        let Matchmaker { tenant, catalog, history, .. } = &*self.matchmaker;
        let database = history.database().await.map_err(status)?;
        let clock = StoreClock::default();
        let open = || async { Desk::new(tenant, database.clone(), catalog.clone(), clock, None) };
        Ok(self.desk.get_or_init(open).await)
    }

    async fn history(
        &self,
        desk: &Desk,
        request: &v1::GetPlayerHistoryRequest,
    ) -> Result<v1::PlayerHistory, Error> {
        let now = self.matchmaker.store.now().await?;
        let mut history = desk.database().player_history(request, now).await?;
        for rating in &mut history.ratings {
            rating.rank = desk.database().rank(rating, 0).await?;
        }
        Ok(history)
    }

    async fn outcome(&self, desk: &Desk, id: &str) -> Result<v1::MatchOutcome, Error> {
        let game = find_match(&self.matchmaker.store, desk.database(), &id.into()).await?.game;
        let seat = |seat: v1::Seat| v1::Seat { id: seat.id, bot: seat.bot, ..Default::default() };
        let teams = game.teams.into_iter().map(|team| v1::Team {
            players: team.players.into_iter().map(seat).collect(),
            name: team.name,
            ..Default::default()
        });
        let teams = teams.collect();
        Ok(v1::MatchOutcome { queue: game.queue, teams, result: desk.database().result(id).await? })
    }
}

fn outline(record: TicketRecord) -> Result<v1::Ticket, Refusal> {
    let ticket = Ticket::decode(record.id, record.create_time, record.revision, record.body);
    let ticket = ticket.map_err(Refusal::unreadable)?;
    let state = match record.state {
        State::Searching => ticket::State::Searching,
        State::Proposed => ticket::State::Proposed,
        State::Confirming => ticket::State::Confirming,
        State::Assigned => ticket::State::Assigned,
        State::Cancelled => ticket::State::Cancelled,
        State::Expired => ticket::State::Expired,
    };
    Ok(v1::Ticket {
        id: (&ticket.id).into(),
        state: state.into(),
        queue: ticket.fields.attributes.text(QUEUE_ARGUMENT).unwrap_or_default().into(),
        elapsed_seconds: Some(record.waited.as_secs_f64()),
        reason: record.reason.unwrap_or_default().into(),
        ..Default::default()
    })
}

#[tonic::async_trait]
impl staff_server::Staff for Staff {
    async fn find_player(&self, request: Request<v1::FindPlayerRequest>) -> Reply<v1::FoundPlayer> {
        answer(async {
            let (id, store) = (&request.get_ref().id, &self.matchmaker.store);
            check_player("id", id)?;
            let (found, now) = tokio::try_join!(store.player(id.as_str().into()), store.now())?;
            Ok(v1::FoundPlayer {
                time: Some(now.into()),
                ticket: found.ticket.map(outline).transpose()?,
                match_id: found.latest_match.map(|it| (&it.id).into()).unwrap_or_default(),
                cooldown_seconds: found.cooldown.map(|left| left.as_secs_f64()),
            })
        })
        .await
    }

    async fn get_player_history(
        &self,
        request: Request<v1::GetPlayerHistoryRequest>,
    ) -> Reply<v1::PlayerHistory> {
        Ok(Response::new(self.history(self.desk().await?, request.get_ref()).await?))
    }

    async fn get_outcome(&self, request: Request<v1::GetResultRequest>) -> Reply<v1::MatchOutcome> {
        Ok(Response::new(self.outcome(self.desk().await?, &request.get_ref().id).await?))
    }

    async fn list_ladders(&self, _: Request<v1::ListLaddersRequest>) -> Reply<v1::Ladders> {
        Ok(Response::new(v1::Ladders { ladders: self.desk().await?.ladders().await? }))
    }

    async fn list_ratings(
        &self,
        request: Request<v1::ListRatingsRequest>,
    ) -> Reply<v1::Leaderboard> {
        Ok(Response::new(self.desk().await?.leaderboard(request.into_inner()).await?))
    }

    async fn amend_result(
        &self,
        request: Request<v1::AmendResultRequest>,
    ) -> Reply<v1::MatchResult> {
        self.desk().await?.audited(request, Desk::amend).await
    }

    async fn adjust_rating(&self, request: Request<v1::AdjustRatingRequest>) -> Reply<v1::Rating> {
        self.desk().await?.audited(request, Desk::adjust).await
    }

    async fn ban_player(&self, request: Request<v1::BanPlayerRequest>) -> Reply<v1::Ban> {
        self.desk().await?.audited(request, Desk::ban).await
    }

    async fn lift_ban(&self, request: Request<v1::LiftBanRequest>) -> Reply<v1::Ban> {
        self.desk().await?.audited(request, Desk::unban).await
    }
}
