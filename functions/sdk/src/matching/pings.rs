//! From players' pings to the regions that a ticket accepts.

use std::ops::Range;

use super::{
    PingRules, Rules,
    lists::{higher, lower, sorted_places},
    regions::{Accepted, Access, UNNAMED},
};
use crate::{Input, Pings};

/// The most regions that one ticket accepts: its nearest.
pub(super) const MAX_REGIONS: usize = 32;

/// Why a ping is in doubt, as bits, and the note that says so in an explanation.
const STALE: u8 = 1;
const ESTIMATED: u8 = 2;
const MISSING: u8 = 4;
pub(super) const DOUBTS: [(u8, &str); 3] = [
    (STALE, "a ping was stale, and counted as higher"),
    (ESTIMATED, "a ping was an estimate, and counted as higher"),
    (MISSING, "a ping was missing, and one was assumed"),
];

/// The ping of a player, or the worst of a party's, to one region.
#[derive(Debug, Clone, Copy)]
pub(super) struct Trip {
    pub region: usize,
    pub doubts: u8,
    /// As given.
    pub given: f64,
    /// With the penalty for doubt.
    pub rtt_ms: f64,
}

impl Trip {
    /// Doubt makes a region wait longer and score lower, but never rules it out.
    #[inline]
    pub(super) fn within(&self, max: f64) -> Option<f64> {
        (self.given <= max).then_some(lower(self.rtt_ms, max))
    }
}

pub(super) struct PingReader<'a> {
    pub pings: Pings,
    rules: &'a PingRules,
    available: Vec<bool>,
    any_unavailable: bool,
    /// The regions of each merged group, and each region's group.
    merged: Vec<Vec<usize>>,
    group_of: Vec<Option<usize>>,
    /// The regions for which a missing ping is assumed: those with the most pings.
    common: Vec<usize>,
    /// Where each region is in the list that was indexed last. Other entries are left over.
    places: Vec<usize>,
    member: Vec<Trip>,
}

impl<'a> PingReader<'a> {
    pub(super) fn new(input: &Input, rules: &'a Rules) -> Self {
        let (pings, unavailable) = (input.pings(), input.unavailable_regions());
        let names = pings.regions();
        let available: Vec<_> =
            names.iter().map(|name| !unavailable.iter().any(|out| out == name)).collect();
        let mut group_of = vec![None; names.len()];
        let mut merged = vec![Vec::new(); rules.merge_regions.len()];
        for (group, members) in rules.merge_regions.iter().enumerate() {
            for region in members.iter().filter_map(|name| names.position(name)) {
                group_of[region] = Some(group);
                merged[group].push(region);
            }
        }
        let mut common = Vec::new();
        if rules.ping.assume_missing.is_some() {
            let mut rarity = vec![u64::MAX; names.len()];
            let all = (0..input.players().len()).flat_map(|player| pings.of(player));
            all.for_each(|ping| rarity[ping.region] -= 1);
            common = sorted_places(&rarity);
            common.truncate(MAX_REGIONS);
        }
        let places = vec![0; names.len()];
        Self {
            pings,
            rules: &rules.ping,
            any_unavailable: available.contains(&false),
            available,
            merged,
            group_of,
            common,
            places,
            member: vec![],
        }
    }

    /// The available regions to which every player has a ping, with the worst of those pings.
    #[inline]
    pub(super) fn party(&mut self, players: Range<usize>, trips: &mut Vec<Trip>) {
        self.player(players.start, trips);
        let mut any_ping = !trips.is_empty();
        if players.len() > 1 && !self.rules.leader_only {
            let mut member = std::mem::take(&mut self.member);
            for player in players.skip(1) {
                self.player(player, &mut member);
                any_ping |= !member.is_empty();
                self.index(&member);
                trips.retain_mut(|trip| {
                    let Some(other) = self.find(&member, trip.region) else { return false };
                    trip.doubts |= other.doubts;
                    trip.given = higher(trip.given, other.given);
                    trip.rtt_ms = higher(trip.rtt_ms, other.rtt_ms);
                    true
                });
            }
            self.member = member;
        }
        if self.any_unavailable {
            trips.retain(|trip| self.available[trip.region]);
        }
        if !any_ping {
            trips.push(Trip { region: UNNAMED, doubts: 0, given: 0.0, rtt_ms: 0.0 });
        }
    }

    #[inline(always)]
    fn player(&mut self, player: usize, trips: &mut Vec<Trip>) {
        let rules = self.rules;
        trips.clear();
        trips.extend(self.pings.of(player).map(|ping| {
            // An estimate comes from a location, which does not age as a measurement does.
            let (doubts, penalty) = match ping.age_seconds > rules.stale_after.0 {
                _ if ping.estimated => (ESTIMATED, rules.estimate_penalty),
                true => (STALE, rules.stale_penalty),
                false => (0, 0.0),
            };
            Trip { region: ping.region, doubts, given: ping.rtt_ms, rtt_ms: ping.rtt_ms + penalty }
        }));
        if !self.merged.is_empty() || !self.common.is_empty() {
            self.fill_gaps(trips);
        }
    }

    /// A missing ping is estimated by the nearest merged region, or else assumed.
    #[inline(never)]
    fn fill_gaps(&mut self, trips: &mut Vec<Trip>) {
        self.index(trips);
        for group in &self.merged {
            let known = group.iter().filter_map(|&region| self.find(trips, region));
            let Some(given) = known.map(|trip| trip.given).reduce(f64::min) else { continue };
            let rtt_ms = given + self.rules.estimate_penalty;
            for &region in group {
                if self.find(trips, region).is_none() {
                    self.places[region] = trips.len();
                    trips.push(Trip { region, doubts: MISSING, given, rtt_ms });
                }
            }
        }
        let Some(assumed) = self.rules.assume_missing else { return };
        for &region in &self.common {
            if self.find(trips, region).is_none() {
                trips.push(Trip { region, doubts: MISSING, given: assumed, rtt_ms: assumed });
            }
        }
    }

    fn index(&mut self, trips: &[Trip]) {
        trips.iter().enumerate().for_each(|(place, trip)| self.places[trip.region] = place);
    }

    fn find(&self, trips: &[Trip], region: usize) -> Option<Trip> {
        trips.get(self.places[region]).copied().filter(|trip| trip.region == region)
    }

    /// Adds the nearest `most` regions that a ticket accepts. Accepting one of a merged group
    /// accepts the others, as far as `max`.
    #[inline(always)]
    pub(super) fn accept(
        &self,
        trips: &mut Vec<Trip>,
        mut limit: f64,
        max: f64,
        most: usize,
        access: &mut Access,
    ) {
        if !self.merged.is_empty() || trips.len() > most {
            self.narrow(trips, limit, max, most);
            limit = max;
        }
        access.push(trips.iter().filter_map(|trip| {
            let rtt_ms = trip.within(max).filter(|&rtt_ms| rtt_ms <= limit)?;
            Some(Accepted { region: trip.region, doubts: trip.doubts, rtt_ms })
        }));
    }

    #[inline(never)]
    fn narrow(&self, trips: &mut Vec<Trip>, limit: f64, max: f64, most: usize) {
        let group = |trip: &Trip| self.group_of.get(trip.region).copied().flatten();
        let mut near_groups = Vec::new();
        if !self.merged.is_empty() {
            let near = |trip: &&Trip| trip.within(max).is_some_and(|rtt_ms| rtt_ms <= limit);
            near_groups.extend(trips.iter().filter(near).filter_map(group));
        }
        let mut kept = 0;
        for place in 0..trips.len() {
            let trip = trips[place];
            if let Some(rtt_ms) = trip.within(max)
                && (rtt_ms <= limit || group(&trip).is_some_and(|g| near_groups.contains(&g)))
            {
                trips[kept] = Trip { rtt_ms, ..trip };
                kept += 1;
            }
        }
        trips.truncate(kept);
        if kept > most {
            keep_nearest(trips, most);
        }
    }
}

#[cold]
fn keep_nearest(trips: &mut Vec<Trip>, most: usize) {
    // Single precision is enough to choose by, and leaves room for the place in one integer.
    let key = |(place, trip): (usize, &Trip)| {
        u64::from((trip.rtt_ms as f32).to_bits()) << 32 | place as u64
    };
    let mut keys: Vec<_> = trips.iter().enumerate().map(key).collect();
    keys.sort_unstable();
    *trips = keys[..most].iter().map(|&key| trips[key as u32 as usize]).collect();
}
