use std::time::Duration;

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
    #[error("a request with a token may have up to {0} bytes")]
    TooLargeForToken(usize),
    /// In the decoder's words, which give the size and the limit.
    #[error("{0}")]
    TooLarge(String),
    #[error("this server has yet to start serving the tenant; call again")]
    TenantNotStarted,
    #[error("the server failed; see its log")]
    Panicked,
}
