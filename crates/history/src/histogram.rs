use std::collections::BTreeMap;

use matchwright_proto::v1;

/// Each bucket is this much wider than the one before, so its middle is within 1% of its ends.
const GROWTH: f64 = 1.02;

/// Smaller values count as zero, and larger ones as the largest. That makes 1,400 buckets at most.
const SMALLEST: f64 = 1e-3;
const LARGEST: f64 = 1e9;

/// Values from zero up, in a form that can be added together. It is stored as protobuf.
#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct Histogram {
    /// Bucket 0 holds zero, and bucket n starts at `SMALLEST * GROWTH^(n - 1)`.
    #[prost(btree_map = "uint32, uint64", tag = "1")]
    counts: BTreeMap<u32, u64>,
    #[prost(double, tag = "2")]
    sum: f64,
    #[prost(double, tag = "3")]
    max: f64,
}

impl Histogram {
    pub(crate) fn add(&mut self, value: f64) {
        let value = value.clamp(0.0, LARGEST);
        // The cast takes what is under the first bucket to 0.
        *self.counts.entry(((value / SMALLEST).log(GROWTH) + 1.0) as u32).or_default() += 1;
        self.sum += value;
        self.max = self.max.max(value);
    }

    pub(crate) fn add_all(&mut self, other: &Self) {
        for (bucket, count) in &other.counts {
            *self.counts.entry(*bucket).or_default() += count;
        }
        self.sum += other.sum;
        self.max = self.max.max(other.max);
    }

    /// `None` when it is empty.
    pub(crate) fn distribution(&self) -> Option<v1::Distribution> {
        let total: u64 = self.counts.values().sum();
        let percentile = |percent: u64| {
            let (wanted, mut seen) = ((total * percent).div_ceil(100), 0);
            let (&bucket, _) = self.counts.iter().find(|(_, count)| {
                seen += **count;
                seen >= wanted
            })?;
            let middle = SMALLEST * GROWTH.powf(f64::from(bucket) - 0.5);
            Some(if bucket == 0 { 0.0 } else { middle.min(self.max) })
        };
        (total > 0).then(|| v1::Distribution {
            mean: Some(self.sum / total as f64),
            p50: percentile(50),
            p90: percentile(90),
            p95: percentile(95),
            p99: percentile(99),
            max: Some(self.max),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_within_a_hundredth() {
        let (mut odd, mut even) = (Histogram::default(), Histogram::default());
        for tenths in 1..=1_000 {
            (if tenths % 2 == 0 { &mut even } else { &mut odd }).add(f64::from(tenths) / 10.0);
        }
        odd.add_all(&even);
        let all = odd.distribution().unwrap();
        let found = [all.mean, all.p50, all.p90, all.p95, all.p99, all.max];
        for (found, exact) in found.into_iter().zip([50.05, 50.0, 90.0, 95.0, 99.0, 100.0]) {
            assert!((found.unwrap() / exact - 1.0).abs() < 0.01, "{found:?} for {exact}");
        }
    }

    #[test]
    fn zero_stays_zero_and_nothing_is_nothing() {
        let mut gaps = Histogram::default();
        assert_eq!(gaps.distribution(), None);
        [0.0, 0.0, 300.0].into_iter().for_each(|gap| gaps.add(gap));
        assert_eq!(gaps.distribution().unwrap().p50, Some(0.0));
    }
}
