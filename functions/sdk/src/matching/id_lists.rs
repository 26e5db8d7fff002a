//! Lists of player ids, such as those whom a player blocks or has lately played.

use std::collections::HashMap;

use super::lists::Lists;
use crate::{Input, Parties, Strings, Table, TextLists, Texts};

/// Holds only the ids of players in this run.
pub struct IdLists {
    /// For each ticket, the sorted codes of the ids that it lists.
    listed: Lists<usize>,
    /// For each ticket, the codes of its players' ids.
    members: Lists<usize>,
}

/// One table's attribute, which is a list of ids or a single one.
struct Column {
    lists: TextLists,
    texts: Texts,
}

impl Column {
    fn read(table: Table, name: &str) -> Self {
        Self { lists: table.text_lists(name), texts: table.texts(name) }
    }

    fn ids(&self) -> impl Iterator<Item = &str> {
        self.lists.dictionary().iter().chain(self.texts.dictionary().iter())
    }

    /// The places of a row's ids among `ids`.
    fn places(&self, row: usize) -> impl Iterator<Item = usize> {
        let single = self.texts.code(row).map(|code| self.lists.dictionary().len() + code);
        self.lists.codes(row).chain(single)
    }
}

impl IdLists {
    /// `None` when no ticket lists anyone.
    pub fn read(input: &Input, parties: &Parties, name: &str) -> Option<Self> {
        let (own, shared) =
            (Column::read(input.players(), name), Column::read(input.tickets(), name));
        own.ids().chain(shared.ids()).next()?;
        let ids: Strings = input.players().ids();
        let mut code_of = HashMap::with_capacity(ids.len());
        let player_codes: Vec<usize> =
            ids.iter().enumerate().map(|(row, id)| *code_of.entry(id).or_insert(row)).collect();
        let resolve = |column: &Column| -> Vec<Option<usize>> {
            column.ids().map(|id| code_of.get(id).copied()).collect()
        };
        let (own_codes, shared_codes) = (resolve(&own), resolve(&shared));

        let tickets = input.tickets().len();
        let (mut listed, mut members) =
            (Lists::with_capacity(tickets), Lists::with_capacity(tickets));
        // Growing by doubling could take three times the memory that long lists need.
        let present = |column: &Column, codes: &[Option<usize>], rows| {
            (0..rows).flat_map(|row| column.places(row)).filter(|&at| codes[at].is_some()).count()
        };
        listed.reserve(
            present(&own, &own_codes, ids.len()) + present(&shared, &shared_codes, tickets),
        );
        for ticket in 0..tickets {
            let players = parties.players(ticket);
            let by_players = players.clone().flat_map(|player| own.places(player));
            let by_ticket = shared.places(ticket).filter_map(|at| shared_codes[at]);
            by_players.filter_map(|at| own_codes[at]).chain(by_ticket).for_each(|c| listed.push(c));
            listed.end_row();
            listed.row_mut(ticket).sort_unstable();
            members.push_row(player_codes[players].iter().copied());
        }
        Some(Self { listed, members })
    }

    /// Whether either ticket lists a player of the other.
    pub fn between(&self, a: usize, b: usize) -> bool {
        let lists = |by: &[usize], other: usize| {
            !by.is_empty() && self.members[other].iter().any(|id| by.binary_search(id).is_ok())
        };
        lists(&self.listed[a], b) || lists(&self.listed[b], a)
    }
}
