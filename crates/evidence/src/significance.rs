//! Whether two configurations really differ: a paired permutation test over several metrics.
//!
//! If they did not differ, each pair's two results could as well have been swapped. So the test
//! tries the swaps, and counts how often they give as large a difference as the one observed.
//! Each metric is held against the largest of those not yet judged (Westfall and Young's step-down
//! method), so that the chance of any false finding stays at 5% however many metrics there are.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use serde::Serialize;

use crate::catalogue::{mean, rounded};

const SIGNIFICANT: f64 = 0.05;

/// With five pairs, even five results on one side happen by chance once in 16 times.
pub const MIN_PAIRS: usize = 6;

/// With up to this many pairs every swap of A and B is tried. With more, 2^16 random ones are.
const EXACT_UP_TO: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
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
pub struct Difference {
    /// The mean of each side's figures.
    pub a: Option<f64>,
    pub b: Option<f64>,
    /// Adjusted for the other metrics.
    pub p: Option<f64>,
    pub verdict: Verdict,
    pub pairs: Vec<Pair>,
    /// Where B less A lies, with 95% confidence for all the metrics together.
    #[serde(skip)]
    pub interval: Option<[f64; 2]>,
}

/// A's figure and B's.
type Pair = [Option<f64>; 2];

#[derive(Clone, Copy, Default)]
struct Tested {
    p: f64,
    /// The size of a difference past which it is significant.
    critical: f64,
}

impl Verdict {
    /// As in `--json`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Real => "real",
            Self::CouldBeChance => "could_be_chance",
            Self::Identical => "identical",
            Self::TooFewPairs => "too_few_pairs",
            Self::NoData => "no_data",
        }
    }
}

/// Takes each metric's pairs of figures. All have as many, and the nth of each is from the same runs.
pub fn differences(metrics: Vec<Vec<Pair>>) -> Vec<Difference> {
    judge(metrics, |pairs| pairs.iter().map(|&[a, b]| Some(b? - a?)).collect())
}

/// As [`differences`], where a pair that lacks a figure is passed over: in a quiet minute of a live
/// queue there may be no match to measure.
pub fn sparse_differences(mut metrics: Vec<Vec<Pair>>) -> Vec<Difference> {
    for pair in metrics.iter_mut().flatten().filter(|pair| pair.contains(&None)) {
        *pair = [None, None];
    }
    let changes = |pairs: &[Pair]| {
        let changes = pairs.iter().map(|&[a, b]| b.unwrap_or(0.0) - a.unwrap_or(0.0));
        (known(pairs) > 0).then(|| changes.collect())
    };
    let mut found = judge(metrics, changes);
    for one in found.iter_mut().filter(|it| (1..MIN_PAIRS).contains(&known(&it.pairs))) {
        one.verdict = Verdict::TooFewPairs;
    }
    found
}

fn known(pairs: &[Pair]) -> usize {
    pairs.iter().filter(|pair| !pair.contains(&None)).count()
}

fn judge(
    metrics: Vec<Vec<Pair>>,
    changes_in: impl Fn(&[Pair]) -> Option<Vec<f64>>,
) -> Vec<Difference> {
    let changes = Vec::from_iter(metrics.iter().map(|pairs| changes_in(pairs)));
    let has_changed = |changes: &[f64]| changes.iter().any(|&change| change != 0.0);
    let changed = changes.iter().flatten().map(Vec::as_slice).filter(|it| has_changed(it));
    let mut results = test(&Vec::from_iter(changed)).into_iter();

    let judged = metrics.into_iter().zip(&changes).map(|(pairs, changes)| {
        let tested = changes.as_ref().filter(|it| has_changed(it)).and_then(|_| results.next());
        let p = tested.map(|it| it.p);
        let verdict = match p {
            None if changes.is_none() => Verdict::NoData,
            None => Verdict::Identical,
            Some(p) if p <= SIGNIFICANT => Verdict::Real,
            Some(_) if pairs.len() < MIN_PAIRS => Verdict::TooFewPairs,
            Some(_) => Verdict::CouldBeChance,
        };
        let [a, b] =
            [0, 1].map(|side| mean(pairs.iter().filter_map(|pair| pair[side])).map(rounded));
        let interval = tested.and_then(|it| interval(&pairs, it.critical));
        Difference { a, b, p, verdict, pairs, interval }
    });
    judged.collect()
}

/// The paired t interval, at the t that has the `critical` size.
fn interval(pairs: &[Pair], critical: f64) -> Option<[f64; 2]> {
    let changes = Vec::from_iter(pairs.iter().filter_map(|&[a, b]| Some(b? - a?)));
    let (count, middle) = (changes.len() as f64, mean(changes.iter().copied())?);
    let variance = mean(changes.iter().map(|change| (change - middle).powi(2)))?;
    let room = count - critical * critical;
    let reach = critical * (variance / room).sqrt();
    (changes.len() >= MIN_PAIRS && room > 1e-6)
        .then(|| [middle - reach, middle + reach].map(rounded))
}

/// The size of a metric's difference under any swaps. It rises with the paired t statistic.
struct Sizes(Vec<Vec<f64>>);

impl Sizes {
    /// Sums eight pairs at a time, under each of their swaps.
    fn of(changes: &[f64]) -> Self {
        let norm = changes.iter().map(|it| it * it).sum::<f64>().sqrt();
        let sums = changes.chunks(8).map(|eight| {
            eight.iter().fold(vec![0.0], |sums: Vec<f64>, change| {
                let with = |sign: f64| sums.iter().map(move |sum| sum + sign * change / norm);
                with(1.0).chain(with(-1.0)).collect()
            })
        });
        Self(sums.collect())
    }

    /// `swaps` has a bit for each pair.
    fn under(&self, swaps: &[u8]) -> f64 {
        let mut total = 0.0_f64;
        for (sums, &byte) in self.0.iter().zip(swaps) {
            total += sums[usize::from(byte) % sums.len()];
        }
        total.abs()
    }
}

fn test(metrics: &[&[f64]]) -> Vec<Tested> {
    let pairs = metrics.first().map_or(0, |changes| changes.len());
    let sizes = Vec::from_iter(metrics.iter().map(|changes| Sizes::of(changes)));
    let mut swaps = vec![0_u8; pairs.div_ceil(8).max(2)];
    let observed = Vec::from_iter(sizes.iter().map(|sizes| sizes.under(&swaps)));
    let mut smallest_first = Vec::from_iter(0..metrics.len());
    smallest_first.sort_by(|&a, &b| observed[a].total_cmp(&observed[b]));

    let (tries, mut dice) = (1_usize << pairs.min(EXACT_UP_TO), Pcg64Mcg::seed_from_u64(0));
    let mut by_chance = vec![Vec::<f64>::new(); metrics.len()];
    for pattern in 0..tries {
        // The first try is what was observed, so that no p is 0.
        if pairs <= EXACT_UP_TO {
            swaps[..2].copy_from_slice(&(pattern as u16).to_le_bytes());
        } else if pattern > 0 {
            dice.fill(&mut swaps[..]);
        }
        let mut largest = 0.0_f64;
        for &metric in &smallest_first {
            largest = largest.max(sizes[metric].under(&swaps));
            by_chance[metric].push(largest);
        }
    }
    let (mut results, mut last) = (vec![Tested::default(); metrics.len()], Tested::default());
    for &metric in smallest_first.iter().rev() {
        let sizes = &mut by_chance[metric];
        // After the first that could be chance, the rest are held to its standard.
        if last.p <= SIGNIFICANT {
            let place = tries - 1 - (tries as f64 * SIGNIFICANT) as usize;
            last.critical = *sizes.select_nth_unstable_by(place, f64::total_cmp).1;
        }
        let reached = sizes.iter().filter(|&&size| size >= observed[metric] - 1e-9).count();
        last.p = last.p.max(reached as f64 / tries as f64);
        results[metric] = last;
    }
    results
}

#[cfg(test)]
mod tests {
    use super::*;

    fn noise(dice: &mut Pcg64Mcg) -> f64 {
        (0..3).map(|_| dice.random_range(-1.0..1.0)).sum::<f64>()
    }

    fn changed_by(changes: impl IntoIterator<Item = f64>) -> Vec<[Option<f64>; 2]> {
        changes.into_iter().map(|change| [Some(10.0), Some(10.0 + change)]).collect()
    }

    fn verdict_on(changes: &[f64]) -> (Option<f64>, Verdict) {
        let found = differences(vec![changed_by(changes.iter().copied())]).remove(0);
        (found.p, found.verdict)
    }

    #[test]
    fn p_values_are_those_of_counting_every_swap() {
        assert_eq!(verdict_on(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]), (Some(2.0 / 64.0), Verdict::Real));
        // The sum of 19 is reached with none or only the 1 negative, and by their mirror images.
        let mixed = verdict_on(&[-1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
        assert_eq!(mixed, (Some(4.0 / 64.0), Verdict::CouldBeChance));
        assert_eq!(verdict_on(&[9.0; 5]), (Some(2.0 / 32.0), Verdict::TooFewPairs));
        assert_eq!(verdict_on(&[0.0; 8]), (None, Verdict::Identical));
        assert_eq!(verdict_on(&[1.0; 20]).1, Verdict::Real);
        assert_eq!(differences(vec![vec![[Some(1.0), None]; 8]])[0].verdict, Verdict::NoData);
    }

    #[test]
    fn an_interval_holds_the_truth_and_agrees_with_its_verdict() {
        let (mut dice, mut held) = (Pcg64Mcg::seed_from_u64(3), 0);
        for _ in 0..200 {
            let pairs = changed_by((0..10).map(|_| 0.7 + noise(&mut dice)));
            let found = differences(vec![pairs]).remove(0);
            let [low, high] = found.interval.unwrap();
            assert_eq!(low > 0.0 || high < 0.0, found.verdict == Verdict::Real, "{found:?}");
            held += usize::from((low..high).contains(&0.7));
        }
        assert!((180..=198).contains(&held), "{held}");
    }

    #[test]
    fn sparse_pairs_count_only_where_both_have_a_figure() {
        let with_gaps = |known: usize, change: f64| {
            let mut pairs = changed_by(vec![change; known]);
            pairs.resize(8, [Some(99.0), None]);
            let found = sparse_differences(vec![pairs]).remove(0);
            (found.a, serde_json::json!(found.verdict), found.verdict.name())
        };
        for (known, change, verdict) in [
            (6, 1.0, "real"),
            (6, 0.0, "identical"),
            (5, 1.0, "too_few_pairs"),
            (5, 0.0, "too_few_pairs"),
            (0, 1.0, "no_data"),
        ] {
            let a = (known > 0).then_some(10.0);
            assert_eq!(with_gaps(known, change), (a, verdict.into(), verdict));
        }
    }

    #[test]
    fn ten_metrics_of_noise_give_a_false_finding_one_time_in_twenty() {
        let mut dice = Pcg64Mcg::seed_from_u64(7);
        let mut misled = 0;
        for _ in 0..400 {
            let metrics = (0..10).map(|_| changed_by((0..7).map(|_| noise(&mut dice))));
            let found = differences(metrics.collect());
            misled += usize::from(found.iter().any(|it| it.verdict == Verdict::Real));
        }
        // Judged one by one, they would mislead about 150 times.
        assert!((5..=35).contains(&misled), "{misled}");
    }
}
