//! The stock match function `duel`: one ticket against one.

mod greedy;
mod optimal;
mod params;
mod target;

use matchwright_sdk::{
    Proposal, RowLists,
    matching::{
        MAX_NUMBER, Needs, Obstacle, Seekers, Shape,
        internal::{Goal, IdLists, Lanes, Target, log_absent, validate_target},
    },
    prelude::*,
    serde_json::Value,
};
use params::{Duel, Strategy};

/// What a pair is worth before its gap, ping and waits are counted.
const PAIR_WORTH: f64 = 1000.0;

impl MatchFunction for Duel {
    fn run(&self, input: &Input, output: &mut Output) -> Result {
        let mut seekers =
            Seekers::read(input, &self.rules, Needs::rated(self.max_party_size), output);
        let target = self.target_wait.map(|wait| {
            let goal =
                Goal { wait: wait.0, shape: Shape::new(2, 1), seats: 2, even_premades: false };
            Target::open(input, &mut seekers, goal, None, output)
        });
        let target = target.as_ref();
        seekers.join_backfills(
            input,
            Shape::new(2, self.max_party_size),
            None,
            &|_, _| true,
            output,
        );
        let ratings: Vec<_> = seekers.tickets().map(|ticket| seekers[ticket].rating).collect();
        let sizes: Vec<_> = seekers.tickets().map(|ticket| seekers[ticket].size as u32).collect();
        let mut lanes = Lanes::new(&seekers, &ratings, &sizes);
        let recent = Some(input.recent_opponents()).filter(|recent| !recent.all().is_empty());
        let listed_recent = self.recent_attribute.as_ref().and_then(|name| {
            let lists = IdLists::read(input, seekers.parties(), name);
            if lists.is_none() {
                log_absent(input, "recent_attribute", name);
            }
            lists
        });
        let mut round = Round { params: self, target, seekers, recent, listed_recent };

        match (target, &self.strategy) {
            (Some(target), _) => round.pair_for_target(target, &mut lanes, output),
            (None, Strategy::Greedy) => round.pair_greedily(&mut lanes, None, output),
            (None, Strategy::Optimal) => round.pair_optimally(&mut lanes, output),
        }
        for ticket in round.seekers.by_wait() {
            if round.seekers.starts_with_bots(ticket, 2 * round.seekers[ticket].size) {
                round.propose_bots(ticket, output);
            }
        }
        round.seekers.finish(input, output, &mut |ticket| round.obstacle(&mut lanes, ticket));
        Ok(())
    }

    fn validate(&self) -> Result {
        validate_target(self.target_wait, &self.rules)?;
        self.rules.validate()?;
        self.rules.validate_bots()
    }

    fn preset(given: &Value) -> Option<Value> {
        params::preset(given)
    }

    fn check_given(given: &Value) -> Result {
        params::check_given(given)
    }
}

export_function!(Duel);

struct Round<'a> {
    params: &'a Duel,
    target: Option<&'a Target>,
    seekers: Seekers<'a>,
    /// Recent opponents as the host knows them, and as the tickets list them.
    recent: Option<RowLists>,
    listed_recent: Option<IdLists>,
}

impl Round<'_> {
    fn gap(&self, a: usize, b: usize) -> f64 {
        (self.seekers[a].rating - self.seekers[b].rating).abs()
    }

    fn size_gap(&self, a: usize, b: usize) -> usize {
        self.seekers[a].size.abs_diff(self.seekers[b].size)
    }

    /// Whether two tickets of one lane may meet.
    fn allowed(&self, a: usize, b: usize) -> bool {
        self.gap(a, b) <= self.seekers.window(a, b)
            && self.size_gap(a, b) <= self.params.max_size_gap
            && !self.seekers.blocked(a, b)
    }

    /// In rating points.
    #[inline(always)]
    fn rematch_penalty(&self, a: usize, b: usize) -> f64 {
        if self.recent.is_none() && self.listed_recent.is_none() {
            0.0
        } else {
            self.penalty_if_met(a, b)
        }
    }

    fn penalty_if_met(&self, a: usize, b: usize) -> f64 {
        if self.listed_recent.as_ref().is_some_and(|lists| lists.between(a, b)) {
            return self.params.rematch_penalty;
        }
        let Some(recent) = &self.recent else { return 0.0 };
        let players = |ticket| self.seekers.parties().players(ticket);
        let met = |a, b| players(a).flat_map(|p| recent.get(p)).any(|p| players(b).contains(p));
        if met(a, b) || met(b, a) { self.params.rematch_penalty } else { 0.0 }
    }

    fn propose(&mut self, a: usize, b: usize, note: Option<&str>, output: &mut Output) {
        let (older, newer) = (a.min(b), a.max(b));
        let (params, seekers) = (self.params, &self.seekers);
        let (gap, rematch) = (self.gap(a, b), self.rematch_penalty(a, b));
        let wait_bonus = params.wait_weight * (seekers[a].wait + seekers[b].wait);
        let (window, cost) = (seekers.window(a, b), self.cost(a, b));

        let mut proposal = self.seekers.propose(&[older, newer], output);
        let latency_cost = params.latency_weight * self.seekers.proposed_rtt_ms();
        proposal.team([older]).team([newer]);
        proposal.score(PAIR_WORTH - gap - latency_cost + wait_bonus - rematch);
        proposal.explain("rating_gap", gap);
        self.explain_window(window, &mut proposal);
        proposal.explain("latency_cost", latency_cost).explain("wait_bonus", wait_bonus);
        if let Some(target) = self.target {
            let cost = self.target_cost(target, a, b);
            target.explain(&self.seekers, [a, b].into_iter(), cost, &mut proposal);
        } else if params.strategy == Strategy::Greedy && cost != gap {
            proposal.explain("cost", cost);
        }
        if rematch > 0.0 {
            proposal.explain("rematch_penalty", rematch);
        }
        if let Some(note) = note {
            proposal.note(note);
        }
    }

    fn propose_bots(&mut self, ticket: usize, output: &mut Output) {
        let seeker = self.seekers[ticket];
        let mut proposal = self.seekers.propose(&[ticket], output);
        // No pair worth making scores below zero, so a human opponent from another queue wins.
        proposal.team([ticket]).team([0; 0]).score(0.0);
        for _ in 0..seeker.size {
            proposal.bot(1).property("rating", seeker.rating);
        }
        self.explain_window(seeker.window, &mut proposal);
        proposal.explain("bots", seeker.size as f64);
        proposal.note("no opponent was found within max_wait");
    }

    /// Under a target there is none unless one was set.
    fn explain_window(&self, window: f64, proposal: &mut Proposal) {
        if self.target.is_none() || window < MAX_NUMBER {
            proposal.explain("rating_window", window);
        }
    }

    fn obstacle(&self, lanes: &mut Lanes, ticket: usize) -> Obstacle {
        if let Some(holding) = self.target.and_then(|it| self.holding_out(it, lanes, ticket)) {
            return holding;
        }
        let mut nearest: Option<(usize, f64)> = None;
        let mut any_blocked = false;
        self.search(lanes, ticket, &mut |other, gap| {
            if self.seekers.blocked(ticket, other) {
                any_blocked = true;
                return true;
            }
            nearest = nearest.filter(|&(_, known)| known <= gap).or(Some((other, gap)));
            false
        });
        let Some((other, gap)) = nearest else {
            if any_blocked {
                return Obstacle::new("every opponent in reach is ruled out by a block list");
            }
            let nobody = "nobody who could be an opponent is waiting in the regions it accepts";
            return Obstacle::new(self.seekers.kept_apart_by(ticket).as_deref().unwrap_or(nobody));
        };
        let window = self.seekers.window(ticket, other);
        if gap <= window {
            return Obstacle::new("pairing it with the nearest opponent would score below zero");
        }
        let clears_in = self.seekers.seconds_until_allowed(ticket, other, gap);
        let (gap, window) = (gap.ceil() as u64, window as u64);
        let text =
            format_args!("the nearest opponent is {gap} points away; windows allow {window}");
        Obstacle::new(text).clears_in(clears_in)
    }
}

#[cfg(test)]
mod tests {
    use matchwright_sdk::testing::{Round, Ticket};

    use super::*;

    #[test]
    fn the_oldest_takes_the_nearest_rating_in_the_region_with_the_lowest_worse_ping() {
        let ticket = |id, rating, wait, eu, us| {
            Ticket::new(id).number("rating", rating).waited(wait).ping("eu", eu).ping("us", us)
        };
        let round = Round::new().tickets([
            ticket("ann", 1500, 8, 20, 90),
            ticket("bob", 1600, 8, 20, 90),
            ticket("cy", 1540, 7, 95, 25),
        ]);
        let outcome = round.ask_about("bob").run(&Duel::default()).unwrap();
        assert_eq!(outcome.teams(), [[["ann"], ["cy"]]]);
        assert_eq!(outcome.proposals[0].regions, ["us", "eu"]);
        assert_eq!(outcome.proposals[0].explanation["rating_gap"], 40.0);
        assert_eq!(outcome.waiting["bob"].windows["rating"], 130.0);
    }
}
