//! A function's parameters, which may lie in a file of their own.

use std::path::Path;

use super::{
    document::{parse_toml, read_text},
    json::{is_json, parse_json},
    reader::Section,
    tree::{Keys, Node, Origin, Value},
    values::{self, Params, Parsed, existing_file, or_none},
};

const INLINE: &str = "params";
const FILE: &str = "params_file";

/// The tables within a queue's that have parameters of their own.
const RIVALS: [&str; 2] = ["shadow", "experiment"];

/// The keys of a file of JSON or TOML.
pub(crate) fn read_keys(path: &Path) -> Parsed<Node> {
    let (text, shown) = (read_text(path)?, path.display());
    let named_json = path.extension().is_some_and(|kind| kind.eq_ignore_ascii_case("json"));
    if !named_json && !is_json(&text) {
        return parse_toml(&text, path);
    }
    match parse_json(&text).map_err(|mistake| format!("{shown}: {mistake}"))? {
        json if json.is_object() => {
            Ok(Node::from_json(json, &Origin::File { path: path.into(), line: 1 }))
        }
        _ => Err(format!(r#"{shown}: parameters are an object, as in {{"team_size": 3}}"#).into()),
    }
}

fn named_file(node: &Node) -> Parsed<Node> {
    if matches!(node.origin, Origin::Applied(_)) {
        return Err("cannot be read by a server; send the file's content as params, \
                    as `matchwright queue apply` does"
            .into());
    }
    read_keys(&existing_file(node)?)
}

impl Section<'_> {
    /// Those of `params_file`, with `params` laid over them. `None` when neither is given.
    pub(crate) fn parameters(&mut self) -> Option<Params> {
        let from_file = self.optional(FILE, or_none(named_file)).flatten();
        let inline = self.optional(INLINE, values::params);
        let Some(mut all) = from_file else { return inline };
        all.overlay(Node::from_json(inline.unwrap_or_default().into(), &Origin::Default));
        values::params(&all).ok()
    }
}

/// Readies `lower` to lie under `upper`. A queue's `params_file` there replaces all of its earlier
/// parameters, which would otherwise lie over the file.
pub(crate) fn give_way_to_files(lower: &mut Node, upper: &Node) {
    let Some((lower, upper)) = both(lower, upper, "queues") else { return };
    for name in keys(upper).into_iter().flat_map(Keys::keys) {
        let Some((lower, upper)) = both(lower, upper, name) else { continue };
        give_way(lower, upper);
        for rival in RIVALS {
            if let Some((lower, upper)) = both(lower, upper, rival) {
                give_way(lower, upper);
            }
        }
    }
}

fn give_way(lower: &mut Node, upper: &Node) {
    let file = keys(upper).and_then(|keys| keys.get(FILE));
    let names_one = file.is_some_and(|file| matches!(or_none(values::text)(file), Ok(Some(_))));
    if names_one && let Value::Table(keys) = &mut lower.value {
        keys.remove(INLINE);
    }
}

/// Turns each `params_file` among one queue's keys into `params`. False if there was none.
pub(crate) fn take_files_in(queue: &mut Node) -> Parsed<bool> {
    let mut any = take_file_in(queue).map_err(|problem| format!("{FILE}: {problem}"))?;
    for rival in RIVALS {
        if let Some(table) = child(queue, rival) {
            any |= take_file_in(table).map_err(|problem| format!("{rival}.{FILE}: {problem}"))?;
        }
    }
    Ok(any)
}

fn take_file_in(table: &mut Node) -> Parsed<bool> {
    let Value::Table(keys) = &mut table.value else { return Ok(false) };
    let Some(file) = keys.remove(FILE) else { return Ok(false) };
    if let Some(mut all) = or_none(named_file)(&file)? {
        if let Some(inline) = keys.remove(INLINE) {
            all.overlay(inline);
        }
        keys.insert(INLINE.into(), all);
    }
    Ok(true)
}

fn keys(node: &Node) -> Option<&Keys> {
    let Value::Table(keys) = &node.value else { return None };
    Some(keys)
}

pub(crate) fn child<'a>(node: &'a mut Node, key: &str) -> Option<&'a mut Node> {
    let Value::Table(keys) = &mut node.value else { return None };
    keys.get_mut(key)
}

fn both<'a, 'b>(
    lower: &'a mut Node,
    upper: &'b Node,
    key: &str,
) -> Option<(&'a mut Node, &'b Node)> {
    child(lower, key).zip(keys(upper)?.get(key))
}
