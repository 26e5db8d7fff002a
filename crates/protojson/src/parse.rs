//! JSON text to a tree, refusing what `serde_json` alone would let by: repeated keys, and more
//! nesting than the servers can decode.

use std::{cell::Cell, fmt};

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use crate::error::JsonError;

/// How deep objects and lists may nest. Each level of a `Struct` is three of protobuf's 100.
pub const MAX_DEPTH: usize = 32;

/// In memory a value is many times its size as text. The largest real request has a fifth of this.
const MAX_VALUES: usize = 1_000_000;

/// Reads one JSON value.
pub fn parse(text: &[u8]) -> Result<Value, JsonError> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let (mistake, values) = (Cell::new(None), Cell::new(0));
    let mut source = serde_json::Deserializer::from_slice(text);
    let value = Level { depth: 0, values: &values, mistake: &mistake }.deserialize(&mut source);
    value.and_then(|value| source.end().map(|()| value)).map_err(|error| {
        mistake.take().unwrap_or_else(|| JsonError::new(format!("not valid JSON: {error}")))
    })
}

#[derive(Clone, Copy)]
struct Level<'a> {
    depth: usize,
    values: &'a Cell<usize>,
    /// Gathers its path on the way out, which serde's own errors cannot.
    mistake: &'a Cell<Option<JsonError>>,
}

impl Level<'_> {
    fn inner<E: de::Error>(self) -> Result<Self, E> {
        if self.depth == MAX_DEPTH {
            let problem = format!("is nested more than {MAX_DEPTH} deep; flatten it");
            return Err(self.refuse(JsonError::new(problem)));
        }
        Ok(Self { depth: self.depth + 1, ..self })
    }

    fn refuse<E: de::Error>(self, mistake: JsonError) -> E {
        self.mistake.set(Some(mistake));
        E::custom("refused")
    }

    fn locate(self, add_step: impl FnOnce(JsonError) -> JsonError) {
        self.mistake.set(self.mistake.take().map(add_step));
    }
}

impl<'de> DeserializeSeed<'de> for Level<'_> {
    type Value = Value;

    fn deserialize<D: de::Deserializer<'de>>(self, source: D) -> Result<Value, D::Error> {
        if self.values.replace(self.values.get() + 1) == MAX_VALUES {
            let problem = format!("is past the limit of {MAX_VALUES} values; send less at once");
            return Err(self.refuse(JsonError::new(problem)));
        }
        source.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Level<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(flag.into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut source: A) -> Result<Value, A::Error> {
        let inner = self.inner()?;
        let mut items = Vec::new();
        while let Some(item) = source
            .next_element_seed(inner)
            .inspect_err(|_| self.locate(|mistake| mistake.in_item(items.len())))?
        {
            items.push(item);
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut source: A) -> Result<Value, A::Error> {
        let inner = self.inner()?;
        let mut object = Map::new();
        while let Some(key) = source.next_key::<String>()? {
            if object.contains_key(&key) {
                return Err(self.refuse(JsonError::new("is given twice; keep one").in_field(&key)));
            }
            let value = source
                .next_value_seed(inner)
                .inspect_err(|_| self.locate(|mistake| mistake.in_field(&key)))?;
            object.insert(key, value);
        }
        Ok(object.into())
    }
}
