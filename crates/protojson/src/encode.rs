//! JSON to protobuf. Fields and map keys are written in order, so equal JSON gives equal bytes.

use matchwright_model::{Invalid, hint};
use prost::{
    Message,
    encoding::{WireType, encode_key},
};
use prost_reflect::{DescriptorPool, FieldDescriptor, Kind, MessageDescriptor};

use crate::{
    descriptors::{field_named, resolve},
    document::{Json, Node},
    error::JsonError,
    scalar,
    well_known::{self, WellKnown},
    wire::{Wire, write_delimited},
};

/// What reading does about a field that the message does not have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum UnknownFields {
    Ignore,
    Refuse,
}

type Encoded<T = ()> = Result<T, JsonError>;

pub(crate) struct Encoder<'a> {
    pub(crate) pool: &'a DescriptorPool,
    pub(crate) unknown: UnknownFields,
    /// No list or map goes on once the output is longer than this.
    pub(crate) most_bytes: usize,
}

impl Encoder<'_> {
    pub(crate) fn message(
        &self,
        message: &MessageDescriptor,
        json: Json<'_>,
        out: &mut Vec<u8>,
    ) -> Encoded {
        let encoded = match WellKnown::of(message) {
            None | Some(WellKnown::Empty) => {
                return self.fields(message, object(json)?.members(), out);
            }
            Some(WellKnown::Any) => return self.any(object(json)?, out),
            Some(WellKnown::Duration) => well_known::read_duration(json)?.encode_to_vec(),
            Some(WellKnown::FieldMask) => well_known::read_field_mask(json)?.encode_to_vec(),
            Some(WellKnown::Timestamp) => well_known::read_timestamp(json)?.encode_to_vec(),
            Some(WellKnown::Transparent) => return self.only_field(message, 1, json, out),
            Some(WellKnown::Value) => {
                let case = match json.node() {
                    Node::Null => 1,
                    Node::Small(_) | Node::Number(_) => 2,
                    Node::Text(_) => 3,
                    Node::Bool(_) => 4,
                    Node::Object(_) => 5,
                    Node::List(_) => 6,
                };
                return self.only_field(message, case, json, out);
            }
        };
        out.extend(encoded);
        Ok(())
    }

    fn only_field(
        &self,
        message: &MessageDescriptor,
        number: u32,
        json: Json<'_>,
        out: &mut Vec<u8>,
    ) -> Encoded {
        message.get_field(number).map_or(Ok(()), |field| self.field(&field, json, out))
    }

    pub(crate) fn fields<'j>(
        &self,
        message: &MessageDescriptor,
        members: impl Iterator<Item = (&'j str, Json<'j>)>,
        out: &mut Vec<u8>,
    ) -> Encoded {
        let mut given: Vec<(FieldDescriptor, &str, Json<'_>)> = Vec::new();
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

        for (field, name, json) in given {
            if !json.is_null() || holds_null(&field) {
                self.field(&field, json, out).map_err(|error| error.in_field(name))?;
            }
        }
        Ok(())
    }

    fn field(&self, field: &FieldDescriptor, json: Json<'_>, out: &mut Vec<u8>) -> Encoded {
        match field.kind() {
            Kind::Message(entry) if field.is_map() => self.map(field.number(), &entry, json, out),
            _ if field.is_list() => self.list(field, json, out),
            _ => self.single(field, json, out),
        }
    }

    fn list(&self, field: &FieldDescriptor, json: Json<'_>, out: &mut Vec<u8>) -> Encoded {
        let Node::List(_) = json.node() else { return Err(JsonError::expected("a list", json)) };
        let items = |out: &mut Vec<u8>| {
            json.items().enumerate().try_for_each(|(place, item)| {
                self.check_room(out)?;
                self.single(field, item, out).map_err(|error| error.in_item(place))
            })
        };
        if field.is_packed() { unless_empty(field.number(), out, items) } else { items(out) }
    }

    fn map(
        &self,
        number: u32,
        entry: &MessageDescriptor,
        json: Json<'_>,
        out: &mut Vec<u8>,
    ) -> Encoded {
        let (key_field, value_field) = (entry.map_entry_key_field(), entry.map_entry_value_field());
        for key in object(json)?.sorted_keys() {
            self.check_room(out)?;
            let (name, value) = key.member();
            let written = write_delimited(number, out, |out| {
                match (key_field.kind(), name.parse::<bool>()) {
                    (Kind::Bool, Ok(flag)) => put(&key_field, Wire::Varint(flag.into()), out),
                    _ => self.single(&key_field, key, out)?,
                }
                self.single(&value_field, value, out)
            });
            written.map_err(|error| error.in_entry(name))?;
        }
        Ok(())
    }

    fn check_room(&self, out: &[u8]) -> Encoded {
        let limit = self.most_bytes;
        if out.len() <= limit {
            return Ok(());
        }
        let problem =
            format!("takes the message over the limit of {limit} bytes; send less at once");
        Err(JsonError::new(problem))
    }

    /// A field's one value, or one item of its list.
    fn single(&self, field: &FieldDescriptor, json: Json<'_>, out: &mut Vec<u8>) -> Encoded {
        use scalar::integer;

        let number = field.number();
        let decoded;
        let wire = match field.kind() {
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
            Kind::String => Wire::Bytes(scalar::string(json)?.as_bytes()),
            Kind::Bytes => {
                decoded = scalar::bytes(json)?;
                Wire::Bytes(&decoded)
            }
            Kind::Enum(choices) => Wire::Varint(scalar::enum_number(&choices, json)? as u64),
            Kind::Message(inner) if field.is_group() => {
                encode_key(number, WireType::StartGroup, out);
                self.message(&inner, json, out)?;
                encode_key(number, WireType::EndGroup, out);
                return Ok(());
            }
            Kind::Message(inner) => {
                return write_delimited(number, out, |out| self.message(&inner, json, out))
                    .map(drop);
            }
        };
        put(field, wire, out);
        Ok(())
    }

    /// Even where unknown fields are ignored, nothing that is meant as the payload is dropped.
    fn any(&self, object: Json<'_>, out: &mut Vec<u8>) -> Encoded {
        let member = |wanted: &str| object.members().find(|(name, _)| *name == wanted);
        let Some((url_key, url)) = ["@type", "type_url", "typeUrl"].into_iter().find_map(member)
        else {
            let problem = r#"needs an "@type", as in {"@type": "type.googleapis.com/google.protobuf.StringValue", "value": "text"}"#;
            return object.members().next().map_or(Ok(()), |_| Err(JsonError::new(problem)));
        };
        let type_url = scalar::string(url).map_err(|error| error.in_field(url_key))?;
        let members = || object.members().filter(|(name, _)| *name != url_key);
        let payload = member("value").map(|(_, json)| json);
        let only_payload = members().all(|(name, _)| name == "value");
        let in_payload = |error: JsonError| error.in_field("value");

        if !type_url.is_empty() {
            Wire::Bytes(type_url.as_bytes()).write_field(1, out);
        }
        let known = resolve(self.pool, type_url).filter(|_| url_key == "@type");
        unless_empty(2, out, |out| match known {
            Some(message) => match (WellKnown::of(&message), payload) {
                (None, Some(base64))
                    if only_payload && field_named(&message, "value").is_none() =>
                {
                    scalar::bytes(base64).map(|bytes| out.extend(bytes)).map_err(in_payload)
                }
                (None, _) | (Some(WellKnown::Empty), None) => self.fields(&message, members(), out),
                (Some(_), Some(json)) if only_payload || self.unknown == UnknownFields::Ignore => {
                    self.message(&message, json, out).map_err(in_payload)
                }
                (Some(_), _) => {
                    let name = message.full_name();
                    Err(JsonError::new(format!(r#"a {name} goes whole under "value""#)))
                }
            },
            None => (payload.map_or(Ok(Vec::new()), scalar::bytes).ok())
                .filter(|_| only_payload)
                .map(|bytes| out.extend(bytes))
                .ok_or_else(|| not_opaque(url_key, type_url)),
        })
    }
}

fn put(field: &FieldDescriptor, wire: Wire<'_>, out: &mut Vec<u8>) {
    if field.is_list() && field.is_packed() {
        wire.write(out);
    } else if field.is_list() || field.supports_presence() || !wire.is_default() {
        wire.write_field(field.number(), out);
    }
}

fn unless_empty(
    number: u32,
    out: &mut Vec<u8>,
    content: impl FnOnce(&mut Vec<u8>) -> Encoded,
) -> Encoded {
    let start = out.len();
    if write_delimited(number, out, content)? == 0 {
        out.truncate(start);
    }
    Ok(())
}

fn object(json: Json<'_>) -> Encoded<Json<'_>> {
    match json.node() {
        Node::Object(_) => Ok(json),
        _ => Err(JsonError::expected("an object", json)),
    }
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
    let advice = hint(name, message.fields().map(|field| field.name().to_owned()));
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
