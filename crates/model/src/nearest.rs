//! Suggests what a misspelt name was meant to be.

/// The valid name that `given` most resembles. Of dotted names, one with the same ending counts
/// as close, since a key is as often misplaced as misspelt.
pub fn nearest<S: AsRef<str>>(given: &str, valid: impl IntoIterator<Item = S>) -> Option<S> {
    let likeness = |name: &str| {
        let whole = similarity(given, name);
        whole.max(0.7 * similarity(last_part(given), last_part(name)) + 0.3 * whole)
    };
    let scored = valid.into_iter().map(|name| (likeness(name.as_ref()), name));
    scored.min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, name)| name)
}

fn last_part(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

fn similarity(a: &str, b: &str) -> f64 {
    // Cut short, because the cost is the product of the lengths.
    let letters = |name: &str| -> String {
        name.chars().take(128).filter(|c| c.is_alphanumeric()).collect::<String>().to_lowercase()
    };
    let (a, b) = (letters(a), letters(b));
    (strsim::normalized_damerau_levenshtein(&a, &b) + strsim::jaro_winkler(&a, &b)) / 2.0
}
