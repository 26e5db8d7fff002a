//! Weng and Lin's Bayesian model, with OpenSkill's constants. A team is the sum of its players.

use std::{cmp::Ordering, f64::consts::SQRT_2};

use skillratings::weng_lin::{WengLinConfig, WengLinRating, weng_lin};

use crate::{
    Rating,
    rating::POINTS_PER_LOGIT,
    team::{Side, others, weight_of_a_pairing},
};

const START_MU: f64 = 25.0;
pub(crate) const START_SIGMA: f64 = START_MU / 3.0;
const BETA: f64 = START_SIGMA / 2.0;
/// Added to sigma before each game, so that it never reaches zero. `skillratings` leaves this out.
const TAU: f64 = START_MU / 300.0;
/// The least share of its variance that a rating keeps through one game.
const KAPPA: f64 = 0.000_1;

/// The most heats that one race counts as lost. A favourite who comes last would else lose one
/// for every other team.
const MOST_HEATS_LOST: f64 = 6.0;

/// With this, a gap between settled players means what it means in Elo.
pub(crate) const POINTS_PER_MU: f64 = POINTS_PER_LOGIT / (BETA * SQRT_2);

/// How a result of more than two teams is read. For two they agree.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ranking {
    /// As one race, in which last place says more of a team than first.
    PlackettLuce,
    /// As a game between every two teams.
    BradleyTerry,
}

/// What a result does to a team: a shift of its mu, and the share of its variance that it loses.
struct Update {
    shift: f64,
    narrowing: f64,
}

/// `start` is the rating that stands for a newcomer's mu.
fn mu(side: &Side, start: f64) -> f64 {
    side.size * (START_MU + (side.mean - start) / POINTS_PER_MU)
}

fn variance(rd: f64) -> f64 {
    (rd / POINTS_PER_MU).powi(2) + TAU.powi(2)
}

fn team_variance(side: &Side) -> f64 {
    side.size * variance(side.rd)
}

/// The spread of the difference between two teams' performances.
fn spread(own: &Side, other: &Side) -> f64 {
    (team_variance(own) + team_variance(other) + 2.0 * BETA.powi(2)).sqrt()
}

pub(crate) fn expected(start: f64, own: &Side, other: &Side) -> f64 {
    1.0 / (1.0 + ((mu(other, start) - mu(own, start)) / spread(own, other)).exp())
}

pub(crate) fn rate(
    ranking: Ranking,
    start: f64,
    player: Rating,
    sides: &[Side],
    own: usize,
) -> Rating {
    let update = match ranking {
        Ranking::PlackettLuce if sides.len() > 2 => plackett_luce(start, sides, own),
        _ => bradley_terry(start, sides, own),
    };
    // The less that is known of a player, the more of the team's change is theirs.
    let share = (variance(player.rd) / team_variance(&sides[own])).min(1.0);
    let kept = (1.0 - share * update.narrowing).max(KAPPA);
    Rating {
        rating: player.rating + share * update.shift * POINTS_PER_MU,
        rd: (variance(player.rd) * kept).sqrt() * POINTS_PER_MU,
        ..player
    }
}

fn bradley_terry(start: f64, sides: &[Side], own: usize) -> Update {
    let side = &sides[own];
    let config = WengLinConfig { beta: BETA, uncertainty_tolerance: KAPPA };
    let before = WengLinRating { rating: 0.0, uncertainty: team_variance(side).sqrt() };
    let weight = weight_of_a_pairing(sides);
    let mut sum = Update { shift: 0.0, narrowing: 0.0 };
    for other in others(sides, own) {
        // Only the gap counts, and the sums of large teams would overflow the library's `exp`.
        let gap = (mu(other, start) - mu(side, start)).min(100.0 * spread(side, other));
        let opponent = WengLinRating { rating: gap, uncertainty: team_variance(other).sqrt() };
        let (after, _) = weng_lin(&before, &opponent, &side.against(other), &config);
        sum.shift += weight * after.rating;
        sum.narrowing += weight * (1.0 - (after.uncertainty / before.uncertainty).powi(2));
    }
    sum
}

/// `skillratings` has only Bradley-Terry. This is not OpenSkill's either, whose spread grows with
/// the number of teams and stretches the scale, and whose teams split the gain of a shared place.
fn plackett_luce(start: f64, sides: &[Side], own: usize) -> Update {
    let (side, teams) = (&sides[own], sides.len() as f64);
    let mean_variance = sides.iter().map(team_variance).sum::<f64>() / teams;
    let spread = (2.0 * (mean_variance + BETA.powi(2))).sqrt();
    let odds = |other: &Side| ((mu(other, start) - mu(side, start)) / spread).min(100.0).exp();

    // Each place is a heat among the teams not yet placed. The team ran in all down to its own,
    // and won one. Teams that share a rank leave the field bit by bit together (Efron's rule).
    let mut from_last = Vec::from_iter(sides);
    from_last.sort_by_key(|side| std::cmp::Reverse(side.rank));
    let (mut behind, mut expected_wins) = (0.0, 0.0);
    for tied in from_last.chunk_by(|a, b| a.rank == b.rank) {
        let together: f64 = tied.iter().copied().map(odds).sum();
        for running in (1..=tied.len()).map(|left| left as f64 / tied.len() as f64) {
            expected_wins += match tied[0].rank.cmp(&side.rank) {
                Ordering::Less => 1.0 / (behind + running * together),
                Ordering::Equal => running / (behind + running * together),
                Ordering::Greater => 0.0,
            };
        }
        behind += together;
    }
    // What a race tells of one of its teams on average, of which a duel tells a quarter.
    let information = 1.0 - (1..=sides.len()).map(|n| 1.0 / n as f64).sum::<f64>() / teams;
    let doubt = team_variance(side) / spread.powi(2);
    // The step was made for duels, and would overshoot with more to go on.
    let step = doubt * spread / (1.0 + doubt * (information - 0.25));
    Update {
        shift: step * (1.0 - expected_wins.min(MOST_HEATS_LOST)),
        narrowing: information * doubt.powf(1.5) / (1.0 + doubt * (information - 0.25)),
    }
}
