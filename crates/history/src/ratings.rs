//! Players' current ratings.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashMap},
};

use matchwright_config::{RatingConfig, check_ladder};
use matchwright_model::{Invalid, Time, limits};
use matchwright_proto::v1;
use matchwright_ratings::Rating;

use crate::{
    Database, Error,
    pages::Bookmark,
    sql::{Access, Insert, Lookup, Row, Value, sql, values},
};

/// The most ratings in one import.
pub const IMPORT_LIMIT: usize = matchwright_model::limits::IMPORT_RATINGS;

/// A page of an export looks at this many of the tenant's ratings.
const EXPORT_STEP: usize = if cfg!(test) { 8 } else { 5_000 };

/// How far back a match makes its players recent opponents, and how many a player has at most.
const RECENT_MICROS: i64 = 24 * 60 * 60 * 1_000_000;
const RECENT_OPPONENTS: usize = 32;

pub(crate) const STANDING_COLUMNS: &str = "player, ladder, rating, rd, volatility, games, time";

/// By player, latest first.
pub(crate) type Opponents = HashMap<String, Vec<String>>;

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
    /// What an insert does about a rating that is there.
    pub(crate) const REPLACE: &str = "(tenant, player, ladder) DO UPDATE
        SET rating = excluded.rating, rd = excluded.rd, volatility = excluded.volatility,
            games = excluded.games, time = excluded.time";

    /// The tenant, and then [`STANDING_COLUMNS`].
    pub(crate) fn row(self, tenant: &str) -> Vec<Value> {
        let Self { player, ladder, rating: it, update_time } = self;
        values![tenant, player, ladder, it.rating, it.rd, it.volatility, it.games, update_time]
    }

    pub(crate) fn of(row: &Row) -> Self {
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
            rank: None,
        }
    }
}

impl Database {
    /// The players' ratings on every ladder.
    pub async fn standings(&self, players: &[&str]) -> Result<Vec<Standing>, Error> {
        let players = players.iter().copied().collect();
        let (mut found, _) = self.backgrounds(players, BTreeMap::new(), Time::default()).await?;
        found.sort_by(|a, b| (&a.player, &a.ladder).cmp(&(&b.player, &b.ladder)));
        Ok(found)
    }

    /// The ratings of some players, and whom some faced in their last so many matches of the past
    /// day.
    pub(crate) async fn backgrounds(
        &self,
        rated: BTreeSet<&str>,
        recent_matches: BTreeMap<&str, u32>,
        now: Time,
    ) -> Result<(Vec<Standing>, Opponents), Error> {
        if rated.is_empty() && recent_matches.is_empty() {
            return Ok(Default::default());
        }
        let (tenant, since) = (&self.tenant, now.micros() - RECENT_MICROS);
        let standings = Lookup::new(
            format!("SELECT {STANDING_COLUMNS} FROM ratings WHERE tenant = ? AND player = ?"),
            rated.into_iter().map(|player| values![tenant, player]),
        );
        let pairs = Lookup::new(
            "SELECT own.player, own.time, other.player AS opponent FROM (
                 SELECT tenant, player, match_id, team, time FROM participants
                 WHERE tenant = ? AND player = ? AND time >= ? ORDER BY time DESC LIMIT ?
             ) AS own CROSS JOIN participants AS other
             WHERE other.tenant = own.tenant AND other.match_id = own.match_id
                 AND other.time >= ? AND other.team <> own.team",
            recent_matches.into_iter().map(|(id, most)| values![tenant, id, since, most, since]),
        );
        let found = async { self.session(Access::Read).await?.look_up([standings, pairs]).await };
        let [standings, mut pairs] = self.call(found).await?;
        pairs.sort_by_cached_key(|row| (Reverse(row.int("time")), row.string("opponent")));
        let mut recent = Opponents::new();
        for row in pairs {
            let (opponents, next) =
                (recent.entry(row.string("player")).or_default(), row.string("opponent"));
            if opponents.len() < RECENT_OPPONENTS && !opponents.contains(&next) {
                opponents.push(next);
            }
        }
        Ok((standings.iter().map(Standing::of).collect(), recent))
    }

    /// A ladder's ratings by player, so that none is missed or repeated while results come in.
    pub async fn export(
        &self,
        request: &v1::ExportRatingsRequest,
    ) -> Result<v1::ExportRatingsResponse, Error> {
        check_ladder_name(&request.ladder)?;
        let after = Bookmark::read(&request.page_token)?.unwrap_or_default();
        let (some, rest) = self.standings_after(&after, EXPORT_STEP).await?;
        let own = some.into_iter().filter(|standing| standing.ladder == request.ladder);
        Ok(v1::ExportRatingsResponse {
            ratings: own.map(Into::into).collect(),
            next_page_token: rest.map(|rest| rest.token()).unwrap_or_default(),
        })
    }

    /// The tenant's next few on any ladder, and where to go on if there may be more.
    pub(crate) async fn standings_after(
        &self,
        after: &Bookmark,
        count: usize,
    ) -> Result<(Vec<Standing>, Option<Bookmark>), Error> {
        let text = format!(
            "SELECT {STANDING_COLUMNS} FROM ratings WHERE tenant = ? AND (player, ladder) > (?, ?)
             ORDER BY player, ladder LIMIT ?"
        );
        let rows = self.call(async {
            let mut session = self.session(Access::Snapshot).await?;
            let rows =
                session.rows(sql!(text, &self.tenant, &after.player, &after.ladder, count)).await;
            session.end(rows).await
        });
        let some = Vec::from_iter(rows.await?.iter().map(Standing::of));
        let rest = some.get(count - 1).cloned().map(|Standing { player, ladder, .. }| Bookmark {
            player,
            ladder,
            ..Default::default()
        });
        Ok((some, rest))
    }

    /// Writes all of the request's ratings, or none.
    pub async fn import(
        &self,
        request: &v1::ImportRatingsRequest,
        now: Time,
    ) -> Result<v1::ImportRatingsResponse, Error> {
        let ratings = checked(request)?;
        let count = ratings.len() as u32;
        let rows = ratings.into_iter().map(|((player, ladder), rating)| {
            Standing { player, ladder, rating, update_time: now }.row(&self.tenant)
        });
        let mut insert = Insert::new(format!("ratings (tenant, {STANDING_COLUMNS})"), rows);
        if request.replace {
            insert = insert.on_conflict(Standing::REPLACE);
        }
        let written = self.call(async {
            let mut session = self.session(Access::Write).await?;
            session.lock_ratings(&self.tenant).await?;
            let written = session.insert([insert]).await;
            session.end(written).await
        });
        let written = written.await? as u32;
        self.rank_as_many_as(written as usize).await;
        Ok(v1::ImportRatingsResponse { written: Some(written), kept: Some(count - written) })
    }
}

fn checked(request: &v1::ImportRatingsRequest) -> Result<BTreeMap<Key, Rating>, Invalid> {
    check_ladder_name(&request.ladder)?;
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

pub(crate) fn check_ladder_name(ladder: &str) -> Result<(), Invalid> {
    check_ladder(ladder).map_err(|problem| Invalid::new("ladder", problem.to_string()))
}

/// Refuses what cannot be a player's id.
pub fn check_player(field: &str, id: &str) -> Result<(), Invalid> {
    if id.is_empty() {
        return Err(Invalid::new(field, "is required; give the game's id for the player"));
    }
    limits::check_bytes(field, id.len(), limits::ID_BYTES)
}
