//! Native twins of the contract's values. The WIT files describe them.

mod candidates;
mod input;

use std::{cell::RefCell, collections::HashMap};

pub(crate) use candidates::{Candidate, Candidates};
pub(crate) use input::{Input, Row, Sample};

/// The time of a test run that names no other, in microseconds since 1970.
const NOW: i64 = 1_700_000_000_000_000;

fn create_time(waited_seconds: f64) -> i64 {
    NOW - (waited_seconds * 1e6).round() as i64
}

thread_local! {
    pub(crate) static LOG: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

pub(crate) fn log(line: &str) {
    println!("{line}");
    LOG.with_borrow_mut(|log| log.push(line.into()));
}

macro_rules! records {
    ($($name:ident { $($field:ident: $kind:ty),* $(,)? })*) => {$(
        #[derive(Debug, Clone)]
        pub(crate) struct $name { $(pub(crate) $field: $kind),* }
    )*};
}

records! {
    Strings { utf8: Vec<u8>, offsets: Vec<u32> }
    NumberColumn { values: Vec<f64>, present: Vec<u8> }
    TextColumn { dictionary: Strings, codes: Vec<u32>, present: Vec<u8> }
    TextListColumn { dictionary: Strings, offsets: Vec<u32>, codes: Vec<u32>, present: Vec<u8> }
    NumberMapColumn { keys: TextListColumn, values: Vec<f64> }
    RowLists { offsets: Vec<u32>, rows: Vec<u32> }
    Extension { type_url: String, value: Vec<u8> }
    Pool { name: String, tickets: Vec<u32>, backfills: Vec<u32> }
    PingQuality { age_seconds: Vec<f64>, estimated: Vec<u8> }
    Seating { offsets: Vec<u32>, teams: Vec<u32>, arriving: Vec<u8> }
    Entry {
        id: String,
        create_time: i64,
        attributes: Vec<(String, Attribute)>,
        tags: Vec<String>,
        extensions: Vec<(String, Extension)>,
        persistent_fields: Vec<(String, Extension)>,
    }
    ProposalExtension { proposal: u32, ticket: Option<u32>, name: String, value: Extension }
    ProposalBackfill {
        proposal: u32,
        row: Option<u32>,
        clear: bool,
        numbers: Vec<(String, f64)>,
        texts: Vec<(String, String)>,
        tags: Vec<String>,
        extensions: Vec<(String, Extension)>,
    }
    Notice { code: String, text: String, numbers: Vec<(String, f64)> }
    WaitingReport {
        ticket: u32,
        windows: Vec<(String, f64)>,
        obstacle: String,
        clears_in_seconds: Option<f64>,
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Table {
    Tickets,
    Players,
    Backfills,
}

#[derive(Debug, Clone)]
pub(crate) enum Attribute {
    Number(f64),
    Text(String),
    TextList(Vec<String>),
    NumberMap(Vec<(String, f64)>),
}

pub(crate) fn offsets(lengths: impl IntoIterator<Item = usize>) -> Vec<u32> {
    let mut end = 0;
    let ends = lengths.into_iter().map(|length| {
        end += length as u32;
        end
    });
    [0].into_iter().chain(ends).collect()
}

fn presence<T>(rows: &[Option<T>]) -> Vec<u8> {
    rows.iter().map(|row| row.is_some().into()).collect()
}

/// The distinct texts in the order in which they first appear, and each text's place among them.
fn encode<'a>(texts: impl Iterator<Item = &'a str>) -> (Vec<&'a str>, Vec<u32>) {
    let (mut dictionary, mut known) = (Vec::new(), HashMap::new());
    let codes = texts.map(|text| {
        *known.entry(text).or_insert_with(|| {
            dictionary.push(text);
            dictionary.len() as u32 - 1
        })
    });
    let codes = codes.collect();
    (dictionary, codes)
}

fn strings(texts: &[&str]) -> Strings {
    Strings { utf8: texts.concat().into(), offsets: offsets(texts.iter().map(|text| text.len())) }
}

fn numbers(rows: Vec<Option<f64>>) -> NumberColumn {
    NumberColumn {
        present: presence(&rows),
        values: rows.into_iter().map(Option::unwrap_or_default).collect(),
    }
}

fn texts(rows: Vec<Option<&str>>) -> TextColumn {
    let (dictionary, codes) = encode(rows.iter().flatten().copied());
    let mut codes = codes.into_iter();
    TextColumn {
        dictionary: strings(&dictionary),
        codes: rows.iter().map(|row| row.and_then(|_| codes.next()).unwrap_or(0)).collect(),
        present: presence(&rows),
    }
}

fn text_lists(rows: Vec<Option<Vec<&str>>>) -> TextListColumn {
    let (dictionary, codes) = encode(rows.iter().flatten().flatten().copied());
    TextListColumn {
        dictionary: strings(&dictionary),
        offsets: offsets(rows.iter().map(|row| row.as_ref().map_or(0, Vec::len))),
        codes,
        present: presence(&rows),
    }
}

fn number_maps(rows: Vec<Option<Vec<(&str, f64)>>>) -> NumberMapColumn {
    let keys = rows.iter().map(|row| Some(row.as_ref()?.iter().map(|(key, _)| *key).collect()));
    NumberMapColumn {
        keys: text_lists(keys.collect()),
        values: rows.iter().flatten().flatten().map(|(_, value)| *value).collect(),
    }
}
