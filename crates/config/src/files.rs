//! Config, parameter and queue files, as editors on any system save them.

use std::{collections::BTreeMap, fs::File, io::Read, ops::Range, path::Path, sync::Arc};

use matchwright_protojson as json;
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

use crate::{
    AllocatorConfig, ConfigError, Params, QueueConfig, queues,
    reader::Reader,
    tree::{Node, Origin, Value},
    values::{self, Parsed},
};

const MAX_FILE_BYTES: u64 = 16 << 20;

/// A function's parameters, from a file of JSON or TOML.
pub fn read_params(path: &Path) -> Result<Params, ConfigError> {
    let read = || {
        let (text, shown) = (read_text(path)?, path.display());
        let named_json = path.extension().is_some_and(|kind| kind.eq_ignore_ascii_case("json"));
        let value = if named_json || text.trim_start().starts_with('{') {
            json::parse(text.as_bytes()).map_err(|mistake| format!("{shown}: {mistake}"))?
        } else {
            parse_toml(&text, path)?.to_json()
        };
        match value {
            serde_json::Value::Object(params) => Ok(params),
            _ => Err(format!(r#"{shown}: parameters are an object, as in {{"team_size": 3}}"#)),
        }
    };
    read().map_err(|mistake| ConfigError(vec![mistake]))
}

impl QueueConfig {
    /// The text of a file that defines a queue, to send to a server.
    pub fn read_definition(path: &Path) -> Result<String, ConfigError> {
        read_text(path).map_err(|mistake| ConfigError(vec![mistake]))
    }

    /// Reads the keys of `[queues.NAME]` from TOML or JSON, with or without that heading. Without
    /// `allocators`, the queue may name any.
    pub fn from_definition(
        name: &str,
        text: &str,
        allocators: Option<&BTreeMap<String, AllocatorConfig>>,
    ) -> Result<Self, ConfigError> {
        let keys = definition(name, text).map_err(|mistake| ConfigError(vec![mistake]))?;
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

/// UTF-8 or, with a byte-order mark, UTF-16.
pub(crate) fn read_text(path: &Path) -> Parsed<String> {
    let (mut bytes, shown) = (Vec::new(), path.display());
    let size =
        File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
    if size.map_err(|error| format!("cannot read {shown}: {error}"))? as u64 > MAX_FILE_BYTES {
        return Err(format!(
            "{shown} is over the limit of {MAX_FILE_BYTES} bytes; is it the right file?"
        ));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(format!("{shown} is not UTF-8 text; save it as UTF-8")),
    }
}

pub(crate) fn parse_toml(text: &str, path: &Path) -> Parsed<Node> {
    let path: Arc<Path> = path.into();
    parse_toml_from(text, &|line| Origin::File { path: path.clone(), line })
}

fn parse_toml_from(text: &str, at_line: &dyn Fn(usize) -> Origin) -> Parsed<Node> {
    let line_starts: Vec<usize> = text.match_indices('\n').map(|(at, _)| at + 1).collect();
    let origin_of =
        |span: Range<usize>| at_line(1 + line_starts.partition_point(|&start| start <= span.start));
    // Without the line's own text, which may hold a password.
    let table = DeTable::parse(text).map_err(|error| {
        let place = origin_of(error.span().unwrap_or_default());
        format!("{place}: this is not valid TOML: {}", error.message())
    })?;
    let table = Spanned::new(table.span(), DeValue::Table(table.into_inner()));
    Ok(Node::from_toml(table, text, &origin_of))
}
