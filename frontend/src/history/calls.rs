//! The calls of `matchwright.v1.History`.

use matchwright_desk::Desk;
use matchwright_history::{Report, check_player, erase_from_rosters, find_match, scrub_event};
use matchwright_model::{Id, Time};
use matchwright_notes::erasure;
use matchwright_proto::v1::{self, history_server};
use matchwright_server::{audit, gate::Caller};
use tonic::Request;

use super::History;
use crate::{
    refusals::{Refusal, Reply, reply},
    tokens::admit_to_match,
};

impl History {
    async fn end_match(&self, id: Id, report: Report) -> Result<v1::MatchResult, Refusal> {
        let found = find_match(&self.store, &self.database, &id).await?;
        let queue = self.catalog.queue(&found.game.queue).await;
        Ok(self.rater.end_match(found, queue, report).await?)
    }

    async fn result(&self, id: Id) -> Result<v1::MatchResult, Refusal> {
        if let Some(result) = self.database.result(&id).await? {
            return Ok(result);
        }
        find_match(&self.store, &self.database, &id).await?;
        Err(Refusal::NoResult(id))
    }

    /// The database comes last, because a repeat needs it to find the player's matches.
    async fn erase(&self, player: &str) -> Result<v1::ErasePlayerResponse, Refusal> {
        check_player("id", player)?;
        // A match is kept from its assignment, which may be long after it was made.
        let kept = 2 * self.match_retention.as_micros() as i64;
        let since = Time::from_micros(self.clock.now().micros() - kept);
        erase_from_rosters(&self.store, &self.database, player, since).await?;
        self.store.forget_player(player.into()).await?;

        let now = self.store.now().await?;
        let turn = self.erasing.lock().await;
        erasure::erase(self.store.shelf(), &self.recordings, player, now).await?;
        drop(turn);
        audit::rewrite(self.store.shelf(), |event| scrub_event(event, player)).await?;
        let erased = self.database.erase(player, now).await?;
        self.rater.forget(player);
        Ok(erased)
    }

    async fn levels(
        &self,
        request: v1::GetServiceLevelsRequest,
    ) -> Result<v1::ServiceLevels, Refusal> {
        let levels = self.database.service_levels(&request, self.clock.now()).await?;
        if !request.queue.is_empty()
            && levels.queues.is_empty()
            && self.catalog.find(&request.queue).await?.is_none()
        {
            return Err(Refusal::NoQueue(request.queue));
        }
        Ok(levels)
    }
}

#[tonic::async_trait]
impl history_server::History for History {
    async fn report_result(
        &self,
        request: Request<v1::ReportResultRequest>,
    ) -> Reply<v1::MatchResult> {
        admit_to_match(&request, &request.get_ref().id)?;
        let v1::ReportResultRequest { id, ranks, players } = request.into_inner();
        reply(self.end_match(id.into(), Report::Result { ranks, players }).await)
    }

    async fn void_match(&self, request: Request<v1::VoidMatchRequest>) -> Reply<v1::MatchResult> {
        admit_to_match(&request, &request.get_ref().id)?;
        let v1::VoidMatchRequest { id, reason } = request.into_inner();
        reply(self.end_match(id.into(), Report::Void { reason }).await)
    }

    async fn get_result(&self, request: Request<v1::GetResultRequest>) -> Reply<v1::MatchResult> {
        admit_to_match(&request, &request.get_ref().id)?;
        reply(self.result(request.into_inner().id.into()).await)
    }

    async fn get_rating(&self, request: Request<v1::GetRatingRequest>) -> Reply<v1::Rating> {
        reply(self.desk.rating(request.into_inner()).await)
    }

    async fn list_ratings(
        &self,
        request: Request<v1::ListRatingsRequest>,
    ) -> Reply<v1::Leaderboard> {
        reply(self.desk.leaderboard(request.into_inner()).await)
    }

    async fn export_ratings(
        &self,
        request: Request<v1::ExportRatingsRequest>,
    ) -> Reply<v1::ExportRatingsResponse> {
        reply(self.database.export(request.get_ref()).await)
    }

    async fn amend_result(
        &self,
        request: Request<v1::AmendResultRequest>,
    ) -> Reply<v1::MatchResult> {
        self.desk.audited(request, Desk::amend).await
    }

    async fn adjust_rating(&self, request: Request<v1::AdjustRatingRequest>) -> Reply<v1::Rating> {
        self.desk.audited(request, Desk::adjust).await
    }

    async fn start_season(
        &self,
        request: Request<v1::StartSeasonRequest>,
    ) -> Reply<v1::StartSeasonResponse> {
        self.quota.check_room()?;
        self.desk.audited(request, Desk::season).await
    }

    async fn ban_player(&self, request: Request<v1::BanPlayerRequest>) -> Reply<v1::Ban> {
        self.desk.audited(request, Desk::ban).await
    }

    async fn lift_ban(&self, request: Request<v1::LiftBanRequest>) -> Reply<v1::Ban> {
        self.desk.audited(request, Desk::unban).await
    }

    async fn import_ratings(
        &self,
        request: Request<v1::ImportRatingsRequest>,
    ) -> Reply<v1::ImportRatingsResponse> {
        self.quota.check_room()?;
        let (actor, asked) = (Caller::of(&request)?.label(), request.get_ref());
        reply(self.rater.import(asked).await.inspect(|done| {
            let detail = format!("{} written, {} kept", done.written(), done.kept());
            audit::log(self.desk.tenant(), actor, "IMPORT_RATINGS", &asked.ladder, &detail);
        }))
    }

    async fn get_player_history(
        &self,
        request: Request<v1::GetPlayerHistoryRequest>,
    ) -> Reply<v1::PlayerHistory> {
        reply(self.database.player_history(request.get_ref(), self.clock.now()).await)
    }

    async fn get_ticket_trail(
        &self,
        request: Request<v1::GetTicketTrailRequest>,
    ) -> Reply<v1::TicketTrail> {
        let id = request.into_inner().id;
        let trail = self.database.trail(&id).await.map_err(Refusal::from)?;
        reply(trail.ok_or(Refusal::NoTrail(id)))
    }

    async fn erase_player(
        &self,
        request: Request<v1::ErasePlayerRequest>,
    ) -> Reply<v1::ErasePlayerResponse> {
        let actor = Caller::of(&request)?.label();
        let erased = self.erase(&request.get_ref().id).await;
        reply(erased.inspect(|_| audit::log(self.desk.tenant(), actor, "ERASE_PLAYER", "", "")))
    }

    async fn get_service_levels(
        &self,
        request: Request<v1::GetServiceLevelsRequest>,
    ) -> Reply<v1::ServiceLevels> {
        reply(self.levels(request.into_inner()).await)
    }
}
