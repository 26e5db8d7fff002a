//! A match ends once. One transaction marks it as ended and moves the ratings, so whichever
//! report marks it first counts, and every other is compared with that one.

use std::collections::BTreeMap;

use matchwright_config::RatingConfig;
use matchwright_model::{Invalid, Time};
use matchwright_proto::v1;
use matchwright_ratings::Rating;
use serde_json::json;

use crate::{
    Database, Error, PlayedMatch, Report,
    error::unreadable,
    matches::{MATCH_COLUMNS, PARTICIPANT_COLUMNS, decode},
    ratings::Key,
    report::{Part, same_order},
    roster, scoring,
    scrub::{MARK, scrub_text},
    sql::{Access, Row, Session, sql, values},
    tables::{MATCHES, PARTICIPANTS, RATING_CHANGES, RESULT_TALLIES},
};

pub(crate) const CHANGE_COLUMNS: &str = "ladder, rating_before, rating_after, rd, games";

impl Database {
    /// Ends a match, and returns once that is on disk. A repeat gets the same answer.
    pub async fn settle(
        &self,
        played: PlayedMatch,
        report: &Report,
        now: Time,
    ) -> Result<v1::MatchResult, Error> {
        let time = roster::create_time(&played.game);
        // Its row may have expired, and with it the proof that it has been counted.
        if self.storage.config.retention.matches.is_some_and(|kept| time + kept <= now) {
            let id = Invalid::quote(&played.game.id);
            return Err(Error::NotFound(format!("match {id} is past history.retention.matches")));
        }
        report.check(&played.game)?;
        self.call(async {
            let of_match = [MATCHES, PARTICIPANTS, RATING_CHANGES].map(|table| table.period(time));
            self.prepare([&of_match[..], &[RESULT_TALLIES.period(now)]].concat()).await?;
            let mut session = self.session_for(&played.game).await?;
            let outcome = self.settle_in(&mut session, played, report, now).await;
            session.end(outcome).await
        })
        .await
    }

    /// How a match ended, if it has.
    pub async fn result(&self, id: &str) -> Result<Option<v1::MatchResult>, Error> {
        let ended = sql!(
            "SELECT * FROM matches WHERE tenant = ? AND id = ? AND report_time IS NOT NULL",
            &self.tenant,
            id,
        );
        self.call(async {
            let mut session = self.session(Access::Read).await?;
            let Some(ended) = session.row(ended).await? else { return Ok(None) };
            self.stored_result(&mut session, &ended).await.map(Some)
        })
        .await
    }

    async fn settle_in(
        &self,
        session: &mut Session,
        mut played: PlayedMatch,
        report: &Report,
        now: Time,
    ) -> Result<v1::MatchResult, Error> {
        let parts = report.parts(&played.game)?;
        let time = roster::create_time(&played.game);
        let mut result = v1::MatchResult {
            id: played.game.id.clone(),
            report_time: Some(now.into()),
            ..Default::default()
        };
        match report {
            Report::Result { ranks, .. } => result.ranks.clone_from(ranks),
            Report::Void { reason } => (result.voided, result.reason) = (true, reason.clone()),
        }
        let players = Vec::from_iter(played.players());
        let erased = self.erased_among(session, &players).await?;
        // The store's roster no longer says who they were, and the reason may.
        let is_emptied = |(_, seat): (_, &v1::Seat)| !seat.bot && seat.id.is_empty();
        if !result.reason.is_empty() && roster::seats(&played.game).any(is_emptied) {
            result.reason = MARK.into();
        }
        for player in self.scrub_erased(session, &erased, &mut played.game).await? {
            scrub_text(&mut result.reason, &player);
        }

        if !self.mark_ended(session, &played, &result, &parts, now).await? {
            let text = "SELECT * FROM matches WHERE tenant = ? AND id = ? AND time = ?";
            let ended = session.row(sql!(text, &self.tenant, &result.id, time)).await?;
            let ended = ended.ok_or_else(|| Error::Unavailable("the match just expired".into()))?;
            check_repeat(&ended, report)?;
            return self.stored_result(session, &ended).await;
        }
        self.save_parts(session, &played, &parts).await?;
        if !result.voided {
            result.changes = self.score(session, &played, &result.ranks, &parts, now).await?;
        }
        Ok(result)
    }

    /// Whether this is the first report. It waits for any other that is under way.
    async fn mark_ended(
        &self,
        session: &mut Session,
        played: &PlayedMatch,
        result: &v1::MatchResult,
        parts: &[Part],
        now: Time,
    ) -> Result<bool, Error> {
        let mut row = played.row(&self.tenant);
        let unless_void = |value: serde_json::Value| (!result.voided).then(|| value.to_string());
        let (ranks, parts) = (unless_void(json!(result.ranks)), unless_void(json!(parts)));
        row.extend(values![now, ranks, parts, result.voided.then(|| result.reason.clone())]);
        let into = MATCH_COLUMNS.replace(')', ", report_time, ranks, parts, void_reason)");
        let first = "ON CONFLICT (tenant, id, time) DO UPDATE
            SET seats = excluded.seats, body = excluded.body, report_time = excluded.report_time,
                ranks = excluded.ranks, parts = excluded.parts, void_reason = excluded.void_reason
            WHERE matches.report_time IS NULL
            RETURNING seats";
        Ok(!session.insert(&into, vec![row], first).await?.is_empty())
    }

    async fn save_parts(
        &self,
        session: &mut Session,
        played: &PlayedMatch,
        parts: &[Part],
    ) -> Result<(), Error> {
        let mut rows = Vec::new();
        for (place, (team, seat)) in roster::seats(&played.game).enumerate() {
            if roster::is_named(seat) {
                let part = parts.get(place);
                let left = part.map(|part| i64::from(part.2));
                let mut row = played.participant(&self.tenant, team, seat);
                row.extend(values![part.map(|part| part.0), part.map(|part| part.1), left]);
                rows.push(row);
            }
        }
        let into =
            format!("participants ({PARTICIPANT_COLUMNS}, participation, performance, left_early)");
        let update = "ON CONFLICT (tenant, match_id, player, time) DO UPDATE
            SET participation = excluded.participation, performance = excluded.performance,
                left_early = excluded.left_early";
        session.insert(&into, rows, update).await.map(drop)
    }

    /// Moves the ratings, and notes how the favourite did.
    async fn score(
        &self,
        session: &mut Session,
        played: &PlayedMatch,
        ranks: &[u32],
        parts: &[Part],
        now: Time,
    ) -> Result<Vec<v1::RatingChange>, Error> {
        let config = scoring::rated_by(played);
        let mut before = BTreeMap::new();
        if let Some(config) = config {
            let keys = roster::seats(&played.game).filter_map(|(_, it)| scoring::key(config, it));
            before.extend(keys.map(|key| (key, config.model.newcomer())));
            for stored in self.lock_ratings(session, &before, now).await? {
                let rating = stored.at(now, config);
                before.insert((stored.player, stored.ladder), rating);
            }
        }
        let Some(teams) = scoring::teams(played, ranks, parts, &before) else {
            return Ok(Vec::new());
        };
        let counted = self.counted_elsewhere(session, &played.game).await?;
        let mut changes = Vec::new();
        if let Some(config) = config {
            let mut after = by_key(config, &played.game, config.model.rate(&teams).concat());
            after.retain(|(player, _), _| !counted.contains(player));
            self.save_ratings(session, &after, now).await?;
            changes = self.save_changes(session, &played.game, &before, &after).await?;
        }
        // Last, because every result of the segment queues for this row until the commit.
        if let Some(favourite) = scoring::favourite(played, &teams).filter(|_| counted.is_empty()) {
            self.tally_result(session, &played.game.queue, &favourite, now).await?;
        }
        Ok(changes)
    }

    async fn save_changes(
        &self,
        session: &mut Session,
        game: &v1::Match,
        before: &BTreeMap<Key, Rating>,
        after: &BTreeMap<Key, Rating>,
    ) -> Result<Vec<v1::RatingChange>, Error> {
        let (tenant, time) = (&self.tenant, roster::create_time(game));
        let row = |(key @ (player, ladder), new): (&Key, &Rating)| {
            let old = before[key].rating;
            values![tenant, &game.id, player, time, ladder, old, new.rating, new.rd, new.games]
        };
        let into = format!("rating_changes (tenant, match_id, player, time, {CHANGE_COLUMNS})");
        let rows = session.insert(&into, after.iter().map(row).collect(), "RETURNING *").await?;
        Ok(changes_by_player(&rows))
    }

    async fn stored_result(
        &self,
        session: &mut Session,
        ended: &Row,
    ) -> Result<v1::MatchResult, Error> {
        let id = ended.string("id");
        let text = "SELECT * FROM rating_changes WHERE tenant = ? AND match_id = ? AND time = ?";
        let changes = session.rows(sql!(text, &self.tenant, &id, ended.int("time"))).await?;
        Ok(v1::MatchResult {
            id,
            ranks: ranks_of(ended)?,
            voided: ended.text("void_reason").is_some(),
            reason: ended.string("void_reason"),
            report_time: ended.time("report_time").map(Into::into),
            changes: changes_by_player(&changes),
        })
    }
}

fn by_key(config: &RatingConfig, game: &v1::Match, ratings: Vec<Rating>) -> BTreeMap<Key, Rating> {
    let seats = roster::seats(game).zip(ratings);
    seats.filter_map(|((_, seat), rating)| Some((scoring::key(config, seat)?, rating))).collect()
}

fn changes_by_player(rows: &[Row]) -> Vec<v1::RatingChange> {
    let mut changes = Vec::from_iter(rows.iter().filter_map(change_of));
    changes.sort_by(|a, b| a.player.cmp(&b.player));
    changes
}

pub(crate) fn change_of(row: &Row) -> Option<v1::RatingChange> {
    Some(v1::RatingChange {
        player: row.string("player"),
        ladder: row.text("ladder")?.into(),
        before: row.real("rating_before"),
        after: row.real("rating_after"),
        rd: row.real("rd"),
        games: row.count("games"),
    })
}

/// Empty for a match without a result.
pub(crate) fn ranks_of(row: &Row) -> Result<Vec<u32>, Error> {
    serde_json::from_str(row.text("ranks").unwrap_or("[]")).map_err(unreadable)
}

/// Refuses a report that differs from the one that counted.
fn check_repeat(ended: &Row, report: &Report) -> Result<(), Error> {
    let ranks = ranks_of(ended)?;
    let difference = match (report, ended.text("parts")) {
        (Report::Void { .. }, None) => return Ok(()),
        (Report::Result { .. }, None) => "is void".to_owned(),
        (Report::Result { ranks: given, .. }, Some(parts)) if same_order(&ranks, given) => {
            let game = decode(ended)?;
            let counted: Vec<Part> = serde_json::from_str(parts).map_err(unreadable)?;
            let mut seats = roster::seats(&game).zip(counted).zip(report.parts(&game)?);
            match seats.find(|(((_, seat), old), new)| roster::is_named(seat) && old != new) {
                None => return Ok(()),
                Some((((_, seat), _), _)) => {
                    format!("has a result that says otherwise of {}", Invalid::quote(&seat.id))
                }
            }
        }
        _ => format!("has the result {ranks:?}"),
    };
    let id = Invalid::quote(&ended.string("id"));
    Err(Error::Conflict(format!("match {id} already {difference}, which cannot be changed")))
}
