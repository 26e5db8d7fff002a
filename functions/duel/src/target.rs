//! Pairing when there is a `target_wait`. Oldest first, each ticket takes the cheapest opponent at
//! a cost that the two accept.

use std::cell::Cell;

use matchwright_sdk::{
    Output,
    matching::{
        Obstacle,
        internal::{Holding, Lanes, Target},
    },
};

use crate::Round;

impl Round<'_> {
    pub(crate) fn pair_for_target(
        &mut self,
        target: &Target,
        lanes: &mut Lanes,
        output: &mut Output,
    ) {
        for ticket in self.seekers.by_wait() {
            if self.seekers.is_free(ticket)
                && let Some(opponent) = self.best_bargain(target, lanes, ticket)
            {
                self.propose(ticket, opponent, None, output);
            }
        }
    }

    /// The opponent who costs least once their credit is taken off, which favours long waits.
    fn best_bargain(&self, target: &Target, lanes: &mut Lanes, ticket: usize) -> Option<usize> {
        // The oldest choose first, so no opponent is likely to have much more credit than this.
        let (reach, own_credit) = (self.seekers.reach(ticket), target.credit(ticket) / 2.0);
        let (mut least, mut best, best_cost) = (f64::INFINITY, None, Cell::new(f64::INFINITY));
        let worth_a_look = |place| {
            place == 0
                || target.travel_to_lane(&self.seekers, ticket, place) / 2.0 < best_cost.get()
        };
        self.search_while(lanes, ticket, worth_a_look, &mut |other, gap| {
            let credit = target.credit(other) / 2.0;
            if gap > reach || !target.accepts(&self.seekers, [ticket, other], gap - own_credit) {
                return false;
            }
            if gap - credit < least && self.allowed(ticket, other) {
                let cost = self.target_cost(target, ticket, other);
                if cost - credit < least && target.accepts(&self.seekers, [ticket, other], cost) {
                    (least, best) = (cost - credit, Some(other));
                    best_cost.set(cost);
                }
            }
            gap - own_credit < least
        });
        best
    }

    pub(crate) fn target_cost(&self, target: &Target, a: usize, b: usize) -> f64 {
        self.gap(a, b) + self.rematch_penalty(a, b) + target.duel_cost(&self.seekers, a, b)
    }

    /// If the limits allow the ticket an opponent: the cheapest, which is yet too dear.
    pub(crate) fn holding_out(
        &self,
        target: &Target,
        lanes: &mut Lanes,
        ticket: usize,
    ) -> Option<Obstacle> {
        let (mut least, mut cheapest) = (f64::INFINITY, None);
        self.search(lanes, ticket, &mut |other, gap| {
            if gap < least && self.allowed(ticket, other) {
                let cost = self.target_cost(target, ticket, other);
                if cost < least {
                    (least, cheapest) = (cost, Some(other));
                }
            }
            gap < least
        });
        let holding = target.holding(&self.seekers, [ticket, cheapest?].into_iter(), least);
        let next_round = || Obstacle::new("an opponent is in reach").clears_in(Some(0.0));
        Some(holding.map_or_else(next_round, Holding::obstacle))
    }
}
