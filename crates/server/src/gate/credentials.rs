use http::{HeaderMap, header::AUTHORIZATION};
use matchwright_config::KeyHash;

use crate::auth::{TENANT_HEADER, token};

/// What a call's headers claim. A stream keeps them, to be checked again when the config changes.
pub(crate) struct Credentials {
    pub(super) bearer: Bearer,
    pub(super) tenant: Option<String>,
}

pub(super) enum Bearer {
    Absent,
    Malformed,
    Key(KeyHash),
    Token(String),
}

impl Credentials {
    pub(crate) fn of(headers: &HeaderMap) -> Self {
        let mut given = headers.get_all(AUTHORIZATION).iter();
        let bearer = match given.next() {
            None => Bearer::Absent,
            // A proxy in front may have read another one than we would.
            Some(first) if given.any(|other| other != first) => Bearer::Malformed,
            Some(only) => only.to_str().ok().and_then(Bearer::parse).unwrap_or(Bearer::Malformed),
        };
        let tenant = headers.get(TENANT_HEADER).filter(|name| !name.is_empty());
        Self { bearer, tenant: tenant.map(|name| String::from_utf8_lossy(name.as_bytes()).into()) }
    }
}

impl Bearer {
    fn parse(header: &str) -> Option<Self> {
        let (scheme, text) = header.trim().split_once(' ')?;
        scheme.eq_ignore_ascii_case("bearer").then(|| match text.trim_start() {
            text if token::is_token(text) => Self::Token(text.into()),
            text => Self::Key(KeyHash::of(text)),
        })
    }
}
