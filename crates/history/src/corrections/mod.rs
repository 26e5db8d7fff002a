//! What staff do to players: `amend` a result, `adjust` a rating, and `bans`. Each leaves a row in
//! the history of every player whom it touches, in the same transaction.

mod adjust;
mod amend;
mod bans;

use std::collections::{BTreeMap, BTreeSet};

use matchwright_model::{Id, Time};
use matchwright_proto::v1::{self, audit_event::Action, correction::Kind};

use crate::{
    Author, Database, Error,
    scrub::scrub_text,
    sql::{Access, Insert, Row, Session, Statement, Value, sql, values},
    tables::{CORRECTIONS, Period},
};

/// How many of a player's latest their history shows.
const SHOWN: usize = 1_000;

const PLAYERS_A_STEP: usize = 100;

/// One player's row.
struct Note {
    player: String,
    id: String,
    correction: v1::Correction,
}

impl Note {
    fn new(player: &str, kind: Kind, reason: &str, by: &Author) -> Self {
        let correction = v1::Correction {
            kind: kind.into(),
            time: Some(by.now.into()),
            reason: reason.into(),
            actor: by.actor.clone(),
            ..Default::default()
        };
        Self { player: player.into(), id: Id::random().to_string(), correction }
    }

    fn moving(mut self, ladder: &str, before: f64, after: f64) -> Self {
        let it = &mut self.correction;
        (it.ladder, it.before, it.after) = (ladder.into(), Some(before), Some(after));
        self
    }
}

fn correction(row: &Row) -> v1::Correction {
    v1::Correction {
        kind: Kind::from_str_name(&row.string("kind")).unwrap_or_default().into(),
        time: row.time("time").map(Into::into),
        reason: row.string("reason"),
        actor: row.string("actor"),
        match_id: row.string("match_id"),
        ladder: row.string("ladder"),
        before: row.real("rating_before"),
        after: row.real("rating_after"),
        end_time: row.time("end_time").map(Into::into),
    }
}

/// The event of the change that left this row.
fn event_of(note: &Row, action: Action, subject: &str, what: &str) -> v1::AuditEvent {
    let by = Author { actor: note.string("actor"), now: note.time("time").unwrap_or_default() };
    by.event(action, subject, what, &note.string("reason"))
}

impl Database {
    /// Finds the latest row of a kind among some players'. A ban's have no `match_id`.
    fn latest_note<'a>(
        &self,
        players: impl IntoIterator<Item = &'a str>,
        kind: Kind,
        match_id: &str,
    ) -> Statement {
        let text = "SELECT * FROM corrections
            WHERE tenant = ? AND player IN ? AND kind = ? AND match_id = ? ORDER BY time DESC LIMIT 1";
        sql!(text, &self.tenant, Value::list(players), kind.as_str_name(), match_id)
    }

    /// A transaction with room for notes, and for rows in the `other` periods.
    async fn correcting(&self, by: &Author, mut other: Vec<Period>) -> Result<Session, Error> {
        other.push(CORRECTIONS.period(by.now));
        self.prepare(other).await?;
        self.session(Access::Write).await
    }

    fn notes(&self, notes: Vec<Note>) -> Insert {
        let row = |Note { player, id, correction: it }| {
            let [time, end] = [it.time, it.end_time].map(|it| Some(Time::from(it?).micros()));
            let mut row = values![&self.tenant, player, time, id, it.kind().as_str_name()];
            row.extend(values![
                it.reason,
                it.actor,
                it.match_id,
                it.ladder,
                it.before,
                it.after,
                end
            ]);
            row
        };
        let into = "corrections (tenant, player, time, id, kind,
            reason, actor, match_id, ladder, rating_before, rating_after, end_time)";
        Insert::new(into, notes.into_iter().map(row))
    }

    /// Latest first.
    pub(crate) async fn corrections(&self, player: &str) -> Result<Vec<v1::Correction>, Error> {
        let text =
            "SELECT * FROM corrections WHERE tenant = ? AND player = ? ORDER BY time DESC LIMIT ?";
        Ok(self
            .read(sql!(text, &self.tenant, player, SHOWN))
            .await?
            .iter()
            .map(correction)
            .collect())
    }

    /// Takes an id out of the reasons that others were given, as in a refund for a cheater's match.
    /// The search holds up no writer, and has no deadline.
    pub(crate) async fn erase_from_reasons(&self, player: &str) -> Result<(), Error> {
        for table in ["corrections", "bans"] {
            let search = format!(
                "SELECT reason, player FROM {table} WHERE tenant = ? AND replace(reason, ?, '') <> reason"
            );
            let search = sql!(search, &self.tenant, player);
            let found = self.session(Access::Read).await?.rows(search).await?;
            let mut given = BTreeMap::<_, BTreeSet<_>>::new();
            for row in found {
                given.entry(row.string("reason")).or_default().insert(row.string("player"));
            }
            let rewrite = format!(
                "UPDATE {table} SET reason = ? WHERE tenant = ? AND player IN ? AND reason = ?"
            );
            for (reason, others) in given {
                let (mut scrubbed, others) = (reason.clone(), Vec::from_iter(others));
                scrub_text(&mut scrubbed, player);
                if scrubbed == reason {
                    continue;
                }
                for others in others.chunks(PLAYERS_A_STEP) {
                    let step =
                        sql!(&rewrite, &scrubbed, &self.tenant, Value::list(others), &reason);
                    self.change(step).await?;
                }
            }
        }
        Ok(())
    }
}
