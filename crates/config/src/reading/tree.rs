//! Settings before they have types, each remembering where it came from.

use std::{collections::BTreeMap, fmt, ops::Range, path::Path, sync::Arc};

use toml::{Spanned, de::DeValue};

use super::json::parse_json;

#[derive(Debug, Clone)]
pub(crate) enum Origin {
    Default,
    File {
        path: Arc<Path>,
        line: usize,
    },
    Environment(String),
    Flag(&'static str),
    /// A queue's definition that came over the API, with its line if it is TOML.
    Applied(Option<usize>),
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Default => f.write_str("by default"),
            Self::File { path, line } => write!(f, "{}, line {line}", path.display()),
            Self::Environment(variable) => write!(f, "from {variable}"),
            Self::Flag(flag) => write!(f, "from {flag}"),
            Self::Applied(Some(line)) => write!(f, "line {line}"),
            Self::Applied(None) => f.write_str("as applied"),
        }
    }
}

pub(crate) type Keys = BTreeMap<String, Node>;

#[derive(Debug, Clone)]
pub(crate) enum Value {
    Text(String),
    /// A number or a flag, with its spelling: `--set` has no quotes to say that `007` is text.
    Scalar(serde_json::Value, String),
    List(Vec<Node>),
    Table(Keys),
}

#[derive(Debug, Clone)]
pub struct Node {
    pub(crate) value: Value,
    pub(crate) origin: Origin,
}

impl Node {
    /// A value as typed on a command line: TOML or JSON where it is either, and otherwise text.
    pub(crate) fn typed(text: &str, origin: &Origin) -> Self {
        let text = text.trim();
        if let Ok(value) = DeValue::parse(text) {
            return Self::from_toml(value, text, &|_| origin.clone());
        }
        match parse_json(text) {
            Ok(json @ (serde_json::Value::Object(_) | serde_json::Value::Array(_))) => {
                Self::from_json(json, origin)
            }
            _ => Self { value: Value::Text(text.into()), origin: origin.clone() },
        }
    }

    pub(crate) fn from_toml(
        value: Spanned<DeValue<'_>>,
        source: &str,
        origin_of: &dyn Fn(Range<usize>) -> Origin,
    ) -> Self {
        let span = value.span();
        let spelling = || source.get(span.clone()).unwrap_or_default().to_owned();
        // What JSON cannot hold (a date, `inf`, a huge integer) stays as it was spelt.
        let scalar = |json: Option<serde_json::Value>| match json {
            Some(json) => Value::Scalar(json, spelling()),
            None => Value::Text(spelling()),
        };
        let child = |value| Self::from_toml(value, source, origin_of);
        let value = match value.into_inner() {
            DeValue::String(text) => Value::Text(text.into()),
            DeValue::Boolean(flag) => scalar(Some(flag.into())),
            DeValue::Integer(n) => {
                scalar(i64::from_str_radix(n.as_str(), n.radix()).ok().map(Into::into))
            }
            DeValue::Float(n) => {
                scalar(n.as_str().parse().ok().filter(|n: &f64| n.is_finite()).map(Into::into))
            }
            DeValue::Datetime(_) => scalar(None),
            DeValue::Array(items) => Value::List(items.into_iter().map(child).collect()),
            DeValue::Table(table) => Value::Table(
                table
                    .into_iter()
                    .map(|(key, item)| (key.into_inner().into(), child(item)))
                    .collect(),
            ),
        };
        Self { value, origin: origin_of(span) }
    }

    pub(crate) fn from_json(json: serde_json::Value, origin: &Origin) -> Self {
        use serde_json::Value as Json;

        let child = |json| Self::from_json(json, origin);
        let value = match json {
            Json::String(text) => Value::Text(text),
            Json::Array(items) => Value::List(items.into_iter().map(child).collect()),
            Json::Object(map) => {
                Value::Table(map.into_iter().map(|(key, item)| (key, child(item))).collect())
            }
            scalar => Value::Scalar(scalar.clone(), scalar.to_string()),
        };
        Self { value, origin: origin.clone() }
    }

    pub fn to_json(&self) -> serde_json::Value {
        match &self.value {
            Value::Text(text) => text.as_str().into(),
            Value::Scalar(json, _) => json.clone(),
            Value::List(items) => items.iter().map(Self::to_json).collect(),
            Value::Table(table) => table.iter().map(|(key, item)| (key, item.to_json())).collect(),
        }
    }

    /// This value as the only entry of tables nested along `path`.
    pub(crate) fn under<'a>(self, path: impl DoubleEndedIterator<Item = &'a str>) -> Self {
        path.rfold(self, |node, key| Self {
            origin: node.origin.clone(),
            value: Value::Table([(key.to_owned(), node)].into()),
        })
    }

    /// Tables merge key by key; anything else is replaced whole.
    pub(crate) fn overlay(&mut self, upper: Self) {
        match (&mut self.value, upper.value) {
            (Value::Table(lower), Value::Table(upper)) => {
                for (key, node) in upper {
                    match lower.get_mut(&key) {
                        Some(existing) => existing.overlay(node),
                        None => _ = lower.insert(key, node),
                    }
                }
            }
            (_, value) => *self = Self { value, origin: upper.origin },
        }
    }
}
