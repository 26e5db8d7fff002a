//! Third step: the evaluator runs in the sandbox.

use matchwright_host::{Candidate, EvaluatorInput, Run};
use matchwright_model::Time;

use super::{Round, error::RoundError};
use crate::modules::Configured;

impl Round<'_> {
    /// The run gives the places of the accepted candidates. Fails only if the evaluator cannot be
    /// compiled. There may be very many candidates, so they are built off the async threads.
    pub(crate) async fn evaluate(
        self,
        Configured { module, parameters }: &Configured,
        now: Time,
        seed: u64,
        candidates: impl FnOnce() -> Vec<Candidate> + Send + 'static,
    ) -> Result<Run<Vec<usize>>, RoundError> {
        let compiled = module.code.evaluator().await;
        let compiled = compiled.map_err(|cause| RoundError::evaluator(module, cause))?;
        let parameters = parameters.clone();
        let run = module.code.run(move |limits| {
            compiled.run(EvaluatorInput { candidates: candidates(), parameters, now, seed }, limits)
        });
        let run = run.await;
        self.count_run(module, now, &run, None);
        Ok(run)
    }
}
