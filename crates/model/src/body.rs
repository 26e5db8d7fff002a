//! The one form in which both APIs store a ticket. [`crate::Ticket`] describes it.

use bytes::Bytes;
use matchwright_proto::openmatch;
use prost::Message;

use crate::{Invalid, annex::Annex, limits, party};

/// The extension of an Open Match ticket that holds its `matchwright.v1.Party`.
pub const PARTY_EXTENSION: &str = "party";

/// The string argument that names a ticket's queue.
pub const QUEUE_ARGUMENT: &str = "queue";

/// In a ticket file, the seconds after which a ticket's players stop waiting.
pub const LEAVES_ARGUMENT: &str = "leaves_after";

/// On a ticket file's last ticket, the seconds after it for which the file has every arrival.
pub const FILE_END_ARGUMENT: &str = "file_ends_after";

/// Encodes a ticket that is within its limits. `named_players` is `None` when it has no party.
pub(crate) fn checked_body(
    ticket: &openmatch::Ticket,
    annex: &Annex,
    named_players: Option<usize>,
) -> Result<Bytes, Invalid> {
    limits::check_bytes("ticket", ticket.encoded_len(), limits::TICKET_BYTES)?;
    if let Some(fields) = &ticket.search_fields {
        let given_size =
            || party::implied_size(fields.double_args.get(party::SIZE_ARGUMENT).copied());
        let (players, bytes) = (named_players.unwrap_or_else(given_size), fields.encoded_len());
        if players * bytes > limits::PARTY_FIELD_BYTES {
            let limit = limits::PARTY_FIELD_BYTES / players;
            let problem = format!(
                "its attributes and tags are {bytes} bytes, and a party of {players} may have {limit}; \
                 move what no function reads into an extension"
            );
            return Err(Invalid::new("ticket", problem));
        }
    }
    let mut body = ticket.encode_to_vec();
    body.extend(annex.encode_to_vec());
    Ok(body.into())
}

/// Either part of a body.
pub(crate) fn decode_body<M: Message + Default>(body: &[u8]) -> Result<M, Invalid> {
    M::decode(body).map_err(|error| Invalid::new("ticket", error.to_string()))
}
