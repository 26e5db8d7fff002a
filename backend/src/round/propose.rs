//! Second step: the match function runs in the sandbox.

use std::sync::Arc;

use matchwright_host::{GivenUp, Input, Output, Proposal, Run};
use matchwright_store::Error;
use tokio::sync::OwnedSemaphorePermit;

use super::{Round, RoundKind, error::RoundError};
use crate::modules::ModuleVersion;

impl Round<'_> {
    /// Fails only if the function cannot be compiled. `permit` is held until the run ends, which
    /// may be after the caller has left.
    pub(crate) async fn propose(
        self,
        function: &ModuleVersion,
        input: Arc<Input>,
        permit: Option<OwnedSemaphorePermit>,
    ) -> Result<Run<Output>, RoundError> {
        let compiled = function.code.function().await;
        let compiled = compiled.map_err(|cause| RoundError::function(function, cause))?;
        let now = input.now;
        let run = function.code.run(move |limits| {
            let _permit = permit;
            compiled.run(input, limits)
        });
        let run = run.await;
        let refused = self
            .refuses(&run)
            .then(|| RoundError::OpenedBackfill { label: function.label.clone() });
        self.count_run(function, now, &run, refused);
        Ok(run)
    }

    /// Whether a run that ended well proposed a new backfill, which only FetchMatches may open.
    pub(super) fn refuses(self, run: &Run<Output>) -> bool {
        let opens_one =
            |proposal: &Proposal| proposal.backfill().is_some_and(|it| it.row.is_none());
        self.kind != RoundKind::FetchMatches
            && run.result.iter().flat_map(|output| &output.proposals).any(opens_one)
    }

    /// Ends the tickets that the function gave up, unless they have changed since it saw them.
    pub(crate) async fn give_up(self, input: &Input, given_up: &[GivenUp]) -> Result<(), Error> {
        let ended = given_up.iter().map(|ended| {
            let ticket = &input.tickets[ended.row];
            (ticket.id.clone(), ticket.revision, ended.reason.as_str().into())
        });
        let ended = Vec::from_iter(ended);
        self.matchmaker.store.give_up_tickets(ended).await.map(drop)
    }
}
