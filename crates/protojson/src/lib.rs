//! Protobuf messages as JSON, in Open Match's dialect of the proto3 mapping.
//!
//! prost-reflect's own mapping is not used because it fails on an `Any` of an unknown type, takes
//! a repeated key in silence, and does not say where in a message a mistake is.

mod descriptors;
mod document;
mod encode;
mod error;
#[cfg(test)]
mod fuzz;
mod parse;
mod print;
mod scalar;
#[cfg(test)]
mod tests;
mod well_known;
mod wire;

use std::{fs, path::PathBuf, sync::LazyLock};

use anyhow::Context;
pub use descriptors::field_named;
use document::{Document, Node};
use encode::Encoder;
pub use encode::UnknownFields;
pub use error::JsonError;
pub use parse::{MAX_DEPTH, parse};
pub use print::Names;
use prost::Name;
use prost_reflect::{DescriptorPool, MessageDescriptor};
use serde_json::{Map, Value};
pub use well_known::WellKnown;
pub use wire::Wire;

static BUILT_IN: LazyLock<DescriptorPool> = LazyLock::new(|| {
    let mut pool = DescriptorPool::new();
    for files in [matchwright_proto::DESCRIPTORS, tonic_types::pb::FILE_DESCRIPTOR_SET] {
        pool.decode_file_descriptor_set(files).expect("the built-in descriptors are valid");
    }
    pool
});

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
        let mut text = Vec::new();
        self.print(&self.descriptor::<M>()?, &message.encode_to_vec(), names, &mut text)?;
        serde_json::from_slice(&text).map_err(JsonError::new)
    }

    pub fn from_json<M: Name + Default>(
        &self,
        json: &Value,
        unknown: UnknownFields,
    ) -> Result<M, JsonError> {
        let (message, mut bytes) = (self.descriptor::<M>()?, Vec::new());
        let encoder = Encoder { pool: &self.pool, unknown, most_bytes: usize::MAX };
        encoder.message(&message, Document::of(json).root(), &mut bytes)?;
        M::decode(&*bytes).map_err(JsonError::new)
    }

    pub fn pool(&self) -> &DescriptorPool {
        &self.pool
    }

    /// Adds an encoded message to `out`, as JSON on one line.
    pub fn print(
        &self,
        message: &MessageDescriptor,
        bytes: &[u8],
        names: Names,
        out: &mut Vec<u8>,
    ) -> Result<(), JsonError> {
        print::Printer::new(&self.pool, names).message(message, bytes, out)
    }

    /// Encodes a request's body, which is an object or nothing, with `overrides` in place of its
    /// fields of the same names. No list or map goes on past `most_bytes`.
    pub fn encode_body(
        &self,
        message: &MessageDescriptor,
        body: &[u8],
        overrides: Map<String, Value>,
        unknown: UnknownFields,
        most_bytes: usize,
    ) -> Result<Vec<u8>, JsonError> {
        // `0,` becomes eleven bytes. Growing would leave copies behind, while room that stays unused
        // is never touched.
        let mut bytes =
            Vec::with_capacity((6 * body.len()).min(most_bytes.saturating_add(body.len())));
        let body = parse::document(if body.trim_ascii().is_empty() { b"{}" } else { body })?;
        let Node::Object(_) = body.root().node() else {
            return Err(JsonError::new("the body must be a JSON object"));
        };
        let replaced = Vec::from_iter(overrides.keys().filter_map(|it| field_named(message, it)));
        let is_kept = |name| field_named(message, name).is_none_or(|it| !replaced.contains(&it));
        let overrides = Document::of(&overrides.into());
        let kept = body.root().members().filter(|&(name, _)| is_kept(name));
        let encoder = Encoder { pool: &self.pool, unknown, most_bytes };
        encoder.fields(message, kept.chain(overrides.root().members()), &mut bytes)?;
        Ok(bytes)
    }

    fn descriptor<M: Name>(&self) -> Result<MessageDescriptor, JsonError> {
        let name = M::full_name();
        let descriptor = self.pool.get_message_by_name(&name);
        descriptor.ok_or_else(|| JsonError::new(format!("the type {name} is not known")))
    }
}
