//! What a queue's function keeps between rounds. It is on the shelf, for any backend's next round.
//!
//! A function must do without it at any time, so a shelf that fails here fails no round. The
//! journal, which writes to the same shelf, warns of that.

use bytes::Bytes;
use matchwright_host::Input;
use matchwright_notes::{
    erasure::{Erased, memory_names},
    memory::{self, LIFE, Lane, Memory},
};
use matchwright_store::Error;
use prost::Message;

use super::{Matchmaker, Round, record::Played};
use crate::{blocking::off_thread, modules::Configured};

impl Round<'_> {
    pub(crate) async fn recall(self, lane: Lane, function: &Configured) -> Bytes {
        let stored = self.matchmaker.store.shelf().note(&memory::note(self.name, lane)).await;
        let stored = stored.inspect_err(|error| self.lost(error)).unwrap_or_default();
        Memory::of_module(stored.as_deref(), function.module.code.sha256())
    }

    /// Keeps what a round that ran on [`Self::recall`] leaves for the next.
    pub(crate) async fn remember(self, lane: Lane, played: &Played) {
        let after = played.round.memory_after(&played.input);
        if after != played.input.memory {
            _ = self.replace(lane, played, after).await.inspect_err(|error| self.lost(error));
        }
    }

    async fn replace(self, lane: Lane, played: &Played, after: Bytes) -> Result<(), Error> {
        let (shelf, note) = (self.matchmaker.store.shelf(), memory::note(self.name, lane));
        let sha256 = played.function.module.code.sha256();
        // What changed during the round stays changed: this one may hold what an erasure removed.
        let replace = |stored: Option<&[u8]>| {
            if Memory::of_module(stored, sha256) != played.input.memory {
                return stored.map(Vec::from);
            }
            let memory = Memory { sha256: sha256.into(), bytes: after.clone() };
            (!after.is_empty()).then(|| memory.encode_to_vec())
        };
        shelf.edit_note(&note, LIFE, replace).await?;

        let (erased, input) = (Erased::read(shelf).await?, played.input.clone());
        if !erased.is_empty() && off_thread(move || took_erased(&after, &input, &erased)).await {
            shelf.edit_note(&note, LIFE, |_| None).await?;
        }
        Ok(())
    }

    fn lost(self, error: &Error) {
        tracing::debug!(queue = self.name, %error, "a function's memory is out of reach");
    }
}

impl Matchmaker {
    /// Removes the memories of all of a queue's functions.
    pub(crate) async fn forget(&self, queue: &str) -> Result<(), Error> {
        let (shelf, prefix) = (self.store.shelf(), memory::prefix(queue));
        for note in shelf.note_names().await? {
            if note.starts_with(&prefix) {
                shelf.edit_note(&note, LIFE, |_| None).await?;
            }
        }
        Ok(())
    }
}

/// Whether the memory has the id of an erased player who was still in the round's input.
fn took_erased(memory: &[u8], input: &Input, erased: &Erased) -> bool {
    let mut players = input.tickets.iter().flat_map(|ticket| {
        ticket.players().iter().map(|player| (&player.id, ticket.fields.create_time))
    });
    players.any(|(id, joined)| erased.covers(id, joined) && memory_names(memory, id))
}
