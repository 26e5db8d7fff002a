//! Answers a function's questions about its input.

use std::{cell::OnceCell, collections::BTreeMap, sync::Arc};

use matchwright_model::{Attributes, Backfill, Fields, Player, Ticket, Value};
use prost_types::Any;

use super::{
    Input,
    survey::{BATCH, Survey, ValueKind},
};
use crate::{
    RunError,
    bindings::wire::{self, Table},
    calls::BYTE_FUEL,
    columns::{Ragged, Texts, narrow},
    error::mistake,
};

/// Hashing a player's id.
const LOOKUP_FUEL: u64 = 100;

/// Looking at one row for an attribute.
const ROW_FUEL: u64 = 16;

pub(super) struct Reader {
    pub(super) input: Arc<Input>,
    survey: OnceCell<Survey>,
    pub(super) memory_limit: usize,
}

/// A row of any table.
#[derive(Clone, Copy)]
pub(super) enum Row<'a> {
    Ticket(&'a Ticket),
    Player(&'a Ticket, &'a Player),
    Backfill(&'a Backfill),
}

impl<'a> Row<'a> {
    fn id(self) -> &'a str {
        match self {
            Self::Ticket(ticket) => &ticket.id,
            Self::Player(_, player) => &player.id,
            Self::Backfill(backfill) => &backfill.id,
        }
    }

    pub(super) fn fields(self) -> &'a Fields {
        match self {
            Self::Ticket(ticket) | Self::Player(ticket, _) => &ticket.fields,
            Self::Backfill(backfill) => &backfill.fields,
        }
    }

    fn attribute<T>(self, find: impl Fn(&'a Attributes) -> Option<T>) -> Option<T> {
        match self {
            Self::Ticket(ticket) => ticket.attribute(find),
            Self::Player(ticket, player) => find(ticket.attributes_of(player)),
            Self::Backfill(backfill) => find(&backfill.fields.attributes),
        }
    }

    /// Its extensions and persistent fields. A ticket's must be decoded first, which costs fuel.
    fn payloads(self, surcharge: &mut u64) -> [BTreeMap<String, Any>; 2] {
        let payloads = match self {
            Self::Ticket(ticket) | Self::Player(ticket, _) => {
                *surcharge += BYTE_FUEL * 4 * ticket.body().len() as u64;
                let message = ticket.to_open_match();
                [message.extensions, message.persistent_field]
            }
            Self::Backfill(backfill) => {
                let message = backfill.open_match();
                [message.extensions.clone(), message.persistent_field.clone()]
            }
        };
        let bytes = payloads.iter().flatten().map(|(name, any)| name.len() + any.value.len());
        *surcharge += BYTE_FUEL * bytes.sum::<usize>() as u64;
        payloads
    }
}

impl Reader {
    pub(super) fn new(input: Arc<Input>, memory_limit: usize) -> Self {
        Self { input, survey: OnceCell::new(), memory_limit }
    }

    fn survey(&self) -> &Survey {
        self.survey.get_or_init(|| Survey::of(&self.input))
    }

    pub(super) fn party_offsets(&self) -> &[u32] {
        &self.survey().party_offsets
    }

    pub(super) fn count(&self, table: Table) -> usize {
        match table {
            Table::Tickets => self.input.tickets.len(),
            Table::Players => self.party_offsets()[self.input.tickets.len()] as usize,
            Table::Backfills => self.input.backfills.len(),
        }
    }

    /// Checks a row number that came from the module.
    pub(super) fn check(&self, table: Table, row: u32) -> Result<usize, RunError> {
        let count = self.count(table);
        if row as usize >= count {
            let kind = match table {
                Table::Tickets => "ticket",
                Table::Players => "player",
                Table::Backfills => "backfill",
            };
            mistake!("there is no {kind} in row {row}: this run has {count}, counted from 0");
        }
        Ok(row as usize)
    }

    /// A player's ticket row, and their place in its party.
    pub(super) fn locate(&self, player: u32) -> Result<(usize, usize), RunError> {
        self.check(Table::Players, player)?;
        let offsets = self.party_offsets();
        let ticket = offsets.partition_point(|&first| first <= player) - 1;
        Ok((ticket, (player - offsets[ticket]) as usize))
    }

    fn row(&self, table: Table, row: u32) -> Result<Row<'_>, RunError> {
        let Input { tickets, backfills, .. } = &*self.input;
        Ok(match table {
            Table::Tickets => Row::Ticket(&tickets[self.check(table, row)?]),
            Table::Backfills => Row::Backfill(&backfills[self.check(table, row)?]),
            Table::Players => {
                let (ticket, place) = self.locate(row)?;
                Row::Player(&tickets[ticket], &tickets[ticket].players()[place])
            }
        })
    }

    fn players(&self) -> impl Iterator<Item = (usize, &Ticket, &Player)> {
        let tickets = self.input.tickets.iter().enumerate();
        tickets.flat_map(|(row, ticket)| ticket.players().iter().map(move |p| (row, &**ticket, p)))
    }

    /// Pushes each row of a table into a column.
    fn fill<'a, C>(&'a self, table: Table, mut column: C, push: impl Fn(&mut C, Row<'a>)) -> C {
        let mut push = |row| push(&mut column, row);
        match table {
            Table::Tickets => self.input.tickets.iter().for_each(|one| push(Row::Ticket(one))),
            Table::Players => self.players().for_each(|(_, of, one)| push(Row::Player(of, one))),
            Table::Backfills => {
                self.input.backfills.iter().for_each(|one| push(Row::Backfill(one)))
            }
        }
        column
    }

    pub(super) fn each<T>(&self, table: Table, read: impl Fn(Row<'_>) -> T) -> Vec<T> {
        self.fill(table, Vec::with_capacity(self.count(table)), |all, row| all.push(read(row)))
    }

    pub(super) fn pools(&self) -> Vec<wire::Pool> {
        let pools = self.input.pools.iter().map(|pool| wire::Pool {
            name: pool.name.clone(),
            tickets: narrow(&pool.tickets),
            backfills: narrow(&pool.backfills),
        });
        pools.collect()
    }

    pub(super) fn ids(&self, table: Table) -> wire::Strings {
        self.fill(table, wire::Strings::new(), |ids, row| ids.push(row.id()))
    }

    pub(super) fn create_times(&self, table: Table) -> Vec<i64> {
        match table {
            Table::Tickets => self.survey().create_times.clone(),
            _ => self.each(table, |row| row.fields().create_time.micros()),
        }
    }

    fn lacks(&self, table: Table, kind: ValueKind, name: &str) -> bool {
        !self.survey().may_have(table, kind, name)
    }

    pub(super) fn has_attribute(&self, table: Table, name: &str, surcharge: &mut u64) -> bool {
        if !self.survey().may_have_any(table, name) {
            return false;
        }
        let has = |row: Row<'_>| {
            *surcharge += ROW_FUEL;
            row.attribute(|all| all.has(name).then_some(())).is_some()
        };
        let Input { tickets, backfills, .. } = &*self.input;
        match table {
            Table::Tickets => tickets.iter().map(|one| Row::Ticket(one)).any(has),
            Table::Players => self.players().map(|(_, of, one)| Row::Player(of, one)).any(has),
            Table::Backfills => backfills.iter().map(|one| Row::Backfill(one)).any(has),
        }
    }

    pub(super) fn numbers(&self, table: Table, name: &str) -> wire::NumberColumn {
        let rows = self.count(table);
        if self.lacks(table, ValueKind::Number, name) {
            return wire::NumberColumn { values: vec![0.0; rows], present: vec![0; rows] };
        }
        let column = wire::NumberColumn::with_capacity(rows);
        self.fill(table, column, |column, row| column.push(row.attribute(|a| a.number(name))))
    }

    pub(super) fn texts(&self, table: Table, name: &str) -> wire::TextColumn {
        let mut column = Texts::with_capacity(self.count(table));
        if self.lacks(table, ValueKind::Text, name) {
            column.push_absent(self.count(table));
            return column.finish();
        }
        self.fill(table, column, |column, row| column.push(row.attribute(|a| a.text(name))))
            .finish()
    }

    fn ragged(&self, table: Table) -> Ragged<'_> {
        Ragged::new(self.count(table), self.memory_limit)
    }

    pub(super) fn text_lists(&self, table: Table, name: &str) -> Ragged<'_> {
        if self.lacks(table, ValueKind::TextList, name) {
            return self.ragged(table).with_absent(self.count(table));
        }
        self.fill(table, self.ragged(table), |column, row| {
            column.push_list(row.attribute(|a| a.text_list(name)))
        })
    }

    pub(super) fn number_maps(&self, table: Table, name: &str) -> Ragged<'_> {
        if self.lacks(table, ValueKind::NumberMap, name) {
            return self.ragged(table).with_absent(self.count(table));
        }
        self.fill(table, self.ragged(table), |column, row| {
            column.push_map(row.attribute(|a| a.number_map(name)))
        })
    }

    pub(super) fn tags(&self, table: Table) -> Ragged<'_> {
        self.fill(table, self.ragged(table), |column, row| {
            column.push_list(Some(&row.fields().tags))
        })
    }

    fn ping_total(&self) -> Result<usize, RunError> {
        let total: usize = self.survey().ping_counts.iter().map(|&count| count as usize).sum();
        let fits = total <= self.memory_limit / size_of::<f64>();
        fits.then_some(total).ok_or(RunError::Memory { limit: self.memory_limit })
    }

    pub(super) fn pings(&self) -> Result<wire::NumberMapColumn, RunError> {
        let mut column = self.ragged(Table::Players);
        column.reserve_entries(self.ping_total()?);
        let mut batch = Vec::new();
        for tickets in self.input.tickets.chunks(BATCH) {
            batch.clear();
            for ticket in tickets {
                batch.extend(ticket.players().iter().map(|player| ticket.rtt_ms_of(player)));
            }
            column.push_maps(&batch);
        }
        column.into_maps()
    }

    pub(super) fn ping_quality(&self) -> Result<wire::PingQuality, RunError> {
        let (Input { ping_ages, estimated_pings, .. }, total) = (&*self.input, self.ping_total()?);
        let (mut age_seconds, mut estimated) =
            (Vec::with_capacity(total), Vec::with_capacity(total));
        for (&count, age) in self.survey().ping_counts.iter().zip(ping_ages) {
            age_seconds.resize(age_seconds.len() + count as usize, age.as_secs_f64());
        }
        age_seconds.resize(total, 0.0);
        if !estimated_pings.is_empty() {
            for (_, ticket, player) in self.players() {
                let guessed = estimated_pings.get(&player.id).map_or(&[][..], Vec::as_slice);
                let pings = ticket.rtt_ms_of(player).iter();
                estimated.extend(pings.map(|ping| u8::from(guessed.contains(&ping.0))));
            }
        }
        estimated.resize(total, 0);
        Ok(wire::PingQuality { age_seconds, estimated })
    }

    pub(super) fn recent_opponents(&self, surcharge: &mut u64) -> wire::RowLists {
        let known = &self.input.recent_opponents;
        if known.is_empty() {
            let offsets = vec![0; self.count(Table::Players) + 1];
            return wire::RowLists { offsets, rows: Vec::new() };
        }
        let rows: foldhash::HashMap<_, _> = self.players().map(|(.., p)| &p.id).zip(0..).collect();
        let mut lists = wire::RowLists { offsets: vec![0], rows: Vec::new() };
        for (.., player) in self.players() {
            let opponents = known.get(&player.id).map_or(&[][..], Vec::as_slice);
            *surcharge += LOOKUP_FUEL * (2 + opponents.len() as u64);
            lists.rows.extend(opponents.iter().filter_map(|id| rows.get(id)));
            lists.offsets.push(lists.rows.len() as u32);
        }
        lists
    }

    pub(super) fn entry(
        &self,
        table: Table,
        row: u32,
        surcharge: &mut u64,
    ) -> Result<wire::Entry, RunError> {
        let row = self.row(table, row)?;
        let mut attributes: Vec<_> = match row {
            Row::Ticket(ticket) => ticket.attributes().collect(),
            Row::Player(ticket, player) => ticket.attributes_of(player).iter().collect(),
            Row::Backfill(backfill) => backfill.fields.attributes.iter().collect(),
        };
        attributes.sort_by_key(|&(name, _)| name);
        let [extensions, persistent_fields] = row.payloads(surcharge).map(|payloads| {
            let mut sorted: Vec<_> =
                payloads.iter().map(|(n, any)| (n.clone(), any.into())).collect();
            sorted.sort_by(|a, b| a.0.cmp(&b.0));
            sorted
        });
        Ok(wire::Entry {
            id: row.id().into(),
            create_time: row.fields().create_time.micros(),
            attributes: attributes.into_iter().map(|(n, v)| (n.into(), attribute(v))).collect(),
            tags: row.fields().tags.iter().map(ToString::to_string).collect(),
            extensions,
            persistent_fields,
        })
    }

    pub(super) fn extension(
        &self,
        (table, row): (Table, u32),
        name: &str,
        surcharge: &mut u64,
    ) -> Result<Option<wire::Extension>, RunError> {
        let [extensions, _] = self.row(table, row)?.payloads(surcharge);
        Ok(extensions.get(name).map(Into::into))
    }
}

fn attribute(value: &Value) -> wire::Attribute {
    match value {
        Value::Number(number) => wire::Attribute::Number(*number),
        Value::Text(text) => wire::Attribute::Text(text.to_string()),
        Value::TextList(list) => {
            wire::Attribute::TextList(list.iter().map(ToString::to_string).collect())
        }
        Value::NumberMap(map) => {
            wire::Attribute::NumberMap(map.iter().map(|(key, n)| (key.to_string(), *n)).collect())
        }
    }
}
