//! The check that every PEM file gets before it is parsed.

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error(
    "is not plain PEM text; save it as UTF-8 without a byte-order mark, and with no line indented"
)]
pub struct NotPem;

/// A parser takes an indented or marked first line for a comment, and leaves its block out in silence.
pub fn pem_text(bytes: Vec<u8>) -> Result<String, NotPem> {
    let is_hidden =
        |line: &str| line.starts_with(['\u{feff}', ' ', '\t']) && line.contains("-----BEGIN ");
    String::from_utf8(bytes).ok().filter(|text| !text.lines().any(is_hidden)).ok_or(NotPem)
}
