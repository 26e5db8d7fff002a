use std::ops::Range;

use crate::{NumberMaps, Numbers, Strings, TextLists, Texts, columns::span, wire};

/// Who plays in the backfills' matches now, read a column at a time: no leaver, and no bot.
///
/// A player has their own attributes and, under other names, their ticket's. Those and their pings
/// are as they were when they were matched.
pub struct Seated<'a> {
    input: &'a wire::Input,
    seating: wire::Seating,
}

impl<'a> Seated<'a> {
    pub(crate) fn new(input: &'a wire::Input) -> Self {
        Self { input, seating: input.seating() }
    }

    pub fn len(&self) -> usize {
        self.seating.teams.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The rows of one backfill's players, team after team. One of Open Match's has none.
    #[inline]
    pub fn of(&self, backfill: usize) -> Range<usize> {
        span(&self.seating.offsets, backfill)
    }

    #[inline]
    pub fn team(&self, row: usize) -> usize {
        self.seating.teams[row] as usize
    }

    /// Whether this is a joiner who has claimed a seat, and may yet fail to take it.
    #[inline]
    pub fn is_arriving(&self, row: usize) -> bool {
        self.seating.arriving[row] != 0
    }

    pub fn ids(&self) -> Strings {
        Strings::new(self.input.seated_ids())
    }

    pub fn numbers(&self, name: &str) -> Numbers {
        Numbers(self.input.seated_numbers(name))
    }

    pub fn texts(&self, name: &str) -> Texts {
        Texts::new(self.input.seated_texts(name))
    }

    pub fn text_lists(&self, name: &str) -> TextLists {
        TextLists::new(self.input.seated_text_lists(name))
    }

    pub fn number_maps(&self, name: &str) -> NumberMaps {
        NumberMaps::new(self.input.seated_number_maps(name))
    }

    /// Round-trip milliseconds by region.
    pub fn pings(&self) -> NumberMaps {
        NumberMaps::new(self.input.seated_pings())
    }
}
