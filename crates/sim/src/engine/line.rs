//! The searching tickets, in their order of arrival.
//!
//! A server keeps them in its store and index, which would take most of a run's time here. Nothing
//! races or crashes in a run, so they would have nothing to decide.

use std::{collections::BTreeMap, sync::Arc};

use matchwright_host::{Input, PoolRows};
use matchwright_model::{Pool, Ticket};

pub(super) struct Line {
    pools: Vec<Pool>,
    /// By place in the order of arrival, each with the pools that select it.
    searching: BTreeMap<u64, (Arc<Ticket>, Vec<usize>)>,
}

impl Line {
    pub(super) fn new(pools: Vec<Pool>) -> Self {
        Self { pools, searching: BTreeMap::new() }
    }

    /// Says whether any pool selects it. A ticket that is released takes its old place.
    pub(super) fn add(&mut self, place: u64, ticket: Arc<Ticket>) -> bool {
        let selects = |&pool: &usize| self.pools[pool].selects(&ticket.fields);
        let pools = Vec::from_iter((0..self.pools.len()).filter(selects));
        let is_selected = !pools.is_empty();
        if is_selected {
            self.searching.insert(place, (ticket, pools));
        }
        is_selected
    }

    pub(super) fn remove(&mut self, place: u64) {
        self.searching.remove(&place);
    }

    /// An input with its tickets and pools.
    pub(super) fn select(&self) -> Input {
        let mut pools = Vec::from_iter(self.pools.iter().map(PoolRows::of));
        let tickets = self.searching.values().enumerate().map(|(row, (ticket, selected_by))| {
            selected_by.iter().for_each(|&pool| pools[pool].tickets.push(row));
            ticket.clone()
        });
        Input { tickets: tickets.collect(), pools, ..Input::default() }
    }
}
