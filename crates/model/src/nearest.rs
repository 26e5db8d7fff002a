//! Suggests what a misspelt name was meant to be.

/// The most names that a hint lists.
const NAMES_LISTED: usize = 24;

/// The valid name that `given` most resembles, if any is near enough to have been meant. Of dotted
/// names, one with the same ending is, since a key is as often misplaced as misspelt.
pub fn nearest<S: AsRef<str>>(given: &str, valid: impl IntoIterator<Item = S>) -> Option<S> {
    let likeness = |name: &str| {
        let whole = similarity(given, name);
        whole.max(0.7 * similarity(parts(given).1, parts(name).1) + 0.3 * whole)
    };
    let near = valid.into_iter().filter(|name| is_near(given, name.as_ref()));
    let scored = near.map(|name| (likeness(name.as_ref()), name));
    scored.min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, name)| name)
}

/// What to say after "there is no …": the name that was probably meant, or else those that exist.
pub fn hint<S: AsRef<str>>(given: &str, valid: impl IntoIterator<Item = S>) -> String {
    let valid = Vec::from_iter(valid);
    let names = Vec::from_iter(valid.iter().map(AsRef::as_ref));
    match (nearest(given, &names), names.len().checked_sub(NAMES_LISTED + 1)) {
        (Some(meant), _) => format!("the nearest is {meant}"),
        _ if names.is_empty() => "there are none".into(),
        (_, None) => format!("valid here: {}", names.join(", ")),
        (_, Some(more)) => {
            format!("valid here: {} and {} more", names[..NAMES_LISTED].join(", "), more + 1)
        }
    }
}

/// What comes before the last dot, and after it.
fn parts(name: &str) -> (&str, &str) {
    name.rsplit_once('.').unwrap_or(("", name))
}

fn is_near(given: &str, name: &str) -> bool {
    let ((given_section, given_key), (section, key)) = (parts(given), parts(name));
    if given_section == section {
        return is_slip(&letters(given_key), &letters(key));
    }
    let whole = [given, name].map(letters);
    letters(given_key) == letters(key) || edits(&whole[0], &whole[1]) <= (whole[1].len() / 3).min(2)
}

/// Whether at most a third of the letters are wrong, or a name was cut short or added to.
fn is_slip(a: &[char], b: &[char]) -> bool {
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    let is_part = long.starts_with(short) || long.ends_with(short);
    edits(a, b) <= (long.len() / 3).min(3)
        || (is_part && short.len() >= 3 && 5 * short.len() >= 2 * long.len())
}

fn edits(a: &[char], b: &[char]) -> usize {
    strsim::generic_damerau_levenshtein(a, b)
}

/// Cut short, because the cost of comparing is the product of the lengths.
fn letters(name: &str) -> Vec<char> {
    name.chars().take(128).filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn similarity(a: &str, b: &str) -> f64 {
    let [a, b] = [a, b].map(|name| String::from_iter(letters(name)));
    (strsim::normalized_damerau_levenshtein(&a, &b) + strsim::jaro_winkler(&a, &b)) / 2.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_that_could_have_been_meant_is_suggested() {
        let valid = ["duel", "eu", "rtt_ms", "query.page_size", "queues.duel.tick"];
        for (given, meant) in [
            ("dule", Some("duel")),
            ("EU", Some("eu")),
            ("rtt", Some("rtt_ms")),
            ("pageSize", Some("query.page_size")),
            ("querry.page_sise", Some("query.page_size")),
            ("queues.duel.tik", Some("queues.duel.tick")),
            ("royale", None),
            ("us", None),
            ("", None),
            ("queues.duel.map", None),
            ("queues.duel.size", None),
        ] {
            assert_eq!(nearest(given, valid), meant, "{given}");
        }
    }

    #[test]
    fn without_a_near_name_a_hint_lists_some_that_exist() {
        assert_eq!(hint("dule", ["duel", "teams"]), "the nearest is duel");
        assert_eq!(hint("royale", ["duel", "teams"]), "valid here: duel, teams");
        assert_eq!(hint("royale", [""; 0]), "there are none");
        assert!(hint("royale", (1..=30).map(|n| n.to_string())).ends_with("23, 24 and 6 more"));
    }
}
