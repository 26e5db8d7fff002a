//! Why a round made no matches.

use matchwright_query::SelectError;
use matchwright_store::Error;

use crate::modules::{MissingModule, ModuleError, ModuleVersion};

/// All but the store's texts are for the function's author.
#[derive(Debug, thiserror::Error)]
pub(crate) enum RoundError {
    #[error(transparent)]
    Missing(#[from] MissingModule),
    #[error(transparent)]
    Select(SelectError),
    #[error("{label}: {cause}")]
    Function { label: String, cause: ModuleError },
    #[error(
        "{label} proposed a new backfill, which a function cannot open in a queue; \
         give the match empty places for `auto_backfill` to offer, or run it through FetchMatches"
    )]
    OpenedBackfill { label: String },
    #[error("{label}: {cause}")]
    Evaluator { label: String, cause: ModuleError },
    #[error(transparent)]
    Store(#[from] Error),
}

impl RoundError {
    pub(super) fn function(module: &ModuleVersion, cause: ModuleError) -> Self {
        Self::Function { label: module.label.clone(), cause }
    }

    pub(super) fn evaluator(module: &ModuleVersion, cause: ModuleError) -> Self {
        Self::Evaluator { label: module.label.clone(), cause }
    }

    /// Whether another version of the function might do better.
    pub(crate) fn blames_function(&self) -> bool {
        matches!(self, Self::Function { .. } | Self::OpenedBackfill { .. })
    }
}

impl From<SelectError> for RoundError {
    fn from(error: SelectError) -> Self {
        match error {
            SelectError::Store(error) => Self::Store(error),
            error => Self::Select(error),
        }
    }
}
