use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::wire::native::{self as wire, Attribute, Extension, NOW, Table, create_time};

const DEFAULT_POOL: &str = "all";

/// What tickets, players and backfills have in common.
#[derive(Debug, Clone, Default)]
pub(crate) struct Row {
    pub(crate) id: String,
    pub(crate) waited: f64,
    pub(crate) numbers: BTreeMap<String, f64>,
    pub(crate) texts: BTreeMap<String, String>,
    pub(crate) text_lists: BTreeMap<String, Vec<String>>,
    pub(crate) number_maps: BTreeMap<String, BTreeMap<String, f64>>,
    pub(crate) tags: BTreeSet<String>,
    pub(crate) extensions: BTreeMap<String, Extension>,
    pub(crate) pools: Vec<String>,
    pub(crate) pings: BTreeMap<String, Sample>,
    pub(crate) recent_opponents: Vec<String>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Sample {
    pub(crate) rtt_ms: f64,
    pub(crate) age_seconds: f64,
    pub(crate) estimated: bool,
}

impl Row {
    pub(crate) fn attributes(&self) -> Vec<(String, Attribute)> {
        let numbers = self.numbers.clone().into_iter().map(|(n, v)| (n, Attribute::Number(v)));
        let texts = self.texts.clone().into_iter().map(|(n, v)| (n, Attribute::Text(v)));
        let lists = self.text_lists.clone().into_iter().map(|(n, v)| (n, Attribute::TextList(v)));
        let maps = self.number_maps.clone().into_iter();
        let maps = maps.map(|(n, v)| (n, Attribute::NumberMap(v.into_iter().collect())));
        let mut all: Vec<_> = numbers.chain(texts).chain(lists).chain(maps).collect();
        all.sort_by(|a, b| a.0.cmp(&b.0));
        all
    }
}

/// Answers a function's calls as the host would.
pub(crate) struct Input {
    pub name: String,
    pub seed: u64,
    pub micros_later: i64,
    pub memory: Vec<u8>,
    pub extensions: BTreeMap<String, Extension>,
    pub unavailable_regions: Vec<String>,
    pub asked_about: Vec<String>,
    pub tickets: Vec<Row>,
    pub players: Vec<Row>,
    pub backfills: Vec<Row>,
    pub party_offsets: Vec<u32>,
    pub seated: Vec<Row>,
    pub seating: wire::Seating,
}

impl Input {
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
        self.name.clone()
    }

    pub(crate) fn now(&self) -> i64 {
        NOW + self.micros_later
    }

    pub(crate) fn memory(&self) -> Vec<u8> {
        self.memory.clone()
    }

    pub(crate) fn seed(&self) -> u64 {
        self.seed
    }

    pub(crate) fn profile_extension(&self, name: &str) -> Option<wire::Extension> {
        self.extensions.get(name).cloned()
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
        self.unavailable_regions.clone()
    }

    pub(crate) fn asked_about(&self) -> Vec<u32> {
        find(&self.tickets, |row| self.asked_about.contains(&row.id))
    }

    pub(crate) fn count(&self, table: Table) -> u32 {
        self.rows(table).len() as u32
    }

    pub(crate) fn ids(&self, table: Table) -> wire::Strings {
        wire::strings(&self.each(table, |row| row.id.as_str()))
    }

    pub(crate) fn create_times(&self, table: Table) -> Vec<i64> {
        self.each(table, |row| create_time(row.waited) + self.micros_later)
    }

    pub(crate) fn has_attribute(&self, table: Table, name: &str) -> bool {
        self.rows(table).iter().any(|row| {
            row.numbers.contains_key(name)
                || row.texts.contains_key(name)
                || row.text_lists.contains_key(name)
                || row.number_maps.contains_key(name)
        })
    }

    pub(crate) fn numbers(&self, table: Table, name: &str) -> wire::NumberColumn {
        numbers(self.rows(table), name)
    }

    pub(crate) fn texts(&self, table: Table, name: &str) -> wire::TextColumn {
        texts(self.rows(table), name)
    }

    pub(crate) fn text_lists(&self, table: Table, name: &str) -> wire::TextListColumn {
        text_lists(self.rows(table), name)
    }

    pub(crate) fn number_maps(&self, table: Table, name: &str) -> wire::NumberMapColumn {
        number_maps(self.rows(table), name)
    }

    pub(crate) fn seating(&self) -> wire::Seating {
        self.seating.clone()
    }

    pub(crate) fn seated_ids(&self) -> wire::Strings {
        wire::strings(&borrowed(self.seated.iter().map(|row| &row.id)))
    }

    pub(crate) fn seated_numbers(&self, name: &str) -> wire::NumberColumn {
        numbers(&self.seated, name)
    }

    pub(crate) fn seated_texts(&self, name: &str) -> wire::TextColumn {
        texts(&self.seated, name)
    }

    pub(crate) fn seated_text_lists(&self, name: &str) -> wire::TextListColumn {
        text_lists(&self.seated, name)
    }

    pub(crate) fn seated_number_maps(&self, name: &str) -> wire::NumberMapColumn {
        number_maps(&self.seated, name)
    }

    pub(crate) fn seated_pings(&self) -> wire::NumberMapColumn {
        pings(&self.seated)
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
        pings(&self.players)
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
        wire::Entry {
            id: row.id.clone(),
            create_time: create_time(row.waited) + self.micros_later,
            attributes: row.attributes(),
            tags: row.tags.iter().cloned().collect(),
            extensions: row.extensions.clone().into_iter().collect(),
            persistent_fields: Vec::new(),
        }
    }

    pub(crate) fn extension(&self, table: Table, row: u32, name: &str) -> Option<wire::Extension> {
        self.rows(table)[row as usize].extensions.get(name).cloned()
    }
}

fn numbers(rows: &[Row], name: &str) -> wire::NumberColumn {
    wire::numbers(rows.iter().map(|row| row.numbers.get(name).copied()).collect())
}

fn texts(rows: &[Row], name: &str) -> wire::TextColumn {
    wire::texts(rows.iter().map(|row| row.texts.get(name).map(String::as_str)).collect())
}

fn text_lists(rows: &[Row], name: &str) -> wire::TextListColumn {
    wire::text_lists(rows.iter().map(|row| row.text_lists.get(name).map(borrowed)).collect())
}

fn number_maps(rows: &[Row], name: &str) -> wire::NumberMapColumn {
    let maps = rows.iter().map(|row| {
        Some(row.number_maps.get(name)?.iter().map(|(key, value)| (&**key, *value)).collect())
    });
    wire::number_maps(maps.collect())
}

fn pings(rows: &[Row]) -> wire::NumberMapColumn {
    let maps = rows.iter().map(|row| {
        let pings = row.pings.iter().map(|(region, sample)| (&**region, sample.rtt_ms));
        (!row.pings.is_empty()).then(|| pings.collect())
    });
    wire::number_maps(maps.collect())
}

fn find(rows: &[Row], wanted: impl Fn(&Row) -> bool) -> Vec<u32> {
    (0..).zip(rows).filter_map(|(number, row)| wanted(row).then_some(number)).collect()
}

fn borrowed<'a>(texts: impl IntoIterator<Item = &'a String>) -> Vec<&'a str> {
    texts.into_iter().map(String::as_str).collect()
}
