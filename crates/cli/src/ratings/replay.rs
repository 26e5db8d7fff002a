//! Rates past matches one after another, and scores each prediction before learning from it.

use std::collections::HashMap;

use matchwright_files::PastResult;
use matchwright_model::Time;
use matchwright_ratings::{Model, Rating, Team};
use matchwright_wording::counted;

/// How well the model predicted the matches that were scored.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Quality {
    pub(super) matches: usize,
    /// Those in which one team alone came first.
    pub(super) decisive: usize,
    won_by_the_first: usize,
    /// How many winners were predicted, if the first of several equal favourites counts as the pick.
    picked_in_order: usize,
    /// How many would be predicted on average, if the pick among equal favourites were random.
    picked_by_lot: f64,
    squared_errors: f64,
}

impl Quality {
    pub(super) fn mean_squared_error(&self) -> Option<f64> {
        (self.matches > 0).then(|| self.squared_errors / self.matches as f64)
    }

    /// Equal chances go to the first team, unless the file always lists the winner first.
    pub(super) fn winners_picked(&self) -> Option<f64> {
        let is_telling = self.won_by_the_first == self.decisive;
        let picked = if is_telling { self.picked_by_lot } else { self.picked_in_order as f64 };
        (self.decisive > 0).then(|| picked / self.decisive as f64)
    }

    pub(super) fn in_words(&self) -> String {
        let Some(error) = self.mean_squared_error() else {
            return "No match was scored.".into();
        };
        let scored = counted(self.matches, "prediction", "predictions");
        let picked = self.winners_picked().map(|share| {
            let decisive = counted(self.decisive, "match", "matches");
            format!("; picked the winner in {:.2}% of the {decisive} that had one", 100.0 * share)
        });
        format!("Scored {scored}: mean squared error {error:.5}{}.", picked.unwrap_or_default())
    }

    fn score(&mut self, teams: &[Team], chances: &[f64]) {
        let best = teams.iter().map(|team| team.rank).min();
        let is_first = |team: &Team| Some(team.rank) == best;
        let winners = teams.iter().filter(|team| is_first(team)).count();
        let share = |team| f64::from(u8::from(is_first(team))) / winners as f64;
        let errors = teams.iter().zip(chances).map(|(team, chance)| (chance - share(team)).powi(2));
        // Two teams have the same error, which counts once.
        self.squared_errors += errors.sum::<f64>() / 2.0;
        self.matches += 1;
        if winners == 1 {
            let most = chances.iter().copied().fold(0.0, f64::max);
            let favourites = teams.iter().zip(chances).filter(|(_, chance)| **chance == most);
            let won = Vec::from_iter(favourites.map(|(team, _)| is_first(team)));
            self.decisive += 1;
            self.won_by_the_first += usize::from(teams.first().is_some_and(is_first));
            self.picked_in_order += usize::from(won.first() == Some(&true));
            if won.contains(&true) {
                self.picked_by_lot += 1.0 / won.len() as f64;
            }
        }
    }
}

/// Updates `ratings` by each result. A player who is not in it starts as a newcomer.
pub(super) fn replay(
    model: &Model,
    results: &[PastResult],
    score_from: Option<Time>,
    ratings: &mut HashMap<String, Rating>,
) -> Quality {
    let mut quality = Quality::default();
    for result in results {
        let rating = |player| ratings.get(player).copied().unwrap_or(model.newcomer());
        let teams = result.teams.iter().map(|(rank, ids)| Team::new(*rank, ids.iter().map(rating)));
        let teams = Vec::from_iter(teams);
        if result.time >= score_from {
            quality.score(&teams, &model.chances(&teams));
        }
        let players = result.teams.iter().flat_map(|(_, players)| players).cloned();
        ratings.extend(players.zip(model.rate(&teams).concat()));
    }
    quality
}
