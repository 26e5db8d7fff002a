//! Short-lived tokens, each for one ticket or one match.
//!
//! A token is `mwt1.CLAIMS.SIGNATURE`, both in URL-safe base64. The claims are protobuf. The
//! signature is an HMAC-SHA256, under the deployment's secret, of the hash of the key that minted
//! it and of the claims. So the hash alone forges nothing, and a token ends with its key.

#[cfg(test)]
mod tests;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use hmac::{Hmac, KeyInit, Mac};
use matchwright_config::Secrets;
use matchwright_model::Time;
use prost::Message;
use sha2::{Digest, Sha256};

/// What tokens of every format start with.
const FAMILY: &str = "mwt";
const PREFIX: &str = "mwt1.";

/// Room for a tenant's name and two ids, each at its limit.
const MAX_TOKEN_BYTES: usize = 1024;

/// A call may be listed here only if its handler checks the id against the [`Grant`].
const TICKET_CALLS: [&str; 6] = [
    "/matchwright.v1.Frontend/GetTicket",
    "/matchwright.v1.Frontend/WatchTicket",
    "/matchwright.v1.Frontend/Heartbeat",
    "/matchwright.v1.Frontend/AcceptMatch",
    "/matchwright.v1.Frontend/DeclineMatch",
    "/matchwright.v1.Frontend/CancelTicket",
];
const MATCH_CALLS: [&str; 7] = [
    "/matchwright.v1.Frontend/GetMatch",
    "/matchwright.v1.Backfills/OpenBackfill",
    "/matchwright.v1.Backfills/GetBackfill",
    "/matchwright.v1.Backfills/CloseBackfill",
    "/matchwright.v1.History/ReportResult",
    "/matchwright.v1.History/VoidMatch",
    "/matchwright.v1.History/GetResult",
];

/// Whether a bearer is meant as a token, and not as a key.
pub(crate) fn is_token(bearer: &str) -> bool {
    bearer.starts_with(FAMILY)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum TokenError {
    /// One answer for all of these, so that it does not tell which tenants and keys exist.
    #[error(
        "the token is not valid: it is damaged, or the key or the secret that made it has been \
         withdrawn; ask the game's backend for a new one"
    )]
    Invalid,
    #[error("the token has expired; ask the game's backend for a new one")]
    Expired,
    #[error(
        "this token may only get, watch, heartbeat, accept, decline and cancel its own ticket; \
         other calls take a key"
    )]
    OnlyItsTicket,
    #[error(
        "this token may only read, backfill, report and void its own match; other calls take a key"
    )]
    OnlyItsMatch,
    #[error("this token speaks only for its own player; leave `player` out")]
    OnlyItsPlayer,
    #[error("this deployment makes no tokens until its operator sets auth.token_secret")]
    NoSecret,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Scope {
    /// For one of its players, or else for the whole party.
    Ticket {
        id: String,
        player: Option<String>,
    },
    Match {
        id: String,
    },
}

/// What a token allows.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Grant {
    pub scope: Scope,
    pub expire_time: Time,
}

impl Grant {
    /// Makes the token, in the name of the key that has this hash. An anonymous caller's is empty.
    pub fn sign(
        &self,
        secrets: &Secrets,
        tenant: &str,
        key_hash: &[u8],
    ) -> Result<String, TokenError> {
        let secret = secrets.iter().next().ok_or(TokenError::NoSecret)?;
        let (subject, player) = match self.scope.clone() {
            Scope::Ticket { id, player } => (Subject::Ticket(id), player),
            Scope::Match { id } => (Subject::Match(id), None),
        };
        let claims = Claims {
            tenant: tenant.into(),
            key_mark: key_mark(key_hash),
            expire_micros: self.expire_time.micros(),
            player,
            subject: Some(subject),
        };
        let signed = format!("{PREFIX}{}", BASE64_URL_SAFE_NO_PAD.encode(claims.encode_to_vec()));
        let signature = mac(secret, key_hash, &signed).finalize().into_bytes();
        Ok(format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature)))
    }

    /// Whether it may make the call at this gRPC path at all.
    pub(crate) fn permit(&self, path: &str) -> Result<(), TokenError> {
        let calls = match self.scope {
            Scope::Ticket { .. } => &TICKET_CALLS[..],
            Scope::Match { .. } => &MATCH_CALLS,
        };
        if calls.contains(&path) { Ok(()) } else { Err(self.refusal()) }
    }

    /// Gives the one player for whom it speaks, unless that is the whole party.
    pub fn on_ticket(&self, ticket: &str) -> Result<Option<&str>, TokenError> {
        match &self.scope {
            Scope::Ticket { id, player } if id == ticket => Ok(player.as_deref()),
            _ => Err(self.refusal()),
        }
    }

    pub fn on_match(&self, game: &str) -> Result<(), TokenError> {
        match &self.scope {
            Scope::Match { id } if id == game => Ok(()),
            _ => Err(self.refusal()),
        }
    }

    fn refusal(&self) -> TokenError {
        match self.scope {
            Scope::Ticket { .. } => TokenError::OnlyItsTicket,
            Scope::Match { .. } => TokenError::OnlyItsMatch,
        }
    }
}

/// A token that has been read and not yet verified. It serves only to find its key.
pub(crate) struct Claim<'a> {
    signed: &'a str,
    signature: Vec<u8>,
    claims: Claims,
}

impl<'a> Claim<'a> {
    pub(crate) fn parse(token: &'a str) -> Result<Self, TokenError> {
        let read = || {
            let (signed, signature) = token.rsplit_once('.')?;
            let claims = BASE64_URL_SAFE_NO_PAD.decode(signed.strip_prefix(PREFIX)?).ok()?;
            let signature = BASE64_URL_SAFE_NO_PAD.decode(signature).ok()?;
            Some(Self { signed, signature, claims: Claims::decode(&*claims).ok()? })
        };
        (token.len() <= MAX_TOKEN_BYTES).then(read).flatten().ok_or(TokenError::Invalid)
    }

    pub(crate) fn tenant(&self) -> &str {
        &self.claims.tenant
    }

    /// Whether it says that the key with this hash minted it.
    pub(crate) fn is_from(&self, key_hash: &[u8]) -> bool {
        self.claims.key_mark == key_mark(key_hash)
    }

    pub(crate) fn verify(
        &self,
        secrets: &Secrets,
        key_hash: &[u8],
        now: Time,
    ) -> Result<Grant, TokenError> {
        let signs = |secret: &[u8]| {
            mac(secret, key_hash, self.signed).verify_slice(&self.signature).is_ok()
        };
        let Claims { subject, player, expire_micros, .. } = self.claims.clone();
        let scope = match subject.filter(|_| secrets.iter().any(signs)) {
            Some(Subject::Ticket(id)) => Scope::Ticket { id, player },
            Some(Subject::Match(id)) => Scope::Match { id },
            None => return Err(TokenError::Invalid),
        };
        let expire_time = Time::from_micros(expire_micros);
        if now < expire_time { Ok(Grant { scope, expire_time }) } else { Err(TokenError::Expired) }
    }
}

/// Older servers pass over a field that they do not know, so a new restriction takes a new prefix.
#[derive(Clone, Message)]
struct Claims {
    #[prost(string, tag = "1")]
    tenant: String,
    #[prost(fixed64, tag = "2")]
    key_mark: u64,
    #[prost(int64, tag = "3")]
    expire_micros: i64,
    #[prost(string, optional, tag = "4")]
    player: Option<String>,
    #[prost(oneof = "Subject", tags = "5, 6")]
    subject: Option<Subject>,
}

#[derive(Clone, prost::Oneof)]
enum Subject {
    #[prost(string, tag = "5")]
    Ticket(String),
    #[prost(string, tag = "6")]
    Match(String),
}

/// Tells a tenant's keys apart without showing any of a hash.
fn key_mark(key_hash: &[u8]) -> u64 {
    Sha256::digest(key_hash).iter().take(8).fold(0, |mark, &byte| mark << 8 | u64::from(byte))
}

fn mac(secret: &[u8], key_hash: &[u8], signed: &str) -> Hmac<Sha256> {
    let mac = Hmac::<Sha256>::new_from_slice(secret).expect("HMAC takes a key of any length");
    mac.chain_update(key_hash).chain_update(signed)
}
