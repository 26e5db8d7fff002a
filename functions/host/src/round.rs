//! One round of a queue, as a pure function of its input. The simulator and replays run it whole.
//! A backend runs the two modules itself, to count each run, and joins them with [`Round::of`].

use std::sync::Arc;

use bytes::Bytes;

use crate::{
    Cost, Evaluator, EvaluatorInput, Input, Limits, MatchFunction, Output, Proposal, Run, RunError,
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
        let proposed = self.function.run(input.clone(), &self.limits);
        let output = proposed.result.as_ref().ok().filter(|output| !output.proposals.is_empty());
        let evaluated = output.map(|output| {
            let candidates = output.proposals.iter().map(|one| one.to_candidate(&self.label));
            let candidates = EvaluatorInput {
                candidates: candidates.collect(),
                parameters: self.evaluator_parameters.clone(),
                now: input.now,
                seed: input.seed,
            };
            self.evaluator.run(candidates, &self.limits)
        });
        Round::of(proposed, evaluated)
    }
}

impl Round {
    /// Joins a function's run with the evaluator's run over its proposals, if it made any.
    pub fn of(proposed: Run<Output>, evaluated: Option<Run<Vec<usize>>>) -> Self {
        let (accepted, evaluator_logs, evaluator_cost) = match evaluated {
            Some(run) => (run.result, run.logs, Some(run.cost)),
            None => (Ok(Vec::new()), Vec::new(), None),
        };
        let outcome = proposed.result.map_err(RoundError::Function).and_then(|output| {
            let accepted = accepted.map_err(RoundError::Evaluator)?;
            let matches = accepted.iter().map(|&place| output.proposals[place].clone()).collect();
            Ok(Decision { output, matches })
        });
        Self { outcome, logs: proposed.logs, evaluator_logs, cost: proposed.cost, evaluator_cost }
    }

    /// What the function's next run gets, when this round ran on `input`.
    pub fn memory_after(&self, input: &Input) -> Bytes {
        match &self.outcome {
            Ok(decision) => decision.output.memory.clone(),
            Err(RoundError::Evaluator(_)) => input.memory.clone(),
            // The memory may be what it failed on, and would then fail every run.
            Err(RoundError::Function(_)) => Bytes::new(),
        }
    }
}
