//! The changes that staff make: amendments, adjustments, bans and seasons.

use matchwright_history::{Author, Change, find_match};
use matchwright_model::Time;
use matchwright_proto::v1;
use matchwright_server::{audit, gate::Caller};
use matchwright_store::{Ban, Error as StoreError};
use tonic::{Request, Response, Status};

use crate::{Desk, Error};

impl Desk {
    /// Makes a change in a task, so that it is finished and audited even if its caller leaves.
    pub async fn audited<R, T, F>(
        &self,
        request: Request<R>,
        change: impl FnOnce(Self, R, Author) -> F,
    ) -> Result<Response<T>, Status>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, Error>> + Send + 'static,
    {
        let actor = Caller::of(&request)?.label().into();
        let now = self.store.now().await.map_err(Error::from)?;
        let change =
            tokio::spawn(change(self.clone(), request.into_inner(), Author { actor, now }));
        Ok(Response::new(change.await.map_err(|_| Error::Crashed)??))
    }

    /// Fails only where a repeat could put the event in the list.
    async fn audit<T>(&self, Change { answer, event, earlier }: Change<T>) -> Result<T, Error> {
        let (_turn, shelf) = (self.auditing.lock().await, self.store.shelf());
        let listed = match (event, earlier) {
            (Some(event), _) => audit::try_record(shelf, &self.tenant, event).await,
            (None, Some(earlier)) => audit::restore(shelf, earlier).await,
            (None, None) => Ok(()),
        };
        match listed {
            Err(cause @ (StoreError::Unavailable(_) | StoreError::Full)) => {
                Err(Error::Unlisted(cause))
            }
            _ => Ok(answer),
        }
    }

    fn forget(&self, player: &str) {
        self.rater.iter().for_each(|rater| rater.forget(player));
    }

    pub async fn amend(
        self,
        request: v1::AmendResultRequest,
        by: Author,
    ) -> Result<v1::MatchResult, Error> {
        let game = find_match(&self.store, &self.database, &request.id.as_str().into()).await?.game;
        let queue = self.catalog.queue(&game.queue).await;
        let amended = self.database.amend(&game, queue, &request, &by).await?;
        game.teams.iter().flat_map(|team| &team.players).for_each(|it| self.forget(&it.id));
        self.audit(amended).await
    }

    pub async fn adjust(
        self,
        request: v1::AdjustRatingRequest,
        by: Author,
    ) -> Result<v1::Rating, Error> {
        let newcomer = self.find_config(&request.ladder).await?.map(|it| it.model.newcomer());
        let adjusted = self.database.adjust(&request, newcomer, &by).await?;
        self.forget(&request.player);
        self.audit(adjusted).await?;
        let v1::AdjustRatingRequest { ladder, player, .. } = request;
        self.rating(v1::GetRatingRequest { ladder, player, min_games: 0 }).await
    }

    pub async fn season(
        self,
        request: v1::StartSeasonRequest,
        by: Author,
    ) -> Result<v1::StartSeasonResponse, Error> {
        let config = match self.find_config(&request.ladder).await? {
            None => self.find_config(&request.from).await?,
            found => found,
        };
        let started = self.database.start_season(&request, config.map(|it| it.model), &by).await?;
        self.audit(started).await
    }

    pub async fn ban(self, request: v1::BanPlayerRequest, by: Author) -> Result<v1::Ban, Error> {
        self.enforce(self.database.ban(&request, &by).await?, by.now).await
    }

    pub async fn unban(self, request: v1::LiftBanRequest, by: Author) -> Result<v1::Ban, Error> {
        self.enforce(self.database.lift_ban(&request, &by).await?, by.now).await
    }

    /// A repeat tells the store too, which may have been away the first time.
    async fn enforce(&self, change: Change<v1::Ban>, now: Time) -> Result<v1::Ban, Error> {
        let ban = &change.answer;
        let [decided, ends] = [ban.start_time, ban.end_time].map(|it| it.map_or(now, Time::from));
        let ban = Ban { player: ban.player.as_str().into(), decided, ends };
        let enforced = self.store.ban_players(vec![ban]).await;
        let ban = self.audit(change).await;
        enforced?;
        ban
    }
}
