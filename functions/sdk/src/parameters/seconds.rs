use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, de::Error};
use serde_json::Value;

/// Marks a length of time in a schema.
pub(super) const FORMAT: &str = "seconds";

/// A length of time: a number of seconds, or a text such as `"180s"`, `"500ms"` or `"1m 30s"`.
#[derive(Debug, Clone, Copy, Default, PartialEq, PartialOrd, Serialize)]
pub struct Seconds(pub f64);

impl<'de> Deserialize<'de> for Seconds {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let given = Value::deserialize(deserializer)?;
        let seconds = given.as_f64().or_else(|| parse(given.as_str()?));
        seconds.filter(|seconds| (0.0..f64::INFINITY).contains(seconds)).map(Self).ok_or_else(
            || {
                Error::custom(format_args!(
                    r#"{given} is no length of time; write 90, "90s" or "2m""#
                ))
            },
        )
    }
}

impl JsonSchema for Seconds {
    fn schema_name() -> Cow<'static, str> {
        "Seconds".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["number", "string"], "minimum": 0, "format": FORMAT})
    }
}

fn parse(text: &str) -> Option<f64> {
    // JSON's number reader is in every module already; `str::parse` would add its own tables.
    let number = |text: &str| serde_json::from_str::<Value>(text).ok()?.as_f64();
    if let Some(seconds) = number(text) {
        return Some(seconds);
    }
    let (mut rest, mut total) = (text.trim(), None);
    while !rest.is_empty() {
        let (amount, after) = rest.split_at(rest.find(|c: char| c.is_ascii_alphabetic())?);
        let end = after.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(after.len());
        let amount = number(amount).filter(|amount| *amount >= 0.0)?;
        *total.get_or_insert(0.0) += match &*after[..end].to_ascii_lowercase() {
            "ms" => amount / 1000.0,
            "s" | "sec" | "secs" | "second" | "seconds" => amount,
            "m" | "min" | "mins" | "minute" | "minutes" => amount * 60.0,
            "h" | "hour" | "hours" => amount * 3600.0,
            _ => return None,
        };
        rest = &after[end..];
    }
    total
}
