//! Files that hold a part of a config: a function's parameters, or one queue.

use std::{collections::BTreeMap, path::Path};

use matchwright_protojson as json;

use crate::{
    error::ConfigError,
    reading::{
        Params,
        document::{parse_toml, parse_toml_from, read_text},
        reader::Reader,
        tree::{Node, Origin, Value},
        values::{self, Parsed},
    },
    settings::{AllocatorConfig, QueueConfig, queues},
};

/// A function's parameters, from a file of JSON or TOML.
pub fn read_params(path: &Path) -> Result<Params, ConfigError> {
    let read =
        || -> Parsed<Params> {
            let (text, shown) = (read_text(path)?, path.display());
            let named_json = path.extension().is_some_and(|kind| kind.eq_ignore_ascii_case("json"));
            let value = if named_json || text.trim_start().starts_with('{') {
                json::parse(text.as_bytes()).map_err(|mistake| format!("{shown}: {mistake}"))?
            } else {
                parse_toml(&text, path)?.to_json()
            };
            match value {
                serde_json::Value::Object(params) => Ok(params),
                _ => Err(format!(r#"{shown}: parameters are an object, as in {{"team_size": 3}}"#)
                    .into()),
            }
        };
    read().map_err(ConfigError::from)
}

impl QueueConfig {
    /// The text of a file that defines a queue, to send to a server.
    pub fn read_definition(path: &Path) -> Result<String, ConfigError> {
        read_text(path).map_err(ConfigError::from)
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
    let document = if text.trim_start().starts_with('{') {
        let json = json::parse(text.as_bytes()).map_err(|mistake| mistake.to_string())?;
        Node::from_json(json, &origin)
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
