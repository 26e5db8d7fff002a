//! Tells a region that turns down every match from one that turns down the same players each tick.

use std::{
    collections::VecDeque,
    hash::{BuildHasher, RandomState},
};

use matchwright_proto::v1::Match;

/// For one region. The earliest are forgotten.
const PLAYERS_REMEMBERED: usize = 500;

/// The players of the matches that a region has refused, as hashes.
#[derive(Default)]
pub(super) struct Refusals {
    players: VecDeque<u64>,
    hasher: RandomState,
}

impl Refusals {
    /// Notes a refusal. It is news unless one of the players was refused before, and so may be the
    /// cause of both.
    pub(super) fn is_news(&mut self, game: &Match) -> bool {
        let seats = game.teams.iter().flat_map(|team| &team.players).filter(|seat| !seat.bot);
        // The players of an Open Match ticket may have no ids.
        let ids = seats.map(|seat| if seat.id.is_empty() { &seat.ticket_id } else { &seat.id });
        let players = Vec::from_iter(ids.map(|id| self.hasher.hash_one(id)));
        if players.iter().any(|player| self.players.contains(player)) {
            return false;
        }
        self.players.extend(players);
        self.players.drain(..self.players.len().saturating_sub(PLAYERS_REMEMBERED));
        true
    }
}
