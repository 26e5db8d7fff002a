//! Which rounds are recorded, and for how long.

use super::reader::Section;

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct RecordingsConfig {}

pub(super) fn recordings(_section: Section<'_>) -> RecordingsConfig {
    RecordingsConfig {}
}
