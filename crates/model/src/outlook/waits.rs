//! How long a queue's tickets lately waited, and so how long the next should expect to.

use std::{cmp::Reverse, collections::BTreeMap, time::Duration};

use crate::{Segment, Time};

/// The estimate in a queue that has matched nobody lately.
const PRIOR: Duration = Duration::from_secs(30);

/// A ticket that has outwaited every sample is told to expect this multiple of its wait so far.
const OVERDUE: f64 = 1.5;

/// The latest waits that a group keeps. One round replaces at most half of them.
const SAMPLES: usize = 32;

/// With fewer samples, a group defers to a wider one.
const ENOUGH: usize = 4;

/// Players name the regions and supply the ratings, so groups need a limit. The idlest go first.
const GROUPS: usize = 512;

/// The latest waits of a queue's matched tickets, for each region and band and for wider groups.
#[derive(Clone, PartialEq, prost::Message)]
pub struct Waits {
    /// Sorted by key.
    #[prost(message, repeated, tag = "1")]
    groups: Vec<Group>,
}

#[derive(Clone, PartialEq, prost::Message)]
struct Group {
    /// `None` for all regions.
    #[prost(string, optional, tag = "1")]
    region: Option<String>,
    /// `None` for all bands.
    #[prost(sint64, optional, tag = "2")]
    band: Option<i64>,
    /// Oldest first.
    #[prost(uint32, repeated, tag = "3")]
    millis: Vec<u32>,
    /// Of the latest sample.
    #[prost(int64, tag = "4")]
    micros: i64,
}

type Key<'a> = (Option<&'a str>, Option<i64>);

const WHOLE_QUEUE: Key<'static> = (None, None);

impl Group {
    fn key(&self) -> Key<'_> {
        (self.region.as_deref(), self.band)
    }

    fn is_recent(&self, now: Time) -> bool {
        now.since(Time::from_micros(self.micros)) < Waits::LIFE
    }

    fn median(&self) -> Option<Duration> {
        let mut millis = self.millis.clone();
        millis.sort_unstable();
        millis.get(millis.len() / 2).map(|&median| Duration::from_millis(median.into()))
    }
}

/// The groups of a segment, narrowest first. The band outranks the region because rare ratings
/// are what makes most long waits.
fn keys(segment: &Segment) -> impl Iterator<Item = Key<'_>> {
    let region = Some(&segment.region[..segment.region.floor_char_boundary(Waits::REGION_BYTES)]);
    let banded = segment.band.map(|band| [(region, Some(band)), (None, Some(band))]);
    banded.into_iter().flatten().chain([(region, None), WHOLE_QUEUE])
}

impl Waits {
    /// A group that has had no match for this long is forgotten.
    pub const LIFE: Duration = Duration::from_mins(30);

    /// Regions are told apart by so much of their names.
    pub const REGION_BYTES: usize = 64;

    pub fn note_name(queue: &str) -> String {
        format!("waits:{}:{queue}", super::VERSION)
    }

    /// Takes in the tickets that one round matched.
    pub fn record(&mut self, matched: &[(Segment, Duration)], now: Time) {
        let mut fresh = BTreeMap::<Key<'_>, Vec<u32>>::new();
        for (segment, wait) in matched {
            let millis = wait.as_millis().try_into().unwrap_or(u32::MAX);
            keys(segment).for_each(|key| fresh.entry(key).or_default().push(millis));
        }
        self.groups.retain(|group| group.is_recent(now));
        for (key, mut millis) in fresh {
            let place = self.find(key).unwrap_or_else(|place| {
                let (region, band) = (key.0.map(Into::into), key.1);
                self.groups.insert(place, Group { region, band, ..Group::default() });
                place
            });
            let group = &mut self.groups[place];
            // Evenly spaced ranks keep the shape of a large round.
            millis.sort_unstable();
            let kept = millis.len().min(SAMPLES / 2);
            group.millis.extend((0..kept).map(|n| millis[(2 * n + 1) * millis.len() / (2 * kept)]));
            group.millis.drain(..group.millis.len().saturating_sub(SAMPLES));
            group.micros = now.micros();
        }
        if self.groups.len() > GROUPS {
            self.groups.sort_by_key(|group| Reverse((group.micros, group.millis.len())));
            self.groups.truncate(GROUPS);
            self.groups.sort_by(|a, b| a.key().cmp(&b.key()));
        }
    }

    /// The whole wait to expect after `waited`: the median of the samples that were longer.
    pub fn estimate(&self, segment: &Segment, waited: Duration, now: Time) -> Duration {
        let groups = keys(segment).filter_map(|key| self.groups.get(self.find(key).ok()?));
        let group = groups
            .filter(|group| group.is_recent(now))
            .find(|group| group.millis.len() >= ENOUGH || group.key() == WHOLE_QUEUE);
        let mut longer = match group {
            Some(group) => {
                group.millis.iter().map(|&ms| Duration::from_millis(ms.into())).collect()
            }
            None => vec![PRIOR],
        };
        longer.retain(|wait| *wait > waited);
        longer.sort_unstable();
        let overdue = || waited.mul_f64(OVERDUE).max(waited + Duration::from_secs(1));
        longer.get(longer.len() / 2).copied().unwrap_or_else(overdue)
    }

    /// The median of the whole queue's samples.
    pub fn typical(&self, now: Time) -> Option<Duration> {
        self.groups.get(self.find(WHOLE_QUEUE).ok()?).filter(|it| it.is_recent(now))?.median()
    }

    /// The median of each segment that has samples of its own. Unrated tickets have those only in
    /// a region that has no rated ones.
    pub fn typical_by_segment(&self, now: Time) -> impl Iterator<Item = (Segment, Duration)> {
        self.groups.iter().enumerate().filter_map(move |(place, group)| {
            let region = group.region.as_deref().filter(|_| group.is_recent(now))?;
            // A region's bands sort straight after the group that spans them.
            let next = self.groups.get(place + 1);
            if group.band.is_none() && next.is_some_and(|next| next.region == group.region) {
                return None;
            }
            Some((Segment { region: region.into(), band: group.band }, group.median()?))
        })
    }

    fn find(&self, key: Key<'_>) -> Result<usize, usize> {
        self.groups.binary_search_by(|group| group.key().cmp(&key))
    }
}

#[cfg(test)]
mod tests {
    use prost::Message;

    use super::*;

    const START: Time = Time::from_micros(1_800_000_000_000_000);

    fn segment(region: &str, band: i64) -> Segment {
        Segment { region: region.into(), band: Some(band) }
    }

    fn record(waits: &mut Waits, segment: &Segment, seconds: impl IntoIterator<Item = u64>) {
        let matched = seconds.into_iter().map(|wait| (segment.clone(), Duration::from_secs(wait)));
        waits.record(&Vec::from_iter(matched), START);
    }

    fn expect(waits: &Waits, segment: &Segment, waited: u64) -> u64 {
        waits.estimate(segment, Duration::from_secs(waited), START).as_secs()
    }

    #[test]
    fn an_estimate_comes_from_the_narrowest_group_with_enough_samples() {
        let mut waits = Waits::default();
        assert_eq!(expect(&waits, &segment("eu", 1400), 0), 30);

        record(&mut waits, &segment("eu", 1400), [5; 12]);
        record(&mut waits, &segment("us", 2600), [200; 4]);
        record(&mut waits, &segment("asia", 1400), [60; 4]);
        record(&mut waits, &segment("eu", 2600), [190]);
        for (region, band, seconds) in
            [("eu", 1400, 5), ("asia", 1400, 60), ("eu", 2600, 200), ("asia", 0, 60), ("af", 0, 5)]
        {
            assert_eq!(expect(&waits, &segment(region, band), 0), seconds, "{region} {band}");
        }
        let later = waits.estimate(&segment("eu", 1400), Duration::ZERO, START + Waits::LIFE);
        assert_eq!(later, PRIOR);
    }

    #[test]
    fn each_segment_has_one_typical_wait_until_it_is_forgotten() {
        let (mut waits, unrated) = (Waits::default(), Segment { region: "us".into(), band: None });
        record(&mut waits, &segment("eu", 1400), [9, 2, 4]);
        record(&mut waits, &unrated, [60, 70]);

        let seconds = Duration::from_secs;
        assert_eq!(waits.typical(START), Some(seconds(9)));
        let expected = [(segment("eu", 1400), seconds(4)), (unrated, seconds(70))];
        assert_eq!(Vec::from_iter(waits.typical_by_segment(START)), expected);
        let later = START + Waits::LIFE;
        assert_eq!((waits.typical(later), waits.typical_by_segment(later).count()), (None, 0));
    }

    #[test]
    fn an_estimate_stays_ahead_of_the_wait_so_far() {
        let (mut waits, eu) = (Waits::default(), segment("eu", 1400));
        record(&mut waits, &eu, [2, 4, 6, 20, 40]);
        assert_eq!(
            [0, 5, 20, 40, 100].map(|waited| expect(&waits, &eu, waited)),
            [6, 20, 40, 60, 150]
        );
    }

    #[test]
    fn large_rounds_keep_their_median_and_replace_the_past() {
        let (mut waits, eu) = (Waits::default(), segment("eu", 1400));
        record(&mut waits, &eu, [5_000; 100]);
        record(&mut waits, &eu, (1..=1_000).rev());
        record(&mut waits, &eu, 1..=1_000);
        assert!((470..=540).contains(&expect(&waits, &eu, 0)));
    }

    #[test]
    fn made_up_regions_neither_swell_the_note_nor_push_out_the_queue() {
        let made_up = |n| (segment(&format!("{n}{}", "x".repeat(200)), n), Duration::from_secs(7));
        let mut waits = Waits::default();
        waits.record(&Vec::from_iter((0..2_000).map(made_up)), START);

        assert!(waits.encoded_len() < 64 * 1024);
        let read = Waits::decode(&*waits.encode_to_vec()).unwrap();
        assert_eq!(expect(&read, &segment("eu", -200), 0), 7);
    }
}
