//! Block lists. A block by either side keeps two tickets out of one match.

use std::collections::HashMap;

use super::lists::Lists;
use crate::{Input, Parties, Strings, TextLists};

/// Holds only the blocks that name someone in this run.
pub(super) struct Blocks {
    /// For each ticket, the sorted codes of the ids that it blocks.
    blocked: Lists<usize>,
    /// For each ticket, the codes of its players' ids.
    members: Lists<usize>,
}

impl Blocks {
    /// `None` when no ticket has a list.
    pub(super) fn read(input: &Input, parties: &Parties, name: &str) -> Option<Self> {
        let (own, shared) = (input.players().text_lists(name), input.tickets().text_lists(name));
        if own.dictionary().is_empty() && shared.dictionary().is_empty() {
            return None;
        }
        let ids: Strings = input.players().ids();
        let mut code_of = HashMap::with_capacity(ids.len());
        let player_codes: Vec<usize> =
            ids.iter().enumerate().map(|(row, id)| *code_of.entry(id).or_insert(row)).collect();
        let resolve = |lists: &TextLists| -> Vec<Option<usize>> {
            lists.dictionary().iter().map(|id| code_of.get(id).copied()).collect()
        };
        let (own_codes, shared_codes) = (resolve(&own), resolve(&shared));

        let tickets = input.tickets().len();
        let (mut blocked, mut members) =
            (Lists::with_capacity(tickets), Lists::with_capacity(tickets));
        // Growing by doubling could take three times the memory that long lists need.
        let present = |lists: &TextLists, codes: &[Option<usize>], rows| {
            (0..rows).flat_map(|row| lists.codes(row)).filter(|&at| codes[at].is_some()).count()
        };
        blocked.reserve(
            present(&own, &own_codes, ids.len()) + present(&shared, &shared_codes, tickets),
        );
        for ticket in 0..tickets {
            let players = parties.players(ticket);
            let by_players = players.clone().flat_map(|player| own.codes(player));
            let by_ticket = shared.codes(ticket).filter_map(|at| shared_codes[at]);
            blocked.push_row(by_players.filter_map(|at| own_codes[at]).chain(by_ticket));
            blocked.row_mut(ticket).sort_unstable();
            members.push_row(player_codes[players].iter().copied());
        }
        Some(Self { blocked, members })
    }

    pub(super) fn between(&self, a: usize, b: usize) -> bool {
        let blocks = |by: &[usize], other: usize| {
            !by.is_empty() && self.members[other].iter().any(|id| by.binary_search(id).is_ok())
        };
        blocks(&self.blocked[a], b) || blocks(&self.blocked[b], a)
    }
}
