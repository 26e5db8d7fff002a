//! The tickets of a run, each with its windows and regions at this moment.

use std::ops::Index;

use super::{
    OnMaxWait, Rules, Windows,
    groups::{RuleCodes, cross, overlap, pool_codes},
    head_starts::{Order, read_head_starts},
    hints::log_absent,
    id_lists::IdLists,
    lists::{Lists, higher, lower, sort_key, sorted_places},
    reading::read_tickets,
    regions::{Regions, SharedRegion},
    teammates::Avoids,
};
use crate::{Input, Output, Parties};

/// One waiting ticket.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
// Keeps the fields that a search reads of each candidate together, in one cache line.
#[repr(C)]
pub struct Seeker {
    /// The party's rating. NaN where none is needed and a player has none.
    pub rating: f64,
    /// Rating points to either side. Infinite where no rating is needed.
    pub window: f64,
    /// The number of players.
    pub size: usize,
    /// The seats that it takes: more than its players if it wants a team to itself.
    pub(super) seats: usize,
    /// What should happen to it, once it has waited for `max_wait`.
    pub overdue: Option<OnMaxWait>,
    /// In seconds, its head start included.
    pub wait: f64,
    /// The highest ping that it accepts, apart from merged regions.
    pub rtt_limit_ms: f64,
    /// Its ping to its best region. Infinite if it has no region.
    pub best_rtt_ms: f64,
    /// How far the party's rating is above its players' mean.
    #[doc(hidden)]
    pub party_allowance: f64,
    /// The seconds of `wait` that it was given.
    pub head_start: f64,
    pub(super) rd: f64,
    /// A bit for each override that applies.
    pub(super) overrides: u64,
}

/// What a function needs of a ticket. One that falls short is given up.
#[derive(Debug, Clone, Copy)]
pub struct Needs {
    max_party_size: usize,
    rating: bool,
}

impl Needs {
    /// A rating for every player, and a party of at most this size.
    pub fn rated(max_party_size: usize) -> Self {
        Self { max_party_size, rating: true }
    }

    /// Only a party of at most this size. Rating windows do not apply.
    pub fn unrated(max_party_size: usize) -> Self {
        Self { max_party_size, rating: false }
    }
}

/// The tickets of a run, by row, and which of them are still free.
pub struct Seekers<'a> {
    pub(super) rules: &'a Rules,
    pub(super) all: Vec<Seeker>,
    pub(super) regions: Regions,
    pub(super) groups: Lists<usize>,
    pub(super) taken: Vec<bool>,
    pub(super) parties: Parties,
    pub(super) rated: bool,
    pub(super) bot_seats: usize,
    /// Kept between proposals for its allocation.
    pub(super) shared: Vec<SharedRegion>,
    /// Of pools, then of each agreement.
    pub(super) codes: Vec<RuleCodes>,
    pub(super) order: Order,
    pub(super) avoids: Option<Avoids>,
    /// Whether any ticket takes more seats than it has players.
    pub(super) any_alone: bool,
    /// With a target wait, the cost that each ticket accepts. Otherwise it is empty.
    pub(super) prices: Vec<f64>,
    /// What each millisecond over a ticket's best ping counts for, beside its own rating gap.
    pub(super) lone_ping_cost: f64,
    /// Whether a match's best region is that of the lowest mean ping, not the lowest worst.
    pub(super) by_mean_ping: bool,
    pub(super) reach_limit: f64,
    blocks: Option<IdLists>,
    widest: f64,
}

impl<'a> Seekers<'a> {
    /// Applies the rules to every ticket, and gives up those that can never match.
    pub fn read(input: &Input, rules: &'a Rules, needs: Needs, output: &mut Output) -> Self {
        let parties = input.parties();
        let mut waits = input.tickets().waits();
        let head_starts = read_head_starts(input, &parties, rules);
        waits.iter_mut().zip(&head_starts).for_each(|(wait, head_start)| *wait += head_start);
        let order = if head_starts.is_empty() { Order::default() } else { Order::of(&waits) };
        let (mut all, regions) = read_tickets(input, &parties, rules, needs.rating, &waits);
        all.iter_mut().zip(head_starts).for_each(|(seeker, given)| seeker.head_start = given);

        let mut codes = vec![pool_codes(input)];
        let mut groups = codes[0].tickets.clone();
        for agreement in &rules.agree {
            let own = agreement.codes(input, &parties, &all);
            groups = cross(&groups, &own.tickets);
            codes.push(own);
        }
        let blocks = IdLists::read_blocks(input, &parties, &rules.block_attribute);
        if blocks.is_none() && rules.block_attribute != Rules::default().block_attribute {
            log_absent(input, "block_attribute", &rules.block_attribute);
        }
        let mut seekers = Self {
            blocks,
            taken: vec![false; all.len()],
            widest: all.iter().map(|seeker| seeker.window).fold(0.0, higher),
            rated: needs.rating,
            bot_seats: 0,
            shared: Vec::new(),
            rules,
            all,
            regions,
            groups,
            parties,
            codes,
            order,
            avoids: None,
            any_alone: false,
            prices: Vec::new(),
            lone_ping_cost: 0.0,
            by_mean_ping: false,
            reach_limit: f64::INFINITY,
        };
        for ticket in 0..seekers.all.len() {
            let (Seeker { size, rating, .. }, most) = (seekers[ticket], needs.max_party_size);
            if size > most {
                let reason = format_args!("a party of {size} is too large: a team here has {most}");
                seekers.give_up(ticket, reason, output);
            } else if needs.rating && rating.is_nan() {
                let name = &rules.rating_attribute;
                let reason = format_args!(
                    "each player needs the attribute {name:?}, a number between -1e9 and 1e9"
                );
                seekers.give_up(ticket, reason, output);
            }
        }
        seekers
    }

    /// Every row, oldest first.
    pub fn tickets(&self) -> std::ops::Range<usize> {
        0..self.all.len()
    }

    /// Every row, longest wait first. Head starts count, so this is the order to serve them in.
    pub fn by_wait(&self) -> Vec<usize> {
        self.order.rows(self.all.len())
    }

    /// A ticket's place in [`Seekers::by_wait`].
    #[inline]
    pub fn place(&self, ticket: usize) -> usize {
        self.order.place(ticket)
    }

    /// The one of these tickets that comes first in [`Seekers::by_wait`]. Of none, it is row 0.
    #[inline]
    pub fn oldest(&self, tickets: impl IntoIterator<Item = usize>) -> usize {
        let older = |a, b| if self.order.is_before(b, a) { b } else { a };
        tickets.into_iter().reduce(older).unwrap_or_default()
    }

    /// The free tickets that have a region: by rating, and then by best region and ping.
    pub fn by_rating(&self) -> Vec<usize> {
        let mut tickets: Vec<_> =
            self.tickets().filter(|&t| self.is_free(t) && self.regions.any(t)).collect();
        let keys: [&dyn Fn(usize) -> u64; 3] = [
            &|ticket| sort_key(self[ticket].best_rtt_ms),
            &|ticket| self.regions.nearest_first[ticket][0] as u64,
            &|ticket| sort_key(self[ticket].rating),
        ];
        for key in keys {
            let keys: Vec<_> = tickets.iter().map(|&ticket| key(ticket)).collect();
            tickets = sorted_places(&keys).into_iter().map(|place| tickets[place]).collect();
        }
        tickets
    }

    pub fn parties(&self) -> &Parties {
        &self.parties
    }

    /// Whether a ticket is neither in a match nor given up.
    #[inline]
    pub fn is_free(&self, ticket: usize) -> bool {
        !self.taken[ticket]
    }

    #[inline]
    pub(super) fn can_play(&self, ticket: usize) -> bool {
        self.is_free(ticket) && self.regions.any(ticket)
    }

    pub fn give_up(&mut self, ticket: usize, reason: impl std::fmt::Display, output: &mut Output) {
        self.taken[ticket] = true;
        output.give_up(ticket, reason);
    }

    /// Adds a rule of the function's own: the tickets of a match must share one of their `codes`,
    /// which are below 2^32.
    #[doc(hidden)]
    pub fn require_shared(&mut self, codes: &Lists<usize>) {
        self.groups = cross(&self.groups, codes);
    }

    /// The largest rating gap that is allowed between two tickets.
    #[inline]
    pub fn window(&self, a: usize, b: usize) -> f64 {
        match self.rules.windows {
            Windows::Mutual => lower(self[a].window, self[b].window),
            Windows::Oldest => self[self.oldest([a, b])].window,
            Windows::Widest => higher(self[a].window, self[b].window),
        }
    }

    /// The rating gap past which a search from this ticket can stop.
    #[inline]
    pub fn reach(&self, ticket: usize) -> f64 {
        let is_mutual = self.rules.windows == Windows::Mutual;
        lower(if is_mutual { self[ticket].window } else { self.widest }, self.reach_limit)
    }

    /// Has searches stop at this rating gap, whatever the windows allow.
    #[doc(hidden)]
    pub fn limit_reach(&mut self, gap: f64) {
        self.reach_limit = gap;
    }

    /// With a target wait, what a ticket's ping to one of its regions counts for, in rating points.
    #[inline]
    pub(super) fn detour(&self, ticket: usize, region: usize) -> f64 {
        if self.prices.is_empty() {
            return 0.0;
        }
        let to = self.regions.to(ticket, region);
        to.map_or(0.0, |to| self.lone_ping_cost * (to.rtt_ms - self[ticket].best_rtt_ms))
    }

    /// The region of the lane at this place among a ticket's. It has one for each of its groups in
    /// each of its regions.
    #[inline]
    pub(super) fn region_of_lane(&self, ticket: usize, place: usize) -> usize {
        self.regions.nearest(ticket, place / self.groups[ticket].len())
    }

    /// The widest rating gap that a ticket would accept by itself, at this ping.
    #[inline]
    pub(super) fn tolerance(&self, ticket: usize, rtt_ms: impl FnOnce() -> Option<f64>) -> f64 {
        let Seeker { window, best_rtt_ms, .. } = self[ticket];
        let Some(price) = self.prices.get(ticket) else { return window };
        let extra_ms = rtt_ms().map_or(0.0, |rtt_ms| rtt_ms - best_rtt_ms);
        lower(window, price - self.lone_ping_cost * extra_ms)
    }

    #[inline]
    pub fn blocked(&self, a: usize, b: usize) -> bool {
        self.blocks.as_ref().is_some_and(|blocks| blocks.between(a, b))
    }

    pub(super) fn any_blocks(&self) -> bool {
        self.blocks.is_some()
    }

    /// Whether two tickets share a pool and agree on what they must. Tickets of one lane do.
    #[inline]
    pub fn agree(&self, a: usize, b: usize) -> bool {
        overlap(&self.groups[a], &self.groups[b])
    }

    /// Whether a ticket shares a pool with a backfill, and agrees with it on what it must.
    pub(super) fn agrees_with_backfill(&self, ticket: usize, backfill: usize) -> bool {
        self.codes.iter().all(|rule| overlap(&rule.tickets[ticket], &rule.backfills[backfill]))
    }

    pub fn regions(&self) -> &Regions {
        &self.regions
    }

    /// About the fuel that it takes to compare two of these tickets' groups, regions and blocks.
    #[doc(hidden)]
    pub fn fuel_to_compare(&self, tickets: &[usize]) -> u64 {
        let fuel = |&ticket: &usize| {
            let blocks = if self.any_blocks() { 500 * self[ticket].size } else { 0 };
            (30 * self.groups[ticket].len().pow(2)
                + 110 * self.regions.accepted[ticket].len()
                + blocks) as u64
        };
        tickets.iter().map(fuel).sum::<u64>() / tickets.len().max(1) as u64
    }
}

impl Index<usize> for Seekers<'_> {
    type Output = Seeker;

    #[inline]
    fn index(&self, ticket: usize) -> &Seeker {
        &self.all[ticket]
    }
}
