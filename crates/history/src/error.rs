use matchwright_model::Invalid;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    /// The call may or may not have taken effect, and is safe to repeat.
    #[error("the history database is unavailable ({0}); try again")]
    Unavailable(String),
    #[error("the history database failed: {0}")]
    Failed(String),
    /// Only the operator can mend it.
    #[error("{0}")]
    Misconfigured(String),
    #[error(transparent)]
    Invalid(#[from] Invalid),
    /// The match has already ended in another way.
    #[error("{0}")]
    Conflict(String),
    #[error("{0}")]
    NotFound(String),
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        use sqlx::Error::{Database, Io, PoolClosed, PoolTimedOut, Protocol, Tls, WorkerCrashed};
        match &error {
            PoolTimedOut => Self::Unavailable("no connection could be had in time".into()),
            Io(_) | Tls(_) | Protocol(_) | PoolClosed | WorkerCrashed => {
                Self::Unavailable(error.to_string())
            }
            Database(refusal) if may_pass(&refusal.code().unwrap_or_default()) => {
                Self::Unavailable(refusal.message().into())
            }
            Database(refusal) => Self::Failed(refusal.message().into()),
            _ => Self::Failed(error.to_string()),
        }
    }
}

/// Whether the same statement may succeed later. PostgreSQL's codes have five characters.
fn may_pass(code: &str) -> bool {
    const NO_PARTITION: &str = "23514";
    if code.len() == 5 {
        // All but bad data, broken constraints, bad SQL and passed limits.
        return code == NO_PARTITION || !["22", "23", "42", "54"].contains(&&code[..2]);
    }
    // SQLite's busy, locked, out of memory, read-only, I/O, full, cannot open, and protocol.
    code.parse::<u32>().is_ok_and(|code| matches!(code & 0xff, 5..=8 | 10 | 13..=15))
}

pub(crate) fn unreadable(error: impl std::fmt::Display) -> Error {
    Error::Failed(format!("a stored record cannot be read: {error}"))
}
