//! Elo, team mean against team mean. A match of many teams is one game, scored against each of
//! the others in equal parts, so that it moves a rating no further than a duel does.

use skillratings::elo::{EloRating, expected_score};

use crate::{
    Rating,
    rating::narrowed,
    team::{Side, others},
};

/// The most that one game moves a rating.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct KFactor {
    pub usual: f64,
    /// For a player with fewer than `newcomer_games`.
    pub newcomer: f64,
    pub newcomer_games: u32,
    /// For any other player from `top_rating` up.
    pub top: f64,
    pub top_rating: f64,
}

impl KFactor {
    pub fn fixed(k: f64) -> Self {
        Self { usual: k, newcomer: k, top: k, ..Self::default() }
    }

    fn of(&self, player: &Rating) -> f64 {
        if player.games < self.newcomer_games {
            self.newcomer
        } else if player.rating >= self.top_rating {
            self.top
        } else {
            self.usual
        }
    }
}

impl Default for KFactor {
    fn default() -> Self {
        Self { usual: 20.0, newcomer: 40.0, newcomer_games: 30, top: 10.0, top_rating: 2400.0 }
    }
}

pub(crate) fn expected(own: &Side, other: &Side) -> f64 {
    expected_score(&EloRating { rating: own.mean }, &EloRating { rating: other.mean }).0
}

pub(crate) fn rate(k: &KFactor, player: Rating, sides: &[Side], own: usize) -> Rating {
    let side = &sides[own];
    let surprise = |other| side.against(other).to_chess_points() - expected(side, other);
    let surprise = others(sides, own).map(surprise).sum::<f64>() / (sides.len() - 1) as f64;
    Rating {
        rating: player.rating + k.of(&player) * surprise,
        rd: narrowed(player.rd, 1.0),
        ..player
    }
}
