//! A call's match function, as a stream of proposals.

use std::sync::Arc;

use futures::{
    StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use matchwright_host::{Input, RunError};
use matchwright_model::Pool;
use matchwright_proto::openmatch::MatchProfile;
use prost::Message;
use rand::seq::SliceRandom;
use tokio::sync::Semaphore;

use super::{
    failure::{Failure, Fault},
    proposal::{Origin, Proposal},
    remote::{BUDGET_BYTES, Run},
    troubled::Troubled,
};
use crate::{
    modules::{Configured, ModuleError},
    round::{Matchmaker, Round, RoundKind, keep_rows},
};

/// What one run of a remote function may send. The cycle holds all of it until it ends.
const MAX_REMOTE_PROPOSALS: usize = 1_000_000;
const MAX_REMOTE_BYTES: usize = 512 << 20;

/// A module that passes a limit on a lighter input than this is at fault, or else a ticket is.
const LEAST_HALVED: usize = 1_000;

pub(super) type Proposals = BoxStream<'static, Result<Proposal, Failure>>;

pub(super) fn remote(origin: Arc<Origin>, Run { replies, budget }: Run) -> Proposals {
    let (function, mut count, mut bytes) = (origin.function.clone(), 0, 0);
    let proposals = replies.map(move |reply| {
        let message = reply?.proposal.ok_or(Fault::NoProposal)?;
        let size = message.encoded_len();
        (count, bytes) = (count + 1, bytes + size);
        if count > MAX_REMOTE_PROPOSALS || bytes > MAX_REMOTE_BYTES {
            return Err(Fault::TooMuch {
                proposals: MAX_REMOTE_PROPOSALS,
                bytes: MAX_REMOTE_BYTES,
            });
        }
        // Each proposal keeps its origin, so the room is taken for as long as any of them lives.
        if !budget.admit(&origin, size) {
            return Err(Fault::OverBudget { bytes: BUDGET_BYTES });
        }
        Ok(Proposal::of_remote(origin.clone(), message)?)
    });
    proposals.map_err(move |fault| Failure::function(&function, fault)).boxed()
}

/// Keeps half of the tickets and backfills.
fn halved(mut input: Input) -> Input {
    let (tickets, backfills) = (half_of(input.tickets.len()), half_of(input.backfills.len()));
    keep_rows(&mut input, &tickets, &backfills);
    input
}

/// The rows of the oldest quarter, the newest eighth and an eighth by lot, so that records which nobody
/// suits hide no others for good.
fn half_of(count: usize) -> Vec<usize> {
    let eighth = count / 8;
    let oldest = count / 2 - 2 * eighth;
    let mut between = Vec::from_iter(oldest..count - eighth);
    between.shuffle(&mut rand::rng());
    between.truncate(eighth);
    between.sort_unstable();
    (0..oldest).chain(between).chain(count - eighth..count).collect()
}

/// Runs modules for FetchMatches. Clones share the limit on how many run at once.
#[derive(Clone)]
pub(super) struct ModuleRunner {
    matchmaker: Arc<Matchmaker>,
    /// Callers decide how many calls there are, and each run may fill its memory limit.
    turns: Arc<Semaphore>,
    troubled: Arc<Troubled>,
}

impl ModuleRunner {
    pub(super) fn new(matchmaker: Arc<Matchmaker>) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let troubled = Arc::new(Troubled::new(matchmaker.clone()));
        Self { matchmaker, turns: Arc::new(Semaphore::new((2 * cores).max(8))), troubled }
    }

    pub(super) fn run(
        self,
        origin: Arc<Origin>,
        function: Configured,
        profile: MatchProfile,
        pools: Vec<Pool>,
    ) -> Proposals {
        let proposed = async move {
            let take_turn = || self.turns.clone().acquire_owned();
            let mut turn = take_turn().await.ok();
            let failed = |error| Failure::of_round(&origin.function, error);
            let round = Round::new(&self.matchmaker, RoundKind::FetchMatches, &profile.name);
            let input = round.input(&function, &pools, round.select(&pools).await.map_err(failed)?);
            let mut input = Input { profile_extensions: profile.extensions, ..input };
            let is_partial = self.troubled.leave_out(&function, &mut input);
            let mut input = Arc::new(input);
            let run = loop {
                let run = round.propose(&function.module, input.clone(), turn).await;
                let run = run.map_err(failed)?;
                // Otherwise every later call would fail too, on a pool that only grows.
                if input.weight() <= LEAST_HALVED
                    || !run.result.as_ref().is_err_and(RunError::is_limit)
                {
                    break run;
                }
                tracing::warn!(
                    function = origin.function,
                    tickets = input.tickets.len(),
                    "a run passed a limit, and is repeated on half of its tickets"
                );
                (input, turn) =
                    (Arc::new(halved(Arc::unwrap_or_clone(input))), take_turn().await.ok());
            };
            let proposed = self
                .troubled
                .judge(&function, &input, is_partial, run.result)
                .map_err(|error| Failure::function(&origin.function, ModuleError::Run(error)))?;
            round.give_up(&input, &proposed.given_up).await?;
            let wrap = move |proposal| {
                Proposal::of_module(origin.clone(), proposal)
                    .map_err(|mistake| Failure::function(&origin.function, mistake))
            };
            Ok::<_, Failure>(stream::iter(proposed.proposals).map(wrap))
        };
        stream::once(proposed).try_flatten().boxed()
    }
}
