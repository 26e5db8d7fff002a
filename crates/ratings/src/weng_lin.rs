//! Weng and Lin's Bayesian model, with OpenSkill's constants. A team is the sum of its players.

use std::f64::consts::SQRT_2;

use skillratings::weng_lin::{WengLinConfig, WengLinRating, weng_lin};

use crate::{
    Rating,
    rating::POINTS_PER_LOGIT,
    team::{Side, others},
};

const START_MU: f64 = 25.0;
pub(crate) const START_SIGMA: f64 = START_MU / 3.0;
const BETA: f64 = START_SIGMA / 2.0;
/// Added to sigma before each game, so that it never reaches zero. `skillratings` leaves this out.
const TAU: f64 = START_MU / 300.0;
/// The least share of its variance that a rating keeps through one game.
const KAPPA: f64 = 0.000_1;

/// With this, a gap between settled players means what it means in Elo.
pub(crate) const POINTS_PER_MU: f64 = POINTS_PER_LOGIT / (BETA * SQRT_2);

/// How a result of more than two teams is read. For two they agree.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ranking {
    /// As one race.
    PlackettLuce,
    /// As a game between every two teams, which moves ratings much further.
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
    let mut sum = Update { shift: 0.0, narrowing: 0.0 };
    for other in others(sides, own) {
        // Only the gap counts, and the sums of large teams would overflow the library's `exp`.
        let gap = (mu(other, start) - mu(side, start)).min(100.0 * spread(side, other));
        let opponent = WengLinRating { rating: gap, uncertainty: team_variance(other).sqrt() };
        let (after, _) = weng_lin(&before, &opponent, &side.against(other), &config);
        sum.shift += after.rating;
        sum.narrowing += 1.0 - (after.uncertainty / before.uncertainty).powi(2);
    }
    sum
}

/// `skillratings` has only Bradley-Terry.
fn plackett_luce(start: f64, sides: &[Side], own: usize) -> Update {
    let side = &sides[own];
    let spread = sides.iter().map(|side| team_variance(side) + BETA.powi(2)).sum::<f64>().sqrt();
    let odds = |other: &Side| ((mu(other, start) - mu(side, start)) / spread).exp();
    let tied = sides.iter().filter(|other| other.rank == side.rank).count();

    // Each rank is a heat among the teams not yet placed. The team ran in all down to its own.
    let mut from_last = Vec::from_iter(sides);
    from_last.sort_by_key(|side| std::cmp::Reverse(side.rank));
    let (mut field, mut surprise, mut information) = (0.0, 1.0 / tied as f64, 0.0);
    for heat in from_last.chunk_by(|a, b| a.rank == b.rank) {
        field += heat.iter().copied().map(odds).sum::<f64>();
        if heat[0].rank <= side.rank {
            let chance = 1.0 / field;
            surprise -= chance;
            information += chance * (1.0 - chance);
        }
    }
    let sigma = team_variance(side).sqrt();
    Update {
        shift: surprise * sigma.powi(2) / spread,
        narrowing: information * (sigma / spread).powi(3),
    }
}
