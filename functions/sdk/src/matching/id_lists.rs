//! Lists of player ids, such as those whom a player blocks or has lately played.

use std::collections::HashMap;

use super::{
    attributes::is_given,
    lists::{Lists, sort_key},
};
use crate::{Input, Numbers, Parties, Seated, Strings, Table, TextLists, Texts};

/// Holds only the ids of players in this run.
pub struct IdLists {
    /// For each ticket, the sorted codes of the ids that it lists.
    listed: Lists<usize>,
    /// For each ticket, the codes of its players' ids.
    members: Lists<usize>,
}

/// One table's attribute, which is a list of ids or a single one, as a text or a number.
struct Column {
    lists: TextLists,
    texts: Texts,
    numbers: Numbers,
}

/// The players of a running match or team, and the ids that they list.
#[derive(Default)]
pub(super) struct Playing<'a> {
    pub players: Vec<&'a str>,
    pub listed: Vec<&'a str>,
}

/// The seated players of all backfills, and the ids that each lists in one attribute.
pub(super) struct SeatedLists<'a> {
    pub seated: Seated<'a>,
    ids: Strings,
    lists: TextLists,
    texts: Texts,
    /// An id that was given as a number.
    digits: Vec<Option<String>>,
}

impl<'a> SeatedLists<'a> {
    pub(super) fn read(input: &'a Input, name: &str) -> Self {
        let seated = input.seated();
        let numbers = seated.numbers(name);
        Self {
            ids: seated.ids(),
            lists: seated.text_lists(name),
            texts: seated.texts(name),
            digits: (0..seated.len()).map(|row| Some(numbers.get(row)?.to_string())).collect(),
            seated,
        }
    }

    pub(super) fn add_to<'s>(&'s self, playing: &mut Playing<'s>, row: usize) {
        playing.players.push(&self.ids[row]);
        let single = self.texts.get(row).or(self.digits[row].as_deref());
        playing.listed.extend(self.lists.get(row).chain(single));
    }
}

impl Column {
    fn read(table: Table, name: &str) -> Self {
        Self {
            lists: table.text_lists(name),
            texts: table.texts(name),
            numbers: table.numbers(name),
        }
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
        Self::with_playing(input, parties, name, &[])
    }

    /// As [`IdLists::read`], with a row for each backfill after those of the tickets.
    pub(super) fn read_blocks(input: &Input, parties: &Parties, name: &str) -> Option<Self> {
        let (tags, lists) = (input.backfills().tags(), SeatedLists::read(input, name));
        let running = |row: usize| {
            let (seated, mut playing) = (lists.seated.of(row), Playing::default());
            if seated.is_empty() {
                let ids = |prefix| tags.get(row).filter_map(move |tag| tag.strip_prefix(prefix));
                playing.players.extend(ids("player."));
                playing.listed.extend(ids("blocks."));
            }
            seated.for_each(|player| lists.add_to(&mut playing, player));
            playing
        };
        let running = Vec::from_iter((0..input.backfills().len()).map(running));
        Self::with_playing(input, parties, name, &running)
    }

    /// With a row for each of `running` after those of the tickets.
    pub(super) fn with_playing(
        input: &Input,
        parties: &Parties,
        name: &str,
        running: &[Playing],
    ) -> Option<Self> {
        let only_waiting = running.iter().all(|one| one.listed.is_empty());
        if only_waiting && !is_given(input, name) {
            return None;
        }
        let (own, shared) =
            (Column::read(input.players(), name), Column::read(input.tickets(), name));
        let any_numbers = own.numbers.any() || shared.numbers.any();
        if !any_numbers && only_waiting {
            own.ids().chain(shared.ids()).next()?;
        }
        let waiting: Strings = input.players().ids();
        let playing = running.iter().flat_map(|one| one.players.iter().copied());
        let ids = Vec::from_iter(waiting.iter().chain(playing));
        let mut code_of = HashMap::with_capacity(ids.len());
        let player_codes: Vec<usize> =
            ids.iter().enumerate().map(|(row, &id)| *code_of.entry(id).or_insert(row)).collect();
        let resolve = |column: &Column| -> Vec<Option<usize>> {
            column.ids().map(|id| code_of.get(id).copied()).collect()
        };
        let (own_codes, shared_codes) = (resolve(&own), resolve(&shared));

        // An id of digits gets a second code, for its number. Long ids lose digits as numbers, so
        // they are compared with the same digits lost.
        let mut code_of_number = HashMap::new();
        let mut number_codes = vec![None; ids.len()];
        for (row, id) in ids.iter().enumerate().take_while(|_| any_numbers) {
            let key = id.parse::<i128>().ok().map(|number| sort_key(number as f64));
            number_codes[row] =
                key.map(|key| *code_of_number.entry(key).or_insert(ids.len() + row));
        }
        let by_number =
            |column: &Column, row| code_of_number.get(&sort_key(column.numbers.get(row)?)).copied();

        let tickets = input.tickets().len();
        let (mut listed, mut members) =
            (Lists::with_capacity(tickets), Lists::with_capacity(tickets));
        // Growing by doubling could take three times the memory that long lists need.
        let present = |column: &Column, codes: &[Option<usize>], rows| {
            (0..rows).flat_map(|row| column.places(row)).filter(|&at| codes[at].is_some()).count()
        };
        listed.reserve(
            present(&own, &own_codes, waiting.len()) + present(&shared, &shared_codes, tickets),
        );
        for ticket in 0..tickets {
            let players = parties.players(ticket);
            let by_players = players.clone().flat_map(|player| own.places(player));
            let by_ticket = shared.places(ticket).filter_map(|at| shared_codes[at]);
            by_players.filter_map(|at| own_codes[at]).chain(by_ticket).for_each(|c| listed.push(c));
            if any_numbers {
                let by_players = players.clone().filter_map(|player| by_number(&own, player));
                by_players.chain(by_number(&shared, ticket)).for_each(|code| listed.push(code));
                number_codes[players.clone()].iter().flatten().for_each(|&code| members.push(code));
            }
            listed.end_row();
            listed.row_mut(ticket).sort_unstable();
            members.push_row(player_codes[players].iter().copied());
        }
        let mut rows = waiting.len()..ids.len();
        for (row, one) in (tickets..).zip(running) {
            listed.push_row(one.listed.iter().filter_map(|id| code_of.get(id).copied()));
            listed.row_mut(row).sort_unstable();
            let codes = |row: usize| [player_codes[row]].into_iter().chain(number_codes[row]);
            members.push_row(rows.by_ref().take(one.players.len()).flat_map(codes));
        }
        Some(Self { listed, members })
    }

    /// Whether a ticket lists anyone of this run.
    pub(super) fn lists_anyone(&self, ticket: usize) -> bool {
        !self.listed[ticket].is_empty()
    }

    /// Whether either ticket lists a player of the other.
    pub fn between(&self, a: usize, b: usize) -> bool {
        let lists = |by: &[usize], other: usize| {
            !by.is_empty() && self.members[other].iter().any(|id| by.binary_search(id).is_ok())
        };
        lists(&self.listed[a], b) || lists(&self.listed[b], a)
    }
}
