//! Why a module cannot be found, loaded or run.

use matchwright_config::FunctionRef;
use matchwright_host::{Kind, LoadError, RunError};
use matchwright_server::quota::Exceeded;
use matchwright_store::Error;

use crate::refusal::Refusal;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub(crate) enum LookupError {
    #[error(
        "there is no {kind} {wanted}; these exist: {known}; add your own with `matchwright fn push`, \
         or under [functions] in the config"
    )]
    Unknown { wanted: FunctionRef, kind: Kind, known: String },
    #[error("{label} is of the kind \"{found}\", and the kind \"{wanted}\" is needed here")]
    WrongKind { label: String, found: Kind, wanted: Kind },
    #[error("what was pushed as {name} cannot be read: {cause}")]
    Unreadable { name: String, cause: String },
    /// Only the store can say that nothing of a name has been pushed.
    #[error(transparent)]
    Store(#[from] Error),
}

impl From<LookupError> for Refusal {
    fn from(error: LookupError) -> Self {
        match error {
            LookupError::Store(error) => Self::Store(error),
            error => Self::Conflict(error.to_string()),
        }
    }
}

/// A config key that names no module of the kind that it needs.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{key}: {cause}")]
pub(crate) struct MissingModule {
    pub(crate) key: String,
    pub(crate) cause: LookupError,
}

#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum ModuleError {
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error(transparent)]
    Run(#[from] RunError),
    #[error("its file is missing from the store, or damaged there; push it again")]
    Lost,
    #[error(transparent)]
    Quota(#[from] Exceeded),
    #[error(transparent)]
    Store(#[from] Error),
}

impl ModuleError {
    /// For trouble with the module `label` that is not the caller's mistake.
    pub(crate) fn refusal(self, label: &str) -> Refusal {
        match self {
            Self::Store(error) => Refusal::Store(error),
            Self::Quota(exceeded) => Refusal::Quota(exceeded),
            error => Refusal::Conflict(format!("{label}: {error}")),
        }
    }
}
