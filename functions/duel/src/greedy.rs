//! Oldest first: each ticket takes the cheapest opponent among its nearest.

use matchwright_sdk::{Output, matching::internal::Lanes};

use crate::Round;

/// Over all of its lanes, a search looks at no more than this many times `nearest` tickets.
const LANES_SEARCHED_IN_FULL: usize = 8;

/// It works out the cost of no more than `nearest` of them, and this many more.
const COSTS_BEYOND_NEAREST: usize = 64;

impl Round<'_> {
    pub(crate) fn pair_greedily(
        &mut self,
        lanes: &mut Lanes,
        note: Option<&str>,
        output: &mut Output,
    ) {
        for ticket in self.seekers.by_wait() {
            if self.seekers.is_free(ticket)
                && let Some(opponent) = self.cheapest(lanes, ticket)
            {
                let opponent = self.unbeaten(lanes, ticket, opponent);
                self.propose(ticket, opponent, note, output);
            }
        }
    }

    /// Of equally cheap opponents, the one that has waited longest.
    fn cheapest(&self, lanes: &mut Lanes, ticket: usize) -> Option<usize> {
        let (reach, per_point) = (self.seekers.reach(ticket), self.params.cost.rating_gap);
        let (mut best, mut opponent) = ((f64::INFINITY, usize::MAX), None);
        let mut costs_left = COSTS_BEYOND_NEAREST + self.params.nearest;
        self.search(lanes, ticket, &mut |other, gap| {
            // Those that follow are no nearer, and at the same gap they are newer.
            let place = self.seekers.place(other);
            let least = (per_point * gap, if per_point > 0.0 { place } else { 0 });
            if gap > reach || least > best || costs_left == 0 {
                return false;
            }
            if !self.allowed(ticket, other) {
                return true;
            }
            costs_left -= 1;
            let found = (self.cost(ticket, other), place);
            if found < best {
                (best, opponent) = (found, Some(other));
            }
            found > least
        });
        opponent
    }

    /// A cost for unlike pings can favour two bad ones. So the cheapest opponent gives way to one
    /// with whom the worse ping is lower, and neither the rating gap nor the size gap is wider.
    fn unbeaten(&self, lanes: &mut Lanes, ticket: usize, cheapest: usize) -> usize {
        if self.params.cost.ping_gap == 0.0 {
            return cheapest;
        }
        let points = |other| self.gap(ticket, other) + self.rematch_penalty(ticket, other);
        let worse_ping = |other| {
            let (own, other) = self.seekers.regions().of_pair(ticket, other).unwrap_or_default();
            own.max(other)
        };
        let (mut best, mut best_points, mut best_ping) =
            (cheapest, points(cheapest), worse_ping(cheapest));
        let mut pings_left = COSTS_BEYOND_NEAREST + self.params.nearest;
        self.search(lanes, ticket, &mut |other, gap| {
            if gap > best_points || best_ping <= self.seekers[ticket].best_rtt_ms || pings_left == 0
            {
                return false;
            }
            if self.seekers[other].best_rtt_ms < best_ping
                && self.size_gap(ticket, other) <= self.size_gap(ticket, best)
                && self.allowed(ticket, other)
            {
                pings_left -= 1;
                let (points, ping) = (points(other), worse_ping(other));
                if points <= best_points && ping < best_ping {
                    (best, best_points, best_ping) = (other, points, ping);
                }
            }
            true
        });
        best
    }

    /// Shows `visit` the nearest tickets of each shelf with their gaps, while it returns `true`.
    #[inline]
    pub(crate) fn search(
        &self,
        lanes: &mut Lanes,
        ticket: usize,
        visit: &mut impl FnMut(usize, f64) -> bool,
    ) {
        self.search_while(lanes, ticket, |_| true, visit);
    }

    /// As [`Round::search`], up to the first lane whose place is not `worth_a_look`.
    #[inline]
    pub(crate) fn search_while(
        &self,
        lanes: &mut Lanes,
        ticket: usize,
        worth_a_look: impl Fn(usize) -> bool,
        visit: &mut impl FnMut(usize, f64) -> bool,
    ) {
        let (seeker, nearest) = (&self.seekers[ticket], self.params.nearest);
        let mut looks_left = LANES_SEARCHED_IN_FULL * nearest;
        for place in (0..lanes.of(ticket).len()).take_while(|&place| worth_a_look(place)) {
            let lane = lanes.of(ticket)[place];
            for place in 0..lanes.shelves(lane).len() {
                let shelf = lanes.shelves(lane)[place];
                if seeker.size.abs_diff(shelf.kind as usize) > self.params.max_size_gap {
                    continue;
                }

                for (other, gap) in lanes.nearest(&self.seekers, ticket, lane, shelf).take(nearest)
                {
                    if looks_left == 0 {
                        return;
                    }
                    looks_left -= 1;
                    if !visit(other, gap) {
                        break;
                    }
                }
            }
        }
    }

    /// The same for `(a, b)` as for `(b, a)`.
    #[inline(always)]
    pub(crate) fn cost(&self, a: usize, b: usize) -> f64 {
        let weights = &self.params.cost;
        let mut cost = weights.rating_gap * (self.gap(a, b) + self.rematch_penalty(a, b));
        if weights.ping > 0.0 || weights.ping_gap > 0.0 {
            let (own, other) = self.seekers.regions().of_pair(a, b).unwrap_or_default();
            cost += weights.ping * own.max(other) + weights.ping_gap * (own - other).abs();
        }
        cost + weights.size_gap * self.size_gap(a, b) as f64
    }
}
