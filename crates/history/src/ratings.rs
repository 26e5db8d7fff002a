//! Players' current ratings.

use std::collections::{BTreeMap, HashMap};

use matchwright_config::{RatingConfig, check_ladder};
use matchwright_model::{Invalid, Time, limits};
use matchwright_proto::v1;
use matchwright_ratings::Rating;

use crate::{
    Database, Error,
    sql::{Access, Row, Session, Value, sql, values},
};

/// The most ratings in one import.
pub const IMPORT_LIMIT: usize = 10_000;

/// How far back a match makes its players recent opponents, and how many a player has at most.
const RECENT_MICROS: i64 = 24 * 60 * 60 * 1_000_000;
const RECENT_OPPONENTS: usize = 32;

const COLUMNS: &str = "ratings (tenant, player, ladder, rating, rd, volatility, games, time)";
const ON_CONFLICT: &str = "ON CONFLICT (tenant, player, ladder)";
const REPLACE: &str = "DO UPDATE SET rating = excluded.rating, rd = excluded.rd,
    volatility = excluded.volatility, games = excluded.games, time = excluded.time";

/// A player and a ladder.
pub(crate) type Key = (String, String);

/// A player's stored rating on one ladder.
#[derive(Debug, Clone, PartialEq)]
pub struct Standing {
    pub player: String,
    pub ladder: String,
    pub rating: Rating,
    pub update_time: Time,
}

impl Standing {
    fn of(row: &Row) -> Self {
        let number = |column| row.real(column).unwrap_or_default();
        Self {
            player: row.string("player"),
            ladder: row.string("ladder"),
            rating: Rating {
                rating: number("rating"),
                rd: number("rd"),
                volatility: number("volatility"),
                games: row.count("games").unwrap_or_default(),
            },
            update_time: row.time("time").unwrap_or_default(),
        }
    }

    /// The rating as a queue sees it, which may be less sure of someone who has not played lately.
    pub fn at(&self, now: Time, config: &RatingConfig) -> Rating {
        let idle = now.since(self.update_time);
        config.idle_period.map_or(self.rating, |period| {
            self.rating.after_idling(idle.div_duration_f64(period).floor())
        })
    }
}

impl From<Standing> for v1::Rating {
    fn from(Standing { player, ladder, rating, update_time }: Standing) -> Self {
        Self {
            ladder,
            player,
            rating: Some(rating.rating),
            rd: Some(rating.rd),
            games: Some(rating.games),
            volatility: Some(rating.volatility),
            update_time: Some(update_time.into()),
        }
    }
}

impl Database {
    /// The players' ratings on every ladder.
    pub async fn standings(&self, players: &[&str]) -> Result<Vec<Standing>, Error> {
        if players.is_empty() {
            return Ok(Vec::new());
        }
        let standings = sql!(
            "SELECT player, ladder, rating, rd, volatility, games, time FROM ratings
             WHERE tenant = ? AND player IN ? ORDER BY player, ladder",
            &self.tenant,
            Value::list(players.iter().copied()),
        );
        Ok(self.read(standings).await?.iter().map(Standing::of).collect())
    }

    /// Whom each player faced in their last few `matches` of the past day, latest first.
    pub async fn recent_opponents(
        &self,
        players: &[&str],
        matches: u32,
        now: Time,
    ) -> Result<HashMap<String, Vec<String>>, Error> {
        if players.is_empty() || matches == 0 {
            return Ok(HashMap::new());
        }
        let since = now.micros() - RECENT_MICROS;
        let pairs = sql!(
            "SELECT own.player, other.player AS opponent FROM (
                 SELECT player, match_id, team, time,
                     row_number() OVER (PARTITION BY player ORDER BY time DESC) AS age
                 FROM participants WHERE tenant = ? AND player IN ? AND time >= ?
             ) AS own CROSS JOIN participants AS other
             WHERE own.age <= ? AND other.tenant = ? AND other.match_id = own.match_id
                 AND other.time >= ? AND other.team <> own.team
             ORDER BY own.time DESC, other.player",
            &self.tenant,
            Value::list(players.iter().copied()),
            since,
            matches,
            &self.tenant,
            since,
        );
        let mut recent = HashMap::<_, Vec<_>>::new();
        for row in self.read(pairs).await? {
            let (opponents, next) =
                (recent.entry(row.string("player")).or_default(), row.string("opponent"));
            if opponents.len() < RECENT_OPPONENTS && !opponents.contains(&next) {
                opponents.push(next);
            }
        }
        Ok(recent)
    }

    /// Writes all of the request's ratings, or none.
    pub async fn import(
        &self,
        request: &v1::ImportRatingsRequest,
        now: Time,
    ) -> Result<v1::ImportRatingsResponse, Error> {
        let ratings = checked(request)?;
        let action = if request.replace { REPLACE } else { "DO NOTHING" };
        let written = self.call(async {
            let mut session = self.session(Access::Write).await?;
            let rest = format!("{ON_CONFLICT} {action} RETURNING games");
            let written = session.insert(COLUMNS, self.rows_of(&ratings, now), &rest).await;
            session.end(written).await
        });
        let written = written.await?.len() as u32;
        Ok(v1::ImportRatingsResponse {
            written: Some(written),
            kept: Some(ratings.len() as u32 - written),
        })
    }

    /// Holds ratings until the transaction ends, adding those of `newcomers` that are missing.
    /// Every writer takes them in the map's order, so none can wait for another in a circle.
    pub(crate) async fn lock_ratings(
        &self,
        session: &mut Session,
        newcomers: &BTreeMap<Key, Rating>,
        now: Time,
    ) -> Result<Vec<Standing>, Error> {
        let rest = format!("{ON_CONFLICT} DO UPDATE SET games = ratings.games RETURNING *");
        let rows = session.insert(COLUMNS, self.rows_of(newcomers, now), &rest).await?;
        Ok(rows.iter().map(Standing::of).collect())
    }

    pub(crate) async fn save_ratings(
        &self,
        session: &mut Session,
        ratings: &BTreeMap<Key, Rating>,
        now: Time,
    ) -> Result<(), Error> {
        let rest = format!("{ON_CONFLICT} {REPLACE}");
        session.insert(COLUMNS, self.rows_of(ratings, now), &rest).await.map(drop)
    }

    fn rows_of(&self, ratings: &BTreeMap<Key, Rating>, now: Time) -> Vec<Vec<Value>> {
        let row = |((player, ladder), it): (&Key, &Rating)| {
            values![&self.tenant, player, ladder, it.rating, it.rd, it.volatility, it.games, now]
        };
        ratings.iter().map(row).collect()
    }
}

fn checked(request: &v1::ImportRatingsRequest) -> Result<BTreeMap<Key, Rating>, Invalid> {
    check_ladder(&request.ladder).map_err(|problem| Invalid::new("ladder", problem.to_string()))?;
    if request.ratings.len() > IMPORT_LIMIT {
        let problem = format!("has over {IMPORT_LIMIT} entries; send them in several calls");
        return Err(Invalid::new("ratings", problem));
    }
    let mut ratings = BTreeMap::new();
    for (place, given) in request.ratings.iter().enumerate() {
        let key = (given.player.clone(), request.ladder.clone());
        let added = rating_of(given, &request.ladder).and_then(|rating| {
            let twice = |_| Err(Invalid::new("player", "is listed twice; keep one"));
            ratings.insert(key, rating).map_or(Ok(()), twice)
        });
        added.map_err(|mistake| mistake.within(&format!("ratings[{place}]")))?;
    }
    Ok(ratings)
}

fn rating_of(given: &v1::Rating, ladder: &str) -> Result<Rating, Invalid> {
    check_player("player", &given.player)?;
    if !given.ladder.is_empty() && given.ladder != ladder {
        return Err(Invalid::new("ladder", "is not the request's; leave it out"));
    }
    let rating = given.rating.ok_or_else(|| Invalid::new("rating", "is required"))?;
    let derived = Rating::after_games(rating, given.games.unwrap_or(0));
    Ok(Rating {
        rating: within("rating", rating, Rating::RATINGS)?,
        rd: within("rd", given.rd.unwrap_or(derived.rd), Rating::RDS)?,
        volatility: within(
            "volatility",
            given.volatility.unwrap_or(derived.volatility),
            Rating::VOLATILITIES,
        )?,
        ..derived
    })
}

pub(crate) fn within(
    field: &str,
    number: f64,
    range: std::ops::RangeInclusive<f64>,
) -> Result<f64, Invalid> {
    if range.contains(&number) {
        return Ok(number);
    }
    let (least, most) = range.into_inner();
    Err(Invalid::new(field, format!("must be from {least} to {most}, not {number}")))
}

/// Refuses what cannot be a player's id.
pub fn check_player(field: &str, id: &str) -> Result<(), Invalid> {
    if id.is_empty() {
        return Err(Invalid::new(field, "is required; give the game's id for the player"));
    }
    limits::check_bytes(field, id.len(), limits::ID_BYTES)
}
