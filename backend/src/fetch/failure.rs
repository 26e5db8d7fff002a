use std::collections::HashMap;

use matchwright_model::limits::ID_BYTES;
use matchwright_service::store_status;
use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

/// A status travels in a header, which has room for only so much.
const MAX_TEXT_BYTES: usize = 1_500;

/// Why a FetchMatches call failed. Open Match's clients search these texts, so they stay as they are.
#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum Failure {
    #[error("match function {function} failed: {cause}")]
    Function { function: String, cause: String },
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
    Evaluator { evaluator: String, cause: String },
    #[error(transparent)]
    Store(#[from] matchwright_store::Error),
}

/// The code is UNKNOWN, as in Open Match. The details tell a program what the text tells a person.
impl From<Failure> for Status {
    fn from(failure: Failure) -> Self {
        let (reason, key, value) = match &failure {
            Failure::Function { function, .. } => ("FUNCTION_FAILED", "function", function),
            Failure::Overran { function } => ("FUNCTION_OVERRAN", "function", function),
            Failure::RepeatedId { match_id, .. } => ("MATCH_ID_REPEATED", "match_id", match_id),
            Failure::SharedId { match_id } => ("MATCH_ID_SHARED", "match_id", match_id),
            Failure::Evaluator { evaluator, .. } => ("EVALUATOR_FAILED", "evaluator", evaluator),
            Failure::Store(error) => return store_status(error),
        };
        let cut = |text: &str, bytes| text[..text.floor_char_boundary(bytes)].to_owned();
        let details = ErrorDetails::with_error_info(
            reason,
            "matchwright",
            HashMap::from([(key.into(), cut(value, ID_BYTES))]),
        );
        Self::with_error_details(Code::Unknown, cut(&failure.to_string(), MAX_TEXT_BYTES), details)
    }
}
