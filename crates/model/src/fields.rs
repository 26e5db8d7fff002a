use matchwright_proto::openmatch;

use crate::{Attributes, Text, Time, Value};

/// What pool filters read of a ticket or a backfill.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Fields {
    pub create_time: Time,
    /// Open Match's double and string arguments.
    pub attributes: Attributes,
    /// Sorted, without repeats.
    pub tags: Box<[Text]>,
    /// Whether it is a ticket that came through the native API.
    pub is_native: bool,
}

impl Fields {
    pub(crate) fn new(create_time: Time, search_fields: Option<&openmatch::SearchFields>) -> Self {
        let Some(given) = search_fields else {
            return Self { create_time, ..Self::default() };
        };
        let numbers = given.double_args.iter().map(|(name, number)| (name, Value::Number(*number)));
        let texts =
            given.string_args.iter().map(|(name, text)| (name, Value::Text(text.as_str().into())));
        let attributes =
            numbers.chain(texts).map(|(name, value)| (name.as_str().into(), value)).collect();

        let mut tags: Vec<Text> = given.tags.iter().map(|tag| tag.as_str().into()).collect();
        tags.sort_unstable();
        tags.dedup();
        Self { create_time, attributes, tags: tags.into(), is_native: false }
    }

    pub fn has_tag(&self, tag: &str) -> bool {
        self.tags.binary_search_by(|known| known.as_str().cmp(tag)).is_ok()
    }
}
