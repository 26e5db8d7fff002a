use matchwright_model::{Id, Invalid};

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
    /// It has been done already, in another way.
    #[error("{0}")]
    Conflict(String),
    #[error("{0}")]
    NotFound(String),
    /// What is asked for cannot be done yet, or any more.
    #[error("{0}")]
    TooEarlyOrLate(String),
    #[error(transparent)]
    Store(#[from] matchwright_store::Error),
    #[error("a stored record cannot be read: {0}")]
    Unreadable(String),
    /// The database did not answer, and the player has not been seen lately.
    #[error("the rating of {} cannot be read: {cause}", Invalid::quote(.player))]
    NoRating { player: String, cause: Box<Self> },
    #[error("the roster of match {0} keeps changing; try again")]
    RosterContended(Id),
}

const DISK_FULL: &str = "53100";

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        use sqlx::Error::{Database, Io, PoolClosed, PoolTimedOut, Protocol, Tls, WorkerCrashed};
        match &error {
            PoolTimedOut => Self::crowded(),
            Io(_) | Tls(_) | Protocol(_) | PoolClosed | WorkerCrashed => {
                Self::Unavailable(error.to_string())
            }
            Database(refusal) if refusal.code().is_some_and(|code| code == DISK_FULL) => {
                Self::Misconfigured(format!(
                    "PostgreSQL's disk is full ({}); free some space on it, or shorten \
                     history.retention",
                    refusal.message()
                ))
            }
            Database(refusal) if may_pass(&refusal.code().unwrap_or_default()) => {
                Self::Unavailable(refusal.message().into())
            }
            Database(refusal) => Self::Failed(refusal.message().into()),
            _ => Self::Failed(error.to_string()),
        }
    }
}

impl Error {
    pub(crate) fn crowded() -> Self {
        Self::Unavailable("no connection could be had in time".into())
    }

    /// Tells a PostgreSQL that turns this URL down from one that is away.
    pub(crate) fn of_connecting(error: sqlx::Error) -> Self {
        let cause = match &error {
            sqlx::Error::Database(refusal) => {
                let (code, message) = (refusal.code().unwrap_or_default(), refusal.message());
                is_turned_down(&code, message).then(|| message.to_owned())
            }
            sqlx::Error::Tls(_) | sqlx::Error::Configuration(_) => Some(error.to_string()),
            // How a failed check of the server's certificate arrives.
            sqlx::Error::Io(cause) if cause.kind() == std::io::ErrorKind::InvalidData => {
                Some(format!("TLS failed: {cause}"))
            }
            _ => None,
        };
        let Some(cause) = cause else { return error.into() };
        Self::Misconfigured(format!(
            "cannot connect to the history database: {cause}; check the database, user, password \
             and parameters in history.url"
        ))
    }
}

fn is_turned_down(code: &str, message: &str) -> bool {
    // PgBouncer gives one code to all that it refuses, its server's absence included.
    const POOLER: &str = "08P01";
    const POOLERS_WORDS: [&str; 5] = [
        "no such database",
        "no such user",
        "authentication failed",
        "unsupported startup parameter",
        "SSL required",
    ];
    // A wrong option, login or database, and no right to connect.
    ["22", "28", "3D", "42"].iter().any(|class| code.starts_with(class))
        || (code == POOLER && POOLERS_WORDS.iter().any(|words| message.contains(words)))
}

/// Whether the same statement may succeed later on PostgreSQL.
fn may_pass(code: &str) -> bool {
    const NO_PARTITION: &str = "23514";
    // All but bad data, broken constraints, a missing schema, bad SQL, passed limits and triggers.
    let lasting = ["21", "22", "23", "3F", "42", "54", "P0"];
    code == NO_PARTITION || !lasting.iter().any(|class| code.starts_with(class))
}

pub(crate) fn unreadable(error: impl std::fmt::Display) -> Error {
    Error::Unreadable(error.to_string())
}
