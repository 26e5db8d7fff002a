//! Proposing and evaluating in one go, as a queue does.

use std::sync::Arc;

use matchwright_host::{self as host, Input};

use super::{Round, error::RoundError, record::Played};
use crate::modules::{Configured, ModuleError};

/// A match function with the evaluator that chooses among its proposals.
#[derive(Clone, PartialEq)]
pub(crate) struct ModulePair {
    pub(crate) function: Configured,
    pub(crate) evaluator: Configured,
}

impl Round<'_> {
    /// Changes no ticket. It decides as the host's `Matcher` does, with which recordings are replayed.
    pub(crate) async fn play(self, pair: ModulePair, input: Input) -> Result<Played, RoundError> {
        pair.compile().await?;
        let (ModulePair { function, evaluator }, input) = (pair, Arc::new(input));
        let proposed = self.propose(&function.module, input.clone(), None).await?;
        let evaluated = match &proposed.result {
            Ok(output) if !output.proposals.is_empty() => {
                let (proposals, label) = (output.proposals.clone(), function.module.label.clone());
                let candidates =
                    move || proposals.iter().map(|it| it.to_candidate(&label)).collect();
                Some(self.evaluate(&evaluator, input.now, input.seed, candidates).await?)
            }
            _ => None,
        };
        let opens_backfill = self.refuses(&proposed);
        let round = Arc::new(host::Round::of(proposed, evaluated));
        Ok(Played { input, round, function, evaluator, opens_backfill })
    }
}

impl ModulePair {
    /// Side by side, since the first round after a start waits for both.
    async fn compile(&self) -> Result<(), RoundError> {
        let (function, evaluator) = (&self.function.module, &self.evaluator.module);
        match tokio::join!(function.code.module(), evaluator.code.module()) {
            (Ok(_), Ok(_)) => Ok(()),
            (Err(ModuleError::Store(error)), _) | (Ok(_), Err(ModuleError::Store(error))) => {
                Err(error.into())
            }
            (Err(cause), _) => Err(RoundError::function(function, cause)),
            (_, Err(cause)) => Err(RoundError::evaluator(evaluator, cause)),
        }
    }
}
