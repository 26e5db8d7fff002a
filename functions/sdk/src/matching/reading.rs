//! Applying the rules to each ticket.

use super::{
    MAX_NUMBER, Rules, Seeker,
    attributes::numbers_and_sources,
    groups::breadth,
    hints::{log_absent, log_absent_regions},
    limits::Limits,
    lists::lower,
    pings::{MAX_REGIONS, PingReader, Trip},
    regions::{self, Access, Regions},
};
use crate::{Input, Parties};

/// Seconds of widening for each second of waiting.
pub(super) fn pace(rules: &Rules, size: usize) -> f64 {
    1.0 + rules.party_widening * (size - 1) as f64
}

/// Waits are whole microseconds, so this much absorbs the error of dividing one by a step.
pub(super) const ROUNDING: f64 = 1e-9;

/// Each player's `rd`, from where their rating came from. One that is missing or impossible is 0.
fn deviations(input: &Input, parties: &Parties, rules: &Rules, from_ticket: &[usize]) -> Vec<f64> {
    let usable = |rd: Option<f64>| rd.filter(|rd| (0.0..=MAX_NUMBER).contains(rd)).unwrap_or(0.0);
    let mut rds = input.players().numbers(&rules.rd_attribute).into_values();
    rds.iter_mut().for_each(|rd| *rd = usable(Some(*rd)));
    if rules.rd_attribute != Rules::default().rd_attribute
        && [input.players(), input.tickets()]
            .iter()
            .all(|table| !table.numbers(&rules.rd_attribute).any())
    {
        log_absent(input, "rd_attribute", &rules.rd_attribute);
    }
    if !from_ticket.is_empty() {
        let shared = input.tickets().numbers(&rules.rd_attribute);
        from_ticket.iter().for_each(|&p| rds[p] = usable(shared.get(parties.ticket_of(p))));
    }
    rds
}

#[inline(always)]
fn mean(numbers: &[f64]) -> f64 {
    match numbers {
        [alone] => *alone,
        _ => numbers.iter().sum::<f64>() / numbers.len() as f64,
    }
}

pub(super) fn read_tickets(
    input: &Input,
    parties: &Parties,
    rules: &Rules,
    rated: bool,
    waits: &[f64],
) -> (Vec<Seeker>, Regions) {
    let (mut ratings, from_ticket) = numbers_and_sources(input, parties, &rules.rating_attribute);
    ratings.iter_mut().filter(|rating| rating.abs() > MAX_NUMBER).for_each(|r| *r = f64::NAN);
    let rds = rated.then(|| deviations(input, parties, rules, &from_ticket));
    let tagged = |tag: &String| input.tickets().has_tag(tag);
    let tags: Vec<_> = rules.overrides.iter().map(|rule| rule.tag.as_ref().map(tagged)).collect();
    let mut reader = PingReader::new(input, rules);
    if !waits.is_empty() {
        log_absent_regions(rules, reader.pings.regions());
    }

    let (mut all, mut accepted) = (Vec::with_capacity(waits.len()), Access::new(waits.len()));
    let mut trips = Vec::new();
    let (general, most) = (Limits::new(rules, 0), MAX_REGIONS.min(breadth(waits.len())));
    for (ticket, &wait) in waits.iter().enumerate() {
        let players = parties.players(ticket);
        let (size, rating) = (players.len(), rules.party_rating.of(&ratings[players.clone()]));
        let rd = rds.as_ref().map_or(0.0, |rds| mean(&rds[players.clone()]));
        let party_allowance = rating - mean(&ratings[players.clone()]);
        reader.party(players, &mut trips);

        let (mut overrides, mut limits) = (0, &general);
        let overridden;
        if !rules.overrides.is_empty() {
            let home = trips.iter().min_by(|a, b| a.rtt_ms.total_cmp(&b.rtt_ms));
            let home = home.map_or("", |trip| regions::name(reader.pings.regions(), trip.region));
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
        reader.accept(&mut trips, rtt_limit_ms, max, most, &mut accepted);

        all.push(Seeker {
            window: if rated { limits.window(rd).at(widened) } else { f64::INFINITY },
            overdue: (wait >= limits.max_wait).then_some(limits.on_max_wait),
            wait,
            rating,
            party_allowance,
            rtt_limit_ms,
            best_rtt_ms,
            size,
            seats: size,
            head_start: 0.0,
            rd,
            overrides,
        });
    }
    (all, Regions::new(reader.pings.regions().clone(), accepted))
}
