//! The `google.protobuf` types that have a JSON form of their own.

use matchwright_model::limits::TIMESTAMP_SECONDS;
use prost_reflect::MessageDescriptor;
use prost_types::{Duration, FieldMask, Timestamp};
use serde_json::Value;

use crate::{document::Json, error::JsonError};

/// Ten thousand years.
const DURATION_SECONDS: u64 = 315_576_000_000;
const NANOS: u32 = 1_000_000_000;
/// More than a ticket has room for.
const MASK_PATHS: usize = 50_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WellKnown {
    Any,
    Duration,
    Empty,
    FieldMask,
    Timestamp,
    Value,
    /// Written as its only field: `Struct`, `ListValue` and the wrappers.
    Transparent,
}

impl WellKnown {
    pub fn of(message: &MessageDescriptor) -> Option<Self> {
        Some(match message.full_name().strip_prefix("google.protobuf.")? {
            "Any" => Self::Any,
            "Duration" => Self::Duration,
            "Empty" => Self::Empty,
            "FieldMask" => Self::FieldMask,
            "Timestamp" => Self::Timestamp,
            "Value" => Self::Value,
            "Struct" | "ListValue" | "DoubleValue" | "FloatValue" | "Int64Value"
            | "UInt64Value" | "Int32Value" | "UInt32Value" | "BoolValue" | "StringValue"
            | "BytesValue" => Self::Transparent,
            _ => return None,
        })
    }
}

pub(crate) fn read_timestamp(json: Json<'_>) -> Result<Timestamp, JsonError> {
    // prost would also take a bare date, and a time with no zone.
    let complete = |text: &&str| {
        text.get(10..).is_some_and(|time| time.starts_with('T') && time.contains(['Z', '+', '-']))
    };
    let time = json.as_str().filter(complete).and_then(|text| text.parse::<Timestamp>().ok());
    time.filter(|time| TIMESTAMP_SECONDS.contains(&time.seconds))
        .ok_or_else(|| JsonError::expected(r#"a time as in "2030-01-31T09:30:00Z""#, json))
}

pub(crate) fn print_timestamp(time: Timestamp) -> Result<Value, JsonError> {
    if TIMESTAMP_SECONDS.contains(&time.seconds) && (0..NANOS as i32).contains(&time.nanos) {
        return Ok(time.to_string().into());
    }
    Err(JsonError::new("must lie in the years 1 to 9999, with nanos from 0 to 999999999"))
}

pub(crate) fn read_duration(json: Json<'_>) -> Result<Duration, JsonError> {
    let span = json.as_str().and_then(|text| text.parse::<Duration>().ok());
    span.filter(|span| span.seconds.unsigned_abs() <= DURATION_SECONDS)
        .ok_or_else(|| JsonError::expected(r#"seconds as in "10s" or "0.25s""#, json))
}

pub(crate) fn print_duration(span: Duration) -> Result<Value, JsonError> {
    let signs_agree = span.seconds.signum() * i64::from(span.nanos.signum()) >= 0;
    if span.seconds.unsigned_abs() <= DURATION_SECONDS
        && span.nanos.unsigned_abs() < NANOS
        && signs_agree
    {
        return Ok(span.to_string().into());
    }
    Err(JsonError::new("is not a valid duration"))
}

pub(crate) fn read_field_mask(json: Json<'_>) -> Result<FieldMask, JsonError> {
    let text = json.as_str().ok_or_else(|| JsonError::expected(r#"paths as in "a,b.c""#, json))?;
    match text.split(',').nth(MASK_PATHS) {
        Some(_) => Err(JsonError::new(format!("has over {MASK_PATHS} paths; name fewer"))),
        None => Ok(field_mask(text)),
    }
}

fn field_mask(text: &str) -> FieldMask {
    let paths = text.split(',').map(str::trim).filter(|path| !path.is_empty());
    FieldMask { paths: paths.map(snake_case).collect() }
}

pub(crate) fn print_field_mask(mask: &FieldMask) -> Result<Value, JsonError> {
    let paths: Vec<_> = mask.paths.iter().map(|path| lower_camel_case(path)).collect();
    let text = paths.join(",");
    if field_mask(&text) == *mask {
        Ok(text.into())
    } else {
        Err(JsonError::new("is not a valid mask"))
    }
}

fn snake_case(path: &str) -> String {
    let letters = path.chars().flat_map(|c| {
        c.is_ascii_uppercase().then_some('_').into_iter().chain([c.to_ascii_lowercase()])
    });
    letters.collect()
}

fn lower_camel_case(path: &str) -> String {
    let mut words = path.split('_');
    let mut camel = words.next().unwrap_or_default().to_owned();
    for mut letters in words.map(str::chars) {
        camel.extend(
            letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters),
        );
    }
    camel
}
