//! Other people's text in our messages.

pub use matchwright_model::printable;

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

/// `url` without its user, password and query, any of which may be a secret.
pub(crate) fn redact(url: &str) -> String {
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |at| at + 3));
    let query = rest.find('?').unwrap_or(rest.len());
    match rest.rfind('@') {
        // Either mark may be part of a password, so nothing around them is safe to show.
        Some(at) if at > query => format!("{scheme}***"),
        at => {
            let (user, start) = at.map_or(("", 0), |at| ("***@", at + 1));
            let hidden_query = if query < rest.len() { "?***" } else { "" };
            format!("{scheme}{user}{}{hidden_query}", &rest[start..query])
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_leave_urls() {
        for (url, shown) in [
            ("redis://db:6379/2", "redis://db:6379/2"),
            ("redis://ann:p@ss/word@db:6379", "redis://***@db:6379"),
            ("unix:///run/redis.sock?pass=word", "unix:///run/redis.sock?***"),
            ("unix:///run/redis.sock?pass=p@ss", "unix://***"),
            (":word@db", "***@db"),
        ] {
            assert_eq!(redact(url), shown);
        }
    }
}
