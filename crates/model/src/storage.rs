//! What the store, the shelf and the link to Redis have in common.

use std::fmt;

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

/// The part of a tenant's quota that a step would have passed. That step changed nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Excess {
    Tickets { limit: u64 },
    Bytes { limit: u64 },
}

impl fmt::Display for Excess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tickets { limit } => write!(f, "{limit} waiting tickets"),
            Self::Bytes { limit } => write!(f, "{limit} stored bytes"),
        }
    }
}

/// Its name goes into keys and paths.
pub fn check_tenant(tenant: &str) -> Result<(), Error> {
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
    if tenant.is_empty() || !tenant.bytes().all(plain) {
        let problem = format!("the tenant {tenant:?} may hold only letters, digits, - and _");
        return Err(Error::Misconfigured(problem));
    }
    Ok(())
}
