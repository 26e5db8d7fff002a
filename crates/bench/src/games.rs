//! The running games that have asked for more players.

use std::collections::HashMap;

/// Two in each team.
pub(crate) const OPEN_SEATS: usize = 4;

/// By the id of each one's backfill.
#[derive(Default)]
pub(crate) struct Games(pub(crate) HashMap<String, Game>);

#[derive(Default)]
pub(crate) struct Game {
    /// A match function may open backfills too, and only it knows their size.
    pub(crate) is_from_function: bool,
    pub(crate) joined: usize,
    pub(crate) is_deleted: bool,
}

impl Games {
    pub(crate) fn overfilled(&self) -> u64 {
        self.0.values().filter(|it| !it.is_from_function && it.joined > OPEN_SEATS).count() as u64
    }
}
