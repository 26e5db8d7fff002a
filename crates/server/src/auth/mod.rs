//! What proves who is calling, and who may call what. The `gate` puts these together.

mod policy;
mod rules;
mod sites;
pub mod token;

pub(crate) use policy::Policy;
pub use rules::{Reach, Rule};
pub(crate) use sites::{Foreign, Sites};

/// The header by which an operator's key chooses a tenant.
pub const TENANT_HEADER: &str = "matchwright-tenant";
