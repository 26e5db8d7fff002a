//! Matches, newest first.

use std::cmp::Reverse;

use matchwright_model::{Invalid, Time, limits};
use matchwright_proto::v1;

use crate::{
    Database, Error,
    matches::decode,
    pages, roster,
    sql::{Access, Lookup, Row, Session, sql, values},
};

const USUAL_SIZE: u32 = 25;
/// Each is read whole, and may be large.
const LARGEST_SIZE: u32 = 200;

/// Steps through the index from one queue to the next.
const QUEUES: &str = "WITH RECURSIVE found (name) AS (
        SELECT min(queue) FROM matches WHERE tenant = ?
        UNION ALL
        SELECT (SELECT min(queue) FROM matches WHERE tenant = ? AND queue > name)
        FROM found WHERE name IS NOT NULL
    ) SELECT name FROM found WHERE name IS NOT NULL";

/// A match's place in the list, which is the same in the store and in history. Later is greater.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct MatchPlace {
    pub time: Time,
    pub id: String,
}

impl MatchPlace {
    pub fn of(game: &v1::Match) -> Self {
        Self { time: roster::create_time(game), id: game.id.clone() }
    }

    /// For the page that follows this match.
    pub fn token(&self) -> String {
        format!("{}.{}", self.time.micros(), self.id)
    }

    pub(crate) fn read(token: &str) -> Result<Option<Self>, Invalid> {
        let read = || {
            let (micros, id) = token.split_once('.')?;
            Some(Self { time: Time::from_micros(micros.parse().ok()?), id: id.into() })
        };
        (!token.is_empty()).then(|| read().ok_or_else(pages::wrong_token)).transpose()
    }

    fn of_row(row: &Row) -> Self {
        Self { time: row.time("time").unwrap_or_default(), id: row.string("id") }
    }
}

/// Which matches a page may have.
#[derive(Debug, Clone)]
pub struct MatchFilter {
    pub size: usize,
    /// Empty for any, like `player`.
    queue: String,
    player: String,
    since: Time,
    before: MatchPlace,
}

impl MatchFilter {
    pub fn of(request: &v1::ListRecentMatchesRequest) -> Result<Self, Invalid> {
        limits::check_bytes("player", request.player.len(), limits::ID_BYTES)?;
        let since = request.start_time.map_or(Time::default(), Time::from);
        let end = request.end_time.map_or(Time::from_micros(i64::MAX), Time::from);
        if end < since {
            return Err(Invalid::new("end_time", "is before start_time"));
        }
        let (end, last) =
            (MatchPlace { time: end, id: String::new() }, MatchPlace::read(&request.page_token)?);
        let size = if request.page_size == 0 { USUAL_SIZE } else { request.page_size };
        Ok(Self {
            size: size.min(LARGEST_SIZE) as usize,
            queue: request.queue.clone(),
            player: request.player.clone(),
            since,
            before: last.into_iter().fold(end, Ord::min),
        })
    }

    pub fn spans(&self, place: &MatchPlace) -> bool {
        self.since <= place.time && *place < self.before
    }

    pub fn seats_its_player(&self, game: &v1::Match) -> bool {
        self.player.is_empty() || roster::seats(game).any(|(_, seat)| seat.id == self.player)
    }
}

impl Database {
    /// A page, and one more match if another page follows.
    pub async fn list_matches(&self, filter: &MatchFilter) -> Result<Vec<v1::Match>, Error> {
        let rows = self.call(async {
            let mut session = self.session(Access::Read).await?;
            let mut places = Vec::from_iter(
                self.places(&mut session, filter).await?.iter().map(MatchPlace::of_row),
            );
            places.sort_by(|a, b| b.cmp(a));
            places.truncate(filter.size + 1);
            let bodies = Lookup::new(
                "SELECT body FROM matches WHERE tenant = ? AND id = ? AND time = ?",
                places.into_iter().map(|place| values![&self.tenant, place.id, place.time]),
            );
            session.look_up([bodies]).await
        });
        let [rows] = rows.await?;
        let mut games = rows.iter().map(decode).collect::<Result<Vec<_>, _>>()?;
        games.sort_by_cached_key(|game| Reverse(MatchPlace::of(game)));
        Ok(games)
    }

    /// The newest of the player, or of each queue.
    async fn places(&self, session: &mut Session, filter: &MatchFilter) -> Result<Vec<Row>, Error> {
        let (MatchFilter { size, queue, player, since, before }, tenant) = (filter, &self.tenant);
        let span = || values![*since, before.time, before.time, &before.id, size + 1];
        let lookup = if player.is_empty() {
            let queues = match queue.as_str() {
                "" => {
                    let all = session.rows(sql!(QUEUES, tenant, tenant)).await?;
                    all.iter().map(|row| row.string("name")).collect()
                }
                _ => vec![queue.clone()],
            };
            Lookup::new(
                "SELECT * FROM (
                     SELECT time, id FROM matches WHERE tenant = ? AND queue = ?
                         AND time >= ? AND time <= ? AND (time < ? OR id < ?)
                     ORDER BY time DESC, id DESC LIMIT ?
                 ) AS newest",
                queues.into_iter().map(|queue| [values![tenant, queue], span()].concat()),
            )
        } else {
            Lookup::new(
                "SELECT p.time, match_id AS id FROM participants AS p CROSS JOIN matches AS m
                 WHERE p.tenant = ? AND player = ? AND ? IN (queue, '')
                     AND m.tenant = p.tenant AND m.id = match_id AND m.time = p.time
                     AND p.time >= ? AND p.time <= ? AND (p.time < ? OR match_id < ?)
                 ORDER BY p.time DESC, match_id DESC LIMIT ?",
                [[values![tenant, player, queue], span()].concat()],
            )
        };
        let [rows] = session.look_up([lookup]).await?;
        Ok(rows)
    }
}
