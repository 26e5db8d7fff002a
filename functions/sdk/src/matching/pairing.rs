//! The best set of pairs, without building the graph of all of them.
//!
//! The matcher starts with each entrant's few best partners. Its duals then show which of the
//! other pairs could improve the result; those are added, until none is left.

use super::blossom::Matcher;

/// Partners that each entrant starts with, among the entrants after it.
const FIRST_PARTNERS: usize = 5;
/// Weights are whole multiples of this fraction of a point.
const UNITS_PER_POINT: f64 = (1 << 20) as f64;
/// Keeps sums of a few weights inside an `i64`.
const MAX_POINTS: f64 = 1e11;
/// Pairs that can be checked against the duals for the cost of one of the matcher's steps.
const CHECKS_PER_STEP: u64 = 3;

/// One side of a possible pair.
#[derive(Debug, Clone, Copy)]
pub struct Entrant {
    /// A rating and a ping, say. A pair loses the difference in each. What can be put here rather
    /// than in the cost makes the search faster.
    pub position: [f64; 2],
    /// What a pair gains by holding this entrant.
    pub worth: f64,
}

/// What [`best_pairs`] found.
#[derive(Debug)]
#[non_exhaustive]
pub struct Pairing {
    /// Indices of entrants, the lower one first.
    pub pairs: Vec<(usize, usize)>,
    /// `false` when the steps ran out, and the pairs are allowed but may not be the best.
    pub exact: bool,
}

/// Chooses the pairs with the greatest sum of `both worths - distance - cost`, to a millionth of a
/// point for each pair. Entrants may be left out.
///
/// `entrants` are sorted by their first position. `cost` is symmetric, from zero up, and `None` for a pair that
/// is not allowed. A step is about 100 units of fuel; 2,000 entrants take a few million.
pub fn best_pairs(
    entrants: &[Entrant],
    max_steps: u64,
    cost: &dyn Fn(usize, usize) -> Option<f64>,
) -> Pairing {
    let graph = Graph {
        positions: entrants.iter().map(|entrant| entrant.position.map(units)).collect(),
        worths: entrants.iter().map(|entrant| units(entrant.worth)).collect(),
        cost,
    };
    let mut matcher = Matcher::new(graph.worths.iter().map(|&worth| worth.max(0)).collect());
    let mut steps_left = max_steps.saturating_sub(graph.add_first_partners(&mut matcher));
    let exact = loop {
        if !matcher.solve(steps_left) {
            break false;
        }
        let (missing, steps) = graph.missing_edges(&matcher);
        steps_left = steps_left.saturating_sub(steps);
        if missing.is_empty() || matcher.work() > steps_left {
            break missing.is_empty();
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

fn distance(a: [i64; 2], b: [i64; 2]) -> i64 {
    (a[0] - b[0]).abs() + (a[1] - b[1]).abs()
}

struct Graph<'a> {
    positions: Vec<[i64; 2]>,
    worths: Vec<i64>,
    cost: &'a dyn Fn(usize, usize) -> Option<f64>,
}

impl Graph<'_> {
    /// What a pair loses of its two worths.
    fn loss(&self, a: usize, b: usize) -> Option<i64> {
        let cost = units((self.cost)(a.min(b), a.max(b))?).max(0);
        Some(distance(self.positions[a], self.positions[b]) + cost)
    }

    /// Gives the steps taken.
    fn add_first_partners(&self, matcher: &mut Matcher) -> u64 {
        let mut steps = 0;
        for (a, &own) in self.positions.iter().enumerate() {
            let mut best = [(i64::MAX, a); FIRST_PARTNERS];
            for (b, &other) in self.positions.iter().enumerate().skip(a + 1) {
                let worst = best[FIRST_PARTNERS - 1].0;
                if other[0] - own[0] >= worst {
                    break;
                }
                if distance(own, other) >= worst {
                    continue;
                }
                steps += 1;
                if let Some(loss) = self.loss(a, b).filter(|&loss| loss < worst) {
                    let place = best.partition_point(|&(known, _)| known <= loss);
                    best.copy_within(place..FIRST_PARTNERS - 1, place + 1);
                    best[place] = (loss, b);
                }
            }
            for (loss, b) in best.into_iter().filter(|&(_, b)| b != a) {
                matcher.add_edge(a, b, self.worths[a] + self.worths[b] - loss);
            }
        }
        steps
    }

    /// For each entrant, the pair that the duals underprice most; and the steps taken to look.
    fn missing_edges(&self, matcher: &Matcher) -> (Vec<(usize, usize, i64)>, u64) {
        let prices = matcher.prices();
        let terms: Vec<_> = prices
            .iter()
            .map(|at| (at.shared, self.positions[at.vertex], at.dual - self.worths[at.vertex]))
            .collect();
        let mut steps = (terms.len() as u64).pow(2) / 2 / CHECKS_PER_STEP;
        let mut missing = Vec::new();
        for (place, &(_, position, surplus)) in terms.iter().enumerate() {
            let a = prices[place].vertex;
            let (mut shared, mut lowest, mut worst) = (i64::MAX, -surplus, None);
            for (other, priced) in terms[place + 1..].iter().zip(&prices[place + 1..]) {
                shared = shared.min(other.0);
                if shared + other.2 + distance(position, other.1) >= lowest {
                    continue;
                }
                steps += 1;
                let b = priced.vertex;
                if let Some(loss) = self.loss(a, b).filter(|loss| shared + other.2 + loss < lowest)
                {
                    lowest = shared + other.2 + loss;
                    worst = Some((a, b, self.worths[a] + self.worths[b] - loss));
                }
            }
            missing.extend(worst);
        }
        (missing, steps)
    }
}

#[cfg(test)]
mod tests {
    use super::{super::dice::Dice, *};

    fn heaviest(weights: &[Vec<Option<f64>>]) -> f64 {
        let mut best = vec![0.0_f64; 1 << weights.len()];
        for set in 1..best.len() {
            let (a, rest) = (set.trailing_zeros() as usize, set & (set - 1));
            let with = |b: usize| Some(weights[a][b]? + best[rest ^ (1 << b)]);
            let partners = (0..weights.len()).filter(|b| rest >> b & 1 == 1);
            best[set] = partners.filter_map(with).fold(best[rest], f64::max);
        }
        best[best.len() - 1]
    }

    /// Entrants, and the cost of each pair with the lower index first.
    fn graph(dice: &mut Dice, count: usize) -> (Vec<Entrant>, Vec<Vec<Option<f64>>>) {
        let (spread, costs, density) =
            (1 + dice.below(9), 1 + dice.below(200), 15 + dice.below(86));
        let (least_worth, worths) = (dice.below(100) as f64 - 10.0, 1 + dice.below(60));
        let mut position = 0.0;
        let entrant = |_| {
            position += dice.below(spread) as f64;
            Entrant {
                position: [position, dice.below(spread) as f64],
                worth: least_worth + dice.below(worths) as f64,
            }
        };
        let entrants = (0..count).map(entrant).collect();
        let mut cost = |_| (dice.below(100) < density).then(|| dice.below(costs) as f64);
        (entrants, (0..count).map(|_| (0..count).map(&mut cost).collect()).collect())
    }

    fn weights(entrants: &[Entrant], costs: &[Vec<Option<f64>>]) -> Vec<Vec<Option<f64>>> {
        let weight = |a: usize, b: usize| {
            let ([x, y], other) = (entrants[a].position, entrants[b].position);
            let distance = (x - other[0]).abs() + (y - other[1]).abs();
            Some(entrants[a].worth + entrants[b].worth - distance - costs[a.min(b)][a.max(b)]?)
        };
        (0..costs.len()).map(|a| (0..costs.len()).map(|b| weight(a, b)).collect()).collect()
    }

    fn total(pairs: &[(usize, usize)], weights: &[Vec<Option<f64>>]) -> f64 {
        let mut paired = vec![false; weights.len()];
        for entrant in pairs.iter().flat_map(|&(a, b)| [a, b]) {
            assert!(!std::mem::replace(&mut paired[entrant], true), "{entrant} is paired twice");
        }
        pairs.iter().map(|&(a, b)| weights[a][b].expect("the pair is allowed")).sum()
    }

    #[test]
    fn equals_brute_force() {
        for seed in 0..1500 {
            let (entrants, costs) = graph(&mut Dice::new(seed), seed as usize % 14);
            let weights = weights(&entrants, &costs);
            let found = best_pairs(&entrants, u64::MAX, &|a, b| costs[a][b]);
            assert!(found.exact);
            assert_eq!(total(&found.pairs, &weights), heaviest(&weights), "seed {seed}");
        }
    }

    #[test]
    fn adding_pairs_as_needed_equals_starting_with_all() {
        for seed in 0..60 {
            let (entrants, costs) = graph(&mut Dice::new(seed), 60 + seed as usize);
            let weights = weights(&entrants, &costs);
            let mut whole = Matcher::new(vec![0; entrants.len()]);
            for (a, row) in weights.iter().enumerate() {
                for (b, weight) in row.iter().enumerate().skip(a + 1) {
                    weight.inspect(|&weight| whole.add_edge(a, b, units(weight)));
                }
            }
            assert!(whole.solve(u64::MAX));
            let all: Vec<_> = (0..entrants.len())
                .filter_map(|a| Some((a, whole.mate(a).filter(|&b| a < b)?)))
                .collect();
            let found = best_pairs(&entrants, u64::MAX, &|a, b| costs[a][b]);
            assert_eq!(total(&found.pairs, &weights), total(&all, &weights), "seed {seed}");
        }
    }

    #[test]
    fn running_out_of_steps_is_reported_and_leaves_allowed_pairs() {
        let (entrants, costs) = graph(&mut Dice::new(3), 100);
        let found = best_pairs(&entrants, 3000, &|a, b| costs[a][b]);
        assert!(!found.exact);
        assert!(total(&found.pairs, &weights(&entrants, &costs)) > 0.0);
    }
}
