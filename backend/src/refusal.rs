//! Why a call about functions or queues was not carried out.

use matchwright_model::Invalid;
use matchwright_service::{
    quota::{Exceeded, overloaded},
    store_status,
};
use matchwright_store::Error;
use tonic::Status;

use crate::registry::{LookupError, ModuleError};

/// Each text names the cause and the fix.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    NotFound(String),
    /// The request is sound, but not as things stand.
    #[error("{0}")]
    Conflict(String),
    #[error("{0}")]
    Full(String),
    /// This backend is doing as many of these as it may. The text is a plural.
    #[error("too many {0} are under way")]
    Busy(&'static str),
    #[error(transparent)]
    Quota(#[from] Exceeded),
    #[error(transparent)]
    Store(#[from] Error),
}

impl From<Invalid> for Refusal {
    fn from(mistake: Invalid) -> Self {
        Self::Invalid(mistake.to_string())
    }
}

impl From<LookupError> for Refusal {
    fn from(error: LookupError) -> Self {
        match error {
            LookupError::Store(error) => Self::Store(error),
            error => Self::Conflict(error.to_string()),
        }
    }
}

impl Refusal {
    /// For trouble with the module `label` that is not its caller's mistake.
    pub(crate) fn of_module(label: &str, error: ModuleError) -> Self {
        match error {
            ModuleError::Store(error) => Self::Store(error),
            ModuleError::Quota(exceeded) => Self::Quota(exceeded),
            error => Self::Conflict(format!("{label}: {error}")),
        }
    }
}

impl From<Refusal> for Status {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Invalid(text) => Self::invalid_argument(text),
            Refusal::NotFound(text) => Self::not_found(text),
            Refusal::Conflict(text) => Self::failed_precondition(text),
            Refusal::Full(text) => Self::resource_exhausted(text),
            Refusal::Busy(what) => overloaded(what),
            Refusal::Quota(exceeded) => exceeded.into(),
            Refusal::Store(error) => store_status(&error),
        }
    }
}

#[cfg(test)]
mod tests {
    use tonic::Code;
    use tonic_types::StatusExt;

    use super::*;

    #[test]
    fn a_busy_backend_says_when_to_try_again() {
        let status = Status::from(Refusal::Busy("pushes"));
        assert_eq!(status.code(), Code::Unavailable);
        assert!(status.get_details_retry_info().is_some());
    }
}
