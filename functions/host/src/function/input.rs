use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
    time::Duration,
};

use bytes::Bytes;
use matchwright_model::{Backfill, Text, Ticket, Time};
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
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct PoolRows {
    pub name: String,
    pub tickets: Vec<usize>,
    pub backfills: Vec<usize>,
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
        };
        Self { pools: vec![pool], ..self }
    }
}
