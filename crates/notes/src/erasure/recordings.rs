//! A recording that names an erased player goes whole, since a changed one would not replay.

use std::io::Read;

use flate2::read::GzDecoder;
use matchwright_config::RecordingsConfig;
use matchwright_proto::v1::RecordingSummary;
use matchwright_store::{Error, Shelf};
use prost::Message;

use super::memory_names;
use crate::recordings::{INDEX, Index, blob, remove};

/// What a file has before its gzip stream.
const HEADING_BYTES: usize = 8;

/// How the part with the function's memory begins: field 10, with a length.
const MEMORY_KEY: u8 = (10 << 3) | 2;

pub(super) async fn remove_naming(
    shelf: &Shelf,
    config: &RecordingsConfig,
    player: &str,
) -> Result<(), Error> {
    let stored = shelf.note(INDEX).await?.unwrap_or_default();
    for RecordingSummary { id, .. } in Index::decode(stored).unwrap_or_default().recordings {
        let (file, player) = (shelf.blob(&blob(&id)).await?, player.to_owned());
        let is_clean = move || {
            let parts = unpack(&file?)?;
            Some(!names(&parts, &player) && !memory_names(memory(&parts)?, &player))
        };
        // One that cannot be searched goes too.
        if tokio::task::spawn_blocking(is_clean).await.ok().flatten() != Some(true) {
            remove(shelf, config, &id).await?;
        }
    }
    Ok(())
}

fn unpack(file: &[u8]) -> Option<Vec<u8>> {
    let mut plain = Vec::new();
    GzDecoder::new(file.get(HEADING_BYTES..)?).read_to_end(&mut plain).ok()?;
    Some(plain)
}

/// The function's memory, which format 1 does not have. `None` if the parts are damaged.
fn memory(mut parts: &[u8]) -> Option<&[u8]> {
    while !parts.is_empty() {
        let length = prost::decode_length_delimiter(&mut parts).ok()?;
        let part = parts.split_off(..length)?;
        if let Some(mut field) = part.strip_prefix(&[MEMORY_KEY]) {
            return prost::decode_length_delimiter(&mut field).ok().map(|_| field);
        }
    }
    Some(&[])
}

/// Whether the id is anywhere in these protobuf messages, as a whole text or as a word in one.
fn names(messages: &[u8], player: &str) -> bool {
    let mut length = Vec::new();
    _ = prost::encode_length_delimiter(player.len(), &mut length);
    memchr::memmem::find_iter(messages, player).any(|start| {
        let (before, after) = (&messages[..start], messages.get(start + player.len()));
        before.ends_with(&length)
            || !before.last().into_iter().chain(after).any(u8::is_ascii_alphanumeric)
    })
}
