//! One round of a queue, up to the proposals that its evaluator accepts.

use std::sync::Arc;

use matchwright_host::{Input, Proposal};
use matchwright_query::{SelectError, Selection};
use matchwright_store::Error;

use super::Queue;
use crate::{
    registry::ModuleError,
    sandbox::{Proposed, off_thread},
};

/// Why a round made no matches. All but the store's are for the function's author.
#[derive(Debug, thiserror::Error)]
pub(super) enum RoundError {
    #[error("{module}: {error}")]
    Module { module: String, error: ModuleError },
    #[error(
        "{0} proposed a backfill, which a queue cannot hold; run it through FetchMatches, or turn its backfills off"
    )]
    Backfill(String),
    #[error("{0}")]
    Pools(SelectError),
    #[error(transparent)]
    Store(#[from] Error),
}

impl Queue {
    pub(super) async fn run_round(self: &Arc<Self>) -> Result<Vec<Proposal>, RoundError> {
        let mut selection =
            self.index.select(&self.config.pools).await.map_err(|error| match error {
                SelectError::Store(error) => RoundError::Store(error),
                error => RoundError::Pools(error),
            })?;
        if selection.tickets.records.is_empty() {
            return Ok(Vec::new());
        }
        super::backfills::keep_those_of(&self.name, &mut selection);

        let queue = self.clone();
        let accepted = off_thread(move || queue.decide(selection)).await?;
        accepted.given_up.expire(&self.store).await?;
        Ok(accepted.proposals)
    }

    fn decide(&self, selection: Selection) -> Result<Proposed, RoundError> {
        let (function, evaluator) = (&self.function.entry.label, &self.evaluator.entry.label);
        let blame = |module: &str, error| RoundError::Module { module: module.into(), error };
        let (now, input) = (selection.now, Input { name: self.name.clone(), ..Input::default() });
        let proposed = self
            .function
            .propose(input, &self.config.pools, selection)
            .map_err(|error| blame(function, error))?;
        if proposed.proposals.iter().any(|proposal| proposal.backfill().is_some()) {
            return Err(RoundError::Backfill(function.clone()));
        }
        let candidates =
            proposed.proposals.iter().map(|proposal| proposal.to_candidate(function)).collect();
        let accepted = self
            .evaluator
            .evaluate(&self.name, candidates, now)
            .map_err(|error| blame(evaluator, error))?;
        Ok(Proposed {
            proposals: accepted
                .into_iter()
                .map(|place| proposed.proposals[place].clone())
                .collect(),
            ..proposed
        })
    }
}
