//! JSON text to a document, refusing what `serde_json` alone would let by: repeated keys, and more
//! nesting than the servers can decode.

use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde_json::{Number, Value};

use crate::{
    document::{Document, Node},
    error::JsonError,
};

/// How deep objects and lists may nest. Each level of a `Struct` is three of protobuf's 100.
pub const MAX_DEPTH: usize = 32;

/// The largest real request has a fifth of this.
const MAX_VALUES: usize = 1_000_000;

/// Reads one JSON value.
pub fn parse(text: &[u8]) -> Result<Value, JsonError> {
    Ok(document(text)?.root().to_value())
}

pub(crate) fn document(text: &[u8]) -> Result<Document, JsonError> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    if u32::try_from(text.len()).is_err() {
        return Err(JsonError::new("the JSON is over 4 GiB; split it"));
    }
    let document = Document::with_room_for((1 + text.len() / 2).min(2 * MAX_VALUES));
    let mut reader = Reader { document, ..Reader::default() };
    let mut source = serde_json::Deserializer::from_slice(text);
    match reader.deserialize(&mut source).and_then(|()| source.end()) {
        Ok(()) => Ok(reader.document),
        Err(error) => Err(reader
            .mistake
            .unwrap_or_else(|| JsonError::new(format!("not valid JSON: {error}")))),
    }
}

#[derive(Default)]
struct Reader {
    document: Document,
    depth: usize,
    values: usize,
    /// Gathers its path on the way out, which serde's own errors cannot.
    mistake: Option<JsonError>,
}

impl Reader {
    fn open<E: de::Error>(&mut self) -> Result<u32, E> {
        if self.depth == MAX_DEPTH {
            let problem = format!("is nested more than {MAX_DEPTH} deep; flatten it");
            return Err(self.refuse(JsonError::new(problem)));
        }
        self.depth += 1;
        Ok(self.document.open())
    }

    fn close(&mut self, place: u32, kind: fn(u32) -> Node) {
        self.depth -= 1;
        self.document.close(place, kind);
    }

    fn refuse<E: de::Error>(&mut self, mistake: JsonError) -> E {
        self.mistake = Some(mistake);
        E::custom("refused")
    }

    fn repeated_key(&self, object: u32) -> Option<&str> {
        let mut last = None;
        let mut keys = self.document.at(object).sorted_keys().filter_map(|key| key.as_str());
        keys.find(|&key| last.replace(key) == Some(key))
    }
}

impl<'de> DeserializeSeed<'de> for &mut Reader {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, source: D) -> Result<(), D::Error> {
        self.values += 1;
        if self.values > MAX_VALUES {
            let problem = format!("is past the limit of {MAX_VALUES} values; send less at once");
            return Err(self.refuse(JsonError::new(problem)));
        }
        source.deserialize_any(self)
    }
}

/// An object's key, which does not count as a value.
struct Key<'a>(&'a mut Reader);

impl<'de> DeserializeSeed<'de> for Key<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, source: D) -> Result<(), D::Error> {
        source.deserialize_str(self.0)
    }
}

impl<'de> Visitor<'de> for &mut Reader {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.document.push(Node::Null);
        Ok(())
    }

    fn visit_bool<E>(self, flag: bool) -> Result<(), E> {
        self.document.push(Node::Bool(flag));
        Ok(())
    }

    fn visit_i64<E>(self, number: i64) -> Result<(), E> {
        self.document.push_number(number.into());
        Ok(())
    }

    fn visit_u64<E>(self, number: u64) -> Result<(), E> {
        self.document.push_number(number.into());
        Ok(())
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<(), E> {
        let number = Number::from_f64(number).ok_or_else(|| E::custom("number out of range"))?;
        self.document.push_number(number);
        Ok(())
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.document.push_text(text);
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut source: A) -> Result<(), A::Error> {
        let list = self.open()?;
        for place in 0.. {
            let item = source.next_element_seed(&mut *self).inspect_err(|_| {
                self.mistake = self.mistake.take().map(|mistake| mistake.in_item(place));
            });
            if item?.is_none() {
                break;
            }
        }
        self.close(list, Node::List);
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut source: A) -> Result<(), A::Error> {
        let object = self.open()?;
        while source.next_key_seed(Key(self))?.is_some() {
            let key = self.document.end() - 1;
            source.next_value_seed(&mut *self).inspect_err(|_| {
                let (name, _) = self.document.at(key).member();
                self.mistake = self.mistake.take().map(|mistake| mistake.in_field(name));
            })?;
        }
        self.close(object, Node::Object);
        match self.repeated_key(object) {
            Some(key) => Err(self.refuse(JsonError::new("is given twice; keep one").in_field(key))),
            None => Ok(()),
        }
    }
}
