use std::collections::BTreeMap;

use bytes::Bytes;
use matchwright_proto::{openmatch, v1};
use prost::Message;
use prost_types::Struct;

use crate::{Id, Invalid, Text, limits};

/// One player's private data, and that of all the players of one assignment, as protobuf.
const PRIVATE_ENTRY_BYTES: usize = 16 * 1024;
const PRIVATE_BYTES: usize = 512 * 1024;

/// Checks an assignment and gives its stored form, which is Open Match's for both APIs.
pub fn assignment_body(assignment: &openmatch::Assignment) -> Result<Bytes, Invalid> {
    limits::check_bytes("assignment", assignment.encoded_len(), limits::ASSIGNMENT_BYTES)?;
    Ok(assignment.encode_to_vec().into())
}

/// What only one player may see. It is kept once, with the match, and apart from the assignment
/// that every ticket has a copy of.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PrivateEntry {
    pub ticket: Id,
    pub player: Text,
    /// A `google.protobuf.Struct`.
    pub data: Bytes,
}

/// Checks private data against the match that it is for. Each player's is an encoded `Struct`.
/// Error paths start at `private`.
pub fn private_entries(
    private: BTreeMap<String, Bytes>,
    roster: &v1::Match,
) -> Result<Vec<PrivateEntry>, Invalid> {
    limits::check_bytes("private", private.values().map(Bytes::len).sum(), PRIVATE_BYTES)?;
    let seats = roster.teams.iter().flat_map(|team| &team.players).filter(|seat| !seat.bot);
    let tickets: BTreeMap<&str, &str> = seats.map(|seat| (&*seat.id, &*seat.ticket_id)).collect();
    let entry = |(player, data): (String, Bytes)| {
        let field = format!("private{}", Invalid::key(&player));
        limits::check_bytes(&field, data.len(), PRIVATE_ENTRY_BYTES)?;
        let data = Struct::decode(data).map_err(|error| Invalid::new(&field, error.to_string()))?;
        let problem = "is not a player of this match; use the ids of its seats as keys";
        let ticket = *tickets.get(&*player).ok_or_else(|| Invalid::new(field, problem))?;
        Ok(PrivateEntry {
            ticket: ticket.into(),
            player: player.into(),
            data: data.encode_to_vec().into(),
        })
    };
    private.into_iter().map(entry).collect()
}

/// Who an assignment is shown to, which decides the private data in it.
#[derive(Debug, Clone, Copy)]
pub enum Reader<'a> {
    Ticket(&'a str),
    Player(&'a str),
    GameServer,
}

/// A stored assignment as the native API shows it.
pub fn native_assignment(
    stored: &[u8],
    private: &[PrivateEntry],
    reader: Reader<'_>,
) -> Result<v1::Assignment, Invalid> {
    let unreadable = |error: prost::DecodeError| Invalid::new("assignment", error.to_string());
    let openmatch::Assignment { connection, extensions } =
        Message::decode(stored).map_err(unreadable)?;
    let visible = private.iter().filter(|entry| match reader {
        Reader::Ticket(id) => entry.ticket.as_str() == id,
        Reader::Player(id) => entry.player == id,
        Reader::GameServer => true,
    });
    let private =
        visible.map(|entry| Ok((entry.player.to_string(), Struct::decode(&*entry.data)?)));
    let private = private.collect::<Result<_, _>>().map_err(unreadable)?;
    Ok(v1::Assignment { connection, extensions, private })
}
