use std::collections::{BTreeMap, HashMap};

use super::{
    Backfill, Error, NOW, Outcome, Ticket, create_time,
    rows::Row,
    wire::{self, Table},
};
use crate::{Extension, Input, MatchFunction, Output, Result, parameters};

const DEFAULT_POOL: &str = "all";

/// The input of one run of a match function. Tickets get their rows by waiting time, longest
/// first, and otherwise in the order in which they were added.
#[derive(Debug, Clone, Default)]
pub struct Round {
    name: String,
    tickets: Vec<Ticket>,
    backfills: Vec<Backfill>,
    extensions: BTreeMap<String, Extension>,
    unavailable_regions: Vec<String>,
    asked_about: Vec<String>,
    seed: u64,
}

impl Round {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn ticket(self, ticket: Ticket) -> Self {
        self.tickets([ticket])
    }

    pub fn tickets(mut self, tickets: impl IntoIterator<Item = Ticket>) -> Self {
        self.tickets.extend(tickets);
        self
    }

    pub fn backfill(mut self, backfill: Backfill) -> Self {
        self.backfills.push(backfill);
        self
    }

    /// The name of the queue or profile.
    pub fn name(mut self, name: &str) -> Self {
        self.name = name.into();
        self
    }

    pub fn profile_extension(mut self, name: &str, value: Extension) -> Self {
        self.extensions.insert(name.into(), value);
        self
    }

    pub fn unavailable_region(mut self, region: &str) -> Self {
        self.unavailable_regions.push(region.into());
        self
    }

    /// Asks the function what keeps this ticket waiting.
    pub fn ask_about(mut self, ticket_id: &str) -> Self {
        self.asked_about.push(ticket_id.into());
        self
    }

    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    pub fn run(&self, function: &impl MatchFunction) -> Result<Outcome, Error> {
        function.validate().map_err(Error::new)?;
        let (input, mut output) = (self.input(), Output::default());
        wire::LOG.take();
        function.run(&input, &mut output).map_err(Error::new)?;
        Outcome::read(&input.0, output).map_err(Error::new)
    }

    /// Runs the function with parameters as a queue would give them.
    pub fn run_json<F: MatchFunction>(&self, json: &str) -> Result<Outcome, Error> {
        self.run(&parameters::for_function::<F>(json).map_err(Error::new)?)
    }

    /// The round as a function sees it, to test a part of one.
    pub fn input(&self) -> Input {
        let mut round = self.clone();
        round.tickets.sort_by(|a, b| b.row.waited.total_cmp(&a.row.waited));
        round.backfills.sort_by(|a, b| b.row.waited.total_cmp(&a.row.waited));
        let parties: Vec<_> = round.tickets.iter().map(Ticket::player_rows).collect();
        Input(Source {
            party_offsets: wire::offsets(parties.iter().map(Vec::len)),
            players: parties.concat(),
            tickets: round.tickets.drain(..).map(|ticket| ticket.row).collect(),
            backfills: round.backfills.drain(..).map(|backfill| backfill.row).collect(),
            round,
        })
    }
}

/// Answers a function's calls as the host would.
pub(crate) struct Source {
    round: Round,
    pub(super) tickets: Vec<Row>,
    pub(super) players: Vec<Row>,
    pub(super) backfills: Vec<Row>,
    pub(super) party_offsets: Vec<u32>,
}

impl Source {
    fn rows(&self, table: Table) -> &[Row] {
        match table {
            Table::Tickets => &self.tickets,
            Table::Players => &self.players,
            Table::Backfills => &self.backfills,
        }
    }

    fn each<'a, T>(&'a self, table: Table, read: impl Fn(&'a Row) -> T) -> Vec<T> {
        self.rows(table).iter().map(read).collect()
    }

    pub(crate) fn name(&self) -> String {
        self.round.name.clone()
    }

    pub(crate) fn now(&self) -> i64 {
        NOW
    }

    pub(crate) fn seed(&self) -> u64 {
        self.round.seed
    }

    pub(crate) fn profile_extension(&self, name: &str) -> Option<wire::Extension> {
        self.round.extensions.get(name).cloned().map(Extension::into_wire)
    }

    pub(crate) fn pools(&self) -> Vec<wire::Pool> {
        fn pools_of(row: &Row) -> impl Iterator<Item = &str> {
            row.pools.iter().map(String::as_str).chain(row.pools.is_empty().then_some(DEFAULT_POOL))
        }
        let (mut names, _) =
            wire::encode(self.tickets.iter().chain(&self.backfills).flat_map(pools_of));
        if names.is_empty() {
            names.push(DEFAULT_POOL);
        }
        let pool = |name: &str| {
            let member = |row: &Row| pools_of(row).any(|pool| pool == name);
            let (tickets, backfills) = (find(&self.tickets, member), find(&self.backfills, member));
            wire::Pool { name: name.into(), tickets, backfills }
        };
        names.into_iter().map(pool).collect()
    }

    pub(crate) fn unavailable_regions(&self) -> Vec<String> {
        self.round.unavailable_regions.clone()
    }

    pub(crate) fn asked_about(&self) -> Vec<u32> {
        find(&self.tickets, |row| self.round.asked_about.contains(&row.id))
    }

    pub(crate) fn count(&self, table: Table) -> u32 {
        self.rows(table).len() as u32
    }

    pub(crate) fn ids(&self, table: Table) -> wire::Strings {
        wire::strings(&self.each(table, |row| row.id.as_str()))
    }

    pub(crate) fn create_times(&self, table: Table) -> Vec<i64> {
        self.each(table, |row| create_time(row.waited))
    }

    pub(crate) fn numbers(&self, table: Table, name: &str) -> wire::NumberColumn {
        wire::numbers(self.each(table, |row| row.numbers.get(name).copied()))
    }

    pub(crate) fn texts(&self, table: Table, name: &str) -> wire::TextColumn {
        wire::texts(self.each(table, |row| row.texts.get(name).map(String::as_str)))
    }

    pub(crate) fn text_lists(&self, table: Table, name: &str) -> wire::TextListColumn {
        wire::text_lists(self.each(table, |row| row.text_lists.get(name).map(borrowed)))
    }

    pub(crate) fn number_maps(&self, table: Table, name: &str) -> wire::NumberMapColumn {
        wire::number_maps(self.each(table, |row| {
            Some(row.number_maps.get(name)?.iter().map(|(key, value)| (&**key, *value)).collect())
        }))
    }

    pub(crate) fn has_tag(&self, table: Table, tag: &str) -> Vec<u8> {
        self.each(table, |row| row.tags.contains(tag).into())
    }

    pub(crate) fn tags(&self, table: Table) -> wire::TextListColumn {
        wire::text_lists(self.each(table, |row| Some(borrowed(&row.tags))))
    }

    pub(crate) fn party_offsets(&self) -> Vec<u32> {
        self.party_offsets.clone()
    }

    pub(crate) fn pings(&self) -> wire::NumberMapColumn {
        wire::number_maps(self.each(Table::Players, |row| {
            let pings = row.pings.iter().map(|(region, sample)| (&**region, sample.rtt_ms));
            (!row.pings.is_empty()).then(|| pings.collect())
        }))
    }

    pub(crate) fn ping_quality(&self) -> wire::PingQuality {
        let samples = self.players.iter().flat_map(|row| row.pings.values());
        let (age_seconds, estimated) =
            samples.map(|sample| (sample.age_seconds, u8::from(sample.estimated))).unzip();
        wire::PingQuality { age_seconds, estimated }
    }

    pub(crate) fn recent_opponents(&self) -> wire::RowLists {
        let rows: HashMap<_, _> = self.players.iter().map(|row| &row.id).zip(0..).collect();
        let lists: Vec<Vec<u32>> = self.each(Table::Players, |row| {
            row.recent_opponents.iter().filter_map(|id| rows.get(id).copied()).collect()
        });
        wire::RowLists { offsets: wire::offsets(lists.iter().map(Vec::len)), rows: lists.concat() }
    }

    pub(crate) fn entry(&self, table: Table, row: u32) -> wire::Entry {
        let row = &self.rows(table)[row as usize];
        let extensions = row.extensions.clone().into_iter();
        wire::Entry {
            id: row.id.clone(),
            create_time: create_time(row.waited),
            attributes: row.attributes(),
            tags: row.tags.iter().cloned().collect(),
            extensions: extensions.map(|(name, value)| (name, value.into_wire())).collect(),
            persistent_fields: Vec::new(),
        }
    }

    pub(crate) fn extension(&self, table: Table, row: u32, name: &str) -> Option<wire::Extension> {
        self.rows(table)[row as usize].extensions.get(name).cloned().map(Extension::into_wire)
    }
}

fn find(rows: &[Row], wanted: impl Fn(&Row) -> bool) -> Vec<u32> {
    (0..).zip(rows).filter_map(|(number, row)| wanted(row).then_some(number)).collect()
}

fn borrowed<'a>(texts: impl IntoIterator<Item = &'a String>) -> Vec<&'a str> {
    texts.into_iter().map(String::as_str).collect()
}
