//! Protobuf to JSON.

use prost::Message;
use prost_reflect::{
    DescriptorPool, DynamicMessage, Kind, MapKey, MessageDescriptor, ReflectMessage, Value as Field,
};
use prost_types::Any;
use serde_json::{Map, Value, json};

use crate::{
    descriptors::resolve,
    error::JsonError,
    parse::MAX_DEPTH,
    scalar::{print_bytes, print_double},
    well_known::{self, WellKnown},
};

/// How field names are written. Both are always read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Names {
    Snake,
    LowerCamel,
}

type Printed = Result<Value, JsonError>;

#[derive(Clone, Copy)]
pub(crate) struct Printer<'a> {
    pool: &'a DescriptorPool,
    names: Names,
    /// Objects and lists around the value being printed.
    depth: usize,
    /// Inside an `Any`, what JSON would lose is an error, and the `Any` travels as bytes instead.
    in_any: bool,
}

impl<'a> Printer<'a> {
    pub(crate) fn new(pool: &'a DescriptorPool, names: Names) -> Self {
        Self { pool, names, depth: 0, in_any: false }
    }

    pub(crate) fn encoded(self, message: &MessageDescriptor, bytes: &[u8]) -> Printed {
        self.message(&DynamicMessage::decode(message.clone(), bytes).map_err(JsonError::new)?)
    }

    fn message(self, message: &DynamicMessage) -> Printed {
        let undescribed =
            message.unknown_fields().next().is_some() || message.extensions().next().is_some();
        self.lossless(!undescribed)?;
        let descriptor = message.descriptor();
        match WellKnown::of(&descriptor) {
            None | Some(WellKnown::Empty) => self.fields(message),
            Some(WellKnown::Any) => self.any(&typed(message)?),
            Some(WellKnown::Duration) => well_known::print_duration(typed(message)?),
            Some(WellKnown::FieldMask) => well_known::print_field_mask(&typed(message)?),
            Some(WellKnown::Timestamp) => well_known::print_timestamp(typed(message)?),
            Some(WellKnown::Transparent) => {
                descriptor.get_field(1).map_or(Ok(Value::Null), |only| {
                    self.value(&only.kind(), &message.get_field(&only))
                })
            }
            Some(WellKnown::Value) => {
                message.fields().next().map_or(Ok(Value::Null), |(case, value)| {
                    // As text, which is all that JSON offers, NaN would come back a string.
                    self.lossless(value.as_f64().is_none_or(f64::is_finite))?;
                    self.value(&case.kind(), value)
                })
            }
        }
    }

    fn fields(self, message: &DynamicMessage) -> Printed {
        let inner = self.inner()?;
        let members = message.fields().map(|(field, value)| {
            let name = match self.names {
                Names::Snake => field.name(),
                Names::LowerCamel => field.json_name(),
            };
            let json = inner.value(&field.kind(), value).map_err(|error| error.in_field(name))?;
            Ok((name.to_owned(), json))
        });
        members.collect()
    }

    fn value(self, kind: &Kind, value: &Field) -> Printed {
        Ok(match value {
            Field::Bool(flag) => (*flag).into(),
            Field::I32(number) => (*number).into(),
            Field::U32(number) => (*number).into(),
            Field::I64(number) => number.to_string().into(),
            Field::U64(number) => number.to_string().into(),
            // Through its shortest spelling: widened, 0.1 would gain digits.
            Field::F32(number) => print_double(number.to_string().parse().unwrap_or(f64::NAN)),
            Field::F64(number) => print_double(*number),
            Field::String(text) => text.as_str().into(),
            Field::Bytes(bytes) => print_bytes(bytes),
            Field::EnumNumber(number) => enum_name(kind, *number),
            Field::Message(message) => self.message(message)?,
            Field::List(items) => {
                let inner = self.inner()?;
                let items = items.iter().enumerate().map(|(place, item)| {
                    inner.value(kind, item).map_err(|error| error.in_item(place))
                });
                items.collect::<Printed>()?
            }
            Field::Map(map) => {
                let inner = self.inner()?;
                let of_values = kind.as_message().map(|entry| entry.map_entry_value_field().kind());
                let mut entries: Vec<_> = map.iter().collect();
                entries.sort_unstable_by_key(|&(key, _)| key);
                let entries = entries.into_iter().map(|(key, value)| {
                    let key = key_text(key);
                    let json = inner.value(of_values.as_ref().unwrap_or(kind), value);
                    json.map_err(|error| error.in_entry(&key)).map(|json| (key, json))
                });
                entries.collect::<Printed>()?
            }
        })
    }

    fn any(self, any: &Any) -> Printed {
        let inner = Self { in_any: true, ..self.inner()? };
        if *any == Any::default() {
            return Ok(json!({}));
        }
        let Some(message) = resolve(self.pool, &any.type_url) else {
            return Ok(json!({"@type": any.type_url, "value": print_bytes(&any.value)}));
        };
        let mut object = Map::from_iter([("@type".to_owned(), any.type_url.as_str().into())]);
        match inner.encoded(&message, &any.value) {
            Ok(Value::Object(fields)) if WellKnown::of(&message).is_none() => object.extend(fields),
            Ok(value) => _ = object.insert("value".into(), value),
            // Under "@type", a reader who knows the type would take the base64 for its content.
            Err(_) => {
                return Ok(json!({"type_url": any.type_url, "value": print_bytes(&any.value)}));
            }
        }
        Ok(object.into())
    }

    fn inner(self) -> Result<Self, JsonError> {
        self.lossless(self.depth < MAX_DEPTH)?;
        Ok(Self { depth: self.depth + 1, ..self })
    }

    fn lossless(self, holds: bool) -> Result<(), JsonError> {
        if holds || !self.in_any { Ok(()) } else { Err(JsonError::new("has no JSON form")) }
    }
}

fn typed<M: Message + Default>(message: &DynamicMessage) -> Result<M, JsonError> {
    message.transcode_to().map_err(JsonError::new)
}

fn enum_name(kind: &Kind, number: i32) -> Value {
    match kind.as_enum().map(|choices| (choices.full_name(), choices.get_value(number))) {
        Some(("google.protobuf.NullValue", _)) => Value::Null,
        Some((_, Some(choice))) => choice.name().into(),
        _ => number.into(),
    }
}

fn key_text(key: &MapKey) -> String {
    match key {
        MapKey::Bool(flag) => flag.to_string(),
        MapKey::I32(number) => number.to_string(),
        MapKey::I64(number) => number.to_string(),
        MapKey::U32(number) => number.to_string(),
        MapKey::U64(number) => number.to_string(),
        MapKey::String(text) => text.clone(),
    }
}
