//! From typed errors to a caller's status.

use matchwright_model::Invalid;
use matchwright_store::Error;
use tonic::Status;

/// The one translation of typed errors into statuses.
pub trait OrStatus<T> {
    fn or_status(self) -> Result<T, Status>;
}

impl<T> OrStatus<T> for Result<T, Invalid> {
    fn or_status(self) -> Result<T, Status> {
        self.map_err(|mistake| Status::invalid_argument(mistake.to_string()))
    }
}

impl<T> OrStatus<T> for Result<T, Error> {
    fn or_status(self) -> Result<T, Status> {
        self.map_err(|error| store_status(&error))
    }
}

pub fn store_status(error: &Error) -> Status {
    match error {
        Error::Unavailable(_) | Error::Full | Error::Evicts => {
            Status::unavailable(error.to_string())
        }
        Error::OverQuota(excess) => crate::quota::store_refusal(*excess),
        Error::Failed(_) | Error::Misconfigured(_) => Status::internal(error.to_string()),
    }
}

/// For a stored record that cannot be decoded, which is no fault of the caller's.
pub fn unreadable(error: impl std::fmt::Display) -> Status {
    Status::internal(format!("a stored record cannot be read: {error}"))
}

/// Ends a long call when its server stops.
pub fn stopping() -> Status {
    Status::unavailable("this server is stopping; call again, and another will answer")
}
