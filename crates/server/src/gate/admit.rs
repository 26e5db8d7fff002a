//! The one place where a call is let in or refused.

use std::sync::Arc;

use matchwright_config::KeyRole;
use matchwright_model::{Invalid, Time};

use super::{Caller, Credentials, Identity, credentials::Bearer};
use crate::{
    auth::{
        Policy, Reach, Rule, TENANT_HEADER,
        token::{Claim, Grant, TokenError},
    },
    tenants::Roster,
};

pub(crate) enum Admitted {
    Anyone,
    /// With a key, for a call that belongs to no tenant.
    Holder(Identity),
    Caller(Caller),
}

impl Admitted {
    /// Whether it brought a key or a token that holds.
    pub(crate) fn has_proof(&self) -> bool {
        match self {
            Self::Anyone => false,
            Self::Holder(identity) | Self::Caller(Caller { identity, .. }) => {
                !matches!(identity, Identity::Anonymous)
            }
        }
    }
}

/// Why a call is not let in. No message quotes a key.
#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum Denial {
    #[error("this call needs a key; send the header `authorization: Bearer KEY`")]
    NoKey,
    #[error("there must be one authorization header, and it must read `Bearer KEY`")]
    Malformed,
    #[error(
        "the key is unknown or has been revoked; send the key itself, whose hash is in the \
         operator's config"
    )]
    UnknownKey,
    #[error(transparent)]
    Token(#[from] TokenError),
    #[error("{method} takes a key with the role {needed}, and this one has {held}")]
    WrongRole { method: &'static str, needed: String, held: String },
    #[error("{0} takes one of the operator's keys, from auth.operator_keys")]
    NotOperator(&'static str),
    #[error("only one of the operator's keys can choose another tenant; leave out {TENANT_HEADER}")]
    OtherTenant,
    #[error("this is one of the operator's keys; name a tenant with `{TENANT_HEADER}: NAME`")]
    NoTenant,
    #[error("there is no tenant {0}")]
    UnknownTenant(String),
    #[error("the tenant {0} is suspended; ask the operator")]
    Suspended(String),
}

impl Roster {
    pub(crate) fn admit(&self, claimed: &Credentials, rule: &Rule) -> Result<Admitted, Denial> {
        if rule.reach == Reach::Public {
            return Ok(Admitted::Anyone);
        }
        let (identity, home) = self.policy.identify(&claimed.bearer)?;
        match &identity {
            Identity::Token(grant) => grant.permit(rule.path)?,
            Identity::Key(key) if !key.roles.overlaps(rule.roles) => {
                let (needed, held) = (rule.roles.joined_by(" or "), key.roles.joined_by(" and "));
                return Err(Denial::WrongRole { method: rule.method(), needed, held });
            }
            Identity::Anonymous if rule.reach == Reach::Operator => {
                return Err(Denial::NoKey);
            }
            Identity::Key(key) if rule.reach == Reach::Operator && !key.is_operator() => {
                return Err(Denial::NotOperator(rule.method()));
            }
            Identity::Key(_) | Identity::Anonymous => {}
        }
        if rule.reach != Reach::Tenant {
            return Ok(Admitted::Holder(identity));
        }
        let name = match (home, claimed.tenant.as_deref()) {
            (Some(home), Some(chosen)) if home != chosen => return Err(Denial::OtherTenant),
            (home, chosen) => home.or(chosen).ok_or(Denial::NoTenant)?,
        };
        let unknown = || Denial::UnknownTenant(Invalid::quote(name));
        let tenant = Arc::clone(self.tenants.get(name).ok_or_else(unknown)?);
        if self.policy.tenants.get(name).is_none_or(|config| config.suspended) {
            return Err(Denial::Suspended(name.into()));
        }
        Ok(Admitted::Caller(Caller { tenant, identity }))
    }
}

impl Policy {
    /// Also gives the tenant to which the caller is confined.
    fn identify(&self, bearer: &Bearer) -> Result<(Identity, Option<&str>), Denial> {
        let anonymous = self.anonymous.as_deref();
        match bearer {
            Bearer::Key(hash) if let Some(key) = self.keys.get(hash) => {
                Ok((Identity::Key(key.clone()), key.tenant.as_deref()))
            }
            Bearer::Token(token) => {
                let (grant, tenant) = self.verify(token)?;
                Ok((Identity::Token(grant), Some(tenant)))
            }
            // Where no key is asked for, the header may be meant for a proxy in front.
            Bearer::Key(_) if self.is_keyed => Err(Denial::UnknownKey),
            Bearer::Malformed if self.is_keyed => Err(Denial::Malformed),
            _ => Ok((Identity::Anonymous, Some(anonymous.ok_or(Denial::NoKey)?))),
        }
    }

    /// A token holds for as long as whoever minted it could do so again.
    fn verify(&self, token: &str) -> Result<(Grant, &str), TokenError> {
        let claim = Claim::parse(token)?;
        let (name, tenant) =
            self.tenants.get_key_value(claim.tenant()).ok_or(TokenError::Invalid)?;
        let keys = tenant.keys.iter().chain(&self.operator_keys);
        let hashes = keys.filter(|key| key.roles.has(KeyRole::Game)).map(|key| key.hash.as_bytes());
        let no_key = (self.anonymous.as_ref() == Some(name)).then_some(&[][..]);
        let minter = hashes.chain(no_key).find(|hash| claim.is_from(hash));
        let minter = minter.ok_or(TokenError::Invalid)?;
        Ok((claim.verify(&self.token_secrets, minter, Time::system())?, name))
    }
}
