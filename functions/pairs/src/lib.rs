//! The stock match function `pairs`.

use matchwright_sdk::prelude::*;

/// Pairs each pool's tickets, oldest first, as two teams of one ticket. It takes no parameters.
#[derive(Deserialize, JsonSchema)]
struct Pairs {}

impl MatchFunction for Pairs {
    fn run(&self, input: &Input, output: &mut Output) -> Result {
        let waits = input.tickets().waits();
        for pool in input.pools() {
            for &[older, newer] in pool.tickets.as_chunks().0 {
                // Where pools overlap, the pair that has waited longer wins.
                output.propose().team([older]).team([newer]).score(waits[older] + waits[newer]);
            }
        }
        Ok(())
    }
}

export_function!(Pairs);

#[cfg(test)]
mod tests {
    use matchwright_sdk::testing::{Round, Ticket};

    use super::*;

    #[test]
    fn the_oldest_pair_first_and_the_newest_waits() {
        let tickets = [("a", 1), ("b", 5), ("c", 3), ("d", 4), ("e", 2)];
        let round = Round::new().tickets(tickets.map(|(id, wait)| Ticket::new(id).waited(wait)));
        assert_eq!(round.run(&Pairs {}).unwrap().teams(), [[["b"], ["d"]], [["c"], ["e"]]]);
    }

    #[test]
    fn a_ticket_is_proposed_in_each_of_its_pools_and_the_older_pair_scores_higher() {
        let round = Round::new()
            .ticket(Ticket::new("both").waited(9).pool("eu").pool("us"))
            .ticket(Ticket::new("paris").waited(1).pool("eu"))
            .ticket(Ticket::new("ohio").waited(5).pool("us"));
        let outcome = round.run(&Pairs {}).unwrap();
        assert_eq!(outcome.teams(), [[["both"], ["paris"]], [["both"], ["ohio"]]]);
        assert!(outcome.proposals[1].score > outcome.proposals[0].score);
    }
}
