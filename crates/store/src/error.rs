use crate::records::Excess;

/// Why the store gave no answer. A refusal, such as a lost claim, is an answer and no error.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A write may or may not have happened. Trying again later is the remedy.
    #[error("the ticket store is unavailable, so try again shortly: {0}")]
    Unavailable(String),
    #[error("Redis has reached its maxmemory, and takes nothing new; try again, or give it more")]
    Full,
    #[error(
        "Redis is set to evict any key, which loses tickets, so none are taken; run \
         `redis-cli CONFIG SET maxmemory-policy noeviction`, and put the same in its config"
    )]
    Evicts,
    #[error("the ticket store failed: {0}")]
    Failed(String),
    #[error("{0}")]
    Misconfigured(String),
    #[error("the tenant has reached its quota of {0}")]
    OverQuota(Excess),
}
