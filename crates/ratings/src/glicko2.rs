//! Glicko-2, with each match as one rating period in which a player meets every other team once.

use skillratings::glicko2::{Glicko2Config, Glicko2Rating, expected_score, glicko2_rating_period};

use crate::{
    Rating,
    team::{Side, others},
};

/// Beyond this lead the expectation rounds to 1, and the method divides by zero.
const WIDEST_GAP: f64 = 3_000.0;

pub(crate) fn expected(own: &Side, other: &Side) -> f64 {
    let as_player = |side: &Side| Glicko2Rating::from((side.mean, side.rd, 0.0));
    expected_score(&as_player(own), &as_player(other)).0
}

pub(crate) fn rate(tau: f64, player: Rating, sides: &[Side], own: usize) -> Rating {
    let side = &sides[own];
    // The opponent stands as far from the player as their teams stand apart, so that teammates
    // share one expectation.
    let game = |other: &Side| {
        let gap = (other.mean - side.mean).clamp(-WIDEST_GAP, WIDEST_GAP);
        (Glicko2Rating::from((player.rating + gap, other.rd, 0.0)), side.against(other))
    };
    let after = glicko2_rating_period(
        &Glicko2Rating::from((player.rating, player.rd, player.volatility)),
        &Vec::from_iter(others(sides, own).map(game)),
        &Glicko2Config { tau, ..Glicko2Config::new() },
    );
    Rating { rating: after.rating, rd: after.deviation, volatility: after.volatility, ..player }
}
