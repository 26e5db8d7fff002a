//! The pairs with the highest total score.

use matchwright_sdk::{
    Output,
    matching::{Entrant, Lanes, best_pairs},
};

use crate::{PAIR_WORTH, Round};

/// The search's allowance, which keeps it within the default fuel: so much for a pool that is
/// solved whole, and so much for each ticket of a slice.
const STEPS_FOR_WHOLE_POOL: u64 = 16_000_000;
const STEPS_PER_SLICED_TICKET: u64 = 1_000;

impl Round<'_> {
    pub(crate) fn pair_optimally(&mut self, lanes: &mut Lanes, output: &mut Output) {
        let mut tickets = self.seekers.by_rating();
        tickets.retain(|&ticket| self.seekers.regions().any(ticket));
        let (count, params) = (tickets.len(), self.params);
        let note = if count <= params.exact_up_to {
            if self.pair_slice(&tickets, STEPS_FOR_WHOLE_POOL, None, output) {
                return;
            }
            CUT_SHORT.into()
        } else {
            let size = params.slice_size;
            let note = format!("not exact: {count} tickets were paired in rating slices of {size}");
            for slice in tickets.chunks(size) {
                self.pair_slice(slice, STEPS_PER_SLICED_TICKET * size as u64, Some(&note), output);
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
        steps: u64,
        note: Option<&str>,
        output: &mut Output,
    ) -> bool {
        let (params, seekers) = (self.params, &self.seekers);
        // The worse of two pings is half their sum plus half their difference. Put that way, the
        // part of a pair's latency cost that follows from each ticket's best ping is known early.
        let entrant = |&ticket: &usize| {
            let seeker = &seekers[ticket];
            let half_ping = params.latency_weight * seeker.best_rtt_ms / 2.0;
            let worth = PAIR_WORTH / 2.0 + params.wait_weight * seeker.wait - half_ping;
            Entrant { position: [seeker.rating, half_ping], worth }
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
        let steps = steps / (1 + seekers.mean_breadth() as u64 / 6);
        let pairing = best_pairs(&entrants, steps, &cost);

        let note = note.or((!pairing.exact).then_some(CUT_SHORT));
        for (a, b) in pairing.pairs {
            self.propose(tickets[a], tickets[b], note, output);
        }
        pairing.exact
    }
}

const CUT_SHORT: &str = "not exact: the search for the best pairs was cut short";
