//! Lists that come in pages.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use matchwright_model::Invalid;
use prost::Message;

const USUAL_SIZE: u32 = 50;
const LARGEST_SIZE: u32 = 1_000;

pub(crate) fn size(asked: u32) -> usize {
    (if asked == 0 { USUAL_SIZE } else { asked.min(LARGEST_SIZE) }) as usize
}

pub(crate) fn wrong_token() -> Invalid {
    Invalid::new("page_token", "is not the next_page_token of an earlier page")
}

/// The rating after which a list goes on.
#[derive(Clone, PartialEq, Message)]
pub(crate) struct Bookmark {
    #[prost(string, required, tag = "1")]
    pub(crate) player: String,
    #[prost(string, tag = "2")]
    pub(crate) ladder: String,
    #[prost(double, tag = "3")]
    pub(crate) rating: f64,
}

impl Bookmark {
    /// `None` for the first page.
    pub(crate) fn read(token: &str) -> Result<Option<Self>, Invalid> {
        let read = || {
            let mark = Self::decode(&BASE64_URL_SAFE_NO_PAD.decode(token).ok()?[..]).ok()?;
            (mark.rating.is_finite() && mark.token() == token).then_some(mark)
        };
        (!token.is_empty()).then(|| read().ok_or_else(wrong_token)).transpose()
    }

    /// Never empty.
    pub(crate) fn token(&self) -> String {
        BASE64_URL_SAFE_NO_PAD.encode(self.encode_to_vec())
    }
}
