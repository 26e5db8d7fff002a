//! Answers a function's questions about the players in its backfills' matches.

use matchwright_model::Seated;

use super::reader::Reader;
use crate::{
    bindings::wire,
    columns::{Ragged, Texts},
};

impl Reader {
    fn seated(&self) -> impl Iterator<Item = &Seated> {
        self.input.backfills.iter().flat_map(|backfill| &backfill.seated)
    }

    fn seated_count(&self) -> usize {
        self.input.backfills.iter().map(|backfill| backfill.seated.len()).sum()
    }

    fn seated_ragged<'a>(&'a self, push: impl Fn(&mut Ragged<'a>, &'a Seated)) -> Ragged<'a> {
        let mut column = Ragged::new(self.seated_count(), self.memory_limit);
        self.seated().for_each(|player| push(&mut column, player));
        column
    }

    pub(super) fn seating(&self) -> wire::Seating {
        let mut offsets = vec![0];
        for backfill in &self.input.backfills {
            offsets.push(offsets[offsets.len() - 1] + backfill.seated.len() as u32);
        }
        let (teams, arriving) = self.seated().map(|it| (it.team, u8::from(it.arriving))).unzip();
        wire::Seating { offsets, teams, arriving }
    }

    pub(super) fn seated_ids(&self) -> wire::Strings {
        let mut ids = wire::Strings::new();
        self.seated().for_each(|player| ids.push(&player.id));
        ids
    }

    pub(super) fn seated_numbers(&self, name: &str) -> wire::NumberColumn {
        let mut column = wire::NumberColumn::with_capacity(self.seated_count());
        self.seated().for_each(|player| column.push(player.attributes_for(name).number(name)));
        column
    }

    pub(super) fn seated_texts(&self, name: &str) -> wire::TextColumn {
        let mut column = Texts::with_capacity(self.seated_count());
        self.seated().for_each(|player| column.push(player.attributes_for(name).text(name)));
        column.finish()
    }

    pub(super) fn seated_text_lists(&self, name: &str) -> Ragged<'_> {
        self.seated_ragged(|column, player| {
            column.push_list(player.attributes_for(name).text_list(name))
        })
    }

    pub(super) fn seated_number_maps(&self, name: &str) -> Ragged<'_> {
        self.seated_ragged(|column, player| {
            column.push_map(player.attributes_for(name).number_map(name))
        })
    }

    pub(super) fn seated_pings(&self) -> Ragged<'_> {
        self.seated_ragged(|column, player| {
            column.push_map(Some(&*player.rtt_ms).filter(|pings| !pings.is_empty()))
        })
    }
}
