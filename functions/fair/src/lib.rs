//! The stock evaluator `fair`.

use matchwright_sdk::prelude::*;

/// Accepts proposals by score, except that long waits go first, so that no ticket loses for ever.
#[derive(Deserialize, JsonSchema)]
#[serde(default)]
struct Fair {
    /// A proposal with a ticket that has waited this long outranks any score.
    long_wait: Seconds,
}

impl Default for Fair {
    fn default() -> Self {
        Self { long_wait: Seconds(30.0) }
    }
}

impl Evaluator for Fair {
    fn run(&self, candidates: &Candidates) -> Result<Vec<usize>> {
        let (tickets, waits) = (candidates.tickets(), candidates.ticket_waits());
        let by_score = candidates.by_score();
        // The bits of a wait sort as the wait does, since none is negative.
        let rank = |(place, &proposal): (usize, &usize)| {
            let waits = tickets.get(proposal).iter().map(|&key| waits[key]);
            let longest = waits.filter(|&wait| wait >= self.long_wait.0).map(f64::to_bits).max();
            (!longest.map_or(0, |bits| bits + 1), place)
        };
        let mut order: Vec<_> = by_score.iter().enumerate().map(rank).collect();
        order.sort_unstable();
        Ok(candidates.without_overlap(order.into_iter().map(|(_, place)| by_score[place])))
    }
}

export_evaluator!(Fair);
