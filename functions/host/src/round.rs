//! One round of a queue, as a pure function of its input. Servers, the simulator and replays all
//! come through here, which is why they agree.

use std::sync::Arc;

use crate::{
    Cost, Evaluator, EvaluatorInput, Input, Limits, MatchFunction, Output, Proposal, RunError,
};

/// A match function with the evaluator that chooses among its proposals.
#[derive(Debug, Clone)]
pub struct Matcher {
    /// What the evaluator knows the function by.
    pub label: String,
    pub function: MatchFunction,
    pub evaluator: Evaluator,
    /// A JSON object, or empty for none. The function's own parameters are part of its [`Input`].
    pub evaluator_parameters: String,
    pub limits: Limits,
}

/// What a round did. The logs and the cost are there even when it failed.
#[derive(Debug)]
#[non_exhaustive]
pub struct Round {
    pub outcome: Result<Decision, RoundError>,
    pub logs: Vec<String>,
    pub evaluator_logs: Vec<String>,
    /// Of the match function's call alone.
    pub cost: Cost,
    /// `None` when there was nothing to evaluate.
    pub evaluator_cost: Option<Cost>,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Decision {
    /// All that the function said.
    pub output: Output,
    /// The proposals that the evaluator accepted, in its order.
    pub matches: Vec<Proposal>,
}

#[derive(Debug, Clone, thiserror::Error)]
pub enum RoundError {
    #[error(transparent)]
    Function(RunError),
    #[error("the evaluator failed: {0}")]
    Evaluator(RunError),
}

impl Matcher {
    /// The evaluator gets the input's time and seed.
    pub fn round(&self, input: Arc<Input>) -> Round {
        let run = self.function.run(input.clone(), &self.limits);
        let (mut evaluator_logs, mut evaluator_cost) = (Vec::new(), None);
        let outcome = run.result.map_err(RoundError::Function).and_then(|output| {
            if output.proposals.is_empty() {
                return Ok(Decision { output, matches: Vec::new() });
            }
            let candidates = output.proposals.iter().map(|one| one.to_candidate(&self.label));
            let candidates = EvaluatorInput {
                candidates: candidates.collect(),
                parameters: self.evaluator_parameters.clone(),
                now: input.now,
                seed: input.seed,
            };
            let judged = self.evaluator.run(candidates, &self.limits);
            (evaluator_logs, evaluator_cost) = (judged.logs, Some(judged.cost));
            let accepted = judged.result.map_err(RoundError::Evaluator)?;
            let matches = accepted.iter().map(|&place| output.proposals[place].clone()).collect();
            Ok(Decision { output, matches })
        });
        Round { outcome, logs: run.logs, evaluator_logs, cost: run.cost, evaluator_cost }
    }
}
