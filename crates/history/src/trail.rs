//! The audit trail of tickets. Every row's key comes from what happened, so writing a batch
//! again, or from two processes, changes nothing.

use std::{collections::BTreeMap, time::Duration};

use matchwright_model::Time;
use matchwright_proto::v1::{self, ticket_event::Kind};

use crate::{
    Batch, Database, Error, Lease, Party, PlayedMatch, TicketNews,
    erasure::Erased,
    error::unreadable,
    levels::Tallies,
    roster,
    sql::{Access, Insert, Lookup, Row, Session, Value, sql, values},
    tables::{
        ARRIVALS, LATENCY_SAMPLES, MATCHES, PARTICIPANTS, Period, TICKET_EVENTS, TICKET_PLAYERS,
        TICKET_TALLIES,
    },
};

/// The weight of one transaction's tickets and matches. Where another tenant's result may have to
/// wait for it, it takes under a millisecond.
const SLICE: usize = 2_000;
const SHARED_SLICE: usize = 100;

/// A result's sync also has to flush what trails have written since the last, and queues behind
/// their checkpoints. Unchecked, they write 60 MB a second.
const REST_FOR_NEIGHBOURS: Duration = Duration::from_millis(15);

/// Takes items off the front for as long as there is room.
fn take<'a, T>(items: &mut &'a [T], room: &mut usize, weight: fn(&T) -> usize) -> &'a [T] {
    let mut count = 0;
    while *room > 0 && count < items.len() {
        *room = room.saturating_sub(weight(&items[count]));
        count += 1;
    }
    items.split_off(..count).unwrap_or_default()
}

impl Batch {
    fn periods(&self) -> Vec<Period> {
        let mut periods = Vec::new();
        for news in &self.tickets {
            periods.extend([TICKET_PLAYERS, ARRIVALS].map(|table| table.period(news.create_time)));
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
    /// Writes a batch in slices, and with the last how far the lease's holder has got.
    pub async fn record(
        &self,
        batch: &Batch,
        progress: Option<(&Lease, &str)>,
    ) -> Result<(), Error> {
        self.record_paced(batch, progress, false).await
    }

    /// What `can_wait` is written slowly while other tenants report results to the same file.
    pub(crate) async fn record_paced(
        &self,
        batch: &Batch,
        progress: Option<(&Lease, &str)>,
        can_wait: bool,
    ) -> Result<(), Error> {
        let mut periods = batch.periods();
        let (mut tickets, mut matches) = (&batch.tickets[..], &batch.matches[..]);
        loop {
            let mut room = if self.shares_a_writer() { SHARED_SLICE } else { SLICE };
            let some_tickets = take(&mut tickets, &mut room, TicketNews::weight);
            let some_matches = take(&mut matches, &mut room, PlayedMatch::weight);
            let is_last = tickets.is_empty() && matches.is_empty();
            self.call(async {
                self.prepare(std::mem::take(&mut periods)).await?;
                let mut session = self.session(Access::Record).await?;
                let mut outcome = self.record_in(&mut session, some_tickets, some_matches).await;
                if let (Ok(()), Some((lease, progress)), true) = (&outcome, progress, is_last) {
                    outcome = session.run(lease.saving(&self.tenant, progress)).await.map(drop);
                }
                session.end(outcome).await
            })
            .await?;
            if is_last {
                return Ok(());
            }
            if can_wait && self.delays_results() {
                tokio::time::sleep(REST_FOR_NEIGHBOURS).await;
            }
        }
    }

    async fn record_in(
        &self,
        session: &mut Session,
        tickets: &[TicketNews],
        matches: &[PlayedMatch],
    ) -> Result<(), Error> {
        let parties = tickets.iter().flat_map(|news| &news.trail.players);
        let mut players = Vec::from_iter(parties.map(String::as_str));
        players.extend(matches.iter().flat_map(PlayedMatch::players));
        let erased = self.erased_among(session, &players).await?;

        let players = self.new_players(session, tickets, &erased).await?;
        let (steps, endings) = self.events(tickets, &erased);
        let (samples, arrivals) = (self.samples(tickets, &erased), self.arrivals(tickets, &erased));
        session.insert([players, samples, arrivals, steps]).await?;
        // Service levels count only the endings that are new here.
        let (ended, mut tallies) =
            (session.insert_giving(endings, "ticket_id").await?, Tallies::default());
        let mut entries = Vec::new();
        for news in tickets.iter().filter(|it| !it.is_private && ended.contains(&it.trail.id)) {
            entries.extend(news.experiments.iter().map(|it| (&*news.trail.queue, it.clone())));
            for event in &news.trail.events {
                tallies.count(news, event.kind(), time_of(event.time));
            }
        }
        self.tally_tickets(session, tallies).await?;
        self.tally_experiments(session, entries).await?;

        // Last, because a result for one of these waits from here until the commit.
        if erased.is_empty() {
            return self.save_matches(session, matches).await;
        }
        let mut matches = matches.to_vec();
        for played in &mut matches {
            self.scrub_erased(session, &erased, &mut played.game).await?;
        }
        self.save_matches(session, &matches).await
    }

    /// Whoever joins a party comes after all who have been in it.
    async fn new_players(
        &self,
        session: &mut Session,
        tickets: &[TicketNews],
        erased: &Erased,
    ) -> Result<Insert, Error> {
        let changed = tickets.iter().filter(|news| news.party == Party::Changed);
        let listed = Lookup::new(
            "SELECT ticket_id, place, player FROM ticket_players WHERE tenant = ? AND ticket_id = ?",
            changed.map(|news| values![&self.tenant, &news.trail.id]),
        );
        let ([listed], mut rows) = (session.look_up([listed]).await?, Vec::new());
        let mut by_ticket = BTreeMap::<_, Vec<_>>::new();
        listed.iter().for_each(|row| by_ticket.entry(row.text("ticket_id")).or_default().push(row));
        for TicketNews { trail, create_time, .. } in
            tickets.iter().filter(|news| news.party != Party::Known)
        {
            let listed = by_ticket.remove(&Some(trail.id.as_str())).unwrap_or_default();
            let next =
                listed.iter().filter_map(|row| row.int("place")).max().map_or(0, |it| it + 1);
            let is_new =
                |id: &&String| listed.iter().all(|row| row.text("player") != Some(id.as_str()));
            for (player, place) in trail.players.iter().filter(is_new).zip(next..) {
                if !erased.covers(player, *create_time) {
                    rows.push(values![&self.tenant, &trail.id, place, *create_time, player]);
                }
            }
        }
        Ok(Insert::new("ticket_players (tenant, ticket_id, place, time, player)", rows))
    }

    fn samples(&self, tickets: &[TicketNews], erased: &Erased) -> Insert {
        let mut rows = Vec::new();
        for TicketNews { trail, create_time, .. } in tickets {
            for sample in trail.latency.iter().filter(|it| !erased.covers(&it.player, *create_time))
            {
                let (time, pings) = (time_of(sample.time), as_json(&sample.rtt_ms));
                rows.push(values![&self.tenant, &trail.id, time, &sample.player, pings]);
            }
        }
        Insert::new("latency_samples (tenant, ticket_id, time, player, rtt_ms)", rows)
    }

    /// Those on a ticket's way, and those that end one.
    fn events(&self, tickets: &[TicketNews], erased: &Erased) -> (Insert, Insert) {
        let (mut steps, mut endings) = (Vec::new(), Vec::new());
        for TicketNews { trail, create_time, .. } in tickets {
            let gone = trail.players.iter().filter(|id| erased.covers(id, *create_time)).count();
            for event in trail.events.iter().filter(|_| gone == 0 || gone < trail.players.len()) {
                let rows = if is_ending(event.kind()) { &mut endings } else { &mut steps };
                rows.push(values![
                    &self.tenant,
                    &trail.id,
                    time_of(event.time),
                    event.kind().as_str_name(),
                    &event.match_id,
                    &trail.queue,
                    if gone == 0 { event.reason.as_str() } else { "" },
                    if event.windows.is_empty() {
                        Value::Text(None)
                    } else {
                        as_json(&event.windows)
                    },
                ]);
            }
        }
        let into =
            "ticket_events (tenant, ticket_id, time, kind, match_id, queue, reason, windows)";
        (Insert::new(into, steps), Insert::new(into, endings))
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

pub(crate) fn is_ending(kind: Kind) -> bool {
    matches!(kind, Kind::Matched | Kind::Cancelled | Kind::TimedOut | Kind::Declined)
}

fn as_json(numbers: &BTreeMap<String, f64>) -> Value {
    serde_json::to_string(numbers).ok().into()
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
