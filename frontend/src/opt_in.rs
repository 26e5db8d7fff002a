//! The headers with which an Open Match caller asks for more than its messages can say.

use matchwright_model::{Invalid, Text, limits};
use percent_encoding::percent_decode;
use tonic::metadata::MetadataMap;

const IDEMPOTENCY_KEY: &str = "idempotency-key";
const PLAYERS: &str = "matchwright-players";

pub(crate) fn idempotency_key(headers: &MetadataMap) -> Result<Option<Text>, Invalid> {
    let Some(key) = headers.get(IDEMPOTENCY_KEY) else { return Ok(None) };
    Ok(Some(text(IDEMPOTENCY_KEY, key.as_encoded_bytes())?).filter(|key| !key.is_empty()))
}

/// The players who may have no other unfinished ticket: percent-encoded ids, between commas.
pub(crate) fn players(headers: &MetadataMap) -> Result<Vec<Text>, Invalid> {
    let lists = headers.get_all(PLAYERS);
    let ids = lists.iter().flat_map(|list| list.as_encoded_bytes().split(|&byte| byte == b','));
    let ids = ids.map(<[u8]>::trim_ascii).filter(|id| !id.is_empty());
    let players = ids
        .map(|id| text(PLAYERS, &percent_decode(id).collect::<Vec<u8>>()))
        .collect::<Result<Vec<_>, _>>()?;
    if players.len() > limits::PARTY_SIZE {
        return Err(Invalid::new(PLAYERS, format!("names over {} players", limits::PARTY_SIZE)));
    }
    Ok(players)
}

fn text(header: &str, bytes: &[u8]) -> Result<Text, Invalid> {
    limits::check_bytes(header, bytes.len(), limits::ID_BYTES)?;
    Text::from_utf8(bytes).map_err(|_| Invalid::new(header, "must be UTF-8 text"))
}
