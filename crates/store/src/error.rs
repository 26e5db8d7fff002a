use crate::Excess;

/// Why the store gave no answer. A refusal, such as a lost claim, is an answer and no error.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A write may or may not have happened. Trying again later is the remedy.
    #[error("the ticket store is unavailable, so try again shortly: {0}")]
    Unavailable(String),
    #[error("the ticket store failed: {0}")]
    Failed(String),
    #[error("{0}")]
    Misconfigured(String),
    #[error("the tenant has reached its quota of {0}")]
    OverQuota(Excess),
}
