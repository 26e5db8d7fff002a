//! The tickets of a run, each with its windows and regions at this moment.

use std::ops::Index;

use super::{
    MAX_NUMBER, OnMaxWait, Rules, Windows,
    attributes::numbers_and_sources,
    blocks::Blocks,
    groups::{Sides, breadth, cross, overlap, pool_sides},
    limits::Limits,
    lists::{Lists, higher, lower, sort_key, sorted_places},
    pings::{MAX_REGIONS, PingReader, Trip},
    regions::{Access, Regions, Shared},
};
use crate::{Input, Output, Parties};

/// One waiting ticket.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Seeker {
    /// In seconds.
    pub wait: f64,
    /// The party's rating. NaN where none is needed and a player has none.
    pub rating: f64,
    /// How far the party's rating is above its players' mean.
    pub party_allowance: f64,
    /// Rating points to either side. Infinite where no rating is needed.
    pub window: f64,
    /// The highest ping that it accepts, apart from merged regions.
    pub rtt_limit_ms: f64,
    /// Its ping to its best region. Infinite if it has no region.
    pub best_rtt_ms: f64,
    /// The number of players.
    pub size: usize,
    /// What should happen to it, once it has waited for `max_wait`.
    pub overdue: Option<OnMaxWait>,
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
    pub(super) shared: Vec<Shared>,
    /// Of pools, then of each agreement. Kept only when there are backfills.
    sides: Vec<Sides>,
    blocks: Option<Blocks>,
    widest: f64,
}

impl<'a> Seekers<'a> {
    /// Applies the rules to every ticket, and gives up those that can never match.
    pub fn read(input: &Input, rules: &'a Rules, needs: Needs, output: &mut Output) -> Self {
        let parties = input.parties();
        let (all, regions) = read_tickets(input, &parties, rules, needs);
        let mut sides = vec![pool_sides(input)];
        let mut groups = sides[0].tickets.clone();
        for agreement in &rules.agree {
            let side = agreement.sides(input, &parties, &all);
            groups = cross(&groups, &side.tickets);
            sides.extend((side.backfills.rows() > 0).then_some(side));
        }
        let mut seekers = Self {
            blocks: Blocks::read(input, &parties, &rules.block_attribute),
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
            sides,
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

    pub fn give_up(&mut self, ticket: usize, reason: impl std::fmt::Display, output: &mut Output) {
        self.taken[ticket] = true;
        output.give_up(ticket, reason);
    }

    /// Adds a rule of the function's own: the tickets of a match must share one of their `codes`,
    /// which are below 2^32.
    pub fn require_shared(&mut self, codes: &Lists<usize>) {
        self.groups = cross(&self.groups, codes);
    }

    /// The largest rating gap that is allowed between two tickets.
    #[inline]
    pub fn window(&self, a: usize, b: usize) -> f64 {
        let (older, newer) = (self[a.min(b)].window, self[a.max(b)].window);
        let use_newer = match self.rules.windows {
            Windows::Mutual => newer < older,
            Windows::Oldest => false,
            Windows::Widest => newer > older,
        };
        if use_newer { newer } else { older }
    }

    /// The rating gap past which a search from this ticket can stop.
    #[inline]
    pub fn reach(&self, ticket: usize) -> f64 {
        if self.rules.windows == Windows::Mutual { self[ticket].window } else { self.widest }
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
    pub fn agrees_with_backfill(&self, ticket: usize, backfill: usize) -> bool {
        self.sides.iter().all(|side| overlap(&side.tickets[ticket], &side.backfills[backfill]))
    }

    pub fn regions(&self) -> &Regions {
        &self.regions
    }

    /// About the fuel that it takes to compare two of these tickets' groups, regions and blocks.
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

/// Seconds of widening for each second of waiting.
pub(super) fn pace(rules: &Rules, size: usize) -> f64 {
    1.0 + rules.party_widening * (size - 1) as f64
}

/// Waits are whole microseconds, so this much absorbs the error of dividing one by a step.
pub(super) const ROUNDING: f64 = 1e-9;

/// Each player's `rd`, from where their rating came from. One that is missing or impossible is 0.
fn deviations(input: &Input, parties: &Parties, rules: &Rules, from_ticket: &[usize]) -> Vec<f64> {
    let usable = |rd: Option<f64>| rd.filter(|rd| (0.0..=MAX_NUMBER).contains(rd)).unwrap_or(0.0);
    let mut rds: Vec<_> = input.players().numbers(&rules.rd_attribute).iter().map(usable).collect();
    if !from_ticket.is_empty() {
        let shared = input.tickets().numbers(&rules.rd_attribute);
        from_ticket.iter().for_each(|&p| rds[p] = usable(shared.get(parties.ticket_of(p))));
    }
    rds
}

fn read_tickets(
    input: &Input,
    parties: &Parties,
    rules: &Rules,
    needs: Needs,
) -> (Vec<Seeker>, Regions) {
    let waits = input.tickets().waits();
    let (mut ratings, from_ticket) = numbers_and_sources(input, parties, &rules.rating_attribute);
    ratings.iter_mut().filter(|rating| rating.abs() > MAX_NUMBER).for_each(|r| *r = f64::NAN);
    let rds = needs.rating.then(|| deviations(input, parties, rules, &from_ticket));
    let tagged = |tag: &String| input.tickets().has_tag(tag);
    let tags: Vec<_> = rules.overrides.iter().map(|rule| rule.tag.as_ref().map(tagged)).collect();
    let mut reader = PingReader::new(input, rules);

    let (mut all, mut accepted) = (Vec::with_capacity(waits.len()), Access::new(waits.len()));
    let mut trips = Vec::new();
    let (general, most) = (Limits::new(rules, 0), MAX_REGIONS.min(breadth(waits.len())));
    for (ticket, &wait) in waits.iter().enumerate() {
        let players = parties.players(ticket);
        let (size, rating) = (players.len(), rules.party_rating.of(&ratings[players.clone()]));
        let rd = rds.as_ref().map(|rds| rds[players.clone()].iter().sum::<f64>());
        let rd = rd.unwrap_or(0.0) / size as f64;
        let party_allowance = rating - ratings[players.clone()].iter().sum::<f64>() / size as f64;
        reader.party(players, &mut trips);

        let (mut overrides, mut limits) = (0, &general);
        let overridden;
        if !rules.overrides.is_empty() {
            let home = trips.iter().min_by(|a, b| a.rtt_ms.total_cmp(&b.rtt_ms));
            let home =
                home.map_or("", |trip| super::regions::name(reader.pings.regions(), trip.region));
            for (place, (rule, tag)) in rules.overrides.iter().zip(&tags).enumerate() {
                let applies = rule.covers(rating, home) && tag.as_ref().is_none_or(|t| t[ticket]);
                overrides |= u64::from(applies) << place;
            }
            overridden = Limits::new(rules, overrides);
            limits = &overridden;
        }

        let step = rules.widen_every.0;
        let stepped = if step >= 1e-6 { (wait / step + ROUNDING).floor() * step } else { wait };
        let widened = stepped * pace(rules, size);
        let max = limits.ping.max;
        let effective = |trip: &Trip| trip.within(max).unwrap_or(trip.given);
        let best_rtt_ms = trips.iter().map(effective).fold(f64::INFINITY, lower);
        let mut rtt_limit_ms = limits.ping.at(widened);
        if rules.ping.best_region_counts && rtt_limit_ms < best_rtt_ms && best_rtt_ms <= max {
            rtt_limit_ms = best_rtt_ms;
        }
        reader.accept(&mut trips, rtt_limit_ms, max, most);
        accepted.push(&mut trips);

        all.push(Seeker {
            window: if needs.rating { limits.window(rd).at(widened) } else { f64::INFINITY },
            overdue: (wait >= limits.max_wait).then_some(limits.on_max_wait),
            wait,
            rating,
            party_allowance,
            rtt_limit_ms,
            best_rtt_ms,
            size,
            rd,
            overrides,
        });
    }
    (all, Regions::new(reader.pings.regions().clone(), accepted))
}
