//! The messages of a recording's file. Tags never change; a reader passes over new ones.
//!
//! A file is many small parts and not one message, so that a reader can count what it unpacks.

use std::collections::BTreeMap;

use bytes::Bytes;
use matchwright_proto::openmatch;
use prost::{Message, Oneof};
use prost_types::value::Kind;

use crate::{FILE_BYTES, FormatError};

pub(crate) const PART_BYTES: usize = 4 << 20;

#[derive(Clone, PartialEq, Message)]
pub(crate) struct Envelope {
    #[prost(oneof = "Part", tags = "1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11")]
    pub(crate) part: Option<Part>,
}

/// The head comes first and the end last. Pools follow the rows that they name.
#[derive(Clone, PartialEq, Oneof)]
pub(crate) enum Part {
    #[prost(message, boxed, tag = "1")]
    Head(Box<Head>),
    #[prost(message, tag = "2")]
    Ticket(Ticket),
    /// An `openmatch.Backfill`.
    #[prost(bytes = "bytes", tag = "3")]
    Backfill(Bytes),
    #[prost(message, tag = "4")]
    Pool(Pool),
    #[prost(message, tag = "5")]
    RecentOpponents(PlayerList),
    #[prost(message, tag = "6")]
    EstimatedPings(PlayerList),
    #[prost(message, tag = "7")]
    Match(Match),
    #[prost(message, tag = "8")]
    GivenUp(GivenUp),
    #[prost(message, tag = "9")]
    End(End),
    /// What the function was given. `matchwright-notes` searches this part, and knows its tag.
    #[prost(bytes = "bytes", tag = "10")]
    Memory(Bytes),
    /// A player of the backfill before it.
    #[prost(message, tag = "11")]
    Seated(Seated),
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct Head {
    #[prost(string, tag = "1")]
    pub(crate) name: String,
    #[prost(int64, tag = "2")]
    pub(crate) now_micros: i64,
    #[prost(fixed64, tag = "3")]
    pub(crate) seed: u64,
    #[prost(message, required, tag = "4")]
    pub(crate) function: Module,
    #[prost(message, required, tag = "5")]
    pub(crate) evaluator: Module,
    #[prost(message, required, tag = "6")]
    pub(crate) limits: Limits,
    #[prost(string, repeated, tag = "7")]
    pub(crate) unavailable_regions: Vec<String>,
    #[prost(uint32, repeated, tag = "8")]
    pub(crate) asked_about: Vec<u32>,
    #[prost(btree_map = "string, message", tag = "9")]
    pub(crate) profile_extensions: BTreeMap<String, prost_types::Any>,
    #[prost(message, optional, tag = "20")]
    pub(crate) experiment: Option<matchwright_proto::v1::ExperimentSide>,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct Module {
    #[prost(string, tag = "1")]
    pub(crate) label: String,
    #[prost(string, tag = "2")]
    pub(crate) sha256: String,
    #[prost(string, tag = "3")]
    pub(crate) parameters: String,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct Limits {
    #[prost(uint64, tag = "1")]
    pub(crate) fuel_base: u64,
    #[prost(uint64, tag = "2")]
    pub(crate) fuel_per_ticket: u64,
    #[prost(uint64, tag = "3")]
    pub(crate) deadline_nanos: u64,
    #[prost(uint64, tag = "4")]
    pub(crate) memory_bytes: u64,
    #[prost(uint64, tag = "5")]
    pub(crate) output_bytes: u64,
    #[prost(uint64, tag = "6")]
    pub(crate) log_bytes: u64,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct Ticket {
    #[prost(string, tag = "1")]
    pub(crate) id: String,
    #[prost(int64, tag = "2")]
    pub(crate) create_micros: i64,
    #[prost(uint64, tag = "3")]
    pub(crate) revision: u64,
    /// As the store has it.
    #[prost(bytes = "bytes", tag = "4")]
    pub(crate) body: Bytes,
    #[prost(uint64, optional, tag = "5")]
    pub(crate) ping_age_nanos: Option<u64>,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct Seated {
    #[prost(string, tag = "1")]
    pub(crate) id: String,
    #[prost(uint32, tag = "2")]
    pub(crate) team: u32,
    #[prost(bool, tag = "3")]
    pub(crate) arriving: bool,
    #[prost(message, optional, tag = "4")]
    pub(crate) own: Option<prost_types::Struct>,
    #[prost(message, optional, tag = "5")]
    pub(crate) shared: Option<prost_types::Struct>,
    #[prost(btree_map = "string, double", tag = "6")]
    pub(crate) rtt_ms: BTreeMap<String, f64>,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct Pool {
    #[prost(string, tag = "1")]
    pub(crate) name: String,
    #[prost(uint32, repeated, tag = "2")]
    pub(crate) tickets: Vec<u32>,
    #[prost(uint32, repeated, tag = "3")]
    pub(crate) backfills: Vec<u32>,
    #[prost(message, optional, tag = "4")]
    pub(crate) filters: Option<openmatch::Pool>,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct PlayerList {
    #[prost(string, tag = "1")]
    pub(crate) player: String,
    #[prost(string, repeated, tag = "2")]
    pub(crate) items: Vec<String>,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct Match {
    #[prost(message, repeated, tag = "1")]
    pub(crate) teams: Vec<Team>,
    #[prost(uint32, tag = "2")]
    pub(crate) bots: u32,
    #[prost(string, optional, tag = "3")]
    pub(crate) backfill: Option<String>,
    #[prost(string, repeated, tag = "4")]
    pub(crate) regions: Vec<String>,
    #[prost(double, optional, tag = "5")]
    pub(crate) score: Option<f64>,
    #[prost(string, repeated, tag = "6")]
    pub(crate) number_names: Vec<String>,
    #[prost(double, repeated, tag = "7")]
    pub(crate) numbers: Vec<f64>,
    #[prost(string, repeated, tag = "8")]
    pub(crate) notes: Vec<String>,
    #[prost(fixed64, tag = "9")]
    pub(crate) digest: u64,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct Team {
    #[prost(string, repeated, tag = "1")]
    pub(crate) tickets: Vec<String>,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct GivenUp {
    #[prost(string, tag = "1")]
    pub(crate) ticket: String,
    #[prost(string, tag = "2")]
    pub(crate) reason: String,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct End {
    #[prost(string, optional, tag = "1")]
    pub(crate) error: Option<String>,
    #[prost(uint32, tag = "2")]
    pub(crate) proposals: u32,
    #[prost(fixed64, tag = "3")]
    pub(crate) proposals_digest: u64,
    #[prost(fixed64, optional, tag = "4")]
    pub(crate) memory_digest: Option<u64>,
    #[prost(fixed64, optional, tag = "5")]
    pub(crate) notices_digest: Option<u64>,
}

/// What a file may unpack to. Writer and reader count alike, so whatever is written can be read.
#[derive(Default)]
pub(crate) struct Budget {
    bytes: usize,
    parts: usize,
    players: usize,
    list_items: usize,
}

impl Budget {
    pub(crate) fn admit_bytes(&mut self, bytes: usize) -> Result<(), FormatError> {
        spend(&mut 0, bytes, PART_BYTES, "bytes in one pool, match or set of parameters")?;
        spend(&mut self.parts, 1, 1_000_000, "tickets, pools and matches")?;
        spend(&mut self.bytes, bytes + prost::length_delimiter_len(bytes), FILE_BYTES, "bytes")
    }

    /// A few bytes can stand for a party of hundreds.
    pub(crate) fn admit_players(&mut self, players: usize) -> Result<(), FormatError> {
        spend(&mut self.players, players, 1_000_000, "players")
    }

    /// An item of a list takes a byte or two in the file, and many more in memory.
    pub(crate) fn admit_items(&mut self, part: &Part) -> Result<(), FormatError> {
        let items = match part {
            Part::Pool(pool) => {
                let filters = pool.filters.as_ref().map_or(0, |it| {
                    it.double_range_filters.len()
                        + it.string_equals_filters.len()
                        + it.tag_present_filters.len()
                });
                pool.tickets.len() + pool.backfills.len() + filters
            }
            Part::RecentOpponents(list) | Part::EstimatedPings(list) => list.items.len(),
            Part::Seated(player) => {
                let attributes = player.own.iter().chain(&player.shared).flat_map(|it| &it.fields);
                let items = attributes.map(|(_, value)| match &value.kind {
                    Some(Kind::ListValue(list)) => 1 + list.values.len(),
                    Some(Kind::StructValue(map)) => 1 + map.fields.len(),
                    _ => 1,
                });
                player.rtt_ms.len() + items.sum::<usize>()
            }
            Part::Match(made) => {
                let seated: usize = made.teams.iter().map(|team| 1 + team.tickets.len()).sum();
                seated + made.regions.len() + made.number_names.len() + made.notes.len()
            }
            _ => 0,
        };
        spend(&mut self.list_items, items, 10_000_000, "rows in its pools and matches")
    }
}

fn spend(
    spent: &mut usize,
    more: usize,
    limit: usize,
    of: &'static str,
) -> Result<(), FormatError> {
    *spent = spent.saturating_add(more);
    if *spent > limit { Err(FormatError::TooLarge(of)) } else { Ok(()) }
}
