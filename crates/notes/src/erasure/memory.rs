//! A function's memory that holds an erased player's id goes whole, since only its author could
//! take the id out.

use matchwright_store::{Error, Shelf};
use prost::Message;

use crate::memory::{LIFE, Memory};

/// A memory has no words and no known layout, so the id counts wherever its bytes are.
pub fn memory_names(memory: &[u8], player: &str) -> bool {
    memchr::memmem::find(memory, player.as_bytes()).is_some()
}

pub(super) async fn remove_naming(shelf: &Shelf, note: &str, player: &str) -> Result<(), Error> {
    // One that cannot be searched goes too.
    let is_clean = |stored: &[u8]| {
        Memory::decode(stored).is_ok_and(|memory| !memory_names(&memory.bytes, player))
    };
    if shelf.note(note).await?.is_none_or(|stored| is_clean(&stored)) {
        return Ok(());
    }
    shelf.edit_note(note, LIFE, |stored| stored.filter(|it| is_clean(it)).map(Vec::from)).await
}
