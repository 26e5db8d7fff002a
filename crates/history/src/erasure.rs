//! Erasing a player, and keeping them erased.

use std::{collections::HashMap, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use matchwright_model::Time;
use matchwright_proto::v1;
use sha2::{Digest, Sha256};

use crate::{
    Database, Error,
    matches::{decode, explanation},
    roster,
    scrub::{scrub, scrub_text},
    sql::{Access, Lookup, Row, Session, Statement, Value, sql, values},
    tables::PARTICIPANTS,
};

/// Erasing stops its tenant's other writers, so it goes through this many matches or tickets at a time.
const STEP: usize = 100;

/// When each of some players was last erased.
#[derive(Default)]
pub(crate) struct Erased(HashMap<String, Time>);

impl Erased {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether what began at `time` is among what the player had erased.
    pub(crate) fn covers(&self, player: &str, time: Time) -> bool {
        self.0.get(player).is_some_and(|erased| time <= *erased)
    }
}

impl Database {
    /// Removes what is known of a player up to `now`. If it fails halfway, a repeat does the rest.
    pub async fn erase(&self, player: &str, now: Time) -> Result<v1::ErasePlayerResponse, Error> {
        let [mut ratings, mut matches, mut tickets] = [0; 3];
        self.erase_outliving_changes(player).await?;
        loop {
            let step = self.call(async {
                let mut session = self.session(Access::Erase).await?;
                let erased = self.erase_some(&mut session, player, now).await;
                session.end(erased).await
            });
            let step = step.await?;
            (ratings, matches, tickets) = (ratings + step[0], matches + step[1], tickets + step[2]);
            if step[1].max(step[2]) < STEP {
                self.erase_from_reasons(player).await?;
                self.finish_ranking().await?;
                // If that cannot be done now, later writes overwrite the log.
                _ = self.storage.pools.empty_log().await;
                let [ratings, matches, tickets] =
                    [ratings, matches, tickets].map(|n| Some(n as u32));
                return Ok(v1::ErasePlayerResponse { ratings, matches, tickets });
            }
        }
    }

    /// The ids of a player's matches that were made from `since` on.
    pub async fn matches_since(&self, player: &str, since: Time) -> Result<Vec<String>, Error> {
        let text =
            "SELECT match_id FROM participants WHERE tenant = ? AND player = ? AND time >= ?";
        let rows = self.read(sql!(text, &self.tenant, player, since)).await?;
        Ok(rows.iter().map(|row| row.string("match_id")).collect())
    }

    /// Rating changes may be kept for longer than the matches that lead to them. Finding those
    /// takes reading them all, so it holds up no writer and has no deadline.
    async fn erase_outliving_changes(&self, player: &str) -> Result<(), Error> {
        let kept = self.storage.config.retention;
        let outlive =
            kept.rating_changes.unwrap_or(Duration::MAX) > kept.matches.unwrap_or(Duration::MAX);
        let oldest = self.oldest(PARTICIPANTS).await?;
        // The oldest period may be half removed.
        let before = oldest.map_or(i64::MAX, |it| if outlive { it.end } else { it.start }.micros());
        // The tenant is written so that the index of times is used, and not its own.
        let own = sql!(
            "SELECT match_id, time FROM rating_changes WHERE time < ? AND tenant || '' = ? AND player = ?",
            before,
            &self.tenant,
            player,
        );
        let rows = self.session(Access::Read).await?.rows(own).await?;
        for row in rows {
            self.change(self.removal("rating_changes", &row, player)).await?;
        }
        Ok(())
    }

    /// Of the player's row for the match that `played` names.
    fn removal(&self, table: &str, played: &Row, player: &str) -> Statement {
        let text = format!(
            "DELETE FROM {table} WHERE tenant = ? AND match_id = ? AND player = ? AND time = ?"
        );
        sql!(text, &self.tenant, played.string("match_id"), player, played.int("time"))
    }

    /// Gives the numbers of ratings, matches and tickets that went.
    async fn erase_some(
        &self,
        session: &mut Session,
        player: &str,
        now: Time,
    ) -> Result<[usize; 3], Error> {
        let mark = sql!(
            "INSERT INTO erasures (tenant, player_hash, time) VALUES (?, ?, ?)
             ON CONFLICT (tenant, player_hash) DO UPDATE SET time = excluded.time
             WHERE erasures.time < excluded.time",
            &self.tenant,
            hash(&self.tenant, player),
            now,
        );
        session.run(mark).await?;
        let delete = |table| {
            sql!(
                format!("DELETE FROM {table} WHERE tenant = ? AND player = ?"),
                &self.tenant,
                player
            )
        };
        let ratings = session.run(delete("ratings")).await? as usize;
        for table in ["latency_samples", "corrections", "bans"] {
            session.run(delete(table)).await?;
        }
        let matches = self.erase_from_matches(session, player).await?;
        Ok([ratings, matches, self.erase_from_tickets(session, player).await?])
    }

    async fn erase_from_matches(
        &self,
        session: &mut Session,
        player: &str,
    ) -> Result<usize, Error> {
        let tenant = &self.tenant;
        let played =
            "SELECT match_id, time FROM participants WHERE tenant = ? AND player = ? LIMIT ?";
        let played = session.rows(sql!(played, tenant, player, STEP)).await?;
        for row in &played {
            let (id, time) = (row.string("match_id"), row.int("time"));
            for table in ["participants", "rating_changes"] {
                session.run(self.removal(table, row, player)).await?;
            }

            let read =
                "SELECT body, void_reason FROM matches WHERE tenant = ? AND id = ? AND time = ?";
            let Some(stored) = session.row(sql!(read, tenant, &id, time)).await? else { continue };
            let mut game = decode(&stored)?;
            scrub(&mut game, player);
            let mut reason = stored.text("void_reason").map(String::from);
            reason.iter_mut().for_each(|reason| scrub_text(reason, player));
            let write = sql!(
                "UPDATE matches SET body = ?, explanation = ?, void_reason = ?
                 WHERE tenant = ? AND id = ? AND time = ?",
                prost::Message::encode_to_vec(&game),
                explanation(&game),
                reason,
                tenant,
                &id,
                time,
            );
            session.run(write).await?;
        }
        Ok(played.len())
    }

    /// The rest of a party keep their trail, without its reasons, which may name the player.
    async fn erase_from_tickets(
        &self,
        session: &mut Session,
        player: &str,
    ) -> Result<usize, Error> {
        let tenant = &self.tenant;
        let held =
            "SELECT ticket_id, time FROM ticket_players WHERE tenant = ? AND player = ? LIMIT ?";
        let held = session.rows(sql!(held, tenant, player, STEP)).await?;
        if held.is_empty() {
            return Ok(0);
        }
        for row in &held {
            let arrival = "DELETE FROM arrivals WHERE tenant = ? AND time = ? AND ticket_id = ?";
            session.run(sql!(arrival, tenant, row.int("time"), row.string("ticket_id"))).await?;
        }
        let ids = Value::list(held.iter().map(|row| row.string("ticket_id")));
        let leave = "DELETE FROM ticket_players WHERE tenant = ? AND player = ? AND ticket_id IN ?";
        session.run(sql!(leave, tenant, player, ids.clone())).await?;
        let orphans = "DELETE FROM ticket_events WHERE tenant = ? AND ticket_id IN ? AND ticket_id
            NOT IN (SELECT ticket_id FROM ticket_players WHERE tenant = ? AND ticket_id IN ?)";
        session.run(sql!(orphans, tenant, ids.clone(), tenant, ids.clone())).await?;
        let blank = "UPDATE ticket_events SET reason = '' WHERE tenant = ? AND ticket_id IN ?";
        session.run(sql!(blank, tenant, ids)).await?;
        Ok(held.len())
    }

    /// A writer asks this within its transaction, which no erasure can overlap.
    pub(crate) async fn erased_among(
        &self,
        session: &mut Session,
        players: &[&str],
    ) -> Result<Erased, Error> {
        let by_hash =
            HashMap::<_, _>::from_iter(players.iter().map(|&id| (hash(&self.tenant, id), id)));
        let marks = Lookup::new(
            "SELECT player_hash, time FROM erasures WHERE tenant = ? AND player_hash = ?",
            by_hash.keys().map(|hash| values![&self.tenant, hash]),
        );
        let [marks] = session.look_up([marks]).await?;
        let erased = marks.iter().filter_map(|row| {
            Some((by_hash.get(row.text("player_hash")?)?.to_string(), row.time("time")?))
        });
        Ok(Erased(erased.collect()))
    }

    /// Takes the erased players out of a match, and gives their ids.
    pub(crate) async fn scrub_erased(
        &self,
        session: &mut Session,
        erased: &Erased,
        game: &mut v1::Match,
    ) -> Result<Vec<String>, Error> {
        let (time, mut gone) = (roster::create_time(game), Vec::new());
        let seats = roster::seats(game).map(|(_, seat)| seat);
        for seat in Vec::from_iter(seats.filter(|seat| erased.covers(&seat.id, time))) {
            // An erasure takes their tickets, so a joiner who has one came back after it.
            let held = "SELECT time FROM ticket_players
                WHERE tenant = ? AND ticket_id = ? AND player = ?";
            let held = sql!(held, &self.tenant, &seat.ticket_id, &seat.id);
            if !seat.joined_late || session.row(held).await?.is_none() {
                gone.push(seat.id.clone());
            }
        }
        gone.iter().for_each(|player| scrub(game, player));
        Ok(gone)
    }
}

pub(crate) fn hash(tenant: &str, player: &str) -> String {
    BASE64_STANDARD_NO_PAD.encode(Sha256::digest(format!("{tenant}/{player}")))
}
