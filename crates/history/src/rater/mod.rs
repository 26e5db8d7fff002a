//! Ratings on their way into tickets, and back from results.

mod backgrounds;
mod cache;
mod tickets;

use std::{sync::Arc, time::Duration};

use matchwright_config::QueueConfig;
use matchwright_model::{Id, Reader};
use matchwright_proto::v1;
use matchwright_store::Store;
use tokio_util::sync::CancellationToken;

use self::{backgrounds::Inquiries, cache::RatingCache};
use crate::{
    Database, Error, FoundMatch, PlayedMatch, Report, Results, StoreClock,
    leaderboards::keep_ranking, native_match,
};

/// How often the cache is checked for ratings that have grown too old.
const AGEING: Duration = Duration::from_mins(10);

/// One tenant's rater. Clones share it.
#[derive(Clone)]
pub struct Rater {
    store: Store,
    database: Database,
    results: Results,
    inquiries: Inquiries,
    clock: StoreClock,
    cache: Arc<RatingCache>,
}

impl Rater {
    pub fn start(
        store: Store,
        database: Database,
        clock: StoreClock,
        shutdown: CancellationToken,
    ) -> Self {
        tokio::spawn(shutdown.clone().run_until_cancelled_owned(keep_ranking(database.clone())));
        let results = Results::start(database.clone());
        let inquiries = Inquiries::start(database.clone(), clock.clone());
        let rater = Self { store, database, results, inquiries, clock, cache: Arc::default() };
        let cache = rater.cache.clone();
        tokio::spawn(shutdown.run_until_cancelled_owned(async move {
            loop {
                tokio::time::sleep(AGEING).await;
                cache.forget_old();
            }
        }));
        rater
    }

    /// Gives a match its result, or voids it, and moves its players' ratings.
    pub async fn end_match(
        &self,
        FoundMatch { mut game, body }: FoundMatch,
        queue: Option<Arc<QueueConfig>>,
        report: Report,
    ) -> Result<v1::MatchResult, Error> {
        report.check(&game)?;
        // From here nobody can join, so the roster that is rated is the last.
        let finished = self.store.finish_match(Id::from(game.id.as_str())).await?;
        if let Some(last) = finished.filter(|last| Some(&last.body) != body.as_ref()) {
            game = native_match(last, Reader::GameServer)?;
        }
        let played = PlayedMatch::new(game, queue);
        let result = self.results.settle(played, report, self.clock.now()).await?;
        for change in &result.changes {
            self.cache.put(&change.player, &change.ladder, (change.after(), change.rd()));
        }
        Ok(result)
    }

    pub async fn import(
        &self,
        request: &v1::ImportRatingsRequest,
    ) -> Result<v1::ImportRatingsResponse, Error> {
        let imported = self.database.import(request, self.clock.now()).await;
        // What was last seen of them may be wrong now, even if the answer was lost.
        request.ratings.iter().for_each(|rating| self.forget(&rating.player));
        imported
    }

    /// Drops what this process has cached of a player.
    pub fn forget(&self, player: &str) {
        self.cache.forget(player);
    }
}
