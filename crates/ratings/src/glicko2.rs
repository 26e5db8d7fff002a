//! Glicko-2, with each match as one rating period in which a player meets every other team once.
//! `skillratings` cannot weigh a period's games, so the update is written out here.

use std::f64::consts::PI;

use skillratings::glicko2::{Glicko2Rating, expected_score};

use crate::{
    Rating,
    rating::POINTS_PER_LOGIT,
    team::{Side, others, weight_of_a_pairing},
};

/// Beyond this lead the expectation rounds to 1, and the method divides by zero.
const WIDEST_GAP: f64 = 3_000.0;

/// Results raise no volatility past this. Wins and losses by turns would feed it without end.
const MOST_VOLATILE: f64 = 0.2;

/// Of the search for the new volatility.
const TOLERANCE: f64 = 0.000_001;

pub(crate) fn expected(own: &Side, other: &Side) -> f64 {
    let as_player = |side: &Side| Glicko2Rating::from((side.mean, side.rd, 0.0));
    expected_score(&as_player(own), &as_player(other)).0
}

pub(crate) fn rate(tau: f64, player: Rating, sides: &[Side], own: usize) -> Rating {
    after_period(tau, player, sides, own, weight_of_a_pairing(sides))
}

/// Glickman's steps 3 to 8, with each game counting as `weight` of one.
pub(crate) fn after_period(
    tau: f64,
    player: Rating,
    sides: &[Side],
    own: usize,
    weight: f64,
) -> Rating {
    let side = &sides[own];
    let (mut surprise, mut information) = (0.0, 0.0);
    for other in others(sides, own) {
        // It is the teams' gap, so that teammates share one expectation.
        let lead = (side.mean - other.mean).clamp(-WIDEST_GAP, WIDEST_GAP) / POINTS_PER_LOGIT;
        let trust = (1.0 + 3.0 * (other.rd / POINTS_PER_LOGIT / PI).powi(2)).sqrt().recip();
        let expected = 1.0 / (1.0 + (-trust * lead).exp());
        surprise += weight * trust * (side.against(other).to_chess_points() - expected);
        information += weight * trust.powi(2) * expected * (1.0 - expected);
    }
    let variance = (player.rd / POINTS_PER_LOGIT).powi(2);
    let (leap, noise) = (surprise / information, variance + information.recip());
    let volatility = new_volatility(tau, player.volatility, leap, noise);
    let volatility = volatility.min(MOST_VOLATILE.max(player.volatility));
    let variance = ((variance + volatility.powi(2)).recip() + information).recip();
    Rating {
        rating: player.rating + variance * surprise * POINTS_PER_LOGIT,
        rd: variance.sqrt() * POINTS_PER_LOGIT,
        volatility,
        ..player
    }
}

/// Step 5, by the Illinois method. `leap` is Glickman's Δ, and `noise` his φ² + v.
fn new_volatility(tau: f64, volatility: f64, leap: f64, noise: f64) -> f64 {
    let (old, excess) = (volatility.powi(2).ln(), leap.powi(2) - noise);
    let f = |x: f64| {
        x.exp() * (excess - x.exp()) / (2.0 * (noise + x.exp()).powi(2)) - (x - old) / tau.powi(2)
    };
    let (mut a, mut b) = (old, if excess > 0.0 { excess.ln() } else { old - tau });
    while excess <= 0.0 && f(b) < 0.0 {
        b -= tau;
    }
    let (mut at_a, mut at_b) = (f(a), f(b));
    while (b - a).abs() > TOLERANCE {
        let c = a + (a - b) * at_a / (at_b - at_a);
        let at_c = f(c);
        (a, at_a) = if at_c * at_b <= 0.0 { (b, at_b) } else { (a, at_a / 2.0) };
        (b, at_b) = (c, at_c);
    }
    (a / 2.0).exp()
}
