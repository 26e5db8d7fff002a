//! Who arrives, and when. The seed decides all of it.

use std::collections::BTreeMap;

use rand::{RngExt, SeedableRng};
use rand_distr::{Exp1, StandardNormal};
use rand_pcg::Pcg64Mcg;

use crate::scenario::{BAND, PROFILE_RATINGS, Scenario};

/// Time since a trial began.
pub(crate) type Micros = u64;

/// The players of `ranked`. None comes back before all the others have played.
pub(crate) const POPULATION: u32 = 800_000;
/// Shares no factor with the population, and scatters a sequence of players over the database.
const STRIDE: u64 = 494_423;
/// One ticket in twenty, by its players: 70% are alone.
const PARTY_SIZES: [u8; 20] = [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 3, 4, 5];

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Party {
    /// The number of its leader. The others follow.
    pub(crate) first: u32,
    pub(crate) size: u8,
    /// The mean of its players'.
    pub(crate) rating: f32,
    pub(crate) region: u8,
    pub(crate) home_rtt_ms: u8,
    /// It came after the load, to complete the last matches.
    pub(crate) is_filler: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Arrival {
    pub(crate) due: Micros,
    pub(crate) party: Party,
}

impl Party {
    pub(crate) fn rtt_ms(&self, region: u8, scenario: Scenario) -> f64 {
        f64::from(self.home_rtt_ms)
            + scenario.region_gap_ms() * f64::from(region.abs_diff(self.region))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Crowd {
    pub(crate) scenario: Scenario,
    pub(crate) seed: u64,
}

impl Crowd {
    /// A Poisson process without end.
    pub(crate) fn arrivals(self, per_second: u32) -> impl Iterator<Item = Arrival> {
        let (mut random, mut now) = (Pcg64Mcg::seed_from_u64(!self.seed), 0.0);
        self.parties().map(move |party| {
            now += random.sample::<f64, _>(Exp1) * 1e6 / f64::from(per_second);
            Arrival { due: now as Micros, party }
        })
    }

    pub(crate) fn parties(self) -> impl Iterator<Item = Party> {
        let (mut random, mut next) = (Pcg64Mcg::seed_from_u64(self.seed), 0_u32);
        // Zipf's law: the nth region has 1/n as many players as the first.
        let mut total = 0.0;
        let shares = Vec::from_iter((1..=self.scenario.regions()).map(|rank| {
            total += 1.0 / f64::from(rank);
            total
        }));
        std::iter::repeat_with(move || {
            let place = random.random::<f64>() * total;
            let region = shares.partition_point(|&share| share < place) as u8;
            let mut party = Party { first: next, size: 1, region, ..Party::default() };
            if self.scenario.has_parties() {
                party.size = PARTY_SIZES[random.random_range(0..PARTY_SIZES.len())];
            }
            if self.scenario.is_rated() {
                party.home_rtt_ms = random.random_range(10..=40);
                let sum: f32 = self.numbers(party).map(|number| self.rating(number)).sum();
                party.rating = sum / f32::from(party.size);
            } else if self.scenario == Scenario::Profiles {
                party.rating = random.random_range(PROFILE_RATINGS);
            }
            next = next.wrapping_add(party.size.into());
            party
        })
    }

    /// Each one's id and rating.
    pub(crate) fn players(self, party: Party) -> impl Iterator<Item = (String, f32)> {
        self.numbers(party).map(move |number| match party.is_filler {
            true => (format!("bench-filler-{number}"), party.rating),
            false if self.scenario.has_parties() => self.player(number),
            false => (format!("bench-{number}"), party.rating),
        })
    }

    pub(crate) fn player(self, number: u32) -> (String, f32) {
        let scattered = match self.scenario {
            Scenario::Ranked => u64::from(number) * STRIDE % u64::from(POPULATION),
            _ => number.into(),
        };
        (format!("bench-{scattered}"), self.rating(number))
    }

    fn numbers(self, party: Party) -> impl Iterator<Item = u32> {
        (0..party.size).map(move |seat| party.first.wrapping_add(seat.into()))
    }

    fn rating(self, number: u32) -> f32 {
        let seed = self.seed.rotate_left(32) ^ u64::from(number % POPULATION);
        (1500.0 + 300.0 * Pcg64Mcg::seed_from_u64(seed).sample::<f32, _>(StandardNormal)).round()
    }

    /// What would complete a match for the oldest of each kind of leftover: a party like it, and
    /// lone players of its rating. A kind that still has enough of those `unassigned` gets no more,
    /// which would only add to a slow server's work. `next` is the first unused number of a filler.
    pub(crate) fn filler(
        self,
        unassigned: impl Iterator<Item = Arrival>,
        next: &mut u32,
    ) -> Vec<Party> {
        let mut kinds = BTreeMap::<_, (Option<Arrival>, usize)>::new();
        for arrival @ Arrival { party, .. } in unassigned {
            let (oldest, spare) =
                kinds.entry((party.region, (party.rating / BAND) as i32)).or_default();
            if party.is_filler {
                *spare += usize::from(party.size == 1);
            } else if oldest.is_none_or(|oldest| arrival.due < oldest.due) {
                *oldest = Some(arrival);
            }
        }
        let lacking = kinds.into_values().filter_map(|(oldest, spare)| {
            let party = oldest?.party;
            (spare < usize::from(self.scenario.seats() - party.size)).then_some(party)
        });
        let mut filler = Vec::new();
        for party in lacking {
            let lone = std::iter::repeat_n(1, usize::from(self.scenario.seats() - 2 * party.size));
            for size in lone.chain([party.size]) {
                filler.push(Party { first: *next, size, is_filler: true, ..party });
                *next += u32::from(size);
            }
        }
        filler
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    fn crowd(scenario: Scenario) -> Crowd {
        Crowd { scenario, seed: 1 }
    }

    #[test]
    fn arrivals_keep_their_rate_and_follow_the_seed() {
        let take = |crowd: Crowd| Vec::from_iter(crowd.arrivals(20_000).take(100_000));
        let arrivals = take(crowd(Scenario::Teams));
        assert!(arrivals.is_sorted_by_key(|arrival| arrival.due));
        assert!(arrivals[99_999].due.abs_diff(5_000_000) < 50_000);
        assert!(arrivals == take(crowd(Scenario::Teams)));
        assert!(arrivals != take(Crowd { seed: 2, ..crowd(Scenario::Teams) }));
    }

    #[test]
    fn the_first_of_twenty_regions_has_twenty_times_the_last() {
        let mut counts = [0.0; 20];
        let parties = crowd(Scenario::Royale).parties().take(100_000);
        parties.for_each(|party| counts[usize::from(party.region)] += 1.0);
        assert!((18.0..22.0).contains(&(counts[0] / counts[19])), "{counts:?}");
    }

    #[test]
    fn each_ticket_is_in_two_or_three_of_300_profiles() {
        let pools = Scenario::Profiles.pools();
        assert_eq!(pools.len(), 300);
        for party in crowd(Scenario::Profiles).parties().take(1_000) {
            let holding = pools.iter().filter(|pool| {
                pool.region == Some(party.region)
                    && pool.ratings.as_ref().unwrap().contains(&party.rating)
            });
            assert!((2..=3).contains(&holding.count()));
        }
    }

    #[test]
    fn a_ranked_player_returns_after_all_the_others_with_the_same_rating() {
        let ranked = crowd(Scenario::Ranked);
        let ids = HashSet::<String>::from_iter((0..POPULATION).map(|n| ranked.player(n).0));
        assert_eq!(ids.len(), POPULATION as usize);
        assert_eq!(ranked.player(7), ranked.player(POPULATION + 7));
    }

    #[test]
    fn filler_completes_one_match_for_the_oldest_of_each_kind() {
        let leftover = |due, size, region| Arrival {
            due,
            party: Party { size, region, rating: 1500.0, ..Party::default() },
        };
        let (leftovers, mut next) = ([leftover(2, 1, 0), leftover(1, 4, 0), leftover(3, 5, 1)], 0);
        let filler = crowd(Scenario::Teams).filler(leftovers.into_iter(), &mut next);
        let seen = Vec::from_iter(filler.iter().map(|it| (it.region, it.first, it.size)));
        assert_eq!((seen, next), (vec![(0, 0, 1), (0, 1, 1), (0, 2, 4), (1, 6, 5)], 11));
    }

    #[test]
    fn filler_that_still_waits_is_not_sent_again() {
        let (royale, mut next) = (crowd(Scenario::Royale), 0);
        let leftover = || royale.arrivals(1).take(1);
        let filler = royale.filler(leftover(), &mut next);
        assert_eq!(filler.len(), 99);
        let waiting = filler.into_iter().map(|party| Arrival { due: 0, party });
        assert_eq!(royale.filler(leftover().chain(waiting), &mut next), []);
    }
}
