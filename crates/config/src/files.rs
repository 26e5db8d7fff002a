//! Files that hold a part of a config: a function's parameters, or one queue.

use std::{collections::BTreeMap, path::Path};

use crate::{
    error::ConfigError,
    reading::{
        Params,
        document::{parse_toml, parse_toml_from, read_text},
        json::{is_json, parse_json},
        parameters::{child, read_keys, take_files_in},
        reader::Reader,
        tree::{Node, Origin, Value},
        values::{self, Parsed},
    },
    settings::{AllocatorConfig, QueueConfig, queues},
};

/// A function's parameters, from a file of JSON or TOML.
pub fn read_params(path: &Path) -> Result<Params, ConfigError> {
    Ok(values::params(&read_keys(path)?)?)
}

impl QueueConfig {
    /// What to send to a server of a file that defines a queue. That is its text, with its comments
    /// and lines. But a server reads no file for a caller, so if it names a `params_file` it is
    /// JSON with those parameters in it.
    pub fn read_definition(name: &str, path: &Path) -> Result<String, ConfigError> {
        let text = read_text(path)?;
        let origin = Origin::File { path: path.into(), line: 1 };
        let document = match is_json(&text) {
            true => parse_json(&text).map(|json| Node::from_json(json, &origin)),
            false => parse_toml(&text, path),
        };
        // The server finds every other mistake.
        let Ok(mut document) = document else { return Ok(text) };
        let has_files = match child(&mut document, "queues").and_then(|all| child(all, name)) {
            Some(queue) => take_files_in(queue)?,
            None => take_files_in(&mut document)?,
        };
        Ok(if has_files { document.to_json().to_string() } else { text })
    }

    /// Reads the keys of `[queues.NAME]` from TOML or JSON, with or without that heading. Without
    /// `allocators`, the queue may name any.
    pub fn from_definition(
        name: &str,
        text: &str,
        allocators: Option<&BTreeMap<String, AllocatorConfig>>,
    ) -> Result<Self, ConfigError> {
        let keys = definition(name, text).map_err(ConfigError::from)?;
        let reader = Reader::default();
        let queue = queues::queue_with(name, reader.root(keys), |node| match allocators {
            Some(allocators) => queues::known(node, allocators),
            None => values::text(node),
        });
        let mistakes = reader.mistakes();
        queue.filter(|_| mistakes.is_empty()).ok_or(ConfigError(mistakes))
    }
}

fn definition(name: &str, text: &str) -> Parsed<Node> {
    let (text, origin) = (text.trim_start_matches('\u{feff}'), Origin::Applied(None));
    let document = if is_json(text) {
        Node::from_json(parse_json(text)?, &origin)
    } else {
        parse_toml_from(text, &|line| Origin::Applied(Some(line)))?
    };
    let mut keys = Node::typed("{}", &origin);
    if queues::STOCK.contains(&name) {
        keys.overlay(Node::typed(name, &origin).under(["function"].into_iter()));
    }
    keys.overlay(match &document.value {
        Value::Table(table) if table.contains_key("queues") => {
            let own = only_entry(&document, "queues").and_then(|queues| only_entry(queues, name));
            own.cloned().ok_or_else(|| {
                format!("it must hold [queues.{name}] and nothing else; apply each queue by itself")
            })?
        }
        _ => Node { origin, ..document },
    });
    Ok(keys)
}

fn only_entry<'a>(node: &'a Node, key: &str) -> Option<&'a Node> {
    let Value::Table(table) = &node.value else { return None };
    table.get(key).filter(|entry| table.len() == 1 && matches!(entry.value, Value::Table(_)))
}
