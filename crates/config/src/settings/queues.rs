//! Queues and their pools.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use matchwright_model::{
    NumberRange, Pool, RatingScheme, Segment, Text, Ticket, TraitNames, limits, matchmaker_layout,
    nearest,
};
use matchwright_proto::v1;

use super::{
    AllocatorConfig, ExperimentConfig, FunctionRef, RatingConfig, experiment::experiment, history,
    rule_set,
};
use crate::reading::{
    Params,
    reader::Section,
    tree::{Node, Origin, Value},
    values::{
        Parsed, duration, expected, list, number, one_of, or_none, params, quote, text, whole,
    },
};

/// The queues that always exist, each running the stock function of its name.
pub(crate) const STOCK: [&str; 3] = ["duel", "teams", "buckets"];

#[derive(Debug, Clone, PartialEq)]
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
    /// How long players have to accept a match.
    pub ready_check: Option<Duration>,
    /// How long a ticket may go without a heartbeat.
    pub heartbeat_timeout: Option<Duration>,
    /// How long the places that a new match leaves empty are offered.
    pub auto_backfill: Option<Duration>,
    pub rating: Option<RatingConfig>,
    /// The key `rating.attribute`.
    pub(crate) named_rating: Option<String>,
    /// Of the rating bands by which waits are estimated and reported.
    pub band_width: u32,
    /// How many rounds in a row a version of its function may fail before the queue leaves it.
    pub fall_back_after: Option<u32>,
    pub shadow: Option<ShadowConfig>,
    pub experiment: Option<ExperimentConfig>,
    /// Its keys, as they were spelt.
    pub(crate) given: Params,
}

/// A candidate that runs beside a queue's function and claims nothing.
#[derive(Debug, Clone, PartialEq)]
pub struct ShadowConfig {
    pub function: FunctionRef,
    pub params: Params,
}

impl QueueConfig {
    /// The attribute that holds a player's rating, which is the one that the function reads.
    pub fn rating_attribute(&self) -> &str {
        // A model overwrites it, so with one it is never guessed.
        let guess = || rule_set::rating(&self.params).filter(|_| self.rating.is_none());
        let of_rule_set = self.named_rating.as_deref().or_else(guess);
        self.attribute("rating_attribute", of_rule_set.unwrap_or("rating"))
    }

    /// Likewise for the uncertainty of the rating.
    pub fn rd_attribute(&self) -> &str {
        self.attribute("rd_attribute", "rd")
    }

    /// Likewise for the roles that a player accepts, favourite first. A seat's side is its role.
    pub fn role_attribute(&self) -> &str {
        if self.sides().is_empty() { self.attribute("role_attribute", "roles") } else { "sides" }
    }

    /// Likewise for all that a backfill tells of its match's players.
    pub fn trait_names(&self) -> TraitNames<'_> {
        TraitNames {
            rating: self.rating_attribute(),
            block: self.attribute("block_attribute", "blocked"),
            avoid: self.attribute("avoid_attribute", "avoid"),
        }
    }

    /// `None` unless its parameters are a FlexMatch rule set.
    pub fn matchmaker_layout(&self) -> Option<v1::MatchmakerLayout> {
        matchmaker_layout(&self.params, self.auto_backfill.is_some())
    }

    /// The names of its matches' sides, in their order. Empty where teams are alike.
    pub fn sides(&self) -> Vec<&str> {
        side_names(&self.function, &self.params)
    }

    /// `None` for a queue without a rating model.
    pub fn rating_scheme(&self) -> Option<RatingScheme<'_>> {
        let rating = self.rating.as_ref()?;
        let with_ladder = rating.roles.iter().map(|role| (&**role, rating.ladder_for(Some(role))));
        let seated = self.params.get("roles").and_then(|roles| roles.as_object());
        let others = seated.into_iter().flat_map(|roles| roles.keys()).map(String::as_str);
        let others = others.chain(self.sides());
        let mut ranges = self.pools.iter().flat_map(|pool| &pool.ranges);
        Some(RatingScheme {
            is_filtered: ranges.any(|range| range.name == self.rating_attribute()),
            rating_attribute: self.rating_attribute(),
            rd_attribute: self.rd_attribute(),
            role_attribute: self.role_attribute(),
            ladder: &rating.ladder,
            role_ladders: with_ladder.collect(),
            other_roles: others.filter(|it| rating.roles.iter().all(|role| role != it)).collect(),
        })
    }

    fn attribute<'a>(&'a self, parameter: &str, default: &'a str) -> &'a str {
        self.params.get(parameter).and_then(|name| name.as_str()).unwrap_or(default)
    }

    /// Whether it names no allocator but these. `None` permits all.
    pub fn keeps_to(&self, permitted: Option<&BTreeSet<String>>) -> bool {
        permitted
            .zip(self.allocator.as_ref())
            .is_none_or(|(permitted, own)| permitted.contains(own))
    }

    pub fn segment_of(&self, ticket: &Ticket) -> Segment {
        Segment::of(ticket, self.rating_attribute(), self.band_width)
    }
}

/// Another function's parameter `sides` may mean anything.
fn side_names<'a>(function: &FunctionRef, params: &'a Params) -> Vec<&'a str> {
    let is_teams = matches!(function, FunctionRef::Named { name, .. } if name == "teams");
    let sides = params.get("sides").and_then(|sides| sides.as_array()).filter(|_| is_teams);
    sides.into_iter().flatten().filter_map(|side| side["name"].as_str()).collect()
}

/// Who polls a queue.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DirectorKind {
    Stock,
    Custom,
}

pub(crate) fn queue(
    name: &str,
    section: Section<'_>,
    allocators: &BTreeMap<String, AllocatorConfig>,
) -> Option<QueueConfig> {
    queue_with(name, section, |node| known(node, allocators))
}

/// `allocator` reads the name of one.
pub(crate) fn queue_with(
    name: &str,
    mut section: Section<'_>,
    allocator: impl Fn(&Node) -> Parsed<String>,
) -> Option<QueueConfig> {
    let given = section.to_json();
    let advice = format!("name a stock function ({}) or one of your own", STOCK.join(", "));
    let read = |node: &Node| Ok((FunctionRef::read(node)?, matches!(node.origin, Origin::Default)));
    let (function, is_stock) = section.required("function", &advice, read).unzip();
    // An Open Match ticket may name a queue that nobody configured by mere chance.
    let native_only = is_stock == Some(true) && section.is_empty();
    let directors = [("stock", DirectorKind::Stock), ("custom", DirectorKind::Custom)];
    let params_of_function = section.parameters().unwrap_or_default();
    let tick = section.get("tick", "1s", duration);
    let evaluator = section.get("evaluator", "score", FunctionRef::read);
    let evaluator_params = section.get("evaluator_params", "{}", params);
    let pools =
        pools(&mut section).unwrap_or_else(|| vec![Pool { native_only, ..Pool::of_queue(name) }]);
    let director = section.get("director", "stock", one_of(&directors));
    let allocator = section.get("allocator", "none", or_none(allocator));
    let ready_check = section.get("ready_check", "none", or_none(duration));
    let heartbeat_timeout = section.get("heartbeat_timeout", "none", or_none(duration));
    let auto_backfill = section.get("auto_backfill", "none", or_none(backfill_lifetime));
    let sides = function.as_ref().map(|it| side_names(it, &params_of_function)).unwrap_or_default();
    let mut rating = section.section("rating");
    let named_rating =
        rating.optional("attribute", |node| rule_set::named_rating(node, &params_of_function));
    let rating = history::rating(name, &sides, rating);
    let band_width = section.get("band_width", "200", whole(1..=1_000_000));
    let fall_back_after = section.get("fall_back_after", "none", or_none(whole(1..=1_000_000)));
    let mut shadow = section.section("shadow");
    let shadow = (shadow.optional("function", FunctionRef::read), shadow.parameters());
    let experiment =
        experiment(section.section("experiment"), function.as_ref(), &params_of_function, tick);
    let function = function?;
    let shadow = (shadow != (None, None)).then(|| ShadowConfig {
        function: shadow.0.unwrap_or_else(|| function.clone()),
        params: shadow.1.unwrap_or_else(|| params_of_function.clone()),
    });
    Some(QueueConfig {
        function,
        params: params_of_function,
        tick,
        evaluator,
        evaluator_params,
        pools,
        director,
        allocator,
        ready_check,
        heartbeat_timeout,
        auto_backfill,
        rating,
        named_rating,
        band_width,
        fall_back_after,
        shadow,
        experiment,
        given,
    })
}

fn backfill_lifetime(node: &Node) -> Parsed<Duration> {
    let lifetime = duration(node).ok().filter(|it| limits::BACKFILL_LIFETIMES.contains(it));
    lifetime.ok_or_else(|| expected(r#"how long places stay open, from "1s" to "1h""#, node))
}

pub(crate) fn known(node: &Node, allocators: &BTreeMap<String, AllocatorConfig>) -> Parsed<String> {
    let name = text(node)?;
    match nearest(&name, allocators.keys()) {
        _ if allocators.contains_key(&name) => Ok(name),
        Some(meant) => {
            Err(format!("there is no allocator {}; the nearest is {meant}", quote(&name)).into())
        }
        None => {
            Err(format!("there is no allocator {}; define it under [allocators]", quote(&name))
                .into())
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
            Err(format!("{} {problem}; numbers are filtered by ranges", quote(name)).into())
        }
    });
    filters.collect()
}
