use super::{
    attributes,
    node::{Node, Read},
    note_idle,
};
use crate::rule_set::{Kind, Priority, RuleSet};

const KEYS: [&str; 6] = [
    "strategy",
    "batchingPreference",
    "sortByAttributes",
    "balancedAttribute",
    "expansionAgeSelection",
    "backfillPriority",
];

/// Each `batchingPreference`: whether it belongs to `balanced`, and whether it is not the default.
const BATCHING: [(&str, (bool, bool)); 4] = [
    ("random", (false, false)),
    ("sorted", (false, true)),
    ("largestPopulation", (true, false)),
    ("fastestRegion", (true, true)),
];

pub(super) fn read(node: &Node, set: &mut RuleSet) -> Read<()> {
    if node.value.is_null() {
        return Ok(());
    }
    node.has_only(&KEYS)?;
    let strategies = [("exhaustiveSearch", false), ("balanced", true)];
    let is_balanced = node.key("strategy").choice_or(false, &strategies)?;
    let batching = node.key("batchingPreference");
    let (needs_balanced, is_special) = batching.choice_or((is_balanced, false), &BATCHING)?;
    if needs_balanced != is_balanced {
        return Err(batching.is_not(match is_balanced {
            true => "largestPopulation or fastestRegion with the strategy \"balanced\"",
            false => "random or sorted, unless the strategy is \"balanced\"",
        }));
    }
    set.algorithm.prefers_fastest_region = is_balanced && is_special;

    let (sort_by, balanced) = (node.key("sortByAttributes"), node.key("balancedAttribute"));
    if !is_balanced && is_special {
        for item in sort_by.items()? {
            let attribute = attributes::named(&item, &Kind::ALL.map(|(_, kind)| kind), set)?;
            set.algorithm.sorted_by.push(attribute);
        }
        if set.algorithm.sorted_by.is_empty() {
            return Err(sort_by.is_not("a list of the attributes by which \"sorted\" sorts"));
        }
    } else {
        note_idle(sort_by, "needs the batchingPreference \"sorted\"", set);
    }
    if is_balanced {
        set.algorithm.balanced = Some(attributes::named(&balanced, &[Kind::Number], set)?);
    } else {
        note_idle(balanced, "needs the strategy \"balanced\"", set);
    }

    let ages = [("newest", false), ("oldest", true)];
    set.algorithm.oldest_sets_age = node.key("expansionAgeSelection").choice_or(false, &ages)?;
    set.algorithm.backfill_priority = node.key("backfillPriority").choice_or(
        if is_balanced { Priority::High } else { Priority::Normal },
        &[("normal", Priority::Normal), ("high", Priority::High), ("low", Priority::Low)],
    )?;
    Ok(())
}
