//! The one place where an error gets its gRPC code.

use std::fmt::Display;

use matchwright_model::Invalid;
use matchwright_store::Error;
use tonic::{Code, Status, metadata::MetadataValue};
use tonic_types::{ErrorDetails, StatusExt};

use crate::{
    auth::{Foreign, token::TokenError},
    gate::{Denial, NoCaller},
    gateway::GatewayError,
    listener::TooManyPublicCalls,
    quota::{self, Exceeded, Refusal},
    server::{NotReady, UnknownService},
    stack::CallError,
};

const DOMAIN: &str = "matchwright";

/// For the errors of other crates, which cannot have a `From` here.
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
        Error::OverQuota(excess) => Exceeded::from(*excess).into(),
        Error::Failed(_) | Error::Misconfigured(_) => Status::internal(error.to_string()),
    }
}

/// For a stored record that cannot be decoded, which is no fault of the caller's.
pub fn unreadable(error: impl Display) -> Status {
    Status::internal(format!("a stored record cannot be read: {error}"))
}

/// Ends a long call when its server stops.
pub fn stopping() -> Status {
    Status::unavailable("this server is stopping; call again, and another will answer")
}

/// Turns away a call that would otherwise queue. `what` is a plural, such as "calls".
pub fn overloaded(what: &'static str) -> Status {
    Refusal::Overloaded(what).into()
}

impl From<TooManyPublicCalls> for Status {
    fn from(error: TooManyPublicCalls) -> Self {
        Self::resource_exhausted(error.to_string())
    }
}

impl From<Foreign> for Status {
    fn from(error: Foreign) -> Self {
        Self::permission_denied(error.to_string())
    }
}

impl From<NoCaller> for Status {
    fn from(error: NoCaller) -> Self {
        Self::internal(error.to_string())
    }
}

impl From<NotReady> for Status {
    fn from(error: NotReady) -> Self {
        Self::unavailable(error.to_string())
    }
}

impl From<UnknownService> for Status {
    fn from(error: UnknownService) -> Self {
        Self::not_found(error.to_string())
    }
}

impl From<GatewayError> for Status {
    fn from(error: GatewayError) -> Self {
        use GatewayError::*;
        let code = match error {
            KeyInUrl | TwoTokens => Code::Unauthenticated,
            MalformedUrl | MalformedPath | MalformedJson(_) | BrokenBody(_) | TooLarge { .. } => {
                Code::InvalidArgument
            }
            NoRoute(_) => Code::NotFound,
            WrongVerb { .. } => Code::Unimplemented,
            SlowBody(_) => Code::DeadlineExceeded,
            UnprintableReply(_) => Code::Internal,
        };
        Self::new(code, error.to_string())
    }
}

impl From<CallError> for Status {
    fn from(error: CallError) -> Self {
        use CallError::*;
        let code = match error {
            UnknownMethod(_) => Code::Unimplemented,
            MalformedTimeout | NotProtobuf | TooHeavy(_) => Code::InvalidArgument,
            DeadlinePassed | SlowRequest(_) => Code::DeadlineExceeded,
            TooLarge(_) | MessageTooLarge { .. } => Code::ResourceExhausted,
            TenantNotStarted => Code::Unavailable,
            Panicked | NoItems => Code::Internal,
        };
        Self::new(code, error.to_string())
    }
}

impl From<Denial> for Status {
    fn from(error: Denial) -> Self {
        use Denial::*;
        let code = match error {
            Token(error) => return error.into(),
            NoKey | Malformed | UnknownKey => Code::Unauthenticated,
            WrongRole { .. } | NotOperator(_) | OtherTenant | Suspended(_) => {
                Code::PermissionDenied
            }
            NoTenant => Code::InvalidArgument,
            UnknownTenant(_) => Code::NotFound,
        };
        Self::new(code, error.to_string())
    }
}

impl From<TokenError> for Status {
    fn from(error: TokenError) -> Self {
        use TokenError::{Expired, Invalid, NoSecret, OnlyItsMatch, OnlyItsPlayer, OnlyItsTicket};
        let code = match error {
            Invalid | Expired => Code::Unauthenticated,
            OnlyItsTicket | OnlyItsMatch | OnlyItsPlayer => Code::PermissionDenied,
            NoSecret => Code::FailedPrecondition,
        };
        Self::new(code, error.to_string())
    }
}

impl From<Exceeded> for Status {
    fn from(exceeded: Exceeded) -> Self {
        Refusal::Quota(exceeded).into()
    }
}

impl From<Refusal> for Status {
    fn from(refusal: Refusal) -> Self {
        let info = |reason| ErrorDetails::with_error_info(reason, DOMAIN, []);
        let (code, mut details, wait, counted_as) = match refusal {
            Refusal::Quota(Exceeded { quota, limit, retry_after }) => {
                let name = quota.name();
                let facts = [("quota".into(), name.into()), ("limit".into(), limit.to_string())];
                let details = ErrorDetails::with_error_info("QUOTA_EXCEEDED", DOMAIN, facts);
                (Code::ResourceExhausted, details, retry_after, Some(name))
            }
            Refusal::Overloaded(_) => {
                (Code::Unavailable, info("OVERLOADED"), Some(quota::SHORTLY), Some(quota::OVERLOAD))
            }
            Refusal::TokenLimit { wait, .. } => {
                (Code::ResourceExhausted, info("TOKEN_LIMIT"), Some(wait), None)
            }
        };
        if wait.is_some() {
            details.set_retry_info(wait);
        }
        let mut status = Self::with_error_details(code, refusal.to_string(), details);
        if let Some(cause) = counted_as {
            status.metadata_mut().insert(quota::HEADER, MetadataValue::from_static(cause));
        }
        status
    }
}
