//! A match ends once. One transaction marks it as ended and moves the ratings, so whichever
//! report marks it first counts, and every other is compared with that one.
//!
//! Reports wait in a `queue`, and those that came while the last commit was under way are a `group`
//! that shares the next.

mod group;
mod queue;

use matchwright_model::Invalid;
use matchwright_proto::v1;

pub use self::queue::Results;
use crate::{
    Database, Error, Report,
    error::unreadable,
    matches::{decode, parts_of},
    report::same_order,
    roster,
    sql::{Access, Row, Session, sql},
};

pub(crate) const CHANGE_COLUMNS: &str = "ladder, rating_before, rating_after, rd, games";

impl Database {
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

    pub(crate) async fn stored_result(
        &self,
        session: &mut Session,
        ended: &Row,
    ) -> Result<v1::MatchResult, Error> {
        let text = "SELECT * FROM rating_changes WHERE tenant = ? AND match_id = ? AND time = ?";
        let changes = sql!(text, &self.tenant, ended.string("id"), ended.int("time"));
        result_of(ended, &session.rows(changes).await?)
    }
}

/// From a match's row, and rows of changes that include its own.
fn result_of(ended: &Row, changes: &[Row]) -> Result<v1::MatchResult, Error> {
    // A result that was voided afterwards still has its rows.
    let voided = ended.text("void_reason").is_some();
    let own = changes.iter().filter(|row| !voided && row.text("match_id") == ended.text("id"));
    let mut changes = Vec::from_iter(own.filter_map(change_of));
    changes.sort_by(|a, b| a.player.cmp(&b.player));
    Ok(v1::MatchResult {
        id: ended.string("id"),
        ranks: ranks_of(ended)?,
        voided,
        reason: ended.string("void_reason"),
        report_time: ended.time("report_time").map(Into::into),
        amend_time: ended.time("amend_time").map(Into::into),
        changes,
    })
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
    let difference =
        match (report, parts_of(ended)?.filter(|_| ended.text("void_reason").is_none())) {
            (Report::Void { .. }, None) => return Ok(()),
            (Report::Result { .. }, None) => "is void".to_owned(),
            (Report::Result { ranks: given, .. }, Some(counted)) if same_order(&ranks, given) => {
                let game = decode(ended)?;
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
    Err(Error::Conflict(format!(
        "match {id} already {difference}, which only an amendment changes"
    )))
}
