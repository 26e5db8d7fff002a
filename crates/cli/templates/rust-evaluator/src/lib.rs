//! Where proposals share a ticket, keeps the one with the best score after a bonus for waiting.

use matchwright_sdk::prelude::*;

/// The fields are the parameters, which a queue can change without a new build.
#[derive(Deserialize, JsonSchema)]
#[serde(default)]
struct Patience {
    /// What a proposal gains for each second that its oldest ticket has waited.
    #[schemars(range(min = 0))]
    bonus: f64,
}

impl Default for Patience {
    fn default() -> Self {
        Self { bonus: 5.0 }
    }
}

impl Evaluator for Patience {
    fn run(&self, candidates: &Candidates) -> Result<Vec<usize>> {
        // Proposals are row numbers. Fetch each column once, outside the loops.
        let scores = candidates.scores();
        let tickets = candidates.tickets();
        let waits = candidates.ticket_waits();
        let worth = |proposal: usize| {
            let waits = tickets.get(proposal).iter().map(|&ticket| waits[ticket]);
            scores.finite(proposal).unwrap_or(0.0) + self.bonus * waits.fold(0.0, f64::max)
        };

        let mut order = Vec::from_iter(0..candidates.len());
        order.sort_by(|&a, &b| worth(b).total_cmp(&worth(a)));
        Ok(candidates.without_overlap(order))
    }
}

export_evaluator!(Patience);

#[cfg(test)]
mod tests {
    use matchwright_sdk::testing::{Candidate, Evaluation};

    use super::*;

    #[test]
    fn a_long_wait_outweighs_a_better_score() {
        let after = |seconds| {
            let evaluation = Evaluation::new([
                Candidate::new(&["ann", "bob"]).score(90),
                Candidate::new(&["ann", "cy"]).score(50),
            ]);
            evaluation.waited("cy", seconds).run(&Patience::default())
        };
        assert_eq!(after(5), Ok(vec![0]));
        assert_eq!(after(10), Ok(vec![1]));
    }
}
