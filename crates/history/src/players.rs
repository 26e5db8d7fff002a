//! A player's history.

use matchwright_model::Time;
use matchwright_proto::v1::{self, played_match::Outcome};

use crate::{
    Database, Error, MatchPlace, check_player,
    matches::USUAL_PART,
    pages,
    report::share_of_first,
    results::{CHANGE_COLUMNS, change_of, ranks_of},
    sql::{Row, sql},
};

impl Database {
    /// Empty for a player of whom nothing is known.
    pub async fn player_history(
        &self,
        request: &v1::GetPlayerHistoryRequest,
        now: Time,
    ) -> Result<v1::PlayerHistory, Error> {
        check_player("id", &request.id)?;
        let size = pages::size(request.page_size);
        let (time, match_id) = MatchPlace::read(&request.page_token)?
            .map_or((i64::MAX, String::new()), |last| (last.time.micros(), last.id));
        let page = sql!(
            format!(
                "SELECT p.*, queue, region, ranks, void_reason, amend_time, {CHANGE_COLUMNS} FROM (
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
        let corrections = match &*request.page_token {
            "" => self.corrections(&request.id).await?,
            _ => Vec::new(),
        };
        let matches = rows.iter().take(size).map(played).collect::<Result<_, _>>()?;
        let next_page_token = last.map(token).unwrap_or_default();
        Ok(v1::PlayerHistory {
            ban: self.ban_on(&request.id, now).await?,
            corrections,
            id: request.id.clone(),
            ratings: self.standings(&[&request.id]).await?.into_iter().map(Into::into).collect(),
            matches,
            next_page_token,
        })
    }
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
    // A row is rewritten only for an unusual part. An earlier release recorded it with none.
    let part = |column, usual| match outcome {
        Outcome::Pending => None,
        Outcome::Void => row.real(column),
        _ => row.real(column).or(Some(usual)),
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
        participation: part("participation", USUAL_PART.0),
        performance: part("performance", USUAL_PART.1),
        left: row.int("left_early") == Some(1),
        change: change_of(row).filter(|_| outcome != Outcome::Void),
        amended: row.int("amend_time").is_some(),
    })
}
