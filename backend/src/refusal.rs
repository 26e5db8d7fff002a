//! Why a call was not carried out, and the one place where that becomes a gRPC status.

use futures::stream::BoxStream;
use matchwright_model::{Invalid, limits::ID_BYTES};
use matchwright_server::{overloaded, quota::Exceeded, store_status, unreadable};
use matchwright_store::Error;
use tonic::{Code, Response, Status};
use tonic_types::{ErrorDetails, StatusExt};

use crate::history::Missing;

/// A status travels in a header, which has room for only so much.
const MAX_TEXT_BYTES: usize = 1_500;

pub(crate) type Reply<T> = Result<Response<T>, Status>;
pub(crate) type ReplyStream<T> = BoxStream<'static, Result<T, Status>>;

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
    Forbidden(String),
    #[error("{0}")]
    Full(String),
    #[error("{0}")]
    TooSlow(String),
    /// This backend is doing as many of these as it may. The text is a plural.
    #[error("too many {0} are under way")]
    Busy(&'static str),
    /// FetchMatches failed. `reason` and `subject` tell a program what `text` tells a person.
    #[error("{text}")]
    FetchFailed { text: String, reason: &'static str, subject: (&'static str, String) },
    /// The task that did this kind of work panicked.
    #[error("the {0} failed; see the server's log")]
    Crashed(&'static str),
    #[error("a stored record cannot be read: {0}")]
    Unreadable(String),
    #[error(transparent)]
    Quota(#[from] Exceeded),
    #[error(transparent)]
    Store(#[from] Error),
    #[error(transparent)]
    NoHistory(#[from] Missing),
    /// The server's stack has already refused the call, or its request stream has broken.
    #[error(transparent)]
    Transport(#[from] Status),
}

impl Refusal {
    pub(crate) fn unreadable(cause: impl ToString) -> Self {
        Self::Unreadable(cause.to_string())
    }
}

impl From<Invalid> for Refusal {
    fn from(mistake: Invalid) -> Self {
        Self::Invalid(mistake.to_string())
    }
}

impl From<matchwright_history::Error> for Refusal {
    fn from(error: matchwright_history::Error) -> Self {
        use matchwright_history::Error::*;
        match error {
            Invalid(mistake) => mistake.into(),
            NotFound(text) => Self::NotFound(text),
            Conflict(text) | TooEarlyOrLate(text) => Self::Conflict(text),
            Store(error) => error.into(),
            Unreadable(cause) => Self::Unreadable(cause),
            other => Missing::Failed(other).into(),
        }
    }
}

/// Turns what a call comes to into its reply.
pub(crate) async fn answer<T>(call: impl Future<Output = Result<T, Refusal>>) -> Reply<T> {
    call.await.map(Response::new).map_err(status)
}

pub(crate) fn status(refusal: impl Into<Refusal>) -> Status {
    match refusal.into() {
        Refusal::Invalid(text) => Status::invalid_argument(text),
        Refusal::NotFound(text) => Status::not_found(text),
        Refusal::Conflict(text) => Status::failed_precondition(text),
        Refusal::Forbidden(text) => Status::permission_denied(text),
        Refusal::Full(text) => Status::resource_exhausted(text),
        Refusal::TooSlow(text) => Status::deadline_exceeded(text),
        Refusal::Busy(what) => overloaded(what),
        // The code is UNKNOWN, as in Open Match.
        Refusal::FetchFailed { mut text, reason, subject: (key, mut value) } => {
            text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
            value.truncate(value.floor_char_boundary(ID_BYTES));
            let details =
                ErrorDetails::with_error_info(reason, "matchwright", [(key.into(), value)]);
            Status::with_error_details(Code::Unknown, text, details)
        }
        crashed @ Refusal::Crashed(_) => Status::internal(crashed.to_string()),
        Refusal::Unreadable(cause) => unreadable(cause),
        Refusal::Quota(exceeded) => exceeded.into(),
        Refusal::Store(error) => store_status(&error),
        Refusal::NoHistory(Missing::Failed(error)) => Status::unavailable(error.to_string()),
        Refusal::NoHistory(missing) => Status::failed_precondition(missing.to_string()),
        Refusal::Transport(status) => status,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_busy_backend_says_when_to_try_again() {
        let status = status(Refusal::Busy("pushes"));
        assert_eq!(status.code(), Code::Unavailable);
        assert!(status.get_details_retry_info().is_some());
    }
}
