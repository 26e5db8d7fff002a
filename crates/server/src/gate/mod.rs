//! Lets a call in or refuses it.
//!
//! A call's headers give its `credentials`. `admit` checks them against the keys in force and the
//! method's rule. A call that passes has a [`Caller`].

mod admit;
mod caller;
mod credentials;

pub(crate) use admit::{Admitted, Denial};
pub use caller::{Caller, Identity, NoCaller};
pub(crate) use credentials::Credentials;
