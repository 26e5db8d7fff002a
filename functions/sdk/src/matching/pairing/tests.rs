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

/// Each entrant's worth, rating and ping, and the cost of each pair with the lower index first.
fn graph(dice: &mut Dice, count: usize) -> (Vec<[f64; 3]>, Vec<Vec<Option<f64>>>) {
    let (spread, costs, density) = (1 + dice.below(9), 1 + dice.below(200), 15 + dice.below(86));
    let (least_worth, worths) = (dice.below(100) as f64 - 10.0, 1 + dice.below(60));
    let mut position = 0.0;
    let entrant = |_| {
        position += dice.below(spread) as f64;
        [least_worth + dice.below(worths) as f64, position, dice.below(spread) as f64]
    };
    let entrants = (0..count).map(entrant).collect();
    let mut cost = |_| (dice.below(100) < density).then(|| dice.below(costs) as f64);
    (entrants, (0..count).map(|_| (0..count).map(&mut cost).collect()).collect())
}

fn weights(entrants: &[[f64; 3]], costs: &[Vec<Option<f64>>]) -> Vec<Vec<Option<f64>>> {
    let weight = |a: usize, b: usize| {
        let ([worth, rating, ping], other) = (entrants[a], entrants[b]);
        Some(
            worth + other[0]
                - (rating - other[1]).abs()
                - ping.max(other[2])
                - costs[a.min(b)][a.max(b)]?,
        )
    };
    (0..costs.len()).map(|a| (0..costs.len()).map(|b| weight(a, b)).collect()).collect()
}

fn solve(entrants: &[[f64; 3]], fuel: u64, costs: &[Vec<Option<f64>>]) -> Pairing {
    let entrant = |&[worth, rating, ping]: &[f64; 3]| Entrant::new(worth, rating, ping);
    best_pairs(&entrants.iter().map(entrant).collect::<Vec<_>>(), fuel, 0, &|a, b| costs[a][b])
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
        let found = solve(&entrants, u64::MAX, &costs);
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
        whole.solve(u64::MAX);
        let all: Vec<_> = (0..entrants.len())
            .filter_map(|a| Some((a, whole.mate(a).filter(|&b| a < b)?)))
            .collect();
        let found = solve(&entrants, u64::MAX, &costs);
        assert_eq!(total(&found.pairs, &weights), total(&all, &weights), "seed {seed}");
    }
}

#[test]
fn running_out_of_fuel_is_reported_and_leaves_allowed_pairs() {
    let (entrants, costs) = graph(&mut Dice::new(3), 100);
    let found = solve(&entrants, 300_000, &costs);
    assert!(!found.exact);
    assert!(total(&found.pairs, &weights(&entrants, &costs)) > 0.0);
}
