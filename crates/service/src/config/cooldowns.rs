//! What failing a ready check costs.

use matchwright_store::Cooldowns;

use super::reader::Section;

pub(super) fn cooldowns(_section: Section<'_>) -> Cooldowns {
    Cooldowns::default()
}
