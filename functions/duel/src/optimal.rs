//! The pairs with the highest total score.

use matchwright_sdk::{
    Output,
    matching::{Entrant, MAX_NUMBER, best_pairs, internal::Lanes},
};

use crate::{PAIR_WORTH, Round};

/// The search's share of the default fuel, which is 2 billion and 200,000 for each ticket.
const FUEL_FOR_WHOLE_POOL: u64 = 1_600_000_000;
const FUEL_PER_TICKET: u64 = 100_000;
/// What it takes to check a pair, apart from its groups, regions and blocks.
const FUEL_PER_PAIR: u64 = 400;
/// And to look for one player among the recent opponents that a ticket lists.
const FUEL_PER_RECENT: u64 = 500;

const CUT_SHORT: &str = "not exact: the search for the best pairs was cut short";

impl Round<'_> {
    pub(crate) fn pair_optimally(&mut self, lanes: &mut Lanes, output: &mut Output) {
        let tickets = self.seekers.by_rating();
        let (count, params) = (tickets.len(), self.params);
        let note = if count <= params.exact_up_to {
            if self.pair_slice(&tickets, FUEL_FOR_WHOLE_POOL, None, output) {
                return;
            }
            CUT_SHORT.into()
        } else {
            let size = params.slice_size;
            let note = format!("not exact: {count} tickets were paired in rating slices of {size}");
            for slice in tickets.chunks(size) {
                self.pair_slice(slice, 0, Some(&note), output);
            }
            note
        };
        // Those left over may have an opponent in another slice.
        self.pair_greedily(lanes, Some(&note), output);
    }

    /// Whether the pairs are certain to be the best among `tickets`, which are sorted by rating.
    fn pair_slice(
        &mut self,
        tickets: &[usize],
        extra_fuel: u64,
        note: Option<&str>,
        output: &mut Output,
    ) -> bool {
        let (params, seekers) = (self.params, &self.seekers);
        let entrant = |&ticket: &usize| {
            let (seeker, weight) = (&seekers[ticket], params.latency_weight);
            let worth = PAIR_WORTH / 2.0 + params.wait_weight * seeker.wait;
            // Of two tickets with different best regions, one plays in its second best or worse.
            let (home, second_best) = seekers.regions().home(ticket).unwrap_or_default();
            Entrant::new(worth, seeker.rating, weight * seeker.best_rtt_ms)
                .reach(seekers.reach(ticket))
                .home(home, weight * second_best.min(MAX_NUMBER))
        };
        let cost = |a: usize, b: usize| {
            let (a, b) = (tickets[a], tickets[b]);
            if !self.allowed(a, b) || !seekers.agree(a, b) {
                return None;
            }
            let (own, other) = seekers.regions().of_pair(a, b)?;
            let detour = own.max(other) - seekers[a].best_rtt_ms.max(seekers[b].best_rtt_ms);
            Some(params.latency_weight * detour + self.rematch_penalty(a, b))
        };
        let entrants: Vec<_> = tickets.iter().map(entrant).collect();
        let fuel = extra_fuel + FUEL_PER_TICKET * tickets.len() as u64;
        let mut per_pair = FUEL_PER_PAIR + seekers.fuel_to_compare(tickets);
        if self.listed_recent.is_some() {
            let largest = tickets.iter().map(|&ticket| seekers[ticket].size).max().unwrap_or(0);
            per_pair += FUEL_PER_RECENT * largest as u64;
        }
        let pairing = best_pairs(&entrants, fuel, per_pair, &cost);

        let note = note.or((!pairing.exact).then_some(CUT_SHORT));
        for (a, b) in pairing.pairs {
            self.propose(tickets[a], tickets[b], note, output);
        }
        pairing.exact
    }
}
