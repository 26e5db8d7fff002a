//! Why a call is turned down, and the status by which its caller learns of that.

use matchwright_model::Invalid;
use matchwright_server::store_status;
use tonic::{Code, Status};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    History(#[from] matchwright_history::Error),
    #[error(transparent)]
    Store(#[from] matchwright_store::Error),
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error(
        "{} has no rating on the ladder {}, and no queue uses that ladder; \
         a queue gets one with queues.NAME.rating.model",
        Invalid::quote(.player),
        Invalid::quote(.ladder)
    )]
    NoLadder { player: String, ladder: String },
    #[error(
        "nobody has a rating on the ladder {}, and no queue uses it",
        Invalid::quote(.0)
    )]
    UnknownLadder(String),
    #[error("the change is made, but missing from the audit list until you repeat it: {0}")]
    Unlisted(matchwright_store::Error),
    #[error("the change failed; see the server's log")]
    Crashed,
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        let code = match &error {
            Error::History(error) => return history_status(error),
            Error::Store(error) => return store_status(error),
            Error::Invalid(_) => Code::InvalidArgument,
            Error::NoLadder { .. } | Error::UnknownLadder(_) => Code::NotFound,
            Error::Unlisted(_) => Code::Unavailable,
            Error::Crashed => Code::Internal,
        };
        Self::new(code, error.to_string())
    }
}

pub fn history_status(error: &matchwright_history::Error) -> Status {
    use matchwright_history::Error::*;
    let code = match error {
        Store(error) => return store_status(error),
        // The operator can mend it while the caller retries, and a result must not be given up.
        Unavailable(_) | Misconfigured(_) | NoRating { .. } => Code::Unavailable,
        Failed(_) | Unreadable(_) => Code::Internal,
        Invalid(_) => Code::InvalidArgument,
        Conflict(_) => Code::AlreadyExists,
        NotFound(_) => Code::NotFound,
        TooEarlyOrLate(_) => Code::FailedPrecondition,
        RosterContended(_) => Code::Aborted,
    };
    Status::new(code, error.to_string())
}
