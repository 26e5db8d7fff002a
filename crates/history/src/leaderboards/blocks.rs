//! A leaderboard is cut into blocks of a few thousand players, whose sizes are kept. So a rank is a
//! sum over blocks and a count within one, however the ratings are spread.

use crate::{
    Error,
    sql::{Row, Session, Value, sql, values},
};

/// Players with more games count with those who have this many.
pub(super) const MOST_GAMES: u32 = 250;

/// The rows of one block that have enough games. Its values are those of [`Block::rows`].
pub(super) const ROWS: &str = "FROM (
        SELECT negated_rating, player, games FROM leaderboards
        WHERE tenant = ? AND ladder = ? AND (negated_rating, player) >= (?, ?) AND negated_rating <= ?
        ORDER BY negated_rating, player LIMIT ?
    ) AS block WHERE games >= ?";

/// A point in a leaderboard's order, which is the same here as in SQL.
#[derive(Debug, Clone, PartialEq, PartialOrd)]
pub(super) struct Place {
    negated_rating: f64,
    pub(super) player: String,
}

impl Place {
    pub(super) fn new(rating: f64, player: impl Into<String>) -> Self {
        Self { negated_rating: 0.0 - rating, player: player.into() }
    }

    pub(super) fn of(row: &Row) -> Self {
        let negated_rating = row.real("negated_rating").unwrap_or_default();
        Self { negated_rating, player: row.string("player") }
    }

    pub(super) fn rating(&self) -> f64 {
        0.0 - self.negated_rating
    }

    pub(super) fn values(&self) -> Vec<Value> {
        values![self.negated_rating, &self.player]
    }
}

/// Whose leaderboard it is.
#[derive(Clone, Copy)]
pub(super) struct Ladder<'a> {
    pub(super) tenant: &'a str,
    pub(super) name: &'a str,
}

impl Ladder<'_> {
    /// The primary key of a row in either table.
    pub(super) fn key(self, place: &Place) -> Vec<Value> {
        values![self.tenant, self.name, place.negated_rating, &place.player]
    }

    /// In order. The first, if there is one, starts above every rating.
    pub(super) async fn blocks(self, session: &mut Session) -> Result<Vec<Block>, Error> {
        let all = sql!(
            "SELECT negated_rating, player, by_games FROM leaderboard_blocks
             WHERE tenant = ? AND ladder = ? ORDER BY negated_rating, player",
            self.tenant,
            self.name,
        );
        let block = |row: &Row| {
            let counts = row.bytes("by_games").as_chunks().0.iter();
            let by_games = counts.map(|&count| u32::from(u16::from_le_bytes(count))).collect();
            Block { start: Place::of(row), by_games, is_changed: false }
        };
        Ok(session.rows(all).await?.iter().map(block).collect())
    }
}

pub(super) struct Block {
    pub(super) start: Place,
    /// How many players have each number of games.
    by_games: Vec<u32>,
    pub(super) is_changed: bool,
}

/// Where in `blocks` the one that covers `place` is.
pub(super) fn covering(blocks: &[Block], place: &Place) -> usize {
    blocks.partition_point(|block| block.start <= *place).saturating_sub(1)
}

impl Block {
    pub(super) fn new(start: Place) -> Self {
        Self { start, by_games: Vec::new(), is_changed: true }
    }

    pub(super) fn players(&self, min_games: u32) -> u32 {
        self.by_games.iter().skip(min_games as usize).sum()
    }

    pub(super) fn count(&mut self, games: u32, change: i32) {
        let games = games.min(MOST_GAMES) as usize;
        self.by_games.resize(self.by_games.len().max(games + 1), 0);
        self.by_games[games] = self.by_games[games].saturating_add_signed(change);
        self.is_changed = true;
    }

    pub(super) fn take_in(&mut self, next: &Self) {
        (0..).zip(&next.by_games).for_each(|(games, &count)| self.count(games, count as i32));
    }

    /// For [`ROWS`], as far down as `least_rating`.
    pub(super) fn rows(&self, ladder: Ladder<'_>, least_rating: f64, min_games: u32) -> Vec<Value> {
        [ladder.key(&self.start), values![-least_rating, self.players(0), min_games]].concat()
    }

    /// It must have been split, so that its counts fit.
    pub(super) fn stored(&self, ladder: Ladder<'_>) -> Vec<Value> {
        let counts = self.by_games.iter().flat_map(|&count| (count as u16).to_le_bytes());
        [ladder.key(&self.start), vec![Value::Bytes(counts.collect())]].concat()
    }
}
