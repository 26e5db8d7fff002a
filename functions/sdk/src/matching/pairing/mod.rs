//! The best set of pairs, without building the graph of all of them.
//!
//! The matcher starts with each entrant's few best partners. Its duals then show which of the
//! other pairs could improve the result; those are added, until none is left.

mod graph;
#[cfg(test)]
mod tests;

use graph::Graph;

use super::blossom::Matcher;

/// Weights are whole multiples of this fraction of a point.
const UNITS_PER_POINT: f64 = (1 << 20) as f64;
/// Keeps sums of a few weights inside an `i64`.
const MAX_POINTS: f64 = 1e10;
/// A loss that no pair can make up for.
const NEVER: i64 = i64::MAX / 4;
/// The fuel for ruling out one pair or block, and for one of the matcher's steps, as measured.
const CHECK_FUEL: u64 = 110;
const STEP_FUEL: u64 = 260;

/// One side of a possible pair. All of its numbers are in points of score.
#[derive(Debug, Clone, Copy)]
pub struct Entrant {
    /// Its rating and half its ping. The worse of two pings is half their sum plus half their
    /// difference, so a pair loses the distance between its positions.
    position: [i64; 2],
    /// Less half its ping.
    worth: i64,
    reach: i64,
    home: usize,
    away_ping: i64,
}

impl Entrant {
    /// A pair gains both entrants' `worth`, and loses its rating gap and the worse `ping`. What can
    /// be put here, and not in the cost, makes the search faster.
    pub fn new(worth: f64, rating: f64, ping: f64) -> Self {
        let position = [units(rating), units(ping / 2.0)];
        Self { position, worth: units(worth) - position[1], reach: i64::MAX, home: 0, away_ping: 0 }
    }

    /// Speeds the search with a promise: no pair of this entrant is allowed a wider rating gap.
    #[doc(hidden)]
    pub fn reach(self, gap: f64) -> Self {
        // The margin is for the rounding of two ratings.
        Self { reach: units(gap) + 8, ..self }
    }

    /// Speeds the search with a promise: for two entrants of different homes, the worse ping and
    /// the cost add up to at least the lower `away_ping`.
    #[doc(hidden)]
    pub fn home(self, home: usize, away_ping: f64) -> Self {
        Self { home, away_ping: units(away_ping), ..self }
    }

    /// The least that a pair can lose of its two worths.
    #[inline]
    fn least_loss(&self, other: &Self) -> i64 {
        let ([rating, ping], [other_rating, other_ping]) = (self.position, other.position);
        let gap = (rating - other_rating).abs();
        if gap > self.reach.min(other.reach) {
            return NEVER;
        }
        let away = if self.home == other.home { 0 } else { self.away_ping.min(other.away_ping) };
        gap + (ping - other_ping).abs().max(away - ping - other_ping)
    }
}

/// What [`best_pairs`] found.
#[derive(Debug)]
#[non_exhaustive]
pub struct Pairing {
    /// Indices of entrants, the lower one first.
    pub pairs: Vec<(usize, usize)>,
    /// `false` when the fuel ran out, and the pairs are allowed but may not be the best.
    pub exact: bool,
}

/// Chooses the pairs with the greatest sum of `both worths - rating gap - worse ping - cost`, to a
/// few millionths of a point for each pair. Entrants may be left out.
///
/// `entrants` are sorted by rating. `cost` gets the lower index first, and gives a
/// number from zero up, or `None` for a pair that is not allowed. The search stops once it has
/// used about `fuel`, counting `cost_fuel` for each call of `cost`.
pub fn best_pairs(
    entrants: &[Entrant],
    fuel: u64,
    cost_fuel: u64,
    cost: &dyn Fn(usize, usize) -> Option<f64>,
) -> Pairing {
    let mut matcher = Matcher::new(entrants.iter().map(|entrant| entrant.worth.max(0)).collect());
    let mut graph = Graph { entrants, cost, cost_fuel, fuel };
    graph.add_first_partners(&mut matcher);

    let exact = loop {
        let before = matcher.work();
        matcher.solve(before + graph.fuel / STEP_FUEL);
        graph.spend((matcher.work() - before) * STEP_FUEL);
        let missing = graph.missing_edges(&matcher);
        if missing.is_empty() || graph.fuel == 0 {
            break graph.fuel > 0;
        }
        missing.into_iter().for_each(|(a, b, weight)| matcher.add_edge(a, b, weight));
    };
    let pairs = (0..entrants.len()).filter_map(|a| Some((a, matcher.mate(a).filter(|&b| a < b)?)));
    Pairing { pairs: pairs.collect(), exact }
}

/// Always even, as the matcher needs.
fn units(points: f64) -> i64 {
    2 * (points.clamp(-MAX_POINTS, MAX_POINTS) * UNITS_PER_POINT) as i64
}
