//! A custom match function: free-for-all lobbies of tickets with similar levels.

use matchwright_sdk::prelude::*;

#[derive(Deserialize, JsonSchema)]
struct Lobbies {
    /// Tickets in a lobby.
    #[schemars(range(min = 2))]
    size: usize,
    /// How many levels a lobby may span for each second that its oldest ticket has waited.
    levels_per_second: f64,
}

impl MatchFunction for Lobbies {
    fn run(&self, input: &Input, output: &mut Output) -> Result {
        let (levels, waits) = (input.tickets().numbers("level"), input.tickets().waits());
        let level = |ticket: usize| levels.finite(ticket).unwrap_or(1.0);
        for mut pool in input.pools() {
            pool.tickets.sort_by(|&a, &b| level(a).total_cmp(&level(b)));
            // Neighbouring lobbies overlap. The evaluator keeps those with the best scores.
            for lobby in pool.tickets.windows(self.size) {
                let span = level(lobby[self.size - 1]) - level(lobby[0]);
                let wait = lobby.iter().map(|&ticket| waits[ticket]).fold(0.0, f64::max);
                if span <= self.levels_per_second * wait {
                    output.propose().team(lobby).score(wait - span).explain("level_span", span);
                }
            }
        }
        Ok(())
    }
}

export_function!(Lobbies);

#[cfg(test)]
mod tests {
    use matchwright_sdk::testing::{Round, Ticket};

    use super::*;

    #[test]
    fn a_lobby_widens_as_it_waits() {
        let lobbies = Lobbies { size: 2, levels_per_second: 0.5 };
        let after = |seconds| {
            Round::new()
                .ticket(Ticket::new("ann").number("level", 20).waited(seconds))
                .ticket(Ticket::new("bob").number("level", 15))
                .run(&lobbies)
                .unwrap()
        };
        assert!(after(9).proposals.is_empty());
        assert_eq!(after(10).teams(), [[["bob", "ann"]]]);
        assert_eq!(after(10).proposals[0].explanation["level_span"], 5.0);
    }
}
