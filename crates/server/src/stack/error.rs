use std::time::Duration;

use matchwright_model::Invalid;

/// Why the stack ends a call that its handler has not answered.
#[derive(Debug, thiserror::Error)]
pub enum CallError {
    #[error("there is no method {0}")]
    UnknownMethod(String),
    #[error("Grpc-Timeout must be a number and a unit (H, M, S, m, u or n), as in 10S or 250m")]
    MalformedTimeout,
    #[error("the call's deadline passed")]
    DeadlinePassed,
    #[error("the request took over {0:?} to arrive")]
    SlowRequest(Duration),
    #[error("the request is {size} bytes, over this caller's limit of {limit}; send less at once")]
    MessageTooLarge { size: usize, limit: usize },
    #[error(transparent)]
    TooHeavy(Invalid),
    #[error("the request is not valid protobuf")]
    NotProtobuf,
    #[error("the call reached its handler without its list")]
    NoItems,
    /// In the decoder's words, which give the size and the limit.
    #[error("{0}")]
    TooLarge(String),
    #[error("this server has yet to start serving the tenant; call again")]
    TenantNotStarted,
    #[error("the server failed; see its log")]
    Panicked,
}
