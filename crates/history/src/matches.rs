//! Matches and their participants.

use std::{collections::BTreeMap, sync::Arc};

use matchwright_config::{QueueConfig, RatingConfig};
use matchwright_proto::v1;
use prost::Message;
use serde_json::json;

use crate::{
    Database, Error,
    error::unreadable,
    report::Part,
    roster,
    sql::{Insert, Row, Session, Value, sql, values},
};

pub(crate) const MATCH_COLUMNS: &str =
    "matches (tenant, id, time, queue, region, seats, body, explanation)";

/// Participants are recorded with this, so that most results need not rewrite their rows.
pub(crate) const USUAL_PART: Part = (1.0, 1.0, false);

/// An assigned match.
#[derive(Debug, Clone)]
pub struct PlayedMatch {
    pub(crate) game: v1::Match,
    /// `None` for a queue that no longer exists.
    pub(crate) queue: Option<Arc<QueueConfig>>,
    pub(crate) rating: Option<RatingConfig>,
}

impl PlayedMatch {
    /// History keeps no assignment, which may hold secrets.
    pub fn new(game: v1::Match, queue: Option<Arc<QueueConfig>>) -> Self {
        let rating = RatingConfig::of_match(&game, queue.as_deref());
        Self { game: v1::Match { assignment: None, ..game }, queue, rating }
    }

    pub(crate) fn rating_attribute(&self) -> &str {
        let carried = self.game.rating.as_ref().map(|rating| rating.attribute.as_str());
        let of_queue = self.queue.as_deref().map_or("rating", QueueConfig::rating_attribute);
        carried.filter(|name| !name.is_empty()).unwrap_or(of_queue)
    }

    pub(crate) fn players(&self) -> impl Iterator<Item = &str> {
        let seats = roster::seats(&self.game).filter(|(_, seat)| roster::is_named(seat));
        seats.map(|(_, seat)| seat.id.as_str())
    }

    /// What it takes to write, in rows of the usual size.
    pub(crate) fn weight(&self) -> usize {
        1 + roster::seats(&self.game).count() + self.game.encoded_len() / 1_024
    }

    /// In the order of [`MATCH_COLUMNS`].
    pub(crate) fn row(&self, tenant: &str) -> Vec<Value> {
        self.row_with(tenant, self.game.encode_to_vec(), explanation(&self.game))
    }

    /// For a match whose row is there, and keeps its body.
    pub(crate) fn bare_row(&self, tenant: &str) -> Vec<Value> {
        self.row_with(tenant, Vec::new(), String::new())
    }

    fn row_with(&self, tenant: &str, body: Vec<u8>, explanation: String) -> Vec<Value> {
        let game = &self.game;
        let (time, seats) = (roster::create_time(game), roster::seats(game).count());
        values![tenant, &game.id, time, &game.queue, &game.region, seats, body, explanation]
    }

    /// Whether a row with `seats` and the `bytes` of its body has this roster. One only grows.
    pub(crate) fn is_as_recorded(&self, row: &Row) -> bool {
        let own = [roster::seats(&self.game).count(), self.game.encoded_len()];
        [row.int("seats"), row.int("bytes")] == own.map(|count| Some(count as i64))
    }

    /// A seat's row in `participants`.
    fn participant(
        &self,
        tenant: &str,
        team: usize,
        seat: &v1::Seat,
        part: Option<Part>,
    ) -> Vec<Value> {
        let (id, time) = (&self.game.id, roster::create_time(&self.game));
        let rating = roster::rating(seat, self.rating_attribute());
        values![
            tenant,
            id,
            &seat.id,
            time,
            team,
            &seat.ticket_id,
            rating,
            seat.wait_seconds,
            part.map(|part| part.0),
            part.map(|part| part.1),
            part.map(|part| i64::from(part.2)),
        ]
    }

    /// For [`save_parts`], without the seats whose part is the `known` one. `parts` is empty for a
    /// void match.
    pub(crate) fn part_rows(
        &self,
        tenant: &str,
        parts: &[Part],
        known: Option<Part>,
    ) -> Vec<Vec<Value>> {
        let row = |(place, (team, seat)): (usize, (usize, &v1::Seat))| {
            let part = parts.get(place).copied();
            let is_news = roster::is_named(seat) && (known.is_none() || part != known);
            is_news.then(|| self.participant(tenant, team, seat, part))
        };
        roster::seats(&self.game).enumerate().filter_map(row).collect()
    }
}

pub(crate) fn save_parts(rows: impl IntoIterator<Item = Vec<Value>>) -> Insert {
    Insert::new(PARTICIPANT_COLUMNS, rows).on_conflict(
        "(tenant, match_id, player, time) DO UPDATE SET participation = excluded.participation,
             performance = excluded.performance, left_early = excluded.left_early",
    )
}

/// `None` for a match that has never had a result.
pub(crate) fn parts_of(row: &Row) -> Result<Option<Vec<Part>>, Error> {
    row.text("parts").map(serde_json::from_str).transpose().map_err(unreadable)
}

const PARTICIPANT_COLUMNS: &str = "participants (tenant, match_id, player, time, team, ticket_id,
    rating, wait_seconds, participation, performance, left_early)";

pub(crate) fn explanation(game: &v1::Match) -> String {
    let v1::Explanation { numbers, notes } = game.explanation.clone().unwrap_or_default();
    let mut all =
        json!({"function": game.function, "score": game.score, "numbers": numbers, "notes": notes});
    if let Some(v1::ExperimentSide { id, side, .. }) = &game.experiment {
        all["experiment"] = json!({"id": id, "side": side});
    }
    all.to_string()
}

pub(crate) fn decode(row: &Row) -> Result<v1::Match, Error> {
    v1::Match::decode(row.bytes("body")).map_err(unreadable)
}

impl Database {
    pub async fn past_match(&self, id: &str) -> Result<Option<v1::Match>, Error> {
        let body = sql!("SELECT body FROM matches WHERE tenant = ? AND id = ?", &self.tenant, id);
        self.read(body).await?.first().map(decode).transpose()
    }

    /// Adds matches, or who has joined or left them since. Each may be given only once.
    pub(crate) async fn save_matches(
        &self,
        session: &mut Session,
        matches: &[PlayedMatch],
    ) -> Result<(), Error> {
        // Every writer takes matches in the order of their ids.
        let by_id = BTreeMap::from_iter(matches.iter().map(|played| (&played.game.id, played)));
        let rows = by_id.values().map(|played| played.row(&self.tenant));
        // A roster only grows, by a seat or by a mark on one, so the larger is the later.
        let grown = Insert::new(MATCH_COLUMNS, rows).on_conflict(
            "(tenant, id, time) DO UPDATE SET seats = excluded.seats, body = excluded.body
             WHERE matches.report_time IS NULL
                 AND (matches.seats, length(matches.body)) < (excluded.seats, length(excluded.body))",
        );
        let written = session.insert_giving(grown, "id").await?;

        let mut participants = Vec::new();
        for played in matches.iter().filter(|it| written.contains(&it.game.id)) {
            let named = roster::seats(&played.game).filter(|(_, seat)| roster::is_named(seat));
            participants.extend(named.map(|(team, seat)| {
                played.participant(&self.tenant, team, seat, Some(USUAL_PART))
            }));
        }
        session.insert([Insert::new(PARTICIPANT_COLUMNS, participants)]).await.map(drop)
    }
}
