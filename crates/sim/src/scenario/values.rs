//! The kinds of value that only scenarios have. Each error follows the key's name.

use matchwright_config::reading::{Node, Parsed, expected, list, number, single, within};
use matchwright_model::Invalid;
use serde_json::Value;

use super::draw::shown;

/// Above any weight, ping or rating, and far from overflow.
pub(super) const LARGEST: f64 = 1e9;

pub(super) fn chance(node: &Node) -> Parsed<f64> {
    single(node, r#"a share from 0 to 1, as in 0.05 or "5%""#, |text| {
        let share = match text.strip_suffix('%') {
            Some(percent) => percent.trim().parse::<f64>().ok()? / 100.0,
            None => number(node).ok()?,
        };
        (0.0..=1.0).contains(&share).then_some(share)
    })
}

/// Up to `most` numbers that count only in proportion to each other.
pub(super) fn weights(most: usize) -> impl Fn(&Node) -> Parsed<Vec<f64>> {
    move |node| match list(within(0.0..=LARGEST))(node)? {
        weights if weights.len() > most => Err(format!("has over {most} items; list fewer").into()),
        weights if weights.iter().all(|&weight| weight == 0.0) => {
            Err("needs a number above 0".into())
        }
        weights => Ok(weights),
    }
}

/// A table of numbers from 0 to `most`, sorted by name.
pub(super) fn named_numbers(
    most: f64,
    example: &'static str,
) -> impl Fn(&Node) -> Parsed<Vec<(String, f64)>> {
    const MAX_ENTRIES: usize = 256;
    move |node| {
        let Value::Object(table) = node.to_json() else {
            return Err(expected(&format!("a table, as in {example}"), node));
        };
        if table.len() > MAX_ENTRIES {
            return Err(format!("has over {MAX_ENTRIES} entries; list fewer").into());
        }
        let entries = table.into_iter().map(|(name, value)| match value.as_f64() {
            Some(number) if (0.0..=most).contains(&number) => Ok((name, number)),
            _ => Err(format!(
                "{} must be a number from 0 to {most}, not {}",
                Invalid::quote(&name),
                shown(&value)
            )
            .into()),
        });
        entries.collect()
    }
}

/// Factors by the time from which each holds, in seconds, earliest first.
pub(super) fn changes(node: &Node) -> Parsed<Vec<(f64, f64)>> {
    let mut changes = Vec::new();
    for (time, factor) in named_numbers(1_000.0, "{ 20m = 10, 40m = 1 }")(node)? {
        let from = humantime::parse_duration(&time).map_err(|_| {
            format!("{} must be a time with its unit, as in 20m", Invalid::quote(&time))
        })?;
        changes.push((from.as_secs_f64(), factor));
    }
    changes.sort_by(|a, b| a.0.total_cmp(&b.0));
    if changes.windows(2).any(|pair| pair[0].0 == pair[1].0) {
        return Err("has two entries for one time; remove one".into());
    }
    Ok(changes)
}

/// In hours since midnight.
pub(super) fn time_of_day(node: &Node) -> Parsed<f64> {
    single(node, r#"a time of day, as in "18:30""#, |text| {
        let parts: Vec<u8> =
            text.split(':').map(|part| part.parse().ok()).collect::<Option<_>>()?;
        let ([hours @ 0..24, minutes @ 0..60] | [hours @ 0..24, minutes @ 0..60, 0]) = parts[..]
        else {
            return None;
        };
        Some(f64::from(hours) + f64::from(minutes) / 60.0)
    })
}
