//! Brings the leaderboards up to date with `rating_moves`.

use std::{
    collections::BTreeMap,
    mem,
    time::{Duration, Instant},
};

use tokio::time::sleep;

use super::blocks::{Block, Ladder, Place, ROWS, covering};
use crate::{
    Database, Error,
    sql::{Access, Insert, Lookup, Row, Session, Statement, Value, sql},
};

/// A block of twice this size is split.
const BLOCK: usize = if cfg!(test) { 8 } else { 3_000 };

/// The moves of one transaction: usually, where other tenants' results may have to wait for it, and
/// after as many were written at once.
const SLICE: usize = 400;
const SHARED_SLICE: usize = 50;
const BULK_SLICE: usize = 5_000;

/// A reader waits for up to this many moves, or the fewer while results are being written.
const AWAITED: usize = 2_000;
const AWAITED_BESIDE_RESULTS: usize = 200;

const PAUSE: Duration = Duration::from_secs(2);
/// While results are being written, upkeep rests this many times as long as it worked.
const REST_FOR_WORK: u32 = 9;

/// A rating and its games.
type Entry = Option<(f64, u32)>;

/// What some moves of one player come to.
struct Net {
    old: Entry,
    new: Entry,
    was_removed: bool,
}

/// Never returns.
pub async fn keep_ranking(database: Database) {
    loop {
        sleep(PAUSE).await;
        let mut is_behind = !database.is_away() && database.moves_waiting(1).await == Ok(1);
        let mut newest = Ok(None);
        while is_behind {
            let (slice, started) = (database.slice(), Instant::now());
            is_behind = match database.follow_moves(slice).await {
                Err(error @ Error::Failed(_)) => {
                    tracing::error!(%error, "the leaderboards cannot be brought up to date");
                    false
                }
                outcome => outcome == Ok(slice),
            };
            let took = started.elapsed();
            // Other frontends' results show only by their moves.
            let before = mem::replace(&mut newest, database.newest_move().await);
            if is_behind && (database.is_settling() || before != newest) {
                sleep(took * REST_FOR_WORK).await;
            }
        }
    }
}

impl Database {
    /// Lets a reader see every change so far, unless that would take long or hold up results.
    pub(crate) async fn freshen_ranks(&self) -> Result<(), Error> {
        let most = if self.is_settling() { AWAITED_BESIDE_RESULTS } else { AWAITED };
        let waiting = self.moves_waiting(most + 1).await?;
        if waiting <= most {
            // A database that takes no writes can still be read.
            _ = self.follow(waiting, self.slice()).await;
        }
        Ok(())
    }

    /// For whoever has just written that many ratings, so that they cannot outrun the leaderboards.
    pub(crate) async fn rank_as_many_as(&self, written: usize) {
        // What is left waits for the next upkeep.
        _ = self.follow(written, BULK_SLICE).await;
    }

    /// Returns once the leaderboards have followed every change so far.
    pub async fn finish_ranking(&self) -> Result<(), Error> {
        self.follow(self.moves_waiting(i64::MAX as usize).await?, SLICE).await
    }

    fn slice(&self) -> usize {
        if self.shares_a_writer() { SHARED_SLICE } else { SLICE }
    }

    async fn moves_waiting(&self, at_most: usize) -> Result<usize, Error> {
        let count = sql!(
            "SELECT count(*) AS moves
             FROM (SELECT number FROM rating_moves WHERE tenant = ? LIMIT ?) AS waiting",
            &self.tenant,
            at_most,
        );
        Ok(self.read(count).await?.first().and_then(|row| row.int("moves")).unwrap_or(0) as usize)
    }

    async fn newest_move(&self) -> Result<Option<i64>, Error> {
        let text = "SELECT max(number) AS number FROM rating_moves WHERE tenant = ?";
        Ok(self.read(sql!(text, &self.tenant)).await?.first().and_then(|row| row.int("number")))
    }

    async fn follow(&self, moves: usize, slice: usize) -> Result<(), Error> {
        for _ in 0..moves.div_ceil(slice) {
            if self.follow_moves(slice).await? < slice {
                break;
            }
        }
        Ok(())
    }

    /// Applies up to so many of the oldest, and gives their number.
    async fn follow_moves(&self, most: usize) -> Result<usize, Error> {
        self.call(async {
            let mut session = self.session(Access::Rank).await?;
            let outcome = self.follow_in(&mut session, most).await;
            session.end(outcome).await
        })
        .await
    }

    async fn follow_in(&self, session: &mut Session, most: usize) -> Result<usize, Error> {
        let oldest = sql!(
            "DELETE FROM rating_moves WHERE tenant = ? AND number <= (
                 SELECT max(number) FROM (
                     SELECT number FROM rating_moves WHERE tenant = ? ORDER BY number LIMIT ?
                 ) AS oldest
             ) RETURNING number, ladder, player, old_rating, old_games, rating, games",
            &self.tenant,
            &self.tenant,
            most,
        );
        let mut moves = session.rows(oldest).await?;
        moves.sort_by_cached_key(|row| row.int("number"));
        for (name, nets) in nets_by_ladder(&moves) {
            apply(session, Ladder { tenant: &self.tenant, name }, nets).await?;
        }
        Ok(moves.len())
    }
}

fn nets_by_ladder(moves: &[Row]) -> BTreeMap<&str, BTreeMap<&str, Net>> {
    let mut all = BTreeMap::<_, BTreeMap<_, _>>::new();
    for row in moves {
        let entry = |rating, games| Some((row.real(rating)?, row.count(games).unwrap_or(0)));
        let (old, new) = (entry("old_rating", "old_games"), entry("rating", "games"));
        let [ladder, player] = ["ladder", "player"].map(|it| row.text(it).unwrap_or_default());
        let net = all.entry(ladder).or_default().entry(player);
        let net = net.or_insert(Net { old, new, was_removed: false });
        (net.new, net.was_removed) = (new, net.was_removed || new.is_none());
    }
    all
}

async fn apply(
    session: &mut Session,
    ladder: Ladder<'_>,
    nets: BTreeMap<&str, Net>,
) -> Result<(), Error> {
    const KEY: &str = "tenant = ? AND ladder = ? AND negated_rating = ? AND player = ?";
    let mut blocks = ladder.blocks(session).await?;
    if blocks.is_empty() {
        blocks.push(Block::new(Place::new(f64::MAX, "")));
    }
    let (mut gone, mut added) = (Vec::new(), Vec::new());
    for (&player, Net { old, new, .. }) in nets.iter().filter(|(_, net)| net.old != net.new) {
        for (entry, change, rows) in [(old, -1, &mut gone), (new, 1, &mut added)] {
            let Some((rating, games)) = *entry else { continue };
            let place = Place::new(rating, player);
            let (own, mut row) = (covering(&blocks, &place), ladder.key(&place));
            blocks[own].count(games, change);
            row.extend((change > 0).then(|| Value::from(games)));
            rows.push(row);
        }
    }
    session.delete("leaderboards", Lookup::new(KEY, gone)).await?;
    let into = "leaderboards (tenant, ladder, negated_rating, player, games)";
    session.insert([Insert::new(into, added)]).await?;

    // A block's key names a player, and so must not outlast their erasure.
    let is_stale = |block: &Block| {
        let names_the_removed = nets.get(&*block.start.player).is_some_and(|net| net.was_removed);
        names_the_removed || (block.is_changed && block.players(0) == 0)
    };
    let (mut kept, mut dropped) = (Vec::<Block>::new(), Vec::new());
    for block in blocks {
        match kept.last_mut() {
            Some(before) if is_stale(&block) => {
                before.take_in(&block);
                dropped.push(ladder.key(&block.start));
            }
            _ => kept.push(block),
        }
    }
    if kept.len() == 1 && kept[0].players(0) == 0 {
        dropped.push(ladder.key(&kept.remove(0).start));
    }
    let mut rows = Vec::new();
    for block in kept.into_iter().filter(|block| block.is_changed) {
        rows.extend(split(session, ladder, block).await?.iter().map(|part| part.stored(ladder)));
    }
    session.delete("leaderboard_blocks", Lookup::new(KEY, dropped)).await?;
    let into = "leaderboard_blocks (tenant, ladder, negated_rating, player, by_games)";
    let recount =
        "(tenant, ladder, negated_rating, player) DO UPDATE SET by_games = excluded.by_games";
    session.insert([Insert::new(into, rows).on_conflict(recount)]).await.map(drop)
}

async fn split(
    session: &mut Session,
    ladder: Ladder<'_>,
    block: Block,
) -> Result<Vec<Block>, Error> {
    let size = block.players(0) as usize;
    if size < 2 * BLOCK {
        return Ok(vec![block]);
    }
    let text = format!("SELECT * {ROWS} ORDER BY negated_rating, player");
    let rows = session.rows(Statement { text, values: block.rows(ladder, f64::MIN, 0) }).await?;
    let mut start = Some(block.start);
    let part = |rows: &[Row]| {
        let mut part = Block::new(start.take().unwrap_or_else(|| Place::of(&rows[0])));
        rows.iter().for_each(|row| part.count(row.count("games").unwrap_or(0), 1));
        part
    };
    Ok(rows.chunks(size.div_ceil(size / BLOCK)).map(part).collect())
}
