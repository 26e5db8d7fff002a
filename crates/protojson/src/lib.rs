//! Protobuf messages as JSON, in Open Match's dialect of the proto3 mapping.
//!
//! prost-reflect's own mapping is not used because it fails on an `Any` of an unknown type, takes
//! a repeated key in silence, and does not say where in a message a mistake is.

mod encode;
#[cfg(test)]
mod fuzz;
mod parse;
mod print;
mod scalar;
#[cfg(test)]
mod tests;
mod well_known;

use std::{fs, path::PathBuf, sync::LazyLock};

use anyhow::Context;
use matchwright_model::Invalid;
pub use parse::MAX_DEPTH;
pub use parse::parse;
use prost::Name;
use prost_reflect::{DescriptorPool, MessageDescriptor};
use serde_json::Value;
pub use well_known::WellKnown;

static BUILT_IN: LazyLock<DescriptorPool> = LazyLock::new(|| {
    let mut pool = DescriptorPool::new();
    for files in [matchwright_proto::DESCRIPTORS, tonic_types::pb::FILE_DESCRIPTOR_SET] {
        pool.decode_file_descriptor_set(files).expect("the built-in descriptors are valid");
    }
    pool
});

/// How field names are written. Both are always read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Names {
    Snake,
    LowerCamel,
}

/// What reading does about a field that the message does not have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum UnknownFields {
    Ignore,
    Refuse,
}

/// Converts the built-in messages, and in an `Any` also the operator's own. Cheap to clone.
#[derive(Debug, Clone)]
pub struct JsonCodec {
    pool: DescriptorPool,
}

impl Default for JsonCodec {
    fn default() -> Self {
        Self { pool: BUILT_IN.clone() }
    }
}

impl JsonCodec {
    /// A codec that also knows the types in these `FileDescriptorSet` files.
    pub fn new(descriptors: &[PathBuf]) -> anyhow::Result<Self> {
        let mut codec = Self::default();
        for path in descriptors {
            let shown = path.display();
            let bytes = fs::read(path)
                .with_context(|| format!("gateway.descriptors: cannot read {shown}"))?;
            codec.pool.decode_file_descriptor_set(&*bytes).with_context(|| {
                format!(
                    "gateway.descriptors: {shown} is not a whole FileDescriptorSet \
                     (write one with protoc --include_imports --descriptor_set_out=FILE)"
                )
            })?;
        }
        Ok(codec)
    }

    /// Fails only on what JSON cannot hold, such as a timestamp beyond the year 9999.
    pub fn to_json<M: Name>(&self, message: &M, names: Names) -> Result<Value, JsonError> {
        self.print(&self.descriptor::<M>()?, &message.encode_to_vec(), names)
    }

    pub fn from_json<M: Name + Default>(
        &self,
        json: &Value,
        unknown: UnknownFields,
    ) -> Result<M, JsonError> {
        let bytes = self.encode(&self.descriptor::<M>()?, json, unknown)?;
        M::decode(&*bytes).map_err(JsonError::new)
    }

    pub fn pool(&self) -> &DescriptorPool {
        &self.pool
    }

    pub fn print(
        &self,
        message: &MessageDescriptor,
        bytes: &[u8],
        names: Names,
    ) -> Result<Value, JsonError> {
        print::Printer::new(&self.pool, names).encoded(message, bytes)
    }

    pub fn encode(
        &self,
        message: &MessageDescriptor,
        json: &Value,
        unknown: UnknownFields,
    ) -> Result<Vec<u8>, JsonError> {
        encode::Encoder { pool: &self.pool, unknown }.message(message, json)
    }

    fn descriptor<M: Name>(&self) -> Result<MessageDescriptor, JsonError> {
        let name = M::full_name();
        let descriptor = self.pool.get_message_by_name(&name);
        descriptor.ok_or_else(|| JsonError::new(format!("the type {name} is not known")))
    }
}

/// What is wrong with a message, and the path of the field where it is.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{path}{}{problem}", if path.is_empty() { "" } else { ": " })]
pub struct JsonError {
    path: String,
    problem: String,
}

impl JsonError {
    pub fn new(problem: impl ToString) -> Self {
        Self { path: String::new(), problem: problem.to_string() }
    }

    fn expected(wanted: &str, found: &Value) -> Self {
        let found = match found {
            Value::String(text) => Invalid::quote(text),
            Value::Array(_) => "a list".into(),
            Value::Object(_) => "an object".into(),
            scalar => scalar.to_string(),
        };
        Self::new(format!("must be {wanted}, not {found}"))
    }

    pub fn in_field(self, name: &str) -> Self {
        let plain = (1..=64).contains(&name.len())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '@'));
        if plain { self.within(name) } else { self.in_entry(name) }
    }

    fn in_entry(self, key: &str) -> Self {
        self.within(&format!("[{}]", Invalid::quote(key)))
    }

    fn in_item(self, place: usize) -> Self {
        self.within(&format!("[{place}]"))
    }

    fn within(self, parent: &str) -> Self {
        let dot = if self.path.is_empty() || self.path.starts_with('[') { "" } else { "." };
        Self { path: format!("{parent}{dot}{}", self.path), ..self }
    }
}

/// The message type that an `Any`'s URL names. Its prefix is free.
fn resolve(pool: &DescriptorPool, type_url: &str) -> Option<MessageDescriptor> {
    pool.get_message_by_name(type_url.rsplit('/').next()?)
}

/// The field of that name, in either spelling.
pub fn field_named(
    message: &MessageDescriptor,
    name: &str,
) -> Option<prost_reflect::FieldDescriptor> {
    message.get_field_by_name(name).or_else(|| message.get_field_by_json_name(name))
}
