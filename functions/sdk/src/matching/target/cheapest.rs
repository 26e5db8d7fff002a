//! The search for a ticket's cheapest lobby, among those that the builder can pack.
//!
//! Packing takes the largest parties that it is given, however far off they are. So it is first
//! given only the best few tickets of the bench, and more only if those could help.

use super::{
    Target,
    polish::{Polish, Terms},
};
use crate::matching::{
    Draft, Lobby, LobbyBuilder, Seekers, Shape, Shortfall, Verdict, bench::Shelving,
    builder::steps_allowed,
};

/// The mixes of parties that are compared on each selection of the bench.
const MIXES: usize = 12;
const MIXES_IN_A_CROWD: usize = 4;
/// A ticket's charge counts so much beside its distance, when the bench is ranked.
const CHARGE_IN_RANK: f64 = 0.15;
/// Tickets that are farther off than this share of a lobby's cost will seldom better it.
const WORTH_A_LOOK: f64 = 0.75;

/// Steps for what any bench takes however small, for each of its tickets, and for each mix.
const STEPS_PER_BENCH: u64 = 60;
const STEPS_PER_RANK: u64 = 7;
const STEPS_PER_MIX: u64 = 15;

/// A lobby, what it costs, and that less its players' credit.
struct Offer {
    lobby: Lobby,
    cost: f64,
    net: f64,
}

impl LobbyBuilder {
    /// Has splits weigh premades and roles as the target does, within a limit on the team gap.
    #[doc(hidden)]
    pub fn weigh_as(mut self, target: &Target, max_team_gap: f64) -> Self {
        self.traits.evenness = target.weights.evenness(max_team_gap);

        self
    }

    /// The full lobby around a free ticket that costs least, with its players' credit taken off.
    /// Its team gap may still be over the limit.
    #[doc(hidden)]
    pub fn build_cheapest(
        &mut self,
        seekers: &Seekers,
        anchor: usize,
        shape: Shape,
        target: &Target,
    ) -> Result<Lobby, Shortfall> {
        if seekers[anchor].seats > shape.team_size {
            return Err(Shortfall::Fit);
        }
        self.rows_passed = self.rows_passed.max(seekers.place(anchor));
        self.terms.resize(seekers.all.len(), Terms::default());
        let (mut best, mut shortfall) = (None::<Offer>, Shortfall::Steps);
        for place in 0..self.lanes.of(anchor).len() {
            let will_do = |best: &Offer| {
                let own_travel =
                    target.travel_to_lane(seekers, anchor, place) * seekers[anchor].size as f64;
                best.cost * shape.seats() as f64 <= own_travel
                    || (target.is_crowded()
                        && target.accepts(seekers, best.lobby.tickets(), best.cost))
            };
            if self.steps_taken > steps_allowed(self.rows_passed)
                || best.as_ref().is_some_and(will_do)
            {
                break;
            }
            let region = seekers.region_of_lane(anchor, place);
            let search = |builder: &mut Self, shelving| {
                builder.gather(seekers, anchor, place, shape, shelving);
                if builder.bench.players < shape.seats() {
                    return Err(builder.lack_of_players());
                }
                builder.rank_bench(seekers, target, anchor, region);
                builder.cheapest_on_bench(seekers, shape, target)
            };
            let mut found = search(self, Shelving::BySize);
            if found.is_err() && self.may_hide_roles() {
                found = search(self, Shelving::ByRoles);
            }
            match found {
                Ok(offer) if best.as_ref().is_some_and(|best| best.net <= offer.net) => {}
                Ok(offer) => best = Some(offer),
                Err(other) => shortfall = shortfall.nearer(other),
            }
        }
        best.map(|best| best.lobby).ok_or(shortfall)
    }

    /// Works out the terms of each ticket on the bench, and puts each row's best first.
    fn rank_bench(&mut self, seekers: &Seekers, target: &Target, anchor: usize, region: usize) {
        let Self { bench, terms, traits, .. } = self;
        for (row, places) in bench.rows.iter().map(|row| row.places.clone()).enumerate() {
            let tickets = &mut bench.tickets[places];
            for &ticket in tickets.iter() {
                let travel = target.travel(seekers, ticket, region);
                let distance = (traits.values[ticket] - traits.values[anchor]).abs();
                let charge = travel - target.credit(ticket);
                let rank = distance + CHARGE_IN_RANK * charge;
                let rank = if ticket == anchor { f64::NEG_INFINITY } else { rank };
                terms[ticket] = Terms { row, travel, charge, distance, rank };
            }
            tickets
                .sort_unstable_by(|&a, &b| terms[a].rank.total_cmp(&terms[b].rank).then(a.cmp(&b)));
        }
        self.steps_taken += STEPS_PER_BENCH + STEPS_PER_RANK * self.bench.tickets.len() as u64;
    }

    fn cheapest_on_bench(
        &mut self,
        seekers: &Seekers,
        shape: Shape,
        target: &Target,
    ) -> Result<Offer, Shortfall> {
        let terms = std::mem::take(&mut self.terms);
        let packed = self.pack_best_first(seekers, shape, target, &terms);
        let offer = packed.map(|mut lobby| {
            let (bench, traits) = (&self.bench, &self.traits);
            let polish = Polish { bench, seekers, traits, weights: &target.weights, terms: &terms };
            self.steps_taken += polish.apply(&mut lobby, target.is_crowded()) as u64;
            let cost = polish.cost(&lobby);
            Offer {
                cost: cost + lobby.mean(|ticket| terms[ticket].travel),
                net: cost + lobby.mean(|ticket| terms[ticket].charge),
                lobby,
            }
        });
        self.terms = terms;
        offer
    }

    /// The mix of parties that promises to cost least, from ever more of the bench.
    fn pack_best_first(
        &mut self,
        seekers: &Seekers,
        shape: Shape,
        target: &Target,
        terms: &[Terms],
    ) -> Result<Lobby, Shortfall> {
        let (weights, is_crowded) = (&target.weights, target.is_crowded());
        let tries = if is_crowded { MIXES_IN_A_CROWD } else { MIXES };
        let estimate = |lobby: &Lobby| {
            // The more tickets a team has, the less of the gap will outlast a split.
            let per_team = lobby.members.len() as f64 / shape.teams as f64;
            let left = if per_team > 1.0 { 0.5 / (per_team * per_team) } else { 1.0 };
            weights.of_mix(lobby) + weights.of_gap(left * lobby.team_gap())
        };
        let net = |lobby: &Lobby| estimate(lobby) + lobby.mean(|ticket| terms[ticket].charge);
        let mut mixes = 0;
        let mut judge = |draft: &mut Draft| {
            mixes += 1;
            Verdict::Keep(net(draft.lobby()))
        };

        let ends = Vec::from_iter(self.bench.rows.iter().map(|row| row.places.end));
        self.bench.rows.iter_mut().for_each(|row| row.places.end = row.places.start);
        let (mut best, mut offered) = (Err::<Lobby, _>(Shortfall::Fit), 0);
        let mut wanted = shape.seats() + shape.team_size;
        loop {
            let next = self.offer_more(&ends, terms, &mut offered, wanted);
            let mut built = self.pack(seekers, shape, tries, false, &mut judge);
            let is_undecided = matches!((&best, &built), (Err(_), Err(Shortfall::Undecided)));
            if is_undecided && next.is_none() && self.has_reserve() {
                built = self.pack(seekers, shape, tries, true, &mut judge);
            }
            best = match (best, built) {
                (Ok(known), Ok(other)) if net(&other) < net(&known) => Ok(other),
                (Ok(known), _) => Ok(known),
                (Err(_), built) => built,
            };
            let Some(next) = next else { break };
            let cost = |lobby| estimate(lobby) + lobby.mean(|ticket| terms[ticket].travel);
            let will_do = |best| {
                (is_crowded && Lobby::premade_gap(best) < 2)
                    || next.distance >= WORTH_A_LOOK * cost(best)
            };
            if best.as_ref().is_ok_and(will_do) {
                break;
            }
            wanted *= 2;
        }
        self.steps_taken += STEPS_PER_MIX * mixes;
        self.bench.rows.iter_mut().zip(ends).for_each(|(row, end)| row.places.end = end);
        best
    }

    /// Lengthens the rows towards their `ends`, best ticket first, until the seats `offered` are
    /// those `wanted`. Gives the terms of the best that is still left out.
    fn offer_more(
        &mut self,
        ends: &[usize],
        terms: &[Terms],
        offered: &mut usize,
        wanted: usize,
    ) -> Option<Terms> {
        let (rows, tickets) = (&mut self.bench.rows, &self.bench.tickets);
        loop {
            let open = rows.iter().zip(ends).filter(|(row, end)| row.places.end < **end);
            let heads = open.map(|(row, _)| &terms[tickets[row.places.end]]);
            let next =
                *heads.reduce(|best, other| if other.rank < best.rank { other } else { best })?;
            if *offered >= wanted {
                return Some(next);
            }
            *offered += rows[next.row].size;
            rows[next.row].places.end += 1;
            self.steps_taken += 1 + rows.len() as u64 / 4;
        }
    }
}
