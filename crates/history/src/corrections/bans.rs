//! The database has the last word on bans. The store enforces them, in the step that takes a ticket.

use std::time::Duration;

use matchwright_model::{Invalid, Time};
use matchwright_proto::v1::{self, audit_event::Action, correction::Kind};
use matchwright_store::{Ban, Store};

use super::{Note, event_of};
use crate::{
    Author, Change, Database, Error,
    change::{check_reason, require_reason},
    check_player,
    sql::{Insert, Row, Session, Statement, sql, values},
};

const LONGEST: Duration = Duration::from_hours(36_525 * 24);
const RESTORED_AT_ONCE: usize = 500;

fn ban_of(row: &Row) -> v1::Ban {
    v1::Ban {
        player: row.string("player"),
        start_time: row.time("time").map(Into::into),
        end_time: row.time("end_time").map(Into::into),
        reason: row.string("reason"),
    }
}

fn until(end: Time) -> String {
    format!("until {}", prost_types::Timestamp { nanos: 0, ..end.into() })
}

impl Database {
    /// Replaces any ban that is running, unless that has the same length and reason.
    pub async fn ban(
        &self,
        request: &v1::BanPlayerRequest,
        by: &Author,
    ) -> Result<Change<v1::Ban>, Error> {
        let v1::BanPlayerRequest { id, duration, reason } = request;
        check_player("id", id)?;
        let length = duration.and_then(|given| Duration::try_from(given).ok());
        let length = length.filter(|it| (Duration::from_micros(1)..=LONGEST).contains(it));
        let length = length.ok_or_else(|| {
            Invalid::new("duration", r#"must be above 0 and at most 100 years, as in "3600s""#)
        })?;
        require_reason(reason)?;
        self.call(async {
            let mut session = self.correcting(by, Vec::new()).await?;
            let outcome = self.ban_in(&mut session, id, length, reason, by).await;
            session.end(outcome).await
        })
        .await
    }

    async fn ban_in(
        &self,
        session: &mut Session,
        player: &str,
        length: Duration,
        reason: &str,
        by: &Author,
    ) -> Result<Change<v1::Ban>, Error> {
        session.lock_ratings(&self.tenant).await?;
        if let Some(running) = session.row(self.running_ban(player, by.now)).await?
            && running.text("reason") == Some(reason)
            && running.time("time").map(|start| start + length) == running.time("end_time")
        {
            let what = until(running.time("end_time").unwrap_or_default());
            let note = session.row(self.latest_note([player], Kind::Banned, "")).await?;
            let earlier = note.map(|note| event_of(&note, Action::BanPlayer, player, &what));
            return Ok(Change::repeat(ban_of(&running), earlier));
        }
        let end = by.now + length;
        let row = values![&self.tenant, player, by.now, end, reason];
        let ban = Insert::new("bans (tenant, player, time, end_time, reason)", [row]).on_conflict(
            "(tenant, player) DO UPDATE
             SET time = excluded.time, end_time = excluded.end_time, reason = excluded.reason",
        );
        let mut note = Note::new(player, Kind::Banned, reason, by);
        note.correction.end_time = Some(end.into());
        session.insert([ban, self.notes(vec![note])]).await?;
        let answer = v1::Ban {
            player: player.into(),
            start_time: Some(by.now.into()),
            end_time: Some(end.into()),
            reason: reason.into(),
        };
        Ok(Change::new(answer, by.event(Action::BanPlayer, player, &until(end), reason)))
    }

    /// The answer has no times, whether or not they were banned.
    pub async fn lift_ban(
        &self,
        v1::LiftBanRequest { id, reason }: &v1::LiftBanRequest,
        by: &Author,
    ) -> Result<Change<v1::Ban>, Error> {
        check_player("id", id)?;
        check_reason(reason)?;
        let lift = "DELETE FROM bans WHERE tenant = ? AND player = ? AND end_time > ?";
        let answer = v1::Ban { player: id.clone(), ..Default::default() };
        self.call(async {
            let mut session = self.correcting(by, Vec::new()).await?;
            let change = if session.run(sql!(lift, &self.tenant, id, by.now)).await? > 0 {
                let note = Note::new(id, Kind::Unbanned, reason, by);
                session.insert([self.notes(vec![note])]).await?;
                Change::new(answer, by.event(Action::LiftBan, id, "lifted", reason))
            } else {
                let note = session.row(self.latest_note([id.as_str()], Kind::Unbanned, "")).await?;
                Change::repeat(answer, note.map(|it| event_of(&it, Action::LiftBan, id, "lifted")))
            };
            session.end(Ok(change)).await
        })
        .await
    }

    pub(crate) async fn ban_on(&self, player: &str, now: Time) -> Result<Option<v1::Ban>, Error> {
        Ok(self.read(self.running_ban(player, now)).await?.first().map(ban_of))
    }

    fn running_ban(&self, player: &str, now: Time) -> Statement {
        let text = "SELECT * FROM bans WHERE tenant = ? AND player = ? AND end_time > ?";
        sql!(text, &self.tenant, player, now)
    }

    /// Gives a store that may have lost them some of the bans, of the players after `after`. Gives
    /// the last of those, or `None` when none is left.
    pub(crate) async fn restore_bans(
        &self,
        store: &Store,
        after: &str,
    ) -> Result<Option<String>, Error> {
        let some = "SELECT * FROM bans WHERE tenant = ? AND player > ? ORDER BY player LIMIT ?";
        let rows = self.read(sql!(some, &self.tenant, after, RESTORED_AT_ONCE)).await?;
        let ban = |row: &Row| {
            let player = row.text("player")?.into();
            Some(Ban { player, decided: row.time("time")?, ends: row.time("end_time")? })
        };
        let bans = Vec::from_iter(rows.iter().filter_map(ban));
        store.ban_players(bans).await?;
        Ok(rows.last().map(|row| row.string("player")))
    }
}
