//! A call's match function, as a stream of proposals.

use std::sync::Arc;

use futures::{
    StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use matchwright_host::Input;
use matchwright_model::{Invalid, Pool};
use matchwright_proto::openmatch::MatchProfile;
use matchwright_query::SelectError;
use prost::Message;
use tokio::sync::Semaphore;

use super::{
    failure::Failure,
    proposal::{Origin, Proposal},
};
use crate::{
    activity::Ran,
    measures,
    remote::{BUDGET_BYTES, Run},
    sandbox::{Configured, give_up},
    shared::Shared,
};

/// What one run of a remote function may send. The cycle holds all of it until it ends.
const MAX_REMOTE_PROPOSALS: usize = 1_000_000;
const MAX_REMOTE_BYTES: usize = 512 << 20;

pub(super) type Proposals = BoxStream<'static, Result<Proposal, Failure>>;

impl Origin {
    fn failure(&self, cause: impl ToString) -> Failure {
        Failure::Function { function: self.function.clone(), cause: cause.to_string() }
    }

    fn refusal(&self, mistake: Invalid) -> Failure {
        self.failure(mistake.within("proposal"))
    }
}

pub(super) fn remote(origin: Arc<Origin>, Run { replies, budget }: Run) -> Proposals {
    let (mut count, mut bytes) = (0, 0);
    let proposals = replies.map(move |reply| {
        let reply = reply.map_err(|cause| origin.failure(cause))?;
        let message = reply.proposal.ok_or_else(|| origin.failure("it sent a RunResponse with no proposal"))?;
        let size = message.encoded_len();
        (count, bytes) = (count + 1, bytes + size);
        if count > MAX_REMOTE_PROPOSALS || bytes > MAX_REMOTE_BYTES {
            return Err(origin.failure(format!("it sent over {MAX_REMOTE_PROPOSALS} proposals or {MAX_REMOTE_BYTES} bytes in one run")));
        }
        // Each proposal keeps its origin, so the room is taken for as long as any of them lives.
        if !budget.admit(&origin, size) {
            return Err(origin.failure(format!(
                "the tenant's remote functions have over {BUDGET_BYTES} bytes of proposals waiting"
            )));
        }
        Proposal::of_remote(origin.clone(), message).map_err(|mistake| origin.refusal(mistake))
    });
    proposals.boxed()
}

/// Runs modules for FetchMatches. Clones share the limit on how many run at once.
#[derive(Clone)]
pub(super) struct ModuleRunner {
    shared: Arc<Shared>,
    /// Callers decide how many calls there are, and each run may fill its memory limit.
    turns: Arc<Semaphore>,
}

impl ModuleRunner {
    pub(super) fn new(shared: Arc<Shared>) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self { shared, turns: Arc::new(Semaphore::new((2 * cores).max(8))) }
    }

    pub(super) fn run(
        self,
        origin: Arc<Origin>,
        module: Configured,
        profile: MatchProfile,
        pools: Vec<Pool>,
    ) -> Proposals {
        let proposed = async move {
            let turn = self.turns.acquire_owned().await;
            let selection =
                self.shared.index.select(&pools).await.map_err(|error| match error {
                    SelectError::Store(error) => Failure::Store(error),
                    error => origin.failure(error),
                })?;
            let input = module.input(profile.name, &pools, selection);
            let input = Arc::new(Input { profile_extensions: profile.extensions, ..input });
            let (entry, given) = (module.entry.clone(), input.clone());
            let function = entry.code.function().await.map_err(|error| origin.failure(error))?;
            let run = entry.code.run(move |limits| {
                // Held by the run itself, which goes on even if its caller leaves.
                let _turn = turn;
                function.run(given, limits)
            });
            let run = run.await;
            self.shared.activity.ran(&module.entry, Ran::of(&input.name, input.now, &run));
            measures::ran(&self.shared, &module.entry, &run);
            let proposed = run.result.map_err(|error| origin.failure(error))?;
            give_up(&self.shared.store, &input, &proposed).await?;
            let wrap = move |proposal| {
                Proposal::of_module(origin.clone(), proposal)
                    .map_err(|mistake| origin.refusal(mistake))
            };
            Ok::<_, Failure>(stream::iter(proposed.proposals).map(wrap))
        };
        stream::once(proposed).try_flatten().boxed()
    }
}
