//! Matching to a stated wait, in place of windows.
//!
//! A match has a *cost* in rating points, for its spread, team gap, pings and premades. A ticket
//! has a *price*, the cost that it accepts now. That starts near what the ticket could expect from
//! waiting, going by the latest arrivals, and rises ever faster, at a pace that holds the target.
//! A match is played once its players' mean price covers its cost.

mod arrivals;
mod cheapest;
mod costs;
mod memory;
mod pace;
mod parameters;
mod polish;
mod prospects;

pub use arrivals::Places;
pub use costs::Goal;
use costs::Weights;
use memory::Memory;
pub use parameters::{check_beside_target, target_preset, validate_target};
pub(super) use polish::Terms;
use prospects::Prospects;

use super::{
    Obstacle, Seekers,
    lists::{higher, lower},
};
use crate::{Input, Output, Proposal};

/// A ticket's price is its par times `OPENING + RISE * age²`, where the age is its wait as a
/// share of the target, over the pace.
const OPENING: f64 = 0.5;
const RISE: f64 = 2.0;
/// A ticket takes any match that the limits allow at this age, or after so many target waits.
const LAST_AGE: f64 = 6.0;
const MOST_TARGETS: f64 = 3.0;
/// Hardly a match is turned down at this age, so longer waits are not for holding out.
const LENIENT_AGE: f64 = 3.0;
/// Lobbies take those with high prices first, but only up to this many pars. Past that, a backlog
/// would be matched by age alone.
const MOST_CREDIT: f64 = 3.0;
/// A ticket is offered to a region when its price is this share of what the extra ping costs.
const SHARE_TO_TRAVEL: f64 = 0.2;
/// From this age on, a lobby is sought for a ticket in every round.
const DUE_AGE: f64 = 0.6;
/// Among more tickets, nearly any lobby of neighbours is good, so searches are shorter.
const CROWD: usize = 1500;
/// A wholly scarce ticket lowers its price by so many pars, which saves it for those who need it.
const SAVING: f64 = 15.0;
/// And it refuses a lopsided match that costs over this many times its own price. Those who wait
/// gain little by sending it far off, since it will fill some team soon anyway.
const VETO: f64 = 1.5;

/// The prices of one run.
pub struct Target {
    weights: Weights,
    bids: Vec<Bid>,
    /// A price's share of the par at first.
    opening: f64,
    /// The waits at which the age is 1, at which a ticket is due, and at which it takes anything.
    span: f64,
    due_wait: f64,
    last_wait: f64,
    /// No veto holds against a ticket that has waited so long.
    starving_wait: f64,
}

#[derive(Clone, Copy, Default)]
struct Bid {
    /// Grows with the cost that the ticket could expect by the target.
    par: f64,
    /// What it adds to its price from the start, since no wait would save that.
    certain: f64,
    /// As of now. It is infinite for one that takes anything.
    price: f64,
    scarcity: f64,
}

/// A match whose players would rather wait. The lesser of two is nearer to being played.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub struct Holding {
    clears_in: f64,
    cost: f64,
    price: f64,
}

impl Holding {
    pub fn obstacle(self) -> Obstacle {
        let (cost, price) = (self.cost.ceil() as u64, self.price as u64);
        Obstacle::new(format_args!(
            "holding out for a closer match: the best in reach costs {cost} points, and its \
             players accept {price} so far"
        ))
        .clears_in(Some(self.clears_in))
    }
}

impl Target {
    /// Learns from the tickets, prices them, and narrows their regions to those worth their price.
    /// Call it before anything is matched. Only the input is learnt from, so it does no harm if
    /// this run's proposals are dropped.
    pub fn open(
        input: &Input,
        seekers: &mut Seekers,
        goal: Goal,
        places: Option<&Places>,
        output: &mut Output,
    ) -> Self {
        let mut memory = Memory::read(&input.memory(), goal.wait, input.now());
        let elapsed = memory.advance(input.now());
        let matured = memory.arrivals.learn(input, seekers, places, (goal.wait, elapsed));
        memory.pace.learn(seekers, goal.wait, elapsed, (matured, memory.arrivals.recent()));
        output.remember(memory.write());

        let (prospects, pace) =
            (Prospects::new(&memory.arrivals, seekers, places), memory.pace.get());
        let max_wait = seekers.rules.max_wait.map_or(f64::INFINITY, |wait| wait.0);
        let mut target = Self {
            weights: Weights::new(goal, &prospects, seekers),
            starving_wait: MOST_TARGETS * goal.wait,
            bids: Vec::with_capacity(seekers.all.len()),
            // A slow pace also lowers the opening, or a busy queue could not be made to wait.
            opening: OPENING / squared(pace.max(1.0)),
            span: pace * goal.wait,
            due_wait: DUE_AGE * pace.min(1.0) * goal.wait,
            last_wait: max_wait.min(MOST_TARGETS.min(LAST_AGE * pace) * goal.wait),
        };
        for ticket in seekers.tickets() {
            let mut bid = Bid::default();
            if seekers.can_play(ticket) {
                let seeker = &seekers[ticket];
                let prospect = prospects.of(seekers, ticket, goal.seats);
                (bid.par, bid.certain) = target.weights.par(prospect, seeker.size);
                // A team of one needs nobody to fill it.
                bid.scarcity = if goal.shape.team_size > 1 { prospect.scarcity } else { 0.0 };
                let wait = if seeker.overdue.is_some() { f64::INFINITY } else { seeker.wait };
                bid.price = target.price_after(&bid, wait);
            }
            target.bids.push(bid);
        }
        target.narrow_regions(seekers);
        seekers.prices = target.bids.iter().map(|bid| bid.price).collect();
        seekers.lone_ping_cost = target.weights.lone_ping;
        seekers.by_mean_ping = goal.seats > 2;
        // In a quiet queue, the longer waits are for one and a half matches' worth of players.
        let filling = 1.5 * goal.seats as f64 * goal.wait / memory.arrivals.recent().max(1.0);
        let last_wait = target.last_wait.min(LENIENT_AGE * target.span);
        memory.pace.report(goal.wait, last_wait, filling, output);
        target
    }

    #[inline]
    fn price_after(&self, bid: &Bid, wait: f64) -> f64 {
        if wait >= self.last_wait {
            return f64::INFINITY;
        }
        bid.certain + bid.par * (self.opening + RISE * squared(wait / self.span))
    }

    /// Anyone may be asked to the home of a ticket that has run out of time.
    fn narrow_regions(&self, seekers: &mut Seekers) {
        let mut in_need = vec![false; seekers.regions.count()];
        for (ticket, bid) in self.bids.iter().enumerate() {
            if bid.price.is_infinite()
                && let Some(home) = in_need.get_mut(seekers.regions.nearest(ticket, 0))
            {
                *home = true;
            }
        }
        let ms_per_point = 1.0 / (SHARE_TO_TRAVEL * self.weights.ping);
        let affordable = |seekers: &Seekers, ticket: usize| {
            seekers[ticket].best_rtt_ms + self.bids[ticket].price * ms_per_point
        };
        seekers.regions = seekers.regions.filtered(|ticket, to| {
            to.rtt_ms <= affordable(seekers, ticket)
                || in_need.get(to.region) == Some(&true)
                || self.weights.are_merged(seekers.regions.nearest(ticket, 0), to.region)
        });
        for ticket in seekers.tickets() {
            let accepted = seekers.regions.accepted[ticket].iter().map(|to| to.rtt_ms);
            let limit = accepted.fold(affordable(seekers, ticket), higher);
            seekers.all[ticket].rtt_limit_ms = lower(seekers[ticket].rtt_limit_ms, limit);
        }
    }

    /// How much a match should prefer to take this ticket, for each of its players.
    #[inline]
    pub fn credit(&self, ticket: usize) -> f64 {
        let Bid { par, price, scarcity, .. } = self.bids[ticket];
        lower(price, MOST_CREDIT * par) - SAVING * scarcity * par
    }

    /// The seconds until a ticket needs a search of its own in every round, if it does not yet.
    pub fn due_in(&self, seekers: &Seekers, ticket: usize) -> Option<f64> {
        let Bid { certain, price, .. } = self.bids[ticket];
        Some(self.due_wait - seekers[ticket].wait)
            .filter(|&left| left > 0.0 && certain == 0.0 && price.is_finite())
    }

    /// Rating distances for a search that knows no costs, each twice the last, up to the price.
    pub fn reaches(&self, ticket: usize) -> impl Iterator<Item = f64> + use<> {
        let Bid { par, price, .. } = self.bids[ticket];
        let steps = [0.5, 1.0, 2.0, 4.0, 8.0, 16.0].into_iter().map(move |pars| pars * par);
        steps.take_while(move |&reach| reach < price).chain([price])
    }

    /// What these tickets accept together, so many seconds from now: the mean over their players,
    /// unless a scarce one vetoes that.
    #[inline]
    fn joint_price(
        &self,
        seekers: &Seekers,
        tickets: impl Iterator<Item = usize>,
        later: f64,
    ) -> f64 {
        let (mut total, mut players, mut veto, mut longest) = (0.0, 0.0, f64::INFINITY, 0.0);
        for ticket in tickets {
            let (bid, seeker) = (&self.bids[ticket], &seekers[ticket]);
            let price =
                if later > 0.0 { self.price_after(bid, seeker.wait + later) } else { bid.price };
            if seeker.overdue.is_some() {
                return f64::INFINITY;
            }
            total += (price - SAVING * bid.scarcity * bid.par) * seeker.size as f64;
            players += seeker.size as f64;
            longest = higher(longest, seeker.wait + later);
            if bid.scarcity > 0.0 {
                veto = lower(veto, VETO * price / bid.scarcity);
            }
        }
        let veto = if longest < self.starving_wait {
            higher(veto, self.weights.lopsided)
        } else {
            f64::INFINITY
        };
        higher(lower(total / players, veto), 0.0)
    }

    #[inline]
    pub fn accepts(
        &self,
        seekers: &Seekers,
        tickets: impl IntoIterator<Item = usize>,
        cost: f64,
    ) -> bool {
        cost <= self.joint_price(seekers, tickets.into_iter(), 0.0)
    }

    fn is_crowded(&self) -> bool {
        self.bids.len() > CROWD
    }

    /// Whether these tickets turn down a match of this cost, and for how long.
    pub fn holding(
        &self,
        seekers: &Seekers,
        tickets: impl Iterator<Item = usize> + Clone,
        cost: f64,
    ) -> Option<Holding> {
        let price = self.joint_price(seekers, tickets.clone(), 0.0);
        if cost <= price {
            return None;
        }
        let (mut early, mut clears_in) = (0.0f64, self.last_wait);
        for _ in 0..10 {
            let middle = early.midpoint(clears_in);
            match cost <= self.joint_price(seekers, tickets.clone(), middle) {
                true => clears_in = middle,
                false => early = middle,
            }
        }
        Some(Holding { clears_in, cost, price })
    }

    /// Explains a match's `cost`, and the `price` that covered it.
    pub fn explain(
        &self,
        seekers: &Seekers,
        tickets: impl Iterator<Item = usize>,
        cost: f64,
        proposal: &mut Proposal,
    ) {
        proposal.explain("cost", cost);
        match self.joint_price(seekers, tickets, 0.0) {
            price if price.is_finite() => proposal.explain("price", price),
            _ => proposal.note("a ticket had waited too long to hold out for a closer match"),
        };
    }
}

#[inline]
fn squared(number: f64) -> f64 {
    number * number
}
