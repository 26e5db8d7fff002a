use std::sync::Arc;

use matchwright_config::Key;
use tonic::Request;

use crate::{auth::token::Grant, tenants::Tenant};

/// Who makes a call, and for which tenant. It is among the extensions of the request.
#[derive(Clone)]
pub struct Caller {
    pub tenant: Arc<Tenant>,
    pub identity: Identity,
}

/// A call that belongs to no tenant has this among its extensions, in place of a [`Caller`].
#[derive(Debug, Clone)]
pub enum Identity {
    /// It has every role, in one tenant.
    Anonymous,
    Key(Arc<Key>),
    Token(Grant),
}

impl Caller {
    pub fn of<T>(request: &Request<T>) -> Result<&Self, NoCaller> {
        request.extensions().get().ok_or(NoCaller)
    }

    /// A name for the audit trail, which is no secret.
    pub fn label(&self) -> &str {
        self.identity.label()
    }
}

impl Identity {
    pub fn of<T>(request: &Request<T>) -> Result<&Self, NoCaller> {
        let of_caller = Caller::of(request).map(|caller| &caller.identity);
        of_caller.or_else(|_| request.extensions().get().ok_or(NoCaller))
    }

    pub fn label(&self) -> &str {
        match self {
            Self::Anonymous => "anonymous",
            Self::Key(key) => &key.label,
            Self::Token(_) => "token",
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the call reached its handler without a caller")]
pub struct NoCaller;
