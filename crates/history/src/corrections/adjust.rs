use matchwright_model::{Invalid, limits};
use matchwright_proto::v1::{self, audit_event::Action, correction::Kind};
use matchwright_ratings::Rating;

use super::{Note, correction, event_of};
use crate::{
    Author, Change, Database, Error,
    book::Book,
    change::require_reason,
    check_player,
    erasure::hash,
    ratings::check_ladder_name,
    sql::{Session, sql},
};

/// Two deltas that differ by less are the same one, rounded.
const ROUNDING: f64 = 1e-6;

impl Database {
    /// Adds points to a rating, once for each key. A player without one starts as `newcomer`.
    pub async fn adjust(
        &self,
        request: &v1::AdjustRatingRequest,
        newcomer: Option<Rating>,
        by: &Author,
    ) -> Result<Change<()>, Error> {
        check(request)?;
        self.call(async {
            let mut session = self.correcting(by, Vec::new()).await?;
            let outcome = self.adjust_in(&mut session, request, newcomer, by).await;
            session.end(outcome).await
        })
        .await
    }

    async fn adjust_in(
        &self,
        session: &mut Session,
        request: &v1::AdjustRatingRequest,
        newcomer: Option<Rating>,
        by: &Author,
    ) -> Result<Change<()>, Error> {
        let v1::AdjustRatingRequest { ladder, player, delta, reason, idempotency_key } = request;
        session.lock_ratings(&self.tenant).await?;
        let id = hash(ladder, idempotency_key);
        let earlier = "SELECT * FROM corrections WHERE tenant = ? AND player = ? AND id = ?";
        let what = format!("{delta:+} on {ladder}");
        if let Some(note) = session.row(sql!(earlier, &self.tenant, player, &id)).await? {
            let earlier = correction(&note);
            let first = earlier.after() - earlier.before();
            if (first - delta).abs() < ROUNDING {
                let event = event_of(&note, Action::AdjustRating, player, &what);
                return Ok(Change::repeat((), Some(event)));
            }
            return Err(Error::Conflict(format!(
                "that idempotency_key has adjusted this rating by {first:+.2} already; give \
                 another adjustment a key of its own"
            )));
        }

        let mut book = Book::open(session, &self.tenant, [player.as_str()].into(), by.now).await?;
        let key = (player.clone(), ladder.clone());
        let stored = book.standing(&key).map(|stored| stored.rating);
        let before = stored.or(newcomer).ok_or_else(|| {
            let player = Invalid::quote(player);
            Error::NotFound(format!(
                "{player} has no rating on the ladder {ladder}, which no queue uses"
            ))
        })?;
        let after = Rating { rating: before.rating + delta, ..before };
        if !Rating::RATINGS.contains(&after.rating) {
            let (least, most) = Rating::RATINGS.into_inner();
            let problem = format!("would take the rating out of the range from {least} to {most}");
            return Err(Invalid::new("delta", problem).into());
        }
        book.correct(&key, after, None, by.now);
        let note = Note { id, ..Note::new(player, Kind::Adjusted, reason, by) };
        let notes = self.notes(vec![note.moving(ladder, before.rating, after.rating)]);
        session.insert([book.changes(), notes]).await?;
        Ok(Change::new((), by.event(Action::AdjustRating, player, &what, reason)))
    }
}

fn check(request: &v1::AdjustRatingRequest) -> Result<(), Invalid> {
    check_ladder_name(&request.ladder)?;
    check_player("player", &request.player)?;
    if !request.delta.is_finite() || request.delta == 0.0 {
        return Err(Invalid::new("delta", "must be the points to add, as in 25 or -25"));
    }
    require_reason(&request.reason)?;
    if request.idempotency_key.is_empty() {
        let problem = "is required, so that a repeat adds nothing; give a case number, for example";
        return Err(Invalid::new("idempotency_key", problem));
    }
    limits::check_bytes("idempotency_key", request.idempotency_key.len(), limits::ID_BYTES)
}
