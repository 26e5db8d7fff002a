//! Ratings and history.

use super::reader::Section;

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct HistoryConfig {}

pub(super) fn history(_section: Section<'_>) -> HistoryConfig {
    HistoryConfig {}
}

#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct RatingConfig {}

/// `None` for a queue without a rating model.
pub(super) fn rating(_queue: &str, _section: Section<'_>) -> Option<RatingConfig> {
    None
}
