//! Clears the notes that hold a function's or an allocator's own words.

use bytes::Bytes;
use matchwright_proto::v1::QueueNotice;
use matchwright_store::{Error, Shelf};
use prost::Message;

use super::Erased;
use crate::{
    costs::Costs,
    logs::Log,
    note::Note,
    placements::Placements,
    rounds::LastRounds,
    shadow::{Side, Tally},
};

const MARK: &str = "[erased]";

/// What becomes of a note that names an erased player.
enum Cleared {
    Rewritten(Vec<u8>),
    Removed,
}

impl Erased {
    /// Whether `news`, which is all or part of the note of that name, names any of them.
    pub fn are_named_in_note(&self, name: &str, news: &[u8]) -> bool {
        !self.is_empty() && self.cleared(name, news).is_some()
    }

    pub async fn clear_note(&self, shelf: &Shelf, name: &str) -> Result<(), Error> {
        let life = match kind(name) {
            "logs" => Log::LIFE,
            "last-rounds" => LastRounds::LIFE,
            "placements" => Placements::LIFE,
            "costs" => Costs::LIFE,
            "shadow" => Tally::LIFE,
            _ => return Ok(()),
        };
        let is_named = |stored: Bytes| self.are_named_in_note(name, &stored);
        if !shelf.note(name).await?.is_some_and(is_named) {
            return Ok(());
        }
        let clear = |stored: Option<&[u8]>| match self.cleared(name, stored?) {
            Some(Cleared::Rewritten(note)) => Some(note),
            Some(Cleared::Removed) => None,
            None => stored.map(Vec::from),
        };
        shelf.edit_note(name, life, clear).await
    }

    fn cleared(&self, name: &str, stored: &[u8]) -> Option<Cleared> {
        match kind(name) {
            "logs" => self.blank(stored, |log: &mut Log| {
                log.lines.iter_mut().map(|line| &mut line.text).collect()
            }),
            "costs" => self.blank(stored, |costs: &mut Costs| {
                costs.by_hash.values_mut().map(|costs| &mut costs.last_error).collect()
            }),
            "last-rounds" => self.clear_rounds(stored),
            "placements" => self.blank(stored, |placements: &mut Placements| {
                placements.by_queue.values_mut().map(|placing| &mut placing.cause).collect()
            }),
            // Its figures cannot be told apart, so the comparison starts afresh.
            "shadow" => {
                let Tally { live, shadow, .. } = Tally::decode(stored).ok()?;
                let is_named = |side: &Side| side.words().any(|text| self.are_named_in(text));
                (is_named(&live) || is_named(&shadow)).then_some(Cleared::Removed)
            }
            _ => None,
        }
    }

    fn clear_rounds(&self, stored: &[u8]) -> Option<Cleared> {
        let before = LastRounds::decode(stored).ok()?;
        let is_named = |notice: &QueueNotice| {
            let mut texts = [&notice.code, &notice.text].into_iter().chain(notice.numbers.keys());
            texts.any(|text| self.are_named_in(text))
        };
        let mut after = before.clone();
        for round in after.by_queue.values_mut() {
            round.notices.retain(|notice| !is_named(notice));
            if self.are_named_in(&round.error) {
                round.error = MARK.into();
            }
        }
        // As bytes, since a notice's number may be NaN.
        let after = after.encode_to_vec();
        (after != before.encode_to_vec()).then_some(Cleared::Rewritten(after))
    }

    /// A text goes whole, since the rest of it is about them.
    fn blank<N: Message + Default>(
        &self,
        stored: &[u8],
        texts: fn(&mut N) -> Vec<&mut String>,
    ) -> Option<Cleared> {
        let mut note = N::decode(stored).ok()?;
        let named = texts(&mut note).into_iter().filter(|text| self.are_named_in(text));
        let blanked = named.map(|text| *text = MARK.into()).count();
        (blanked > 0).then(|| Cleared::Rewritten(note.encode_to_vec()))
    }
}

pub(super) fn kind(name: &str) -> &str {
    name.split_once(':').map_or(name, |(kind, _)| kind)
}
