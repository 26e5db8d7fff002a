//! A queue's rating settings as a match carries them, so that no later change to the queue
//! decides how its result counts.

use matchwright_proto::v1;
use matchwright_ratings::{KFactor, Method, Model, Ranking};

use super::{QueueConfig, RatingConfig};

const UNRATED: &str = "none";
const PLACKETT_LUCE: &str = "plackett-luce";
const BRADLEY_TERRY: &str = "bradley-terry";

impl QueueConfig {
    /// What a match carries that moves no rating, whatever its queue.
    pub fn unrated() -> v1::MatchRating {
        v1::MatchRating { model: UNRATED.into(), ..Default::default() }
    }

    /// For the matches that it makes now.
    pub fn match_rating(&self) -> v1::MatchRating {
        let Some(config) = &self.rating else { return Self::unrated() };
        let common = v1::MatchRating {
            model: config.model.name().into(),
            ladder: config.ladder.clone(),
            roles: config.roles.clone(),
            attribute: self.rating_attribute().into(),
            start: config.model.start,
            start_rd: config.model.start_rd,
            by_sides: config.model.by_sides,
            idle_period: config.idle_period.and_then(|period| period.try_into().ok()),
            ..Default::default()
        };
        match config.model.method {
            Method::Elo(k) => v1::MatchRating {
                usual_k: k.usual,
                newcomer_k: k.newcomer,
                newcomer_games: k.newcomer_games,
                top_k: k.top,
                top_rating: k.top_rating,
                ..common
            },
            Method::Glicko2 { tau } => v1::MatchRating { tau, ..common },
            Method::WengLin(ranking) => {
                let is_race = ranking == Ranking::PlackettLuce;
                let ranking = if is_race { PLACKETT_LUCE } else { BRADLEY_TERRY };
                v1::MatchRating { ranking: ranking.into(), ..common }
            }
        }
    }
}

impl RatingConfig {
    /// How a match is rated, if it is. One that does not say, or names a model that only a later
    /// version knows, goes by its `queue` as that is now.
    pub fn of_match(game: &v1::Match, queue: Option<&QueueConfig>) -> Option<Self> {
        match &game.rating {
            Some(carried) if carried.model == UNRATED => None,
            carried => carried.as_ref().and_then(Self::carried).or_else(|| queue?.rating.clone()),
        }
    }

    fn carried(carried: &v1::MatchRating) -> Option<Self> {
        let method = match Model::named(&carried.model)?.method {
            Method::Elo(_) => Method::Elo(KFactor {
                usual: carried.usual_k,
                newcomer: carried.newcomer_k,
                newcomer_games: carried.newcomer_games,
                top: carried.top_k,
                top_rating: carried.top_rating,
            }),
            Method::Glicko2 { .. } => Method::Glicko2 { tau: carried.tau },
            Method::WengLin(_) if carried.ranking == PLACKETT_LUCE => {
                Method::WengLin(Ranking::PlackettLuce)
            }
            Method::WengLin(_) => Method::WengLin(Ranking::BradleyTerry),
        };
        Some(Self {
            model: Model {
                method,
                start: carried.start,
                start_rd: carried.start_rd,
                by_sides: carried.by_sides,
            },
            ladder: carried.ladder.clone(),
            roles: carried.roles.clone(),
            idle_period: carried.idle_period.and_then(|period| period.try_into().ok()),
            // These two concern only tickets.
            recent_matches: 0,
            needs_database: false,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn queue(rating: &str) -> QueueConfig {
        let definition = format!("rating = {{ {rating}, recent_matches = 0 }}");
        QueueConfig::from_definition("duel", &definition, None).unwrap()
    }

    #[test]
    fn each_side_has_a_ladder_unless_the_queue_says_otherwise() {
        let hunt = |function: &str, rating: &str| {
            let definition = format!(
                "function = '{function}'
                 params.sides = [{{ name = 'hunter', size = 1 }}, {{ name = 'prey', size = 4 }}]
                 rating = {{ model = 'weng-lin', recent_matches = 0, {rating} }}"
            );
            QueueConfig::from_definition("hunt", &definition, None)
        };
        let ladders = |queue: &QueueConfig| {
            Vec::from_iter(queue.rating_scheme().unwrap().ladders()).join(" ")
        };
        let usual = hunt("teams", "start = 0").unwrap();
        assert_eq!(ladders(&usual), "hunt hunt.hunter hunt.prey");
        let game = v1::Match { rating: Some(usual.match_rating()), ..Default::default() };
        assert!(RatingConfig::of_match(&game, None).unwrap().model.by_sides);

        assert_eq!(ladders(&hunt("teams", "roles = []").unwrap()), "hunt");
        assert_eq!(ladders(&hunt("own", "start = 0").unwrap()), "hunt");
        let refusal = hunt("teams", "roles = ['huntr']").unwrap_err().to_string();
        assert!(refusal.contains("not one of params.sides; the nearest is hunter"), "{refusal}");
    }

    #[test]
    fn a_match_keeps_every_setting_whatever_becomes_of_its_queue() {
        let later = queue("model = 'elo', ladder = 'other'");
        for settings in [
            "model = 'none'",
            "model = 'elo', usual_k = 1, newcomer_k = 2, newcomer_games = 3, top_k = 4, top_rating = 5",
            "model = 'glicko2', tau = 0.3, ladder = 'cup', roles = ['tank'], idle_period = '7d'",
            "model = 'weng-lin', start = 0, start_rd = 90",
            "model = 'weng-lin', ranking = 'plackett-luce'",
            "model = 'weng-lin', ranking = 'bradley-terry'",
        ] {
            let made_by = queue(settings);
            let game = v1::Match { rating: Some(made_by.match_rating()), ..Default::default() };
            for now in [None, Some(&later)] {
                assert_eq!(RatingConfig::of_match(&game, now), made_by.rating);
            }
        }
        assert_eq!(RatingConfig::of_match(&v1::Match::default(), Some(&later)), later.rating);
    }
}
