//! Finds types and fields by the names that JSON gives them.

use prost_reflect::{DescriptorPool, MessageDescriptor};

/// The message type that an `Any`'s URL names. Its prefix is free.
pub(crate) fn resolve(pool: &DescriptorPool, type_url: &str) -> Option<MessageDescriptor> {
    pool.get_message_by_name(type_url.rsplit('/').next()?)
}

/// The field of that name, in either spelling.
pub fn field_named(
    message: &MessageDescriptor,
    name: &str,
) -> Option<prost_reflect::FieldDescriptor> {
    message.get_field_by_name(name).or_else(|| message.get_field_by_json_name(name))
}
