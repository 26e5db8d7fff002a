//! The calls of `matchwright.v1.History`.

use matchwright_config::RatingConfig;
use matchwright_history::{PlayedMatch, Report, Standing, check_player, scrub};
use matchwright_model::{Id, Invalid, Reader, Time};
use matchwright_proto::v1::{self, history_server};
use matchwright_server::{OrStatus, erasure, unreadable};
use matchwright_store::MatchRecord;
use prost::Message;
use tonic::{Request, Response, Status};

use super::{History, status};
use crate::{tokens::admit_to_match, views};

/// How often an erasure reads a roster again because someone joined or left meanwhile.
const ERASE_ATTEMPTS: usize = 16;

type Reply<T> = Result<Response<T>, Status>;

fn whole(stored: Option<MatchRecord>) -> Result<Option<v1::Match>, Status> {
    stored.map(|stored| views::native_match(stored, Reader::GameServer)).transpose()
}

fn no_match(id: &str) -> Status {
    Status::not_found(format!(
        "there is no match {}; one exists from its assignment for history.retention.matches",
        Invalid::quote(id)
    ))
}

impl History {
    async fn find_match(&self, id: &Id) -> Result<v1::Match, Status> {
        match whole(self.store.assigned_match(id.clone()).await.or_status()?)? {
            Some(game) => Ok(game),
            None => self.past_match(id).await?.ok_or_else(|| no_match(id)),
        }
    }

    async fn end_match(&self, id: Id, report: Report) -> Reply<v1::MatchResult> {
        let game = self.find_match(&id).await?;
        report.check(&game).or_status()?;
        // From here nobody can join, so the roster that is rated is the last.
        let (finished, now) = tokio::join!(self.store.finish_match(id), self.store.now());
        let game = whole(finished.or_status()?)?.unwrap_or(game);
        let queue = self.catalog.queue(&game.queue).await;
        let played = PlayedMatch::new(game, queue);
        let result =
            self.database.settle(played, &report, now.or_status()?).await.map_err(status)?;
        for change in &result.changes {
            self.remembered.put(&change.player, &change.ladder, (change.after(), change.rd()));
        }
        Ok(Response::new(result))
    }

    /// That of the first queue by name, where several share the ladder.
    fn config_of(&self, ladder: &str) -> Option<RatingConfig> {
        let queues = self.catalog.queues();
        let mut rated = queues.iter().filter_map(|(_, queue)| queue.rating.as_ref());
        rated.find(|config| config.has_ladder(ladder)).cloned()
    }

    async fn erase_from_roster(&self, id: Id, player: &str) -> Result<(), Status> {
        for _ in 0..ERASE_ATTEMPTS {
            let Some(stored) = self.store.assigned_match(id.clone()).await.or_status()? else {
                return Ok(());
            };
            let mut game = v1::Match::decode(stored.body).map_err(unreadable)?;
            scrub(&mut game, player);
            let roster = game.encode_to_vec().into();
            let done =
                self.store.erase_from_match(id.clone(), stored.revision, roster, player.into());
            if done.await.or_status()? {
                return Ok(());
            }
        }
        Err(Status::aborted(format!("the roster of match {id} keeps changing; try again")))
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
        self.end_match(id.into(), Report::Result { ranks, players }).await
    }

    async fn void_match(&self, request: Request<v1::VoidMatchRequest>) -> Reply<v1::MatchResult> {
        admit_to_match(&request, &request.get_ref().id)?;
        let v1::VoidMatchRequest { id, reason } = request.into_inner();
        self.end_match(id.into(), Report::Void { reason }).await
    }

    async fn get_result(&self, request: Request<v1::GetResultRequest>) -> Reply<v1::MatchResult> {
        admit_to_match(&request, &request.get_ref().id)?;
        let id = Id::from(request.into_inner().id);
        if let Some(result) = self.database.result(&id).await.map_err(status)? {
            return Ok(Response::new(result));
        }
        self.find_match(&id).await?;
        Err(Status::not_found(format!("match {id} has no result yet")))
    }

    async fn get_rating(&self, request: Request<v1::GetRatingRequest>) -> Reply<v1::Rating> {
        let v1::GetRatingRequest { ladder, player } = request.into_inner();
        check_player("player", &player).or_status()?;
        let standings = self.database.standings(&[&player]).await.map_err(status)?;
        let stored = standings.into_iter().find(|standing| standing.ladder == ladder);
        if stored.is_none() && self.config_of(&ladder).is_none() {
            // Only the store can say that no queue uses the ladder.
            self.catalog.applied().refresh().await.or_status()?;
        }
        Ok(Response::new(match (stored, self.config_of(&ladder)) {
            (Some(stored), None) => stored.into(),
            (Some(stored), Some(config)) => {
                Standing { rating: stored.at(self.clock.now(), &config), ..stored }.into()
            }
            (None, Some(config)) => {
                let (rating, update_time) = (config.model.newcomer(), Time::default());
                let newcomer = Standing { player, ladder, rating, update_time };
                v1::Rating { update_time: None, ..newcomer.into() }
            }
            (None, None) => {
                let [ladder, player] = [&ladder, &player].map(|name| Invalid::quote(name));
                return Err(Status::not_found(format!(
                    "{player} has no rating on the ladder {ladder}, and no queue uses that ladder; \
                     a queue gets one with queues.NAME.rating.model"
                )));
            }
        }))
    }

    async fn import_ratings(
        &self,
        request: Request<v1::ImportRatingsRequest>,
    ) -> Reply<v1::ImportRatingsResponse> {
        self.check_room()?;
        let imported = self.database.import(request.get_ref(), self.clock.now()).await;
        // What was last seen of them may be wrong now, even if the answer was lost.
        request.get_ref().ratings.iter().for_each(|it| self.remembered.forget(&it.player));
        imported.map(Response::new).map_err(status)
    }

    async fn get_player_history(
        &self,
        request: Request<v1::GetPlayerHistoryRequest>,
    ) -> Reply<v1::PlayerHistory> {
        self.database.player_history(request.get_ref()).await.map(Response::new).map_err(status)
    }

    async fn get_ticket_trail(
        &self,
        request: Request<v1::GetTicketTrailRequest>,
    ) -> Reply<v1::TicketTrail> {
        let id = request.into_inner().id;
        self.database.trail(&id).await.map_err(status)?.map(Response::new).ok_or_else(|| {
            Status::not_found(format!(
                "there is no trail of ticket {}; one begins about a second after its ticket, and \
                 is kept for history.retention.tickets",
                Invalid::quote(&id)
            ))
        })
    }

    /// The database comes last, because a repeat needs it to find the player's matches.
    async fn erase_player(
        &self,
        request: Request<v1::ErasePlayerRequest>,
    ) -> Reply<v1::ErasePlayerResponse> {
        let player = request.into_inner().id;
        check_player("id", &player).or_status()?;
        // A match is kept from its assignment, which may be long after it was made.
        let kept = 2 * self.match_retention.as_micros() as i64;
        let since = Time::from_micros(self.clock.now().micros() - kept);
        let recorded = self.database.matches_since(&player, since).await.map_err(status)?;
        let latest = self.store.player(player.as_str().into()).await.or_status()?.latest_match;
        for id in recorded.into_iter().map(Id::from).chain(latest.map(|latest| latest.id)) {
            self.erase_from_roster(id, &player).await?;
        }
        self.store.forget_player(player.as_str().into()).await.or_status()?;

        let now = self.store.now().await.or_status()?;
        let turn = self.erasing.lock().await;
        erasure::erase(self.store.shelf(), &self.recordings, &player, now).await.or_status()?;
        drop(turn);
        let erased = self.database.erase(&player, now).await.map_err(status)?;
        self.remembered.forget(&player);
        Ok(Response::new(erased))
    }

    async fn get_service_levels(
        &self,
        request: Request<v1::GetServiceLevelsRequest>,
    ) -> Reply<v1::ServiceLevels> {
        let queue = &request.get_ref().queue;
        let levels = self.database.service_levels(request.get_ref(), self.clock.now()).await;
        let levels = levels.map_err(status)?;
        if !queue.is_empty()
            && levels.queues.is_empty()
            && self.catalog.find(queue).await.or_status()?.is_none()
        {
            return Err(Status::not_found(format!("there is no queue {}", Invalid::quote(queue))));
        }
        Ok(Response::new(levels))
    }
}
