//! Keeps secrets out of the URLs that messages show.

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
