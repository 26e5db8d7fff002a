use crate::wire;

/// A `google.protobuf.Any`: a message of the game's own, still encoded.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Extension {
    pub type_url: String,
    pub value: Vec<u8>,
}

impl Extension {
    pub fn new(type_url: impl Into<String>, value: impl Into<Vec<u8>>) -> Self {
        Self { type_url: type_url.into(), value: value.into() }
    }

    pub(crate) fn from_wire(extension: wire::Extension) -> Self {
        Self { type_url: extension.type_url, value: extension.value }
    }

    pub(crate) fn into_wire(self) -> wire::Extension {
        wire::Extension { type_url: self.type_url, value: self.value }
    }
}

/// The value of an attribute.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Attribute {
    Number(f64),
    Text(String),
    TextList(Vec<String>),
    NumberMap(Vec<(String, f64)>),
}

/// All that is known of one ticket, player or backfill. Each list is sorted by name.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Entry {
    pub id: String,
    /// Microseconds since 1970.
    pub create_time: i64,
    pub attributes: Vec<(String, Attribute)>,
    pub tags: Vec<String>,
    pub extensions: Vec<(String, Extension)>,
    pub persistent_fields: Vec<(String, Extension)>,
}

impl Entry {
    pub(crate) fn from_wire(entry: wire::Entry) -> Self {
        let attribute = |(name, value)| match value {
            wire::Attribute::Number(number) => (name, Attribute::Number(number)),
            wire::Attribute::Text(text) => (name, Attribute::Text(text)),
            wire::Attribute::TextList(list) => (name, Attribute::TextList(list)),
            wire::Attribute::NumberMap(map) => (name, Attribute::NumberMap(map)),
        };
        let extension = |(name, value)| (name, Extension::from_wire(value));
        Self {
            id: entry.id,
            create_time: entry.create_time,
            attributes: entry.attributes.into_iter().map(attribute).collect(),
            tags: entry.tags,
            extensions: entry.extensions.into_iter().map(extension).collect(),
            persistent_fields: entry.persistent_fields.into_iter().map(extension).collect(),
        }
    }
}
