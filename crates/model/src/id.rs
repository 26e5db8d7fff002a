use std::{borrow::Borrow, fmt, ops::Deref};

use crate::{Text, Time};

/// The id of a ticket, backfill, match or claim. Those that the servers make are random, so they
/// need no coordination and cannot be guessed.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(Text);

impl Id {
    /// Twenty characters from `0-9a-v`, the form that Open Match clients know: 100 random bits.
    pub fn random() -> Self {
        Self::spelling(rand::random())
    }

    /// As [`Self::random`], but the first three characters count seconds. So the tickets and
    /// matches of one moment share a few pages of history's indexes, and do not each dirty their own.
    pub fn clustered() -> Self {
        const RANDOM_BITS: u32 = 85;
        let second = (Time::system().micros() / 1_000_000) as u128;
        Self::spelling(second << RANDOM_BITS | rand::random::<u128>() >> (128 - RANDOM_BITS))
    }

    fn spelling(bits: u128) -> Self {
        const DIGITS: &[u8; 32] = b"0123456789abcdefghijklmnopqrstuv";
        let digits: [u8; 20] =
            std::array::from_fn(|place| DIGITS[(bits >> (5 * (19 - place))) as usize % 32]);
        str::from_utf8(&digits).unwrap_or_default().into()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<&str> for Id {
    fn from(id: &str) -> Self {
        Self(id.into())
    }
}

impl From<String> for Id {
    fn from(id: String) -> Self {
        // Through `&str`, which stores a short id inline instead of keeping the allocation.
        id.as_str().into()
    }
}

impl From<&Id> for String {
    fn from(id: &Id) -> Self {
        id.as_str().to_owned()
    }
}

impl Deref for Id {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for Id {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Debug for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn random_ids_have_open_matchs_form() {
        let id = Id::random();
        assert_eq!(id.len(), 20);
        assert!(id.chars().all(|c| matches!(c, '0'..='9' | 'a'..='v')), "{id}");
        assert_ne!(id, Id::random());
    }

    #[test]
    fn clustered_ids_share_their_start_and_nothing_else() {
        let ids = Vec::from_iter((0..1_000).map(|_| Id::clustered()));
        let kinds = |part: std::ops::Range<usize>| {
            std::collections::BTreeSet::from_iter(ids.iter().map(|id| &id[part.clone()])).len()
        };
        assert!(kinds(0..3) < 100);
        assert!((3..20).all(|place| kinds(place..place + 1) == 32));
    }
}
