//! Keys, their hashes and their roles, and the secrets that sign tokens.

use std::{
    fmt,
    sync::{Arc, LazyLock},
};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use sha2::{Digest, Sha256};

use crate::error::Problem;

/// Lets people and secret scanners recognise a key.
const KEY_PREFIX: &str = "mwk_";
const HASH_PREFIX: &str = "sha256:";

/// A key or another credential, as its holder has it. `Debug` leaves it out.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(String);

impl Secret {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    /// 256 random bits: too many to guess, so a fast hash without salt is safe.
    pub fn generate() -> Self {
        Self(format!("{KEY_PREFIX}{}", BASE64_URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>())))
    }

    /// For sending and for nothing else.
    pub fn expose(&self) -> &str {
        &self.0
    }

    pub fn hash(&self) -> KeyHash {
        KeyHash::of(&self.0)
    }

    pub(crate) fn resembles(text: &str) -> bool {
        text.contains(KEY_PREFIX)
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("***")
    }
}

/// A key as the config has it. It displays as `sha256:` and 64 hexadecimal digits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct KeyHash([u8; 32]);

impl KeyHash {
    pub fn of(key: &str) -> Self {
        Self(Sha256::digest(key).into())
    }

    pub fn parse(text: &str) -> Option<Self> {
        hex::FromHex::from_hex(text.strip_prefix(HASH_PREFIX)?).ok().map(Self)
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// Enough to find the key in the config.
    pub fn abbreviated(&self) -> String {
        self.to_string()[..HASH_PREFIX.len() + 8].into()
    }
}

impl fmt::Display for KeyHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{HASH_PREFIX}{}", hex::encode(self.0))
    }
}

impl fmt::Debug for KeyHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.abbreviated())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum KeyRole {
    Game,
    Director,
    Deploy,
    Support,
}

impl KeyRole {
    pub const ALL: [Self; 4] = [Self::Game, Self::Director, Self::Deploy, Self::Support];

    pub fn name(self) -> &'static str {
        match self {
            Self::Game => "game",
            Self::Director => "director",
            Self::Deploy => "deploy",
            Self::Support => "support",
        }
    }
}

/// A set of roles.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Roles(u8);

impl Roles {
    pub const ALL: Self =
        Self::only(KeyRole::Game).and(KeyRole::Director).and(KeyRole::Deploy).and(KeyRole::Support);

    pub const fn only(role: KeyRole) -> Self {
        Self(1 << role as u8)
    }

    #[must_use]
    pub const fn and(self, role: KeyRole) -> Self {
        Self(self.0 | Self::only(role).0)
    }

    pub fn has(self, role: KeyRole) -> bool {
        self.overlaps(Self::only(role))
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = KeyRole> {
        KeyRole::ALL.into_iter().filter(move |&role| self.has(role))
    }

    pub fn joined_by(self, word: &str) -> String {
        Vec::from_iter(self.iter().map(KeyRole::name)).join(word)
    }
}

impl FromIterator<KeyRole> for Roles {
    fn from_iter<I: IntoIterator<Item = KeyRole>>(roles: I) -> Self {
        roles.into_iter().fold(Self::default(), Self::and)
    }
}

/// A key as a server knows it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Key {
    pub hash: KeyHash,
    pub roles: Roles,
    /// Its name in the audit trail.
    pub label: String,
    /// `None` for one of the operator's, which serves for any tenant.
    pub tenant: Option<String>,
}

impl Key {
    pub fn is_operator(&self) -> bool {
        self.tenant.is_none()
    }
}

const MIN_SECRET_BYTES: usize = 32;

/// Each one is tried on a token that does not verify.
const MAX_SECRETS: usize = 4;

/// The first signs and all verify, so that one can replace another without a gap.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Secrets(Arc<[Vec<u8>]>);

impl Secrets {
    /// The error does not quote them.
    pub fn new(texts: Vec<String>) -> Result<Self, Problem> {
        if texts.len() > MAX_SECRETS {
            return Err(format!("has more than {MAX_SECRETS} secrets; drop the oldest").into());
        }
        if texts.iter().any(|text| text.len() < MIN_SECRET_BYTES) {
            return Err(format!(
                "must have at least {MIN_SECRET_BYTES} characters; `openssl rand -hex 32` makes one"
            )
            .into());
        }
        Ok(Self(texts.into_iter().map(String::into_bytes).collect()))
    }

    /// A random one, which is enough where the tickets end with this process too.
    pub fn of_this_process() -> Self {
        static OWN: LazyLock<Secrets> =
            LazyLock::new(|| Secrets([rand::random::<[u8; 32]>().into()].into()));
        OWN.clone()
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        self.0.iter().map(Vec::as_slice)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("***")
    }
}
