use std::{borrow::Borrow, fmt, ops::Deref};

use crate::Text;

/// The id of a ticket, backfill, match or claim. Those that the servers make are random, so they
/// need no coordination and cannot be guessed.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(Text);

impl Id {
    /// Twenty characters from `0-9a-v`, the form that Open Match clients know: 100 random bits.
    pub fn random() -> Self {
        const DIGITS: &[u8; 32] = b"0123456789abcdefghijklmnopqrstuv";
        let bits: u128 = rand::random();
        Self((0..20).map(|place| char::from(DIGITS[(bits >> (5 * place)) as usize % 32])).collect())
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
}
