//! Messages as JSON Schema, in the form that [`matchwright_protojson as json`] prints them.

use std::collections::BTreeMap;

use matchwright_protojson::WellKnown;
use prost_reflect::{EnumDescriptor, FieldDescriptor, Kind, MessageDescriptor};
use serde_json::{Map, Value, json};

use super::{comment, described};

/// The named schemas that the ones handed out refer to.
#[derive(Default)]
pub(super) struct Schemas(BTreeMap<String, Value>);

impl Schemas {
    pub(super) fn into_json(self) -> Value {
        self.0.into_iter().collect()
    }

    pub(super) fn error(&mut self) -> Value {
        self.named("google.rpc.Status", |schemas| {
            let details = "Such as a `google.rpc.RetryInfo` or a `google.rpc.ErrorInfo`.";
            json!({
                "type": "object",
                "required": ["code", "message"],
                "properties": {
                    "code": {"type": "integer", "description": "The gRPC status code."},
                    "message": {"type": "string", "description": "The cause, and what to do."},
                    "details": {"type": "array", "items": schemas.any(), "description": details},
                },
            })
        })
    }

    pub(super) fn message(&mut self, message: &MessageDescriptor) -> Value {
        match WellKnown::of(message) {
            None => self.named(message.full_name(), |schemas| {
                described(schemas.object(message.fields()), &message.parent_file(), message.path())
            }),
            Some(WellKnown::Any) => self.any(),
            Some(WellKnown::Duration) => {
                json!({"type": "string", "pattern": r"^-?[0-9]+(\.[0-9]+)?s$", "examples": ["1.5s"]})
            }
            Some(WellKnown::Empty) => json!({"type": "object"}),
            Some(WellKnown::FieldMask) => json!({"type": "string"}),
            Some(WellKnown::Timestamp) => json!({"type": "string", "format": "date-time"}),
            Some(WellKnown::Value) => json!({}),
            Some(WellKnown::Transparent) => {
                message.get_field(1).map_or(json!({}), |only| self.field(&only))
            }
        }
    }

    pub(super) fn object(&mut self, fields: impl IntoIterator<Item = FieldDescriptor>) -> Value {
        let properties = fields.into_iter().map(|field| {
            let mut schema = described(self.field(&field), &field.parent_file(), field.path());
            if schema["description"].as_str().is_some_and(|text| text.starts_with("Output only")) {
                schema["readOnly"] = true.into();
            }
            (field.name().to_owned(), schema)
        });
        json!({"type": "object", "properties": Map::from_iter(properties)})
    }

    pub(super) fn field(&mut self, field: &FieldDescriptor) -> Value {
        match field.kind() {
            Kind::Message(entry) if field.is_map() => {
                let values = self.field(&entry.map_entry_value_field());
                json!({"type": "object", "additionalProperties": values})
            }
            kind if field.is_list() => json!({"type": "array", "items": self.single(&kind)}),
            kind => self.single(&kind),
        }
    }

    fn single(&mut self, kind: &Kind) -> Value {
        match kind {
            // JSON has no spelling for these three but text.
            Kind::Double | Kind::Float => {
                json!({"type": ["number", "string"], "pattern": "^(NaN|-?Infinity)$"})
            }
            Kind::Int32 | Kind::Sint32 | Kind::Sfixed32 => {
                json!({"type": "integer", "format": "int32"})
            }
            Kind::Uint32 | Kind::Fixed32 => json!({"type": "integer", "minimum": 0}),
            Kind::Int64 | Kind::Sint64 | Kind::Sfixed64 => {
                json!({"type": "string", "format": "int64"})
            }
            Kind::Uint64 | Kind::Fixed64 => json!({"type": "string", "format": "uint64"}),
            Kind::Bool => json!({"type": "boolean"}),
            Kind::String => json!({"type": "string"}),
            Kind::Bytes => json!({"type": "string", "contentEncoding": "base64"}),
            Kind::Message(message) => self.message(message),
            Kind::Enum(choices) => self.named(choices.full_name(), |_| enumeration(choices)),
        }
    }

    fn any(&mut self) -> Value {
        self.named("google.protobuf.Any", |_| {
            let about = "A message of the type that `@type` names, with its fields beside that. \
                One of a type that the server does not know has its bytes in `value`, as base64.";
            json!({
                "type": "object",
                "description": about,
                "properties": {"@type": {"type": "string"}},
                "additionalProperties": {},
            })
        })
    }

    /// A reference to a schema, which is made on first mention.
    fn named(&mut self, full_name: &str, make: impl FnOnce(&mut Self) -> Value) -> Value {
        let name = full_name.strip_prefix("matchwright.v1.").unwrap_or(full_name);
        if !self.0.contains_key(name) {
            // Its place is held first, since a message may contain itself.
            self.0.insert(name.into(), Value::Null);
            let schema = make(self);
            self.0.insert(name.into(), schema);
        }
        json!({"$ref": format!("#/components/schemas/{name}")})
    }
}

fn enumeration(choices: &EnumDescriptor) -> Value {
    let file = choices.parent_file();
    let names = Value::from_iter(choices.values().map(|choice| choice.name().to_owned()));
    let meanings = choices.values().filter_map(|choice| {
        Some(format!("- `{}`: {}", choice.name(), comment(&file, choice.path())?))
    });
    let about = Vec::from_iter(comment(&file, choices.path()).into_iter().chain(meanings));
    let mut schema = json!({"type": "string", "enum": names});
    if !about.is_empty() {
        schema["description"] = about.join("\n").into();
    }
    schema
}
