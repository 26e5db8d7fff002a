//! What a run tells the host: matches, tickets given up, and why others still wait.

use std::fmt::Display;

use super::{
    MAX_NUMBER, OnMaxWait, Seekers, Shape, Shortfall, Windows,
    groups::{RuleCodes, overlap},
    limits::{Limits, Ramp},
    lists::sort_short,
    pings::DOUBTS,
    reading::{ROUNDING, pace},
    regions::UNNAMED,
};
use crate::{Input, Output, Proposal};

/// Seats in one run's matches with bots. This keeps its output within the default limit.
const BOT_SEATS: usize = 50_000;

/// To explain a wait, so many rows to either side are looked at, and so many free tickets compared.
const ROWS_AROUND: usize = 256;
const TICKETS_COMPARED: usize = 16;
/// Lists of values with more pairs than this are not compared for an explanation.
const PAIRS_COMPARED: usize = 64;

/// What keeps a ticket from a match.
#[derive(Debug, Clone)]
pub struct Obstacle {
    text: String,
    clears_in: Option<f64>,
}

impl Obstacle {
    pub fn new(text: impl Display) -> Self {
        Self { text: text.to_string(), clears_in: None }
    }

    /// Adds a further cause, or what will change.
    pub fn and(self, text: impl Display) -> Self {
        Self { text: format!("{}; {text}", self.text), ..self }
    }

    /// The seconds until it should give way, if that is known.
    pub fn clears_in(self, seconds: Option<f64>) -> Self {
        Self { clears_in: seconds, ..self }
    }
}

impl Seekers<'_> {
    /// Takes these tickets and starts their proposal, with the regions that all accept, lowest
    /// worst ping first, and a property for each value that they agree on. It explains
    /// `longest_wait`, `head_start`, `rtt_ms` and `rtt_limit_ms`. Add the teams.
    pub fn propose<'o>(&mut self, tickets: &[usize], output: &'o mut Output) -> Proposal<'o> {
        let mut proposal = self.propose_in(None, tickets, output);
        for (rule, codes) in self.rules.agree.iter().zip(self.codes.iter().skip(1)) {
            if let Some(value) = codes.agreed(tickets) {
                proposal.property(&rule.attribute, value);
            }
        }
        proposal
    }

    /// As [`Seekers::propose`], with no properties. With a `region`, that is the only one.
    pub(super) fn propose_in<'o>(
        &mut self,
        region: Option<&str>,
        tickets: &[usize],
        output: &'o mut Output,
    ) -> Proposal<'o> {
        tickets.iter().for_each(|&ticket| self.taken[ticket] = true);
        let mut proposal = output.propose();
        // Rows are in the order of real waits.
        let oldest = tickets.iter().min().map_or(0.0, |&ticket| self.waited(ticket));
        proposal.explain("longest_wait", oldest);
        if self.order.has_head_starts() {
            let longest = tickets.iter().map(|&ticket| self[ticket].head_start).fold(0.0, f64::max);
            if longest > 0.0 {
                proposal.explain("head_start", longest);
            }
        }

        let mut shared = std::mem::take(&mut self.shared);
        self.regions.shared(tickets.iter().copied(), &mut shared);
        if self.by_mean_ping && shared.len() > 1 {
            let total = |region: usize| {
                let ping =
                    |t: usize| Some(self.regions.to(t, region)?.rtt_ms * self[t].size as f64);
                tickets.iter().filter_map(|&ticket| ping(ticket)).sum::<f64>()
            };
            let mut ranked =
                Vec::from_iter(shared.drain(..).map(|it| (total(it.worst.region), it)));
            sort_short(&mut ranked, |ranked| ranked.0);
            shared.extend(ranked.into_iter().map(|ranked| ranked.1));
        }
        // A ticket that accepts the unnamed region accepts no other.
        if shared.first().is_some_and(|only| only.worst.region == UNNAMED) {
            shared.clear();
        }
        match region {
            Some(region) => {
                shared.retain(|shared| self.regions.name(shared.worst.region) == region);
                proposal.region(region);
            }
            None => {
                shared.iter().for_each(|s| _ = proposal.region(self.regions.name(s.worst.region)))
            }
        }
        if let Some(best) = shared.first() {
            proposal.explain("rtt_ms", best.worst.rtt_ms);
            proposal.explain("rtt_limit_ms", self[best.farthest_ticket].rtt_limit_ms);
            for (_, note) in DOUBTS.iter().filter(|(doubt, _)| best.worst.doubts & doubt != 0) {
                proposal.note(note);
            }
        }
        self.shared = shared;
        proposal
    }

    /// The worst ping of the latest proposal, in its best region. Without pings it is 0.
    #[doc(hidden)]
    #[inline]
    pub fn proposed_rtt_ms(&self) -> f64 {
        self.shared.first().map_or(0.0, |best| best.worst.rtt_ms)
    }

    /// Whether a ticket should now start with bots, in a match of so many `seats`. One run starts
    /// only so many such matches; the others wait for the next.
    pub fn starts_with_bots(&mut self, ticket: usize, seats: usize) -> bool {
        let starts = self.is_free(ticket) && self.is_due_bots(ticket) && self.bot_seats < BOT_SEATS;
        self.bot_seats += if starts { seats } else { 0 };
        starts
    }

    /// The seconds since a ticket joined.
    #[inline]
    pub(super) fn waited(&self, ticket: usize) -> f64 {
        self[ticket].wait - self[ticket].head_start
    }

    /// Bots cannot help a ticket that has no region to play in.
    fn is_due_bots(&self, ticket: usize) -> bool {
        self[ticket].overdue == Some(OnMaxWait::Bots) && self.regions.any(ticket)
    }

    /// Ends a run: gives up the free tickets whose time is up, and reports on those that the host
    /// asked about. `obstacle` is called for tickets that have a region.
    pub fn finish(
        &self,
        input: &Input,
        output: &mut Output,
        obstacle: &mut dyn FnMut(usize) -> Obstacle,
    ) {
        let mut obstacle = |ticket| self.lacks_region(ticket).unwrap_or_else(|| obstacle(ticket));
        // A head start is a favour, so it brings no ticket to its end sooner.
        let ends = |ticket: usize| {
            self[ticket].overdue.is_some_and(|end| end != OnMaxWait::KeepWaiting)
                && !self.is_due_bots(ticket)
                && self.waited(ticket) + ROUNDING >= self.limits(ticket).max_wait
        };
        for ticket in self.tickets().filter(|&ticket| self.is_free(ticket) && ends(ticket)) {
            let (wait, why) = ((self.waited(ticket) + ROUNDING) as u64, obstacle(ticket).text);
            output.give_up(ticket, format_args!("no match after {wait} s: {why}"));
        }
        for ticket in input.asked_about().into_iter().filter(|&t| self.is_free(t) && !ends(t)) {
            let (seeker, Obstacle { text, clears_in }) = (&self[ticket], obstacle(ticket));
            let limits = self.limits(ticket);
            let mut report = output.report_waiting(ticket, text);
            let tolerance = self.tolerance(ticket, || None);
            if self.rated && (self.prices.is_empty() || tolerance < MAX_NUMBER) {
                report.window("rating", tolerance);
                let widest = limits.window(seeker.rd).last();
                if widest < MAX_NUMBER {
                    report.window_max("rating", widest);
                }
            }
            report.window("rtt_ms", seeker.rtt_limit_ms);
            // Without pings no limit holds it back.
            if !self.regions.is_unnamed(ticket) {
                report.window_max("rtt_ms", limits.ping.last());
            }
            let bots = limits.on_max_wait == OnMaxWait::Bots && self.regions.any(ticket);
            let bots_in = Some((limits.max_wait - seeker.wait).max(0.0))
                .filter(|wait| bots && wait.is_finite());
            if let Some(seconds) = clears_in.into_iter().chain(bots_in).reduce(f64::min) {
                report.clears_in(seconds);
            }
        }
    }

    /// The seconds until the windows allow a rating gap between two tickets, if they ever will.
    pub fn seconds_until_allowed(&self, a: usize, b: usize, gap: f64) -> Option<f64> {
        let until = |t: usize| self.seconds_until(t, self.limits(t).window(self[t].rd), gap);
        match self.rules.windows {
            Windows::Mutual => Some(until(a)?.max(until(b)?)),
            Windows::Oldest => until(self.oldest([a, b])),
            Windows::Widest => until(a).into_iter().chain(until(b)).reduce(f64::min),
        }
    }

    /// The rule, or lack of pings, that keeps a ticket from another that waits in its pool.
    #[doc(hidden)]
    pub fn kept_apart_by(&self, ticket: usize) -> Option<String> {
        let regions = &self.regions;
        let rows = ticket.saturating_sub(ROWS_AROUND)..self.all.len().min(ticket + ROWS_AROUND);
        let others = rows.filter(|&t| t != ticket && self.is_free(t) && regions.any(t));
        others.take(TICKETS_COMPARED).find_map(|other| {
            let differ = |rule: &RuleCodes| {
                let (own, others) = (&rule.tickets[ticket], &rule.tickets[other]);
                own.len() * others.len() <= PAIRS_COMPARED && !overlap(own, others)
            };
            match (self.codes.iter().position(differ), regions.is_unnamed(ticket)) {
                (Some(0), _) => None,
                (Some(rule), _) => regions.of_pair(ticket, other).map(|_| {
                    let attribute = &self.rules.agree[rule - 1].attribute;
                    format!("others wait, but do not agree with it on {attribute:?}")
                }),
                (None, unnamed) if unnamed == regions.is_unnamed(other) => None,
                (None, true) => {
                    Some("it has no pings, so it meets only tickets without any".into())
                }
                (None, false) => Some("others wait, but have no pings".into()),
            }
        })
    }

    /// A shortfall's obstacle, with what keeps others out of reach if that is known.
    #[doc(hidden)]
    pub fn obstacle(&self, ticket: usize, shortfall: &Shortfall, shape: Shape) -> Obstacle {
        let obstacle = match shortfall {
            Shortfall::Players(found) if self.any_alone => Obstacle::new(format_args!(
                "the parties in reach take {found} of {} seats, counting a whole team for each \
                 that wants no fill",
                shape.seats()
            )),
            _ => shortfall.obstacle(shape),
        };
        let lacks_players = matches!(shortfall, Shortfall::Players(_) | Shortfall::Side { .. });
        match lacks_players.then(|| self.kept_apart_by(ticket)) {
            Some(Some(cause)) => obstacle.and(cause),
            _ => obstacle,
        }
    }

    fn limits(&self, ticket: usize) -> Limits {
        Limits::new(self.rules, self[ticket].overrides)
    }

    fn seconds_until(&self, ticket: usize, ramp: Ramp, value: f64) -> Option<f64> {
        let (wait, step) =
            (ramp.reaches(value)? / pace(self.rules, self[ticket].size), self.rules.widen_every.0);
        let wait = if step >= 1e-6 { (wait / step - ROUNDING).ceil() * step } else { wait };
        Some((wait - self[ticket].wait).max(0.0))
    }

    fn lacks_region(&self, ticket: usize) -> Option<Obstacle> {
        if self.regions.any(ticket) {
            return None;
        }
        let (seeker, ramp) = (&self[ticket], self.limits(ticket).ping);
        if seeker.best_rtt_ms.is_infinite() {
            return Some(Obstacle::new(
                "there is no available region to which every player has a ping",
            ));
        }
        let clears_in = self.seconds_until(ticket, ramp, seeker.best_rtt_ms);
        let limit = if seeker.best_rtt_ms > ramp.max { ramp.max } else { seeker.rtt_limit_ms };
        let (best, limit) = (seeker.best_rtt_ms.ceil() as u64, limit as u64);
        let text = format_args!("the lowest ping, {best} ms, is over the limit of {limit} ms");
        Some(Obstacle::new(text).clears_in(clears_in))
    }
}
