//! Each party's pings.

use std::ops::Range;

use matchwright_sdk::{Input, Strings};

use crate::rule_set::Aggregation;

/// A party's pings to one region, which all of its players who have any pings report.
#[derive(Clone, Copy)]
pub(crate) struct Ping {
    /// A place in [`Pings::regions`].
    pub(crate) region: usize,
    best: f64,
    mean: f64,
    pub(crate) worst: f64,
}

pub(crate) struct Pings {
    /// Sorted.
    pub(crate) regions: Vec<String>,
    pub(crate) is_available: Vec<bool>,
    /// Party after party, by region.
    pings: Vec<Ping>,
    offsets: Vec<u32>,
    reporters: Vec<Reporters>,
}

/// Which of a party's players have any ping.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reporters {
    None,
    Some,
    All,
}

impl Pings {
    /// Players past the tickets' are seated ones.
    pub(super) fn read(input: &Input, parties: impl Iterator<Item = Range<usize>>) -> Self {
        let (waiting, seated) = (input.pings(), input.seated().pings());
        let (seated_regions, first_seated) = (seated.keys().dictionary(), input.players().len());
        let names = waiting.regions().iter().chain(seated_regions.iter());
        let mut regions = Vec::from_iter(names.map(String::from));
        regions.sort_unstable();
        regions.dedup();
        let place = |name: &str| regions.partition_point(|known| known.as_str() < name);
        let [codes, seated_codes] = [waiting.regions(), seated_regions]
            .map(|names: &Strings| Vec::from_iter(names.iter().map(place)));
        let unavailable = input.unavailable_regions();
        let is_available = regions.iter().map(|name| !unavailable.contains(name)).collect();
        let (pings, offsets, reporters) = (Vec::new(), vec![0], Vec::new());
        let mut all = Self { regions, is_available, pings, offsets, reporters };
        for players in parties {
            match players.start.checked_sub(first_seated) {
                None => all.add(players.map(|player| {
                    waiting.of(player).map(|ping| (codes[ping.region], ping.rtt_ms))
                })),
                Some(row) => {
                    let regions = seated.keys().codes(row).map(|code| seated_codes[code]);
                    all.add([regions.zip(seated.values(row).iter().copied())].into_iter());
                }
            }
        }
        all
    }

    /// Adds a party from each player's pings, which are in the order of the regions.
    fn add(&mut self, players: impl Iterator<Item = impl ExactSizeIterator<Item = (usize, f64)>>) {
        let (start, mut reporters, mut size) = (self.pings.len(), 0, 0);
        for pings in players {
            size += 1;
            if pings.len() == 0 {
                continue;
            }
            reporters += 1;
            if reporters == 1 {
                let ping = |(region, ms)| Ping { region, best: ms, mean: ms, worst: ms };
                self.pings.extend(pings.map(ping));
                continue;
            }
            let (mut next, mut kept) = (start, start);
            for (region, ms) in pings {
                while self.pings.get(next).is_some_and(|known| known.region < region) {
                    next += 1;
                }
                if let Some(&known) = self.pings.get(next).filter(|known| known.region == region) {
                    let (best, worst) = (known.best.min(ms), known.worst.max(ms));
                    let mean = known.mean + (ms - known.mean) / f64::from(reporters);
                    self.pings[kept] = Ping { region, best, mean, worst };
                    (next, kept) = (next + 1, kept + 1);
                }
            }
            self.pings.truncate(kept);
        }
        self.offsets.push(self.pings.len() as u32);
        self.reporters.push(match reporters {
            0 => Reporters::None,
            _ if reporters < size => Reporters::Some,
            _ => Reporters::All,
        });
    }

    #[inline]
    pub(crate) fn of(&self, party: usize) -> &[Ping] {
        &self.pings[self.offsets[party] as usize..self.offsets[party + 1] as usize]
    }

    #[inline]
    pub(crate) fn reporters(&self, party: usize) -> Reporters {
        self.reporters[party]
    }

    #[inline]
    pub(crate) fn to(&self, party: usize, region: usize) -> Option<&Ping> {
        let pings = self.of(party);
        // Players tend to measure the same regions, and then each is in its own place.
        pings
            .get(region)
            .filter(|ping| ping.region == region)
            .or_else(|| Some(&pings[pings.binary_search_by_key(&region, |ping| ping.region).ok()?]))
    }

    /// The ping that a latency rule judges.
    #[inline]
    pub(crate) fn judged(&self, party: usize, region: usize, by: Aggregation) -> Option<f64> {
        let ping = self.to(party, region).filter(|_| self.reporters[party] == Reporters::All)?;
        Some(match by {
            Aggregation::Min => ping.best,
            Aggregation::Max => ping.worst,
            _ => ping.mean,
        })
    }

    /// How many available regions are faster for a party than this one.
    pub(crate) fn rank(&self, party: usize, region: usize) -> Option<usize> {
        let own = self.to(party, region)?.mean;
        let is_faster = |ping: &&Ping| ping.mean < own && self.is_available[ping.region];
        Some(self.of(party).iter().filter(is_faster).count())
    }

    /// The available regions that a party reports, fastest first.
    pub(crate) fn fastest(&self, party: usize) -> Vec<usize> {
        let mut pings =
            Vec::from_iter(self.of(party).iter().filter(|it| self.is_available[it.region]));
        pings.sort_by(|a, b| a.mean.total_cmp(&b.mean));
        pings.into_iter().map(|ping| ping.region).collect()
    }
}
