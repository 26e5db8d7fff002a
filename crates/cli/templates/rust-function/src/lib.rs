//! Pairs tickets whose ratings are close, and asks less of them the longer they wait.

use matchwright_sdk::prelude::*;

/// How many of the next higher ratings a ticket is tried against.
const NEIGHBOURS: usize = 4;

/// The fields are the parameters, which a queue can change without a new build.
#[derive(Deserialize, JsonSchema)]
#[serde(default)]
struct Rivals {
    /// The rating gap that a new ticket accepts.
    #[schemars(range(min = 0))]
    window: f64,
    /// How much the window grows for each second of waiting.
    #[schemars(range(min = 0))]
    widening: f64,
}

impl Default for Rivals {
    fn default() -> Self {
        Self {
            window: 100.0,
            widening: 10.0,
        }
    }
}

impl MatchFunction for Rivals {
    fn run(&self, input: &Input, output: &mut Output) -> Result {
        // Tickets and players are row numbers. Fetch each column once, outside the loops.
        let parties = input.parties();
        let waits = input.tickets().waits();
        let ratings = input.players().numbers("rating");
        let rating = |ticket: usize| ratings.finite(parties.leader(ticket)).unwrap_or(1500.0);
        let window = |ticket: usize| self.window + self.widening * waits[ticket];

        // For each ticket, its nearest opponent: the gap, and the narrower of their windows.
        let mut nearest = vec![(f64::INFINITY, 0.0); waits.len()];
        for pool in input.pools() {
            let mut tickets = pool.tickets;
            tickets.sort_by(|&a, &b| rating(a).total_cmp(&rating(b)));
            for (place, &a) in tickets.iter().enumerate() {
                for &b in tickets[place + 1..].iter().take(NEIGHBOURS) {
                    let (gap, allowed) = (rating(b) - rating(a), window(a).min(window(b)));
                    if gap <= allowed {
                        // Proposals may share tickets. The evaluator keeps the higher score.
                        let mut proposal = output.propose();
                        proposal.team([a]).team([b]).explain("rating_gap", gap);
                        proposal.score(-gap);
                    }
                    for ticket in [a, b] {
                        if gap < nearest[ticket].0 {
                            nearest[ticket] = (gap, allowed);
                        }
                    }
                }
            }
        }

        // This is what `matchwright explain` says of a ticket that still waits.
        for ticket in input.asked_about() {
            let (gap, allowed) = nearest[ticket];
            let obstacle = match gap {
                f64::INFINITY => "nobody to play against".to_owned(),
                _ if gap <= allowed => "its opponents have better matches".to_owned(),
                _ => format!("the nearest opponent is {gap:.0} points away"),
            };
            let mut report = output.report_waiting(ticket, obstacle);
            report.window("rating", window(ticket));
            let seconds = (gap - allowed) / self.widening;
            if seconds.is_finite() && seconds > 0.0 {
                report.clears_in(seconds);
            }
        }
        Ok(())
    }
}

export_function!(Rivals);

#[cfg(test)]
mod tests {
    use matchwright_sdk::testing::{Round, Ticket};

    use super::*;

    fn ticket(id: &str, rating: i32) -> Ticket {
        Ticket::new(id).number("rating", rating)
    }

    #[test]
    fn a_wide_gap_is_accepted_after_a_wait() {
        let after = |seconds| {
            let tickets = [ticket("ann", 1500), ticket("bob", 1700)];
            let round = Round::new().tickets(tickets.map(|ticket| ticket.waited(seconds)));
            round.ask_about("ann").run(&Rivals::default()).unwrap()
        };
        assert!(after(4).proposals.is_empty());
        assert_eq!(after(4).waiting["ann"].clears_in_seconds, Some(6.0));
        assert_eq!(after(10).teams(), [[["ann"], ["bob"]]]);
    }
}
