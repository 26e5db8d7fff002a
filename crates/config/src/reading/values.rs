//! The kinds of value that settings have. Each error completes a sentence that starts with the key.

use std::{net::IpAddr, ops::RangeInclusive, path::PathBuf, time::Duration};

use matchwright_model::Invalid;

use super::{
    json::parse_json,
    tree::{Node, Origin, Value},
};
use crate::{credentials::Secret, error::Problem, redact::redact};

pub type Parsed<T> = Result<T, Problem>;

/// The parameters of a match function or evaluator.
pub type Params = serde_json::Map<String, serde_json::Value>;

/// Longer than any sensible setting, and short enough to add to any clock.
const LONGEST: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// A user's value for a message. It may be a key or a URL with a password, set in the wrong place.
pub(crate) fn quote(text: &str) -> String {
    if Secret::resembles(text) {
        return "what looks like a key".into();
    }
    let may_hold_secret = text.contains("://") || (text.contains(':') && text.contains('@'));
    Invalid::quote(&if may_hold_secret { redact(text) } else { text.into() })
}

pub fn expected(wanted: &str, node: &Node) -> Problem {
    let found = match &node.value {
        Value::Text(text) => quote(text),
        Value::Scalar(_, spelling) => spelling.clone(),
        Value::List(_) => "a list".into(),
        Value::Table(_) => "a table".into(),
    };
    format!("must be {wanted}, not {found}").into()
}

/// Reads a single value with `parse`, or says that `wanted` was expected.
pub fn single<T>(node: &Node, wanted: &str, parse: impl FnOnce(&str) -> Option<T>) -> Parsed<T> {
    let parsed = match &node.value {
        Value::Text(text) | Value::Scalar(_, text) => parse(text),
        Value::List(_) | Value::Table(_) => None,
    };
    parsed.ok_or_else(|| expected(wanted, node))
}

pub fn text(node: &Node) -> Parsed<String> {
    single(node, "some text", |text| (!text.is_empty()).then(|| text.into()))
}

pub(crate) fn name(node: &Node) -> Parsed<String> {
    text(node).and_then(|name| check_name(&name).map(|()| name))
}

pub fn flag(node: &Node) -> Parsed<bool> {
    single(node, "true or false", |text| text.to_lowercase().parse().ok())
}

pub fn number(node: &Node) -> Parsed<f64> {
    single(node, "a number", |text| {
        node.to_json().as_f64().or_else(|| text.parse().ok()).filter(|n: &f64| !n.is_nan())
    })
}

pub fn within(range: RangeInclusive<f64>) -> impl Fn(&Node) -> Parsed<f64> {
    let wanted = format!("a number from {} to {}", range.start(), range.end());
    move |node| {
        number(node).ok().filter(|n| range.contains(n)).ok_or_else(|| expected(&wanted, node))
    }
}

pub fn whole<T: TryFrom<i64>>(range: RangeInclusive<i64>) -> impl Fn(&Node) -> Parsed<T> {
    let wanted = match (*range.start(), *range.end()) {
        (i64::MIN, i64::MAX) => "a whole number".to_owned(),
        (least, i64::MAX) => format!("a whole number from {least} up"),
        (least, most) => format!("a whole number from {least} to {most}"),
    };
    move |node| {
        single(node, &wanted, |text| {
            // As in 2e9.
            let whole_float = || number(node).ok().filter(|n| n.fract() == 0.0).map(|n| n as i64);
            let number = text.parse().ok().or_else(whole_float)?;
            range.contains(&number).then(|| number.try_into().ok())?
        })
    }
}

pub(crate) fn bytes(node: &Node) -> Parsed<usize> {
    single(node, r#"a number of bytes above 0, as in 65536 or "64MiB""#, |text| {
        let text = text.replace(['_', ' '], "").to_lowercase();
        let (count, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let units = [("", 1), ("b", 1), ("kib", 1 << 10), ("mib", 1 << 20), ("gib", 1 << 30)];
        let (_, size) = units.into_iter().find(|(name, _)| *name == unit)?;
        count.parse::<usize>().ok()?.checked_mul(size).filter(|&bytes| bytes > 0)
    })
}

pub fn duration_or_zero(node: &Node) -> Parsed<Duration> {
    single(
        node,
        r#"a duration with its unit, as in "250ms", "10s" or "5m", up to 30 days"#,
        |text| humantime::parse_duration(text).ok().filter(|span| *span <= LONGEST),
    )
}

pub fn duration(node: &Node) -> Parsed<Duration> {
    let span = duration_or_zero(node)?;
    if span < Duration::from_millis(1) { Err(expected("at least 1ms", node)) } else { Ok(span) }
}

/// Also takes `none`, with which a later source takes back what an earlier one set.
pub fn or_none<T>(parse: impl Fn(&Node) -> Parsed<T>) -> impl Fn(&Node) -> Parsed<Option<T>> {
    move |node| match &node.value {
        Value::Text(text) if text.eq_ignore_ascii_case("none") => Ok(None),
        _ => parse(node).map(Some),
    }
}

pub(crate) fn one_of<T: Copy>(choices: &[(&str, T)]) -> impl Fn(&Node) -> Parsed<T> {
    let names: Vec<_> = choices.iter().map(|(name, _)| format!("{name:?}")).collect();
    move |node| {
        single(node, &names.join(" or "), |text| {
            let choice = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
            choice.map(|&(_, value)| value)
        })
    }
}

pub(crate) fn ip(node: &Node) -> Parsed<IpAddr> {
    single(node, "an IP address without a port, as in 127.0.0.1 or 0.0.0.0", |text| match text {
        "localhost" => Some([127, 0, 0, 1].into()),
        _ => text.trim_matches(['[', ']']).parse().ok(),
    })
}

/// In a file, a relative path starts at the file's folder.
pub(crate) fn path(node: &Node) -> Parsed<PathBuf> {
    let path = single(node, "a path", |text| (!text.is_empty()).then(|| PathBuf::from(text)))?;
    Ok(match &node.origin {
        Origin::File { path: file, .. } => file.parent().unwrap_or(file).join(path),
        _ => path,
    })
}

pub fn existing_file(node: &Node) -> Parsed<PathBuf> {
    let path = path(node)?;
    match path.metadata() {
        Ok(found) if found.is_dir() => {
            Err(format!("{} is a folder; name a file", path.display()).into())
        }
        Ok(_) => Ok(path),
        Err(error) => Err(format!("cannot read {}: {error}", path.display()).into()),
    }
}

/// A list, or items with commas between them, as the environment has it.
pub fn list<T>(item: impl Fn(&Node) -> Parsed<T>) -> impl Fn(&Node) -> Parsed<Vec<T>> {
    move |node| {
        let items: Parsed<_> = match &node.value {
            Value::List(items) => items.iter().map(&item).collect(),
            Value::Text(text) | Value::Scalar(_, text) => text
                .split(',')
                .map(|part| Value::Text(part.trim().into()))
                .map(|value| item(&Node { value, origin: node.origin.clone() }))
                .collect(),
            Value::Table(_) => return Err(expected("a list", node)),
        };
        items.map_err(|problem| format!("has a wrong item: {problem}").into())
    }
}

pub(crate) fn params(node: &Node) -> Parsed<Params> {
    match node.to_json() {
        serde_json::Value::Object(params) => Ok(params),
        // JSON on a command line stays a text if it has a mistake.
        serde_json::Value::String(text)
            if text.starts_with("{\"")
                && let Err(mistake) = parse_json(&text) =>
        {
            Err(mistake)
        }
        _ => Err(expected("a table, as in { team_size = 3 }", node)),
    }
}

const MAX_NAME_BYTES: usize = 64;

/// Checks the name of a queue, function or allocator, which must fit a URL, a Redis key and a
/// dotted config key. The error says what a name may be.
pub fn check_name(name: &str) -> Parsed<()> {
    let valid = name.len() <= MAX_NAME_BYTES
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
    if valid {
        return Ok(());
    }
    Err(format!(
        "{} is not a valid name; use up to {MAX_NAME_BYTES} letters, digits, - and _, \
         starting with a letter or digit",
        quote(name)
    )
    .into())
}
