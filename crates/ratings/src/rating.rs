use std::ops::RangeInclusive;

/// The points in one unit of the logistic curve: 400 / ln 10.
pub(crate) const POINTS_PER_LOGIT: f64 = 173.7178;

/// The RD of someone of whom nothing is known.
pub(crate) const WIDEST_RD: f64 = 350.0;

/// The RD below which counting games alone does not go, since skill drifts.
const SETTLED_RD: f64 = 50.0;

/// A player's standing on a ladder.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rating {
    /// In Elo-scale points: a lead of 400 wins ten games in eleven.
    pub rating: f64,
    /// The standard deviation of `rating`.
    pub rd: f64,
    /// How erratic the player is. Only Glicko-2 changes it.
    pub volatility: f64,
    pub games: u32,
}

impl Rating {
    /// The values that may come from outside. Within them the models stay finite.
    pub const RATINGS: RangeInclusive<f64> = -100_000.0..=100_000.0;
    pub const RDS: RangeInclusive<f64> = 0.0..=1_000.0;
    pub const VOLATILITIES: RangeInclusive<f64> = 0.000_1..=1.0;

    /// A rating from elsewhere, with the RD that so many games would have left.
    pub fn after_games(rating: f64, games: u32) -> Self {
        Self { rating, rd: narrowed(WIDEST_RD, games.into()), volatility: 0.06, games }
    }

    /// The rating after some periods without a game, which widen its RD as in Glicko-2.
    #[must_use]
    pub fn after_idling(self, periods: f64) -> Self {
        let drift = self.volatility * POINTS_PER_LOGIT * periods.sqrt();
        Self { rd: self.rd.hypot(drift).min(WIDEST_RD.max(self.rd)), ..self }
    }
}

/// What Glicko's RD would become over `games` even games: each is worth about as much as all
/// that was known of a newcomer.
pub(crate) fn narrowed(rd: f64, games: f64) -> f64 {
    (rd / (1.0 + games * (rd / WIDEST_RD).powi(2)).sqrt()).max(SETTLED_RD.min(rd))
}
