use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
    time::Duration,
};

use bytes::Bytes;
use matchwright_model::{Backfill, NumberRange, Pool, Text, Ticket, Time};
use matchwright_proto::openmatch::{self, double_range_filter::Exclude};
use prost_types::Any;

use crate::limits::weight;

/// All that a run of a match function depends on. A *row* is a place in `tickets` or `backfills`.
#[derive(Debug, Clone, Default)]
pub struct Input {
    /// Oldest first, each once.
    pub tickets: Vec<Arc<Ticket>>,
    /// Oldest first, each once.
    pub backfills: Vec<Arc<Backfill>>,
    pub pools: Vec<PoolRows>,
    /// Of the queue or the Open Match profile.
    pub name: String,
    pub profile_extensions: BTreeMap<String, Any>,
    /// A JSON object, or empty for none.
    pub parameters: String,
    pub now: Time,
    pub seed: u64,
    pub unavailable_regions: Vec<String>,
    /// Player ids, latest first, by player id.
    pub recent_opponents: HashMap<Text, Vec<Text>>,
    /// How old each ticket's pings are, by row. Rows past its end have fresh ones.
    pub ping_ages: Vec<Duration>,
    /// The regions whose ping is a guess, by player id.
    pub estimated_pings: HashMap<Text, Vec<Text>>,
    /// The rows of the tickets that the function should report on.
    pub asked_about: Vec<usize>,
    /// What the function's last run left for this one.
    pub memory: Bytes,
}

/// The rows that pass one pool's filters, in rising order.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct PoolRows {
    pub name: String,
    pub tickets: Vec<usize>,
    pub backfills: Vec<usize>,
    /// Only for the function to read. The message's own name is left empty.
    pub filters: Option<openmatch::Pool>,
}

impl PoolRows {
    /// With no rows yet.
    pub fn of(pool: &Pool) -> Self {
        let range = |it: &NumberRange| openmatch::DoubleRangeFilter {
            double_arg: it.name.to_string(),
            min: it.min,
            max: it.max,
            exclude: i32::from(match (it.exclude_min, it.exclude_max) {
                (false, false) => Exclude::None,
                (true, false) => Exclude::Min,
                (false, true) => Exclude::Max,
                (true, true) => Exclude::Both,
            }),
        };
        let equals = |(name, value): &(Text, Text)| openmatch::StringEqualsFilter {
            string_arg: name.to_string(),
            value: value.to_string(),
        };
        let tag = |tag: &Text| openmatch::TagPresentFilter { tag: tag.to_string() };
        let filters = openmatch::Pool {
            name: String::new(),
            double_range_filters: pool.ranges.iter().map(range).collect(),
            string_equals_filters: pool.equals.iter().map(equals).collect(),
            tag_present_filters: pool.tags.iter().map(tag).collect(),
            created_before: pool.created_before.map(Into::into),
            created_after: pool.created_after.map(Into::into),
        };
        Self { name: pool.name.clone(), filters: Some(filters), ..Self::default() }
    }
}

impl Input {
    /// Of all its tickets and backfills. A backfill's bulk is its tags and its players.
    pub fn weight(&self) -> usize {
        let tickets = self.tickets.iter().map(|ticket| ticket.body().len());
        tickets.chain(self.backfills.iter().map(|backfill| backfill.bulk())).map(weight).sum()
    }

    /// Replaces the pools with one that holds every ticket and backfill.
    pub fn in_one_pool(self, name: &str) -> Self {
        let (tickets, backfills) = (0..self.tickets.len(), 0..self.backfills.len());
        let pool = PoolRows {
            name: name.into(),
            tickets: tickets.collect(),
            backfills: backfills.collect(),
            filters: None,
        };
        Self { pools: vec![pool], ..self }
    }
}
