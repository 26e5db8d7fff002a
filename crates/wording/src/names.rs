//! The names of a function's numbers, in words.
//!
//! The stock functions' names have words of their own. Any other is spelt out as it stands, so that
//! `skill_gap` reads "Skill gap", and `FairTeamSkill` "Fair team skill".

use crate::{joined, number};

/// A name, its label and its unit.
type Term = (&'static str, &'static str, &'static str);

const REASONS: &[Term] = &[
    ("head_start", "Head start", " s"),
    ("latency_cost", "Cost of ping", ""),
    ("longest_wait", "Longest wait", " s"),
    ("mean_wait", "Mean wait", " s"),
    ("off_role_gap", "Gap in off-role players", ""),
    ("premade_gap", "Gap between largest parties", ""),
    ("price", "Cost that players accept", ""),
    ("quality_balance", "Quality of balance", ""),
    ("quality_floor", "Least quality allowed", ""),
    ("quality_ping", "Quality of ping", ""),
    ("quality_wait", "Quality of wait", ""),
    ("rating_window", "Rating gap allowed", ""),
    ("rtt_limit_ms", "Ping allowed", " ms"),
    ("rtt_ms", "Worst ping", " ms"),
    ("sort_spread", "Spread of the sorting attribute", ""),
    ("team_gap", "Gap between teams", ""),
    ("team_gap_limit", "Gap allowed between teams", ""),
    ("wait_bonus", "Bonus for waiting", ""),
];

const WINDOWS: &[Term] = &[("rating", "Rating window", ""), ("rtt_ms", "Ping limit", " ms")];

/// The endings of names that give their units.
const UNITS: [(&str, &str); 3] = [("_ms", " ms"), ("_seconds", " s"), ("_percent", "%")];

/// The label of a number in a match's explanation, and its unit.
pub fn reason(name: &str) -> (String, &'static str) {
    term(name, REASONS)
}

/// The label of a waiting ticket's window, and its unit.
pub fn window(name: &str) -> (String, &'static str) {
    term(name, WINDOWS)
}

pub fn is_stock_reason(name: &str) -> bool {
    REASONS.iter().any(|(stock, ..)| *stock == name)
}

/// As in `Rating gap 40; Worst ping 25 ms`, where `words` is [`reason`] or [`window`].
pub fn in_words<'a>(
    words: fn(&str) -> (String, &'static str),
    named: impl IntoIterator<Item = (&'a String, f64)>,
) -> String {
    let figure = |(name, value): (&String, f64)| match words(name) {
        (label, unit) if value.is_finite() => format!("{label} {}{unit}", number(value)),
        (label, _) => format!("{label} -"),
    };
    joined(named.into_iter().map(figure), "; ")
}

fn term(name: &str, known: &[Term]) -> (String, &'static str) {
    if let Some(&(_, label, unit)) = known.iter().find(|(known, ..)| *known == name) {
        return (label.into(), unit);
    }
    let measured = UNITS.iter().find_map(|&(end, unit)| Some((name.strip_suffix(end)?, unit)));
    let (stem, unit) = measured.filter(|(stem, _)| !stem.is_empty()).unwrap_or((name, ""));
    (spelt_out(stem), unit)
}

/// Words end at underscores and where the case changes. Those all in capitals stay so.
fn spelt_out(name: &str) -> String {
    let letters = Vec::from_iter(name.chars());
    let mut spaced = String::new();
    for (place, &letter) in letters.iter().enumerate() {
        let is_before_small = letters.get(place + 1).is_some_and(|next| next.is_lowercase());
        let follows_word = letters[..place]
            .last()
            .is_some_and(|last| last.is_lowercase() || (last.is_alphanumeric() && is_before_small));
        if letter.is_uppercase() && follows_word {
            spaced.push(' ');
        }
        match letter {
            '_' => spaced.push(' '),
            _ if spaced.trim().is_empty() => spaced.extend(letter.to_uppercase()),
            _ if is_before_small => spaced.extend(letter.to_lowercase()),
            _ => spaced.push(letter),
        }
    }
    match Vec::from_iter(spaced.split_whitespace()).join(" ") {
        words if words.is_empty() => name.into(),
        words => words,
    }
}
