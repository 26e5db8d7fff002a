//! JSON to protobuf. Fields and map keys are written in order, so equal JSON gives equal bytes.

use matchwright_model::{Invalid, nearest};
use prost::Message;
use prost_reflect::{DescriptorPool, FieldDescriptor, Kind, MessageDescriptor};
use prost_types::Any;
use serde_json::{Map, Value};

use crate::{
    descriptors::{field_named, resolve},
    error::JsonError,
    scalar::{self, Wire},
    well_known::{self, WellKnown},
};

/// What reading does about a field that the message does not have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum UnknownFields {
    Ignore,
    Refuse,
}

type Encoded<T = Vec<u8>> = Result<T, JsonError>;

pub(crate) struct Encoder<'a> {
    pub(crate) pool: &'a DescriptorPool,
    pub(crate) unknown: UnknownFields,
}

impl Encoder<'_> {
    pub(crate) fn message(&self, message: &MessageDescriptor, json: &Value) -> Encoded {
        match WellKnown::of(message) {
            None | Some(WellKnown::Empty) => self.fields(message, object(json)?.iter()),
            Some(WellKnown::Any) => Ok(self.any(object(json)?)?.encode_to_vec()),
            Some(WellKnown::Duration) => Ok(well_known::read_duration(json)?.encode_to_vec()),
            Some(WellKnown::FieldMask) => Ok(well_known::read_field_mask(json)?.encode_to_vec()),
            Some(WellKnown::Timestamp) => Ok(well_known::read_timestamp(json)?.encode_to_vec()),
            Some(WellKnown::Transparent) => self.only_field(message, 1, json),
            Some(WellKnown::Value) => {
                let case = match json {
                    Value::Null => 1,
                    Value::Number(_) => 2,
                    Value::String(_) => 3,
                    Value::Bool(_) => 4,
                    Value::Object(_) => 5,
                    Value::Array(_) => 6,
                };
                self.only_field(message, case, json)
            }
        }
    }

    fn only_field(&self, message: &MessageDescriptor, number: u32, json: &Value) -> Encoded {
        let mut out = Vec::new();
        if let Some(field) = message.get_field(number) {
            self.field(&field, json, &mut out)?;
        }
        Ok(out)
    }

    fn fields<'j>(
        &self,
        message: &MessageDescriptor,
        members: impl Iterator<Item = (&'j String, &'j Value)>,
    ) -> Encoded {
        let mut given: Vec<(FieldDescriptor, &str, &Value)> = Vec::new();
        for (name, json) in members {
            let Some(field) = field_named(message, name) else {
                match self.unknown {
                    UnknownFields::Ignore => continue,
                    UnknownFields::Refuse => return Err(unknown_field(message, name)),
                }
            };
            let rival = given.iter().find(|(other, _, other_json)| {
                let both_set = !json.is_null() && !other_json.is_null();
                let oneof = field.containing_oneof();
                *other == field
                    || (both_set && oneof.is_some() && oneof == other.containing_oneof())
            });
            if let Some((_, rival, _)) = rival {
                let problem = format!("cannot be given beside {rival}; keep one");
                return Err(JsonError::new(problem).in_field(name));
            }
            given.push((field, name, json));
        }
        given.sort_by_key(|(field, ..)| field.number());

        let mut out = Vec::new();
        for (field, name, json) in given {
            if !json.is_null() || holds_null(&field) {
                self.field(&field, json, &mut out).map_err(|error| error.in_field(name))?;
            }
        }
        Ok(out)
    }

    fn field(&self, field: &FieldDescriptor, json: &Value, out: &mut Vec<u8>) -> Encoded<()> {
        match field.kind() {
            Kind::Message(entry) if field.is_map() => self.map(field.number(), &entry, json, out),
            _ if field.is_list() => self.list(field, json, out),
            _ => {
                let wire = self.single(field, json)?;
                if field.supports_presence() || !wire.is_default() {
                    wire.write_field(field.number(), out);
                }
                Ok(())
            }
        }
    }

    fn list(&self, field: &FieldDescriptor, json: &Value, out: &mut Vec<u8>) -> Encoded<()> {
        let items = json.as_array().ok_or_else(|| JsonError::expected("a list", json))?;
        let mut packed = Vec::new();
        for (place, item) in items.iter().enumerate() {
            let wire = self.single(field, item).map_err(|error| error.in_item(place))?;
            if field.is_packed() {
                wire.write(&mut packed)
            } else {
                wire.write_field(field.number(), out)
            }
        }
        if !packed.is_empty() {
            Wire::Bytes(packed).write_field(field.number(), out);
        }
        Ok(())
    }

    fn map(
        &self,
        number: u32,
        entry: &MessageDescriptor,
        json: &Value,
        out: &mut Vec<u8>,
    ) -> Encoded<()> {
        let (key_field, value_field) = (entry.map_entry_key_field(), entry.map_entry_value_field());
        let mut entries: Vec<_> = object(json)?.iter().collect();
        entries.sort_unstable_by_key(|&(key, _)| key);
        for (key, value) in entries {
            let key_json = match (key_field.kind(), key.parse::<bool>()) {
                (Kind::Bool, Ok(flag)) => flag.into(),
                _ => key.as_str().into(),
            };
            let mut bytes = Vec::new();
            self.field(&key_field, &key_json, &mut bytes)
                .and_then(|()| self.field(&value_field, value, &mut bytes))
                .map_err(|error| error.in_entry(key))?;
            Wire::Bytes(bytes).write_field(number, out);
        }
        Ok(())
    }

    fn single(&self, field: &FieldDescriptor, json: &Value) -> Encoded<Wire> {
        use scalar::integer;

        Ok(match field.kind() {
            Kind::Double => Wire::Fixed64(scalar::double(json)?.to_bits()),
            Kind::Float => Wire::Fixed32(scalar::float(json)?.to_bits()),
            Kind::Int32 => Wire::Varint(integer::<i32>(json)? as u64),
            Kind::Int64 => Wire::Varint(integer::<i64>(json)? as u64),
            Kind::Uint32 => Wire::Varint(integer::<u32>(json)?.into()),
            Kind::Uint64 => Wire::Varint(integer(json)?),
            Kind::Sint32 => Wire::zigzag(integer::<i32>(json)?.into()),
            Kind::Sint64 => Wire::zigzag(integer(json)?),
            Kind::Fixed32 => Wire::Fixed32(integer(json)?),
            Kind::Fixed64 => Wire::Fixed64(integer(json)?),
            Kind::Sfixed32 => Wire::Fixed32(integer::<i32>(json)? as u32),
            Kind::Sfixed64 => Wire::Fixed64(integer::<i64>(json)? as u64),
            Kind::Bool => {
                let flag = json.as_bool().ok_or_else(|| JsonError::expected("true or false", json));
                Wire::Varint(flag?.into())
            }
            Kind::String => Wire::Bytes(scalar::string(json)?.into()),
            Kind::Bytes => Wire::Bytes(scalar::bytes(json)?),
            Kind::Enum(choices) => Wire::Varint(scalar::enum_number(&choices, json)? as u64),
            Kind::Message(inner) if field.is_group() => Wire::Group(self.message(&inner, json)?),
            Kind::Message(inner) => Wire::Bytes(self.message(&inner, json)?),
        })
    }

    /// Even where unknown fields are ignored, nothing that is meant as the payload is dropped.
    fn any(&self, object: &Map<String, Value>) -> Encoded<Any> {
        let url_key =
            ["@type", "type_url", "typeUrl"].into_iter().find(|key| object.contains_key(*key));
        let Some(url_key) = url_key else {
            let problem = r#"needs an "@type", as in {"@type": "type.googleapis.com/google.protobuf.StringValue", "value": "text"}"#;
            return if object.is_empty() {
                Ok(Any::default())
            } else {
                Err(JsonError::new(problem))
            };
        };
        let type_url = scalar::string(&object[url_key]).map_err(|error| error.in_field(url_key))?;
        let members = || object.iter().filter(|(name, _)| *name != url_key);
        let payload = object.get("value");
        let only_payload = members().all(|(name, _)| name == "value");
        let in_payload = |error: JsonError| error.in_field("value");

        let value = match resolve(self.pool, type_url).filter(|_| url_key == "@type") {
            Some(message) => match (WellKnown::of(&message), payload) {
                (None, Some(base64))
                    if only_payload && field_named(&message, "value").is_none() =>
                {
                    scalar::bytes(base64).map_err(in_payload)?
                }
                (None, _) | (Some(WellKnown::Empty), None) => self.fields(&message, members())?,
                (Some(_), Some(json)) if only_payload || self.unknown == UnknownFields::Ignore => {
                    self.message(&message, json).map_err(in_payload)?
                }
                (Some(_), _) => {
                    let name = message.full_name();
                    return Err(JsonError::new(format!(r#"a {name} goes whole under "value""#)));
                }
            },
            None => match payload.map_or(Ok(Vec::new()), scalar::bytes) {
                Ok(bytes) if only_payload => bytes,
                _ => return Err(not_opaque(url_key, type_url)),
            },
        };
        Ok(Any { type_url: type_url.into(), value })
    }
}

fn object(json: &Value) -> Encoded<&Map<String, Value>> {
    json.as_object().ok_or_else(|| JsonError::expected("an object", json))
}

/// Whether `null` is a value of this field, and not its absence.
fn holds_null(field: &FieldDescriptor) -> bool {
    !field.is_list()
        && match field.kind() {
            Kind::Message(message) => WellKnown::of(&message) == Some(WellKnown::Value),
            Kind::Enum(choices) => choices.full_name() == "google.protobuf.NullValue",
            _ => false,
        }
}

fn unknown_field(message: &MessageDescriptor, name: &str) -> JsonError {
    let advice = match nearest(name, message.fields().map(|field| field.name().to_owned())) {
        Some(meant) => format!("the nearest is {meant}"),
        None => "it has none".to_owned(),
    };
    JsonError::new(format!("is not a field of {}; {advice}", message.name())).in_field(name)
}

fn not_opaque(url_key: &str, type_url: &str) -> JsonError {
    let form = format!(r#"{{"{url_key}": URL, "value": BASE64}}"#);
    JsonError::new(match url_key {
        "@type" => format!(
            "the type {} is not known here; send its bytes as {form}, or add it to gateway.descriptors",
            Invalid::quote(type_url)
        ),
        _ => format!(r#"must be {form}, or have an "@type" beside its fields"#),
    })
}
