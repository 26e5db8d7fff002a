//! The stock evaluator `score`.

use matchwright_sdk::prelude::*;

/// Accepts proposals by score, highest first, leaving out each that shares a ticket or a backfill
/// with one already accepted. It takes no parameters.
#[derive(Deserialize, JsonSchema)]
struct Score {}

impl Evaluator for Score {
    fn run(&self, candidates: &Candidates) -> Result<Vec<usize>> {
        Ok(candidates.without_overlap(candidates.by_score()))
    }
}

export_evaluator!(Score);

#[cfg(test)]
mod tests {
    use matchwright_sdk::testing::{Candidate, Evaluation};

    use super::*;

    fn accepted<const N: usize>(candidates: [Candidate; N]) -> Vec<usize> {
        Evaluation::new(candidates).run(&Score {}).unwrap()
    }

    #[test]
    fn ties_keep_their_order_absent_is_negative_infinity_and_nan_is_last() {
        let order = accepted([
            Candidate::new(&["a"]).score(f64::NAN),
            Candidate::new(&["b"]),
            Candidate::new(&["c"]).score(f64::NEG_INFINITY),
            Candidate::new(&["d"]).score(-0.0),
            Candidate::new(&["e"]).score(0.0),
            Candidate::new(&["f"]).score(-2),
            Candidate::new(&["g"]).score(-1),
            Candidate::new(&["h"]).score(f64::INFINITY),
            Candidate::new(&["i"]),
        ]);
        assert_eq!(order, [7, 3, 4, 6, 5, 1, 2, 8, 0]);
    }

    #[test]
    fn a_rejected_proposal_takes_nothing() {
        let order = accepted([
            Candidate::new(&["c", "d"]).score(1).backfill("x"),
            Candidate::new(&["b", "c"]).score(2).backfill("x"),
            Candidate::new(&["a", "b"]).score(3),
        ]);
        assert_eq!(order, [2, 0]);
    }

    #[test]
    fn a_backfill_is_filled_once() {
        let order = accepted([
            Candidate::new(&["a"]).backfill("x"),
            Candidate::new(&["b"]).backfill("x"),
            Candidate::new(&[]).backfill("y"),
        ]);
        assert_eq!(order, [0, 2]);
    }
}
