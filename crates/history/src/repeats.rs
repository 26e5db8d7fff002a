//! A ticket counts in one result at most. A store that has lost writes can give it two matches.

use std::{collections::HashSet, time::Duration};

use matchwright_proto::v1;

use crate::{
    Database, Error, roster,
    sql::{Access, Session, Value, sql},
};

/// PostgreSQL has room for only so many locks. A larger match runs beside no other writer.
const LOCKED_TICKETS: usize = 200;

/// How long before a ticket a match that it joined may have been made.
const LONGEST_GAME: Duration = Duration::from_hours(7 * 24);

fn seats(game: &v1::Match) -> impl Iterator<Item = &v1::Seat> {
    let all = roster::seats(game).map(|(_, seat)| seat);
    all.filter(|seat| roster::is_named(seat) && !seat.ticket_id.is_empty())
}

impl Database {
    /// A transaction that overlaps none for another match with any of these tickets.
    pub(crate) async fn session_for(&self, game: &v1::Match) -> Result<Session, Error> {
        let tickets = HashSet::<_>::from_iter(seats(game).map(|seat| seat.ticket_id.as_str()));
        if tickets.len() > LOCKED_TICKETS {
            return self.session(Access::Erase).await;
        }
        let mut session = self.session(Access::Write).await?;
        session.lock_each(tickets).await?;
        Ok(session)
    }

    /// The players whose ticket for this match has counted in the result of another.
    pub(crate) async fn counted_elsewhere(
        &self,
        session: &mut Session,
        game: &v1::Match,
    ) -> Result<HashSet<String>, Error> {
        let waits = seats(game).map(|seat| seat.wait_seconds.unwrap_or(0.0));
        let Some(wait) = waits.reduce(f64::max) else { return Ok(HashSet::new()) };
        let reach = ((wait + LONGEST_GAME.as_secs_f64()) * 1e6) as i64;
        let counted = sql!(
            "SELECT player FROM participants
             WHERE tenant = ? AND player IN ? AND time >= ? AND ticket_id IN ? AND match_id <> ?
                 AND (participation > 0 OR left_early = 1)",
            &self.tenant,
            Value::list(seats(game).map(|seat| &seat.id)),
            roster::create_time(game).micros().saturating_sub(reach),
            Value::list(seats(game).map(|seat| &seat.ticket_id)),
            &game.id,
        );
        Ok(session.rows(counted).await?.iter().map(|row| row.string("player")).collect())
    }
}
