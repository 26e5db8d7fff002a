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

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use matchwright_config::Config;
    use matchwright_host::Kind;
    use matchwright_model::{Ticket, Time};
    use matchwright_notes::erasure::erase;
    use matchwright_server::{CancellationToken, Tenants};

    use super::*;
    use crate::round::{ModulePair, RoundKind};

    #[tokio::test]
    async fn a_round_under_way_brings_back_no_erased_player() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../functions/fixtures/function");
        let settings =
            format!("sandbox.deadline = '60s'\nfunctions.fixture.path = '{path}/function.wasm'");
        let config = Config::from_toml(&settings).unwrap();
        let tenant = Tenants::open(&config).unwrap().all().remove(0);
        let matchmaker =
            Matchmaker::open(&config, &tenant, &Default::default(), &CancellationToken::new())
                .await
                .unwrap();
        let module = |name: &str, kind| Configured {
            module: matchmaker.library.find(&name.parse().unwrap(), kind).unwrap(),
            parameters: "{}".into(),
        };
        let (function, evaluator) =
            (module("fixture", Kind::Function), module("score", Kind::Evaluator));
        let pair = ModulePair { function, evaluator };
        let round = Round::new(&matchmaker, RoundKind::Queue, "q");

        // The first two leave a memory. Ann is erased from it, and Cy from the round's own tickets.
        for (player, erased, left) in
            [("ann", "di", "+ann"), ("bob", "di", "+ann+bob"), ("eve", "ann", ""), ("cy", "cy", "")]
        {
            let ticket = Ticket::decode(player.into(), Time::default(), 1, Bytes::new()).unwrap();
            let input = Input {
                tickets: vec![Arc::new(ticket)],
                parameters: r#"{"mode": "remember"}"#.into(),
                memory: round.recall(Lane::Live, &pair.function).await,
                ..Input::default()
            };
            let played = round.play(pair.clone(), input).await.unwrap();
            assert_eq!(played.error(), None);
            let shelf = matchmaker.store.shelf();
            erase(shelf, &config.recordings, erased, Time::default()).await.unwrap();
            round.remember(Lane::Live, &played).await;
            assert_eq!(round.recall(Lane::Live, &pair.function).await, left, "{player}");
        }
    }
}
