//! The audit trail of tickets. Every row's key comes from what happened, so writing a batch
//! again, or from two processes, changes nothing.

use std::collections::{BTreeMap, HashSet};

use matchwright_model::Time;
use matchwright_proto::v1::{self, ticket_event::Kind};
use serde_json::json;

use crate::{
    Batch, Database, Error, Lease, PlayedMatch, TicketNews,
    erasure::Erased,
    error::unreadable,
    levels::Tallies,
    roster,
    sql::{Access, Row, Session, sql, values},
    tables::{
        LATENCY_SAMPLES, MATCHES, PARTICIPANTS, Period, TICKET_EVENTS, TICKET_PLAYERS,
        TICKET_TALLIES,
    },
};

impl Batch {
    fn periods(&self) -> Vec<Period> {
        let mut periods = Vec::new();
        for news in &self.tickets {
            periods.push(TICKET_PLAYERS.period(news.create_time));
            for time in news.trail.events.iter().map(|event| time_of(event.time)) {
                periods.extend([TICKET_EVENTS.period(time), TICKET_TALLIES.period(time)]);
            }
            let samples = news.trail.latency.iter();
            periods.extend(samples.map(|sample| LATENCY_SAMPLES.period(time_of(sample.time))));
        }
        for time in self.matches.iter().map(|played| roster::create_time(&played.game)) {
            periods.extend([MATCHES.period(time), PARTICIPANTS.period(time)]);
        }
        periods
    }
}

fn time_of(stamp: Option<prost_types::Timestamp>) -> Time {
    stamp.map(Time::from).unwrap_or_default()
}

impl Database {
    /// Writes all of a batch or none, together with how far the lease's holder has got.
    pub async fn record(
        &self,
        batch: &Batch,
        progress: Option<(&Lease, &str)>,
    ) -> Result<(), Error> {
        self.call(async {
            self.prepare(batch.periods()).await?;
            let mut session = self.session(Access::Record).await?;
            let mut outcome = self.record_in(&mut session, batch).await;
            if let (Ok(()), Some((lease, progress))) = (&outcome, progress) {
                outcome = session.run(lease.saving(&self.tenant, progress)).await.map(drop);
            }
            session.end(outcome).await
        })
        .await
    }

    async fn record_in(&self, session: &mut Session, batch: &Batch) -> Result<(), Error> {
        let parties = batch.tickets.iter().flat_map(|news| &news.trail.players);
        let mut players = Vec::from_iter(parties.map(String::as_str));
        players.extend(batch.matches.iter().flat_map(PlayedMatch::players));
        let erased = self.erased_among(session, &players).await?;

        self.save_players(session, &batch.tickets, &erased).await?;
        self.save_events(session, &batch.tickets, &erased).await?;
        // Last, because a result for one of these waits from here until the commit.
        let mut matches = batch.matches.clone();
        for played in &mut matches {
            self.scrub_erased(session, &erased, &mut played.game).await?;
        }
        self.save_matches(session, &matches).await
    }

    async fn save_players(
        &self,
        session: &mut Session,
        tickets: &[TicketNews],
        erased: &Erased,
    ) -> Result<(), Error> {
        let (tenant, mut players, mut samples) = (&self.tenant, Vec::new(), Vec::new());
        for TicketNews { trail, create_time, .. } in tickets {
            let kept = |player: &str| !erased.covers(player, *create_time);
            for (place, player) in trail.players.iter().enumerate().filter(|(_, id)| kept(id)) {
                players.push(values![tenant, &trail.id, place, *create_time, player]);
            }
            for sample in trail.latency.iter().filter(|sample| kept(&sample.player)) {
                let (time, pings) = (time_of(sample.time), json!(sample.rtt_ms).to_string());
                samples.push(values![tenant, &trail.id, time, &sample.player, pings]);
            }
        }
        let into = "ticket_players (tenant, ticket_id, place, time, player)";
        session.insert(into, players, "ON CONFLICT DO NOTHING").await?;
        let into = "latency_samples (tenant, ticket_id, time, player, rtt_ms)";
        session.insert(into, samples, "ON CONFLICT DO NOTHING").await.map(drop)
    }

    /// Service levels count only the events that are new here.
    async fn save_events(
        &self,
        session: &mut Session,
        tickets: &[TicketNews],
        erased: &Erased,
    ) -> Result<(), Error> {
        let mut rows = Vec::new();
        for TicketNews { trail, create_time, .. } in tickets {
            let gone = trail.players.iter().filter(|id| erased.covers(id, *create_time)).count();
            for event in trail.events.iter().filter(|_| gone == 0 || gone < trail.players.len()) {
                rows.push(values![
                    &self.tenant,
                    &trail.id,
                    time_of(event.time),
                    event.kind().as_str_name(),
                    &event.match_id,
                    &trail.queue,
                    if gone == 0 { event.reason.as_str() } else { "" },
                    (!event.windows.is_empty()).then(|| json!(event.windows).to_string()),
                ]);
            }
        }
        let into =
            "ticket_events (tenant, ticket_id, time, kind, match_id, queue, reason, windows)";
        let added = session.insert(into, rows, "ON CONFLICT DO NOTHING RETURNING ticket_id, kind");
        let added = added.await?;
        let added: HashSet<_> =
            added.iter().map(|it| (it.text("ticket_id"), it.text("kind"))).collect();

        let mut tallies = Tallies::default();
        for news in tickets {
            for event in &news.trail.events {
                if added.contains(&(Some(&news.trail.id), Some(event.kind().as_str_name()))) {
                    tallies.count(news, event.kind(), time_of(event.time));
                }
            }
        }
        self.tally_tickets(session, tallies).await
    }

    pub async fn trail(&self, id: &str) -> Result<Option<v1::TicketTrail>, Error> {
        let rows = |table, order| {
            let text = format!(
                "SELECT * FROM {table} WHERE tenant = ? AND ticket_id = ? ORDER BY {order}"
            );
            self.read(sql!(text, &self.tenant, id))
        };
        let events = rows("ticket_events", "time").await?;
        let Some(queue) = events.first().map(|row| row.string("queue")) else { return Ok(None) };
        let mut events = events.iter().map(event).collect::<Result<Vec<_>, _>>()?;
        // A match can fall through, and the next be proposed, in one microsecond.
        events.sort_by_key(|it| {
            (time_of(it.time), !matches!(it.kind(), Kind::Queued | Kind::Released), it.kind)
        });
        let players = rows("ticket_players", "place").await?;
        let samples = rows("latency_samples", "time, player").await?;
        Ok(Some(v1::TicketTrail {
            id: id.into(),
            queue,
            players: players.iter().map(|row| row.string("player")).collect(),
            events,
            latency: samples.iter().map(sample).collect::<Result<_, _>>()?,
        }))
    }
}

fn event(row: &Row) -> Result<v1::TicketEvent, Error> {
    Ok(v1::TicketEvent {
        kind: Kind::from_str_name(&row.string("kind")).unwrap_or_default().into(),
        time: row.time("time").map(Into::into),
        match_id: row.string("match_id"),
        reason: row.string("reason"),
        windows: numbers(row, "windows")?,
    })
}

fn sample(row: &Row) -> Result<v1::LatencySample, Error> {
    Ok(v1::LatencySample {
        player: row.string("player"),
        time: row.time("time").map(Into::into),
        rtt_ms: numbers(row, "rtt_ms")?,
    })
}

/// JSON has written an endless window as null.
fn numbers(row: &Row, column: &str) -> Result<BTreeMap<String, f64>, Error> {
    let stored: BTreeMap<String, Option<f64>> =
        serde_json::from_str(row.text(column).unwrap_or("{}")).map_err(unreadable)?;
    Ok(stored.into_iter().map(|(name, it)| (name, it.unwrap_or(f64::INFINITY))).collect())
}
