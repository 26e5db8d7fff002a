//! Finds the mistakes that serde would let pass or would report without a path.
//!
//! This is not a full validator: where a schema offers alternatives, a value passes if any of them
//! could take it, and serde has the last word.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Seconds, seconds};

type Schema = Map<String, Value>;

pub(super) fn against(root: &Value, given: &Value) -> Result<(), String> {
    if root["type"] == "null" {
        let name = given.as_object().and_then(|names| names.keys().next());
        return name.map_or(Ok(()), |name| Err(unknown(&join("", name), name, &[])));
    }
    Checker { root }.check(&[root], given, "")
}

struct Checker<'a> {
    root: &'a Value,
}

impl<'a> Checker<'a> {
    fn check(&self, schemas: &[&'a Value], given: &Value, path: &str) -> Result<(), String> {
        let mut branches = Vec::new();
        if !schemas.iter().all(|schema| self.expand(schema, &mut branches)) {
            return Ok(());
        }
        let fitting: Vec<_> =
            branches.iter().copied().filter(|branch| types(branch).any(fits(given))).collect();
        if fitting.is_empty() {
            let mut wanted = Vec::new();
            for name in branches.iter().flat_map(|branch| types(branch)).filter_map(type_name) {
                if !wanted.contains(&name) {
                    wanted.push(name);
                }
            }
            return Err(format!("{path}: must be {}, not {}", wanted.join(" or "), show(given)));
        }
        match given {
            Value::Object(fields) => self.check_fields(&fitting, fields, path),
            Value::Array(items) => self.check_items(&fitting, items, path),
            // Serde would refuse it too, but inside a flattened struct it cannot say where.
            Value::String(_) if matches!(fitting[..], [only] if is_seconds(only)) => {
                Seconds::deserialize(given).map(drop).map_err(|error| format!("{path}: {error}"))
            }
            Value::String(text) => check_choice(&fitting, text, path),
            Value::Number(_) => check_range(&fitting, given, path),
            Value::Bool(_) | Value::Null => Ok(()),
        }
    }

    /// Collects a schema's typed alternatives. False if one of them takes any value at all.
    fn expand(&self, schema: &'a Value, branches: &mut Vec<&'a Schema>) -> bool {
        let Some(schema) = schema.as_object() else { return false };
        let target = schema.get("$ref").and_then(Value::as_str);
        let target = target.and_then(|target| self.root.pointer(target.strip_prefix('#')?));
        let alternatives =
            ["allOf", "anyOf", "oneOf"].into_iter().flat_map(|key| list(schema, key));
        let inner: Vec<_> = alternatives.chain(target).collect();
        if schema.contains_key("type") {
            branches.push(schema);
        } else if inner.is_empty() {
            return false;
        }
        inner.into_iter().all(|schema| self.expand(schema, branches))
    }

    fn check_fields(&self, branches: &[&'a Schema], fields: &Schema, path: &str) -> Checked {
        let objects = |key| branches.iter().filter_map(move |branch| branch.get(key)?.as_object());
        for (name, value) in fields {
            let path = join(path, name);
            let mut schemas: Vec<_> = objects("properties").filter_map(|p| p.get(name)).collect();
            if schemas.is_empty() {
                let others = branches.iter().filter_map(|b| b.get("additionalProperties"));
                schemas.extend(others.filter(|schema| **schema != false));
                schemas.extend(objects("patternProperties").flat_map(Map::values));
            }
            if schemas.is_empty() {
                let known = objects("properties").flat_map(Map::keys).map(String::as_str);
                return Err(unknown(&path, name, &known.collect::<Vec<_>>()));
            }
            self.check(&schemas, value, &path)?;
        }
        // Outside a list, a preset may still supply what is missing.
        if let [only] = branches
            && path.ends_with(']')
            && let Some(name) = (list(only, "required").iter().filter_map(Value::as_str))
                .find(|name| !fields.contains_key(*name))
        {
            return Err(format!("{}: is required", join(path, name)));
        }
        Ok(())
    }

    fn check_items(&self, branches: &[&'a Schema], items: &[Value], path: &str) -> Checked {
        for (place, item) in items.iter().enumerate() {
            let schema = |branch: &&'a Schema| {
                list(branch, "prefixItems").get(place).or_else(|| branch.get("items"))
            };
            if let Some(schemas) = branches.iter().map(schema).collect::<Option<Vec<_>>>() {
                self.check(&schemas, item, &format!("{path}[{place}]"))?;
            }
        }
        Ok(())
    }
}

type Checked = Result<(), String>;

fn is_seconds(schema: &Schema) -> bool {
    schema.get("format").is_some_and(|format| format == seconds::FORMAT)
}

fn check_choice(branches: &[&Schema], text: &str, path: &str) -> Checked {
    let mut choices = Vec::new();
    for branch in branches {
        let before = choices.len();
        let listed = list(branch, "enum").iter().chain(branch.get("const"));
        choices.extend(listed.filter_map(Value::as_str));
        if choices.len() == before {
            return Ok(());
        }
    }
    if choices.contains(&text) {
        return Ok(());
    }
    Err(format!("{path}: {text:?} is not a choice; {}", suggest(text, &choices)))
}

fn check_range(branches: &[&Schema], given: &Value, path: &str) -> Checked {
    let [branch] = branches else { return Ok(()) };
    let bound = |key| branch.get(key).filter(|bound| bound.is_number());
    let (words, bound) = match (bound("minimum"), bound("maximum")) {
        (Some(least), _) if given.as_f64() < least.as_f64() => ("at least", least),
        (_, Some(most)) if given.as_f64() > most.as_f64() => ("at most", most),
        _ => return Ok(()),
    };
    Err(format!("{path}: must be {words} {bound}, not {given}"))
}

fn list<'a>(schema: &'a Schema, key: &str) -> &'a [Value] {
    match schema.get(key) {
        Some(Value::Array(items)) => items,
        Some(item) => std::slice::from_ref(item),
        None => &[],
    }
}

fn types(schema: &Schema) -> impl Iterator<Item = &str> {
    list(schema, "type").iter().filter_map(Value::as_str)
}

fn fits(given: &Value) -> impl Fn(&str) -> bool {
    move |kind| match given {
        Value::Null => kind == "null",
        Value::Bool(_) => kind == "boolean",
        Value::Number(number) => kind == "number" || (kind == "integer" && !number.is_f64()),
        Value::String(_) => kind == "string",
        Value::Array(_) => kind == "array",
        Value::Object(_) => kind == "object",
    }
}

fn type_name(kind: &str) -> Option<&'static str> {
    Some(match kind {
        "boolean" => "true or false",
        "number" => "a number",
        "integer" => "a whole number",
        "string" => "a text",
        "array" => "a list",
        "object" => "a table",
        _ => return None,
    })
}

fn show(given: &Value) -> String {
    match given {
        Value::Array(_) => "a list".into(),
        Value::Object(_) => "a table".into(),
        Value::String(_) => format!("the text {given}"),
        _ => given.to_string(),
    }
}

fn join(path: &str, name: &str) -> String {
    let dot = if path.is_empty() { "" } else { "." };
    format!("{path}{dot}{}", name.escape_debug())
}

fn unknown(path: &str, name: &str, known: &[&str]) -> String {
    match known {
        [] => format!("{path}: unknown parameter; none is taken here, so remove it"),
        _ => format!("{path}: unknown parameter; {}", suggest(name, known)),
    }
}

fn suggest(given: &str, known: &[&str]) -> String {
    let slips = known.iter().filter_map(|name| Some((slips(given, name)?, name)));
    match slips.min_by_key(|(slips, _)| *slips) {
        Some((_, meant)) => format!("did you mean `{meant}`? Valid here: {}", known.join(", ")),
        None => format!("valid here: {}", known.join(", ")),
    }
}

/// The edits from one name to another, if it could have been meant: they touch at most a third of
/// its letters, or it was cut short or added to. The server judges its own names alike.
fn slips(given: &str, name: &str) -> Option<usize> {
    // Cut short, because the cost is the product of the lengths.
    let letters = |name: &str| -> String {
        let kept = name.chars().take(64).filter(|c| !matches!(c, '_' | '-' | ' '));
        kept.map(|c| c.to_ascii_lowercase()).collect()
    };
    let (a, b) = (letters(given), letters(name));
    let edits = strsim::osa_distance(&a, &b);
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    let is_part = (long.starts_with(&short) || long.ends_with(&short))
        && short.len() >= 3
        && 5 * short.len() >= 2 * long.len();
    (edits <= (long.len() / 3).min(3) || is_part).then_some(edits)
}
