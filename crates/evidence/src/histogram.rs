use std::collections::BTreeMap;

use matchwright_proto::v1;

/// Each bucket is this much wider than the one before, so its middle is within 1% of its ends.
const GROWTH: f64 = 1.02;

/// Smaller values count as zero, and larger ones as the largest. That makes 1,400 buckets at most.
const SMALLEST: f64 = 1e-3;
const LARGEST: f64 = 1e9;

/// Values from zero up, in a form that can be added together. It is stored as protobuf.
#[derive(Clone, PartialEq, prost::Message)]
pub struct Histogram {
    /// Bucket 0 holds zero, and bucket n starts at `SMALLEST * GROWTH^(n - 1)`.
    #[prost(btree_map = "uint32, uint64", tag = "1")]
    counts: BTreeMap<u32, u64>,
    #[prost(double, tag = "2")]
    sum: f64,
    #[prost(double, tag = "3")]
    max: f64,
}

impl Histogram {
    pub fn add(&mut self, value: f64) {
        let value = value.clamp(0.0, LARGEST);
        // The cast takes what is under the first bucket to 0.
        *self.counts.entry(((value / SMALLEST).log(GROWTH) + 1.0) as u32).or_default() += 1;
        self.sum += value;
        self.max = self.max.max(value);
    }

    pub fn add_all(&mut self, other: &Self) {
        for (bucket, count) in &other.counts {
            *self.counts.entry(*bucket).or_default() += count;
        }
        self.sum += other.sum;
        self.max = self.max.max(other.max);
    }

    pub fn count(&self) -> u64 {
        self.counts.values().sum()
    }

    /// `None` when it is empty, like the rest.
    pub fn mean(&self) -> Option<f64> {
        (!self.counts.is_empty()).then(|| self.sum / self.count() as f64)
    }

    pub fn deviation(&self) -> Option<f64> {
        let mean = self.mean()?;
        let squares =
            self.counts.iter().map(|(&at, &n)| (self.middle(at) - mean).powi(2) * n as f64);
        Some((squares.sum::<f64>() / self.count() as f64).sqrt())
    }

    pub fn max(&self) -> Option<f64> {
        (!self.counts.is_empty()).then_some(self.max)
    }

    /// The least value that `percent` in a hundred do not exceed.
    pub fn percentile(&self, percent: f64) -> Option<f64> {
        let (wanted, mut seen) = ((self.count() as f64 * percent.min(100.0) / 100.0).ceil(), 0);
        let (&bucket, _) = self.counts.iter().find(|(_, count)| {
            seen += **count;
            seen as f64 >= wanted
        })?;
        Some(self.middle(bucket))
    }

    pub fn distribution(&self) -> Option<v1::Distribution> {
        self.mean().map(|mean| v1::Distribution {
            mean: Some(mean),
            p50: self.percentile(50.0),
            p90: self.percentile(90.0),
            p95: self.percentile(95.0),
            p99: self.percentile(99.0),
            max: self.max(),
        })
    }

    fn middle(&self, bucket: u32) -> f64 {
        let middle = SMALLEST * GROWTH.powf(f64::from(bucket) - 0.5);
        if bucket == 0 { 0.0 } else { middle.min(self.max) }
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
