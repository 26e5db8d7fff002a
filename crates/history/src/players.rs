//! A player's history.

use matchwright_model::Invalid;
use matchwright_proto::v1::{self, played_match::Outcome};

use crate::{
    Database, Error, check_player,
    report::share_of_first,
    results::{CHANGE_COLUMNS, change_of, ranks_of},
    sql::{Row, sql},
};

const PAGE_SIZE: u32 = 50;
const MAX_PAGE_SIZE: u32 = 1_000;

impl Database {
    /// Empty for a player of whom nothing is known.
    pub async fn player_history(
        &self,
        request: &v1::GetPlayerHistoryRequest,
    ) -> Result<v1::PlayerHistory, Error> {
        check_player("id", &request.id)?;
        let size = if request.page_size == 0 { PAGE_SIZE } else { request.page_size };
        let size = size.min(MAX_PAGE_SIZE) as usize;
        let (time, match_id) = place_after(&request.page_token)?;
        let page = sql!(
            format!(
                "SELECT p.*, queue, region, ranks, void_reason, {CHANGE_COLUMNS} FROM (
                     SELECT * FROM participants
                     WHERE tenant = ? AND player = ? AND time <= ? AND (time < ? OR match_id < ?)
                     ORDER BY time DESC, match_id DESC LIMIT ?
                 ) AS p
                 LEFT JOIN matches AS m
                     ON m.tenant = p.tenant AND m.id = p.match_id AND m.time = p.time
                 LEFT JOIN rating_changes AS c ON c.tenant = p.tenant AND c.match_id = p.match_id
                     AND c.player = p.player AND c.time = p.time
                 ORDER BY p.time DESC, p.match_id DESC"
            ),
            &self.tenant,
            &request.id,
            time,
            time,
            match_id,
            size + 1,
        );
        let rows = self.read(page).await?;
        let last = rows.get(size).map(|_| &rows[size - 1]);
        let token =
            |row: &Row| format!("{}.{}", row.int("time").unwrap_or(0), row.string("match_id"));
        Ok(v1::PlayerHistory {
            id: request.id.clone(),
            ratings: self.standings(&[&request.id]).await?.into_iter().map(Into::into).collect(),
            matches: rows.iter().take(size).map(played).collect::<Result<_, _>>()?,
            next_page_token: last.map(token).unwrap_or_default(),
        })
    }
}

fn place_after(token: &str) -> Result<(i64, &str), Invalid> {
    if token.is_empty() {
        return Ok((i64::MAX, ""));
    }
    let place = token.split_once('.').and_then(|(time, id)| Some((time.parse().ok()?, id)));
    place.ok_or_else(|| Invalid::new("page_token", "is not the next_page_token of an earlier page"))
}

fn played(row: &Row) -> Result<v1::PlayedMatch, Error> {
    let (ranks, team) = (ranks_of(row)?, row.count("team").unwrap_or(0));
    let outcome = match share_of_first(&ranks, team as usize) {
        _ if row.text("void_reason").is_some() => Outcome::Void,
        _ if ranks.is_empty() => Outcome::Pending,
        1.0 => Outcome::Won,
        0.0 => Outcome::Lost,
        _ => Outcome::Drew,
    };
    Ok(v1::PlayedMatch {
        id: row.string("match_id"),
        queue: row.string("queue"),
        region: row.string("region"),
        create_time: row.time("time").map(Into::into),
        ticket_id: row.string("ticket_id"),
        team: Some(team),
        outcome: outcome.into(),
        rank: ranks.get(team as usize).copied(),
        rating: row.real("rating"),
        wait_seconds: row.real("wait_seconds"),
        participation: row.real("participation"),
        performance: row.real("performance"),
        left: row.int("left_early") == Some(1),
        change: change_of(row),
    })
}
