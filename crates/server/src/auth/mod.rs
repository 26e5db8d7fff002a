//! Who is calling, and whether they may.
//!
//! A call's headers give its `credentials`. The `gate` holds them against the `policy` that the
//! config gives and against the method's entry in `rules`. What passes has a [`Caller`].

mod caller;
mod credentials;
mod gate;
mod policy;
mod rules;
mod sites;
pub mod token;

pub use caller::{Caller, Identity};
pub(crate) use credentials::Credentials;
pub(crate) use gate::Admitted;
pub(crate) use policy::Policy;
pub use rules::{Reach, Rule};
pub(crate) use sites::{Foreign, Sites};

/// The header by which an operator's key chooses a tenant.
pub const TENANT_HEADER: &str = "matchwright-tenant";
