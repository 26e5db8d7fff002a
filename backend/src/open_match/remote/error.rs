//! Why a call to a remote function or evaluator failed.

use std::error::Error;

use matchwright_protojson::JsonError;

#[derive(Debug, thiserror::Error)]
pub(crate) enum RemoteError {
    #[error("cannot resolve its name: {0}")]
    Unresolved(std::io::Error),
    #[error("cannot connect: {0}")]
    Unreachable(String),
    #[error("the connection broke: {0}")]
    Broken(String),
    #[error("{message} ({code:?})")]
    Grpc { message: String, code: tonic::Code },
    #[error("{message} (HTTP {status})")]
    Http { message: String, status: reqwest::StatusCode },
    /// An `error` object among its JSON replies.
    #[error("{0}")]
    Reported(String),
    #[error("its request cannot be JSON: {0}")]
    Unwritable(JsonError),
    #[error("its reply is not JSON: {0}")]
    NotJson(JsonError),
    #[error("its reply is wrong: {0}")]
    WrongReply(JsonError),
    #[error(r#"each object of its reply must be {{"result": ...}} or {{"error": ...}}"#)]
    NoResult,
    #[error("its reply has \"{}\" where a JSON object should start", .0.escape_ascii())]
    StrayByte(u8),
    #[error("one object of its reply is over the limit of {limit} bytes")]
    ObjectTooLarge { limit: usize },
    #[error("its reply ended in the middle of an object")]
    CutShort,
}

/// Transport errors say what happened only at the bottom of their chain.
pub(super) fn root_cause(error: &(dyn Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
