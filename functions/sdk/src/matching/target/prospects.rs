//! What a ticket can expect from waiting, going by the arrivals.

use std::array::from_fn;

use super::arrivals::{Arrivals, Places, SIZES, region_slots, slot};
use crate::matching::{
    Seekers,
    lists::{higher, lower, sort_key, sorted_places},
    roles::{MAX_ROLES, each_role},
};

/// So many ratings are trusted alone. Fewer are blended with the usual ladder.
const RATINGS_TO_TRUST: f64 = 32.0;
/// The waits of so many players of a kind are half believed.
const PLAYERS_TO_TRUST: f32 = 20.0;
/// Players of another region count the less the farther it is, down to nothing at this extra ping.
const NEIGHBOUR_MS: f64 = 40.0;

/// A ladder whose ratings have this standard deviation has a unit of 1.
const USUAL_DEVIATION: f64 = 300.0;
/// How wide that ladder would be, if it were as dense throughout as it is near its middle.
const USUAL_WIDTH: f64 = 810.0;
/// The ladder ends for a ticket at this margin past all but a share of a match's worth of arrivals,
/// or at least one in so many. Anyone beyond is too rare to wait for.
const END_MARGIN: f64 = 200.0;
const END_SHARE: f64 = 0.03;
const END_ONE_IN: usize = 128;
/// A match cannot be much wider than the ladder, however few come.
const SATURATION: f64 = 0.15;

/// What waiting holds for one ticket, in rating points.
#[derive(Clone, Copy)]
pub(super) struct Prospect {
    /// The spread of a match's worth of one target wait's arrivals, for a usual ticket.
    pub usual_spread: f64,
    /// How many times rarer the players are with whom this ticket could have a good match.
    pub rarity: f64,
    /// How far it is from anyone who is likely to come at all.
    pub isolation: f64,
    /// From 0 to 1: how much others lack its party size or role to fill their teams.
    pub scarcity: f64,
}

/// The arrivals, arranged for one run's look-ups.
pub(super) struct Prospects<'a> {
    arrivals: &'a Arrivals,
    places: Option<&'a Places>,
    slots: Vec<usize>,
    /// Sorted.
    ratings: Vec<f64>,
    /// From 0 to 1: how far `ratings` count, beside the usual ladder.
    trust: f64,
    unit: f64,
    /// For each role or side, the share of its takers for whom there are seats.
    chances: [f64; MAX_ROLES],
    scarce_sizes: [f64; SIZES],
    scarce_places: [f64; MAX_ROLES],
    /// See [`Prospects::company`]: for each ticket, and the mean of those that can play.
    companies: Vec<f64>,
    usual_company: f64,
}

impl<'a> Prospects<'a> {
    pub(super) fn new(
        arrivals: &'a Arrivals,
        seekers: &Seekers,
        places: Option<&'a Places>,
    ) -> Self {
        let keys = Vec::from_iter(arrivals.ratings.iter().map(|&rating| sort_key(rating.into())));
        let sorted = sorted_places(&keys).into_iter().map(|at| f64::from(arrivals.ratings[at]));
        let ratings = Vec::from_iter(sorted);
        let trust = lower(ratings.len().saturating_sub(1) as f64 / RATINGS_TO_TRUST, 1.0);
        let without_ends = |one_in: usize| match ratings.len() {
            0 => 0.0,
            count => ratings[count - 1 - count / one_in] - ratings[count / one_in],
        };
        // The second serves a new ladder, on which nearly all still have the same rating.
        let deviation = match without_ends(20) / 3.29 {
            0.0 => without_ends(200) / 5.15,
            deviation => deviation,
        };
        let unit = if deviation > 1e-6 { deviation / USUAL_DEVIATION } else { 1.0 };

        let mut chances = [1.0; MAX_ROLES];
        let seats = places.map_or(&[][..], |places| &places.seats);
        for ((chance, &own), &takers) in chances.iter_mut().zip(seats).zip(&arrivals.joined.places)
        {
            let needed = own as f64 / seats.iter().sum::<usize>() as f64;
            *chance = (needed / arrivals.joined.share(takers)).clamp(0.1, 1.0);
        }
        let (slots, unit) = (region_slots(seekers), trust * unit + (1.0 - trust));
        // A kind that is matched far sooner than the rest is what the rest are waiting for.
        let Arrivals { joined, waited, .. } = arrivals;
        let scarcity = |count: f32, seconds: f32| {
            let sooner = higher(1.0 - waited.share(seconds) / joined.share(count), 0.0);
            sooner * sooner * f64::from(count / (count + PLAYERS_TO_TRUST))
        };
        let mut prospects = Self {
            scarce_sizes: from_fn(|at| scarcity(joined.sizes[at], waited.sizes[at])),
            scarce_places: from_fn(|at| scarcity(joined.places[at], waited.places[at])),
            companies: vec![1.0; seekers.all.len()],
            usual_company: 1.0,
            arrivals,
            places,
            slots,
            ratings,
            trust,
            unit,
            chances,
        };
        let (mut total, mut count) = (0.0, 0.0);
        for ticket in seekers.tickets().filter(|&ticket| seekers.can_play(ticket)) {
            prospects.companies[ticket] = prospects.company(seekers, ticket);
            (total, count) = (total + prospects.companies[ticket], count + 1.0);
        }
        Self { usual_company: if count > 0.0 { total / count } else { 1.0 }, ..prospects }
    }

    /// What one point of the usual ladder is on this one.
    pub(super) fn unit(&self) -> f64 {
        self.unit
    }

    /// A match's seats, as a share of those who suit a usual ticket among one target wait's arrivals.
    #[inline]
    pub(super) fn thinness(&self, seats: usize) -> f64 {
        seats as f64 / higher(self.arrivals.recent(), 1.0) / self.usual_company
    }

    /// For a ticket that can play, in matches of so many `seats`.
    #[inline]
    pub(super) fn of(&self, seekers: &Seekers, ticket: usize, seats: usize) -> Prospect {
        let (width, company) = (USUAL_WIDTH * self.unit, self.companies[ticket]);
        let (share, rarer) = (self.thinness(seats), self.usual_company / company);
        let (local_width, isolation) = self.around(seekers[ticket].rating, share * rarer);
        let sparseness = self.trust * local_width / width + (1.0 - self.trust);
        let rarity = (sparseness * rarer).clamp(0.05, 1000.0);
        let taken = self.places.map_or(0, |places| places.taken[ticket]);
        let of_size = self.scarce_sizes[seekers[ticket].size.min(SIZES) - 1];
        let scarcity = each_role(taken).map(|at| self.scarce_places[at]).fold(of_size, higher);
        Prospect {
            usual_spread: width * share / (1.0 + SATURATION * share),
            rarity,
            isolation,
            scarcity,
        }
    }

    /// The share of arrivals, of any rating, who suit a ticket: by region, party size and role.
    #[inline]
    fn company(&self, seekers: &Seekers, ticket: usize) -> f64 {
        let (arrivals, seeker) = (self.arrivals, &seekers[ticket]);
        let near = seekers.regions.accepted[ticket].iter().map(|to| {
            let nearness = higher(1.0 - (to.rtt_ms - seeker.best_rtt_ms) / NEIGHBOUR_MS, 0.0);
            nearness as f32 * arrivals.homes[slot(&self.slots, to.region)]
        });
        // Parties that differ by one player are even.
        let size = seeker.size.min(SIZES) - 1;
        let alike = arrivals.joined.sizes[size.saturating_sub(1)..SIZES.min(size + 2)].iter().sum();
        let chance = self.places.map_or(1.0, |places| {
            each_role(places.taken[ticket]).map(|place| self.chances[place]).fold(0.1, higher)
        });
        arrivals.joined.share(near.sum()) * arrivals.joined.share(alike) * chance
    }

    /// How wide the ladder would be if it were all as dense as its nearest `share` to a rating, and
    /// how far that rating is off its end.
    #[inline]
    fn around(&self, rating: f64, share: f64) -> (f64, f64) {
        let count = self.ratings.len();
        if count < 4 {
            return (0.0, 0.0);
        }
        // Fewer ratings would be noise, and the very last would make their neighbours seem rare.
        let share_read = share.clamp(0.04, 0.5);
        let span = ((share_read * count as f64) as usize).max(1);
        let inner = &self.ratings[span / 4..count - span / 4];
        let place = inner.partition_point(|&other| other < rating);
        let first = place.saturating_sub(span / 2).min(inner.len() - 1 - span);
        let width = higher(inner[first + span], rating) - lower(inner[first], rating);

        let ends = ((END_SHARE * lower(share, 2.0) * count as f64) as usize)
            .max((count + END_ONE_IN / 2) / END_ONE_IN);
        let off = higher(rating - self.ratings[count - 1 - ends], self.ratings[ends] - rating);
        (width * count as f64 / span as f64, higher(off - END_MARGIN * self.unit, 0.0))
    }
}
