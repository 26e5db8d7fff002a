//! What failing a ready check costs.

use matchwright_store::Cooldowns;

use crate::reading::{
    reader::Section,
    values::{duration, duration_or_zero, list, or_none},
};

/// Every run of the Redis script is given the steps.
const MAX_STEPS: usize = 32;

pub(crate) fn cooldowns(mut section: Section<'_>) -> Cooldowns {
    let steps = section.get("steps", "15s, 1m, 5m, 15m, 30m", or_none(list(duration_or_zero)));
    let steps = steps.unwrap_or_default();
    if steps.len() > MAX_STEPS {
        section.refuse("steps", &format!("may have up to {MAX_STEPS}; the last one repeats"));
    }
    Cooldowns { steps, forget_after: section.get("forget_after", "1h", duration) }
}
