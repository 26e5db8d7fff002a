//! Why a FetchMatches call failed after it had been accepted.

use std::{sync::Arc, time::Duration};

use matchwright_model::Invalid;

use super::remote::RemoteError;
use crate::{
    modules::{LookupError, ModuleError},
    refusal::Refusal,
    round::RoundError,
};

/// Open Match's clients search these texts, so they stay as they are.
#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum Failure {
    #[error("match function {function} failed: {cause}")]
    Function { function: String, cause: Arc<Fault> },
    #[error(
        "match function ran longer than proposal window, canceling {function}; \
         make it faster or raise backend.proposal_collection_interval"
    )]
    Overran { function: String },
    #[error("MatchMakingFunction returned same match_id twice: {match_id:?} (from {function})")]
    RepeatedId { function: String, match_id: String },
    #[error(
        "multiple match functions used same match_id: {match_id:?}; give every match its own id"
    )]
    SharedId { match_id: String },
    #[error("evaluator {evaluator} failed: {cause}")]
    Evaluator { evaluator: String, cause: Arc<Fault> },
    #[error(transparent)]
    Store(#[from] matchwright_store::Error),
}

/// What a match function or an evaluator did wrong.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error("{0}")]
    Address(&'static str),
    #[error(transparent)]
    Remote(#[from] RemoteError),
    #[error(transparent)]
    Lookup(#[from] LookupError),
    #[error(transparent)]
    Module(#[from] ModuleError),
    #[error(transparent)]
    Round(RoundError),
    #[error(transparent)]
    Proposal(#[from] Invalid),
    #[error("it sent a RunResponse with no proposal")]
    NoProposal,
    #[error("it sent over {proposals} proposals or {bytes} bytes in one run")]
    TooMuch { proposals: usize, bytes: usize },
    #[error("the tenant's remote functions have over {bytes} bytes of proposals waiting")]
    OverBudget { bytes: usize },
    #[error("no end within backend.evaluator_timeout ({0:?})")]
    TimedOut(Duration),
    #[error("evaluator returned same match_id twice: {0:?}")]
    AcceptedTwice(String),
    #[error(
        "evaluator returned match_id {0:?} which does not correspond to its any match in its input"
    )]
    AcceptedUnknown(String),
}

impl Failure {
    pub(super) fn function(function: &str, cause: impl Into<Fault>) -> Self {
        Self::Function { function: function.into(), cause: Arc::new(cause.into()) }
    }

    pub(super) fn evaluator(evaluator: &str, cause: impl Into<Fault>) -> Self {
        Self::Evaluator { evaluator: evaluator.into(), cause: Arc::new(cause.into()) }
    }

    /// For a step of a round that was to run the module `label`.
    pub(super) fn of_round(label: &str, error: RoundError) -> Self {
        match error {
            RoundError::Store(error) => Self::Store(error),
            RoundError::Function { cause, .. } => Self::function(label, cause),
            RoundError::Evaluator { cause, .. } => Self::evaluator(label, cause),
            error => Self::function(label, Fault::Round(error)),
        }
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        let text = failure.to_string();
        let (reason, subject) = match failure {
            Failure::Function { function, .. } => ("FUNCTION_FAILED", ("function", function)),
            Failure::Overran { function } => ("FUNCTION_OVERRAN", ("function", function)),
            Failure::RepeatedId { match_id, .. } => ("MATCH_ID_REPEATED", ("match_id", match_id)),
            Failure::SharedId { match_id } => ("MATCH_ID_SHARED", ("match_id", match_id)),
            Failure::Evaluator { evaluator, .. } => ("EVALUATOR_FAILED", ("evaluator", evaluator)),
            Failure::Store(error) => return Self::Store(error),
        };
        Self::FetchFailed { text, reason, subject }
    }
}
