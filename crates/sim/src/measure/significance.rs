//! Whether two configurations really differ: a paired permutation test over several metrics.
//!
//! If they did not differ, each pair's two results could as well have been swapped. So the test
//! tries the swaps, and counts how often they give as large a difference as the one observed.
//! Each metric is held against the largest of those not yet judged (Westfall and Young's step-down
//! method), so that the chance of any false finding stays at 5% however many metrics there are.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use serde::Serialize;

use super::rounded;
use crate::record::mean;

const SIGNIFICANT: f64 = 0.05;

/// With five pairs, even five results on one side happen by chance once in 16 times.
pub(crate) const MIN_PAIRS: usize = 6;

/// With up to this many pairs every swap of A and B is tried. With more, 2^16 random ones are.
const EXACT_UP_TO: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Verdict {
    Real,
    CouldBeChance,
    /// A and B are equal in every pair.
    Identical,
    /// No result could have been significant.
    TooFewPairs,
    /// One of the runs had no figure for this metric.
    NoData,
}

/// Its fields are the names in `--json`.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub(crate) struct Difference {
    /// The mean of each side's figures.
    pub(crate) a: Option<f64>,
    pub(crate) b: Option<f64>,
    /// Adjusted for the other metrics.
    pub(crate) p: Option<f64>,
    pub(crate) verdict: Verdict,
    pub(crate) pairs: Vec<[Option<f64>; 2]>,
}

/// Takes each metric's pairs of figures. All have as many, and the nth of each is from the same runs.
pub(crate) fn differences(metrics: Vec<Vec<[Option<f64>; 2]>>) -> Vec<Difference> {
    let changes = metrics.iter().map(|pairs| pairs.iter().map(|&[a, b]| Some(b? - a?)).collect());
    let changes: Vec<Option<Vec<f64>>> = changes.collect();
    let has_changed = |changes: &[f64]| changes.iter().any(|&change| change != 0.0);
    let tested = changes.iter().flatten().map(Vec::as_slice).filter(|it| has_changed(it));
    let mut p_values = adjusted_p_values(&Vec::from_iter(tested)).into_iter();

    let judged = metrics.into_iter().zip(&changes).map(|(pairs, changes)| {
        let p = changes.as_ref().filter(|it| has_changed(it)).and_then(|_| p_values.next());
        let verdict = match p {
            None if changes.is_none() => Verdict::NoData,
            None => Verdict::Identical,
            Some(p) if p <= SIGNIFICANT => Verdict::Real,
            Some(_) if pairs.len() < MIN_PAIRS => Verdict::TooFewPairs,
            Some(_) => Verdict::CouldBeChance,
        };
        let [a, b] =
            [0, 1].map(|side| mean(pairs.iter().filter_map(|pair| pair[side])).map(rounded));
        Difference { a, b, p, verdict, pairs }
    });
    judged.collect()
}

fn adjusted_p_values(metrics: &[&[f64]]) -> Vec<f64> {
    let pairs = metrics.first().map_or(0, |changes| changes.len());
    // It rises with the paired t statistic, and its divisor is the same under every swap.
    let size = |changes: &[f64], swapped: &[bool]| {
        let signed = changes.iter().zip(swapped).map(|(&it, &swap)| if swap { -it } else { it });
        signed.sum::<f64>().abs() / changes.iter().map(|it| it * it).sum::<f64>().sqrt()
    };
    let mut swapped = vec![false; pairs];
    let observed = Vec::from_iter(metrics.iter().map(|changes| size(changes, &swapped)));
    let mut smallest_first = Vec::from_iter(0..metrics.len());
    smallest_first.sort_by(|&a, &b| observed[a].total_cmp(&observed[b]));

    let (tries, mut dice) = (1_u32 << pairs.min(EXACT_UP_TO), Pcg64Mcg::seed_from_u64(0));
    let mut reached = vec![0_u32; metrics.len()];
    for pattern in 0..tries {
        for (pair, swap) in swapped.iter_mut().enumerate() {
            // The first try is what was observed, so that no p is 0.
            let is_exact = pairs <= EXACT_UP_TO;
            *swap = if is_exact { pattern >> pair & 1 == 1 } else { pattern > 0 && dice.random() };
        }
        let mut largest = 0.0_f64;
        for &metric in &smallest_first {
            largest = largest.max(size(metrics[metric], &swapped));
            reached[metric] += u32::from(largest >= observed[metric] - 1e-9);
        }
    }
    let (mut p_values, mut least) = (vec![0.0; metrics.len()], 0);
    for &metric in smallest_first.iter().rev() {
        least = least.max(reached[metric]);
        p_values[metric] = f64::from(least) / f64::from(tries);
    }
    p_values
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenario::normal;

    fn changed_by(changes: impl IntoIterator<Item = f64>) -> Vec<[Option<f64>; 2]> {
        changes.into_iter().map(|change| [Some(10.0), Some(10.0 + change)]).collect()
    }

    fn judge(changes: &[f64]) -> (Option<f64>, Verdict) {
        let found = differences(vec![changed_by(changes.iter().copied())]).remove(0);
        (found.p, found.verdict)
    }

    #[test]
    fn p_values_are_those_of_counting_every_swap() {
        assert_eq!(judge(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]), (Some(2.0 / 64.0), Verdict::Real));
        // The sum of 19 is reached with none or only the 1 negative, and by their mirror images.
        let mixed = judge(&[-1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
        assert_eq!(mixed, (Some(4.0 / 64.0), Verdict::CouldBeChance));
        assert_eq!(judge(&[9.0; 5]), (Some(2.0 / 32.0), Verdict::TooFewPairs));
        assert_eq!(judge(&[0.0; 8]), (None, Verdict::Identical));
        assert_eq!(judge(&[1.0; 20]).1, Verdict::Real);
        assert_eq!(differences(vec![vec![[Some(1.0), None]; 8]])[0].verdict, Verdict::NoData);
    }

    #[test]
    fn ten_metrics_of_noise_give_a_false_finding_one_time_in_twenty() {
        let mut dice = Pcg64Mcg::seed_from_u64(7);
        let mut misled = 0;
        for _ in 0..400 {
            let noise = (0..10).map(|_| changed_by((0..7).map(|_| normal(&mut dice))));
            let found = differences(noise.collect());
            misled += usize::from(found.iter().any(|it| it.verdict == Verdict::Real));
        }
        // Judged one by one, they would mislead about 150 times.
        assert!((5..=35).contains(&misled), "{misled}");
    }
}
