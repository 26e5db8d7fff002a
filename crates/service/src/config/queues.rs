//! Queues, their pools, and the allocators that they name.

use std::{collections::BTreeMap, time::Duration};

use matchwright_model::{NumberRange, Pool, Text, limits};

use super::{
    FunctionRef, Params,
    reader::Section,
    tree::{Node, Value},
    values::{Parsed, duration, expected, list, number, one_of, or_none, params, quote, text},
};
use crate::text::nearest;

/// The queues that always exist, each running the stock function of its name.
pub(super) const STOCK: [&str; 3] = ["duel", "teams", "buckets"];

#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct QueueConfig {
    pub function: FunctionRef,
    pub params: Params,
    pub tick: Duration,
    pub evaluator: FunctionRef,
    pub evaluator_params: Params,
    /// Never empty.
    pub pools: Vec<Pool>,
    pub director: DirectorKind,
    /// A key of `Config::allocators`.
    pub allocator: Option<String>,
}

/// Who polls a queue.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DirectorKind {
    Stock,
    Custom,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum AllocatorConfig {
    /// A fixed list, never empty, of servers that each host any number of matches.
    Static { servers: Vec<GameServer> },
}

#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct GameServer {
    /// What players are told to connect to.
    pub address: String,
    /// `None` for a server that takes matches of any region.
    pub region: Option<String>,
}

pub(super) fn queue(
    name: &str,
    mut section: Section<'_>,
    allocators: &BTreeMap<String, AllocatorConfig>,
) -> Option<QueueConfig> {
    let remove = |what| format!("this version of Matchwright has no {what}; remove the key");
    section.unavailable("ready_check", "ready_check", &remove("ready checks"));
    section.unavailable("rating", "rating.model", &remove("rating models"));

    let advice = format!("name a stock function ({}) or a .wasm file", STOCK.join(", "));
    let function = section.required("function", &advice, FunctionRef::read);
    let directors = [("stock", DirectorKind::Stock), ("custom", DirectorKind::Custom)];
    let params_of_function = section.get("params", "{}", params);
    let tick = section.get("tick", "1s", duration);
    let evaluator = section.get("evaluator", "score", FunctionRef::read);
    let evaluator_params = section.get("evaluator_params", "{}", params);
    let pools = pools(&mut section).unwrap_or_else(|| vec![Pool::of_queue(name)]);
    let director = section.get("director", "stock", one_of(&directors));
    let allocator = section.get("allocator", "none", or_none(|node| known(node, allocators)));
    Some(QueueConfig {
        function: function?,
        params: params_of_function,
        tick,
        evaluator,
        evaluator_params,
        pools,
        director,
        allocator,
    })
}

fn known(node: &Node, allocators: &BTreeMap<String, AllocatorConfig>) -> Parsed<String> {
    let name = text(node)?;
    match nearest(&name, allocators.keys()) {
        _ if allocators.contains_key(&name) => Ok(name),
        Some(meant) => {
            Err(format!("there is no allocator {}; the nearest is {meant}", quote(&name)))
        }
        None => {
            Err(format!("there is no allocator {}; define it under [allocators]", quote(&name)))
        }
    }
}

fn pools(queue: &mut Section<'_>) -> Option<Vec<Pool>> {
    let mut pools: Vec<Pool> = Vec::new();
    for mut section in queue.list("pools", r#"[{ name = "eu", tags = ["eu"] }]"#)? {
        let name = section.required("name", "functions tell pools apart by it", text);
        if pools.iter().any(|earlier| Some(&earlier.name) == name.as_ref()) {
            section.refuse("name", "is that of an earlier pool; give each its own");
        }
        let pool = Pool {
            name: name.unwrap_or_default(),
            ranges: section.entries("ranges").into_iter().map(range).collect(),
            equals: section.get("equals", "{}", equals),
            tags: section.get("tags", "[]", list(|node| text(node).map(Text::from))),
            ..Pool::default()
        };
        if pool.ranges.len() + pool.equals.len() + pool.tags.len() > limits::POOL_FILTERS {
            section.refuse("name", &format!("its pool has over {} filters", limits::POOL_FILTERS));
        }
        pools.push(pool);
    }
    Some(pools)
}

fn range((name, mut section): (String, Section<'_>)) -> NumberRange {
    let mut bound = |inclusive, exclusive, open| match (
        section.optional(inclusive, number),
        section.optional(exclusive, number),
    ) {
        (None, Some(bound)) => (bound, true),
        (bound, None) => (bound.unwrap_or(open), false),
        (Some(_), Some(_)) => {
            section.refuse(exclusive, &format!("cannot be given beside {inclusive}; keep one"));
            (open, false)
        }
    };
    let (min, exclude_min) = bound("min", "above", f64::NEG_INFINITY);
    let (max, exclude_max) = bound("max", "below", f64::INFINITY);
    if min > max || (min == max && (exclude_min || exclude_max)) {
        let key = if exclude_max { "below" } else { "max" };
        section.refuse(key, &format!("leaves no number between {min} and {max}; widen the range"));
    }
    NumberRange { name: name.into(), min, max, exclude_min, exclude_max }
}

fn equals(node: &Node) -> Parsed<Vec<(Text, Text)>> {
    let Value::Table(table) = &node.value else {
        return Err(expected(r#"a table, as in { mode = "ranked" }"#, node));
    };
    let filters = table.iter().map(|(name, item)| match &item.value {
        Value::Text(value) => Ok((name.as_str().into(), value.as_str().into())),
        _ => {
            let problem = expected("text in quotes", item);
            Err(format!("{} {problem}; numbers are filtered by ranges", quote(name)))
        }
    });
    filters.collect()
}

pub(super) fn allocator(mut section: Section<'_>) -> AllocatorConfig {
    const EXAMPLE: &str = r#"[{ address = "10.0.0.5:7777", region = "eu" }]"#;

    section.required("kind", r#"write kind = "static""#, one_of(&[("static", ())]));
    let servers = section.list("servers", EXAMPLE).unwrap_or_else(|| {
        section.refuse("servers", &format!("is required, as in {EXAMPLE}"));
        Vec::new()
    });
    let servers = servers.into_iter().filter_map(|mut server| {
        let region = server.optional("region", text);
        let address = server.required("address", "players connect to it", text)?;
        Some(GameServer { address, region })
    });
    AllocatorConfig::Static { servers: servers.collect() }
}
