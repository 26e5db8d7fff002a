//! Ratings and leaderboards, as the queues see them.

use std::collections::BTreeSet;

use matchwright_config::RatingConfig;
use matchwright_history::{Standing, check_player};
use matchwright_model::Time;
use matchwright_proto::v1;

use crate::{Desk, Error};

impl Desk {
    pub async fn rating(&self, request: v1::GetRatingRequest) -> Result<v1::Rating, Error> {
        let v1::GetRatingRequest { ladder, player, min_games } = request;
        check_player("player", &player)?;
        let standings = self.database.standings(&[&player]).await?;
        let Some(mut stored) = standings.into_iter().find(|it| it.ladder == ladder) else {
            let Some(config) = self.find_config(&ladder).await? else {
                return Err(Error::NoLadder { player, ladder });
            };
            let (rating, update_time) = (config.model.newcomer(), Time::default());
            let newcomer = Standing { player, ladder, rating, update_time };
            return Ok(v1::Rating { update_time: None, ..newcomer.into() });
        };
        if let Some(config) = self.known_config(&ladder) {
            stored.rating = stored.at(self.clock.now(), &config);
        }
        let rating = v1::Rating::from(stored);
        Ok(v1::Rating { rank: self.database.rank(&rating, min_games).await?, ..rating })
    }

    pub async fn leaderboard(
        &self,
        request: v1::ListRatingsRequest,
    ) -> Result<v1::Leaderboard, Error> {
        if let Some(page) = self.database.leaderboard(&request).await? {
            return Ok(page);
        }
        match self.find_config(&request.ladder).await? {
            Some(_) => Ok(v1::Leaderboard { players: Some(0), ..Default::default() }),
            None => Err(Error::UnknownLadder(request.ladder)),
        }
    }

    /// Those that queues use, and then those that only have players, such as past seasons'.
    pub async fn ladders(&self) -> Result<Vec<String>, Error> {
        self.catalog.applied().refresh().await?;
        let mut used = BTreeSet::new();
        for config in self.catalog.queues().iter().filter_map(|(_, queue)| queue.rating.as_ref()) {
            used.insert(config.ladder.clone());
            used.extend(config.roles.iter().map(|role| config.ladder_for(Some(role))));
        }
        let mut others = self.database.ladders().await?;
        others.retain(|ladder| !used.contains(ladder));
        Ok(used.into_iter().chain(others).collect())
    }

    /// Only the store can say that no queue uses the ladder.
    pub(crate) async fn find_config(&self, ladder: &str) -> Result<Option<RatingConfig>, Error> {
        if self.known_config(ladder).is_none() {
            self.catalog.applied().refresh().await?;
        }
        Ok(self.known_config(ladder))
    }

    /// That of the first queue by name, where several share the ladder.
    fn known_config(&self, ladder: &str) -> Option<RatingConfig> {
        let queues = self.catalog.queues();
        let mut rated = queues.iter().filter_map(|(_, queue)| queue.rating.as_ref());
        rated.find(|config| config.has_ladder(ladder)).cloned()
    }
}
