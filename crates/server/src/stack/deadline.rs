//! The caller's `grpc-timeout`.

use std::time::Duration;

use http::HeaderMap;

use super::CallError;

/// The time that the caller allows: up to eight digits and a unit.
pub fn timeout_of(headers: &HeaderMap) -> Result<Option<Duration>, CallError> {
    let Some(header) = headers.get("grpc-timeout") else { return Ok(None) };
    let parsed = header.as_bytes().split_last().and_then(|(unit, digits)| {
        let count = str::from_utf8(digits).ok().filter(|digits| digits.len() <= 8)?.parse().ok()?;
        Some(match unit {
            b'H' => Duration::from_hours(count),
            b'M' => Duration::from_mins(count),
            b'S' => Duration::from_secs(count),
            b'm' => Duration::from_millis(count),
            b'u' => Duration::from_micros(count),
            b'n' => Duration::from_nanos(count),
            _ => return None,
        })
    });
    parsed.map(Some).ok_or(CallError::MalformedTimeout)
}
