//! Log lines for names that match nothing. A misspelt one would switch its rule off in silence.

use super::Rules;
use crate::{Input, Strings, log};

/// Logs that no ticket has the attribute that a parameter names. An empty pool says nothing.
pub fn log_absent(input: &Input, parameter: &str, attribute: &str) {
    if !input.tickets().is_empty() {
        log!("{parameter}: no ticket has the attribute {:?}", shortened(attribute));
    }
}

pub(super) fn log_absent_regions(rules: &Rules, known: &Strings) {
    let log_first = |parameter: &str, names: &mut dyn Iterator<Item = &String>| {
        if let Some(name) = names.filter(|name| known.position(name).is_none()).min() {
            log!("{parameter}: no ticket has a ping to the region {:?}", shortened(name));
        }
    };
    log_first("merge_regions", &mut rules.merge_regions.iter().flatten());
    log_first("overrides", &mut rules.overrides.iter().filter_map(|rule| rule.region.as_ref()));
}

/// A run that floods its log fails, and clients choose some of these texts.
pub(super) fn shortened(text: &str) -> &str {
    text.char_indices().nth(64).map_or(text, |(end, _)| &text[..end])
}
