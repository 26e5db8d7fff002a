//! A queue's arrivals as tickets for the simulator. They are read twice: first so that `disguise`
//! learns which texts are ids, and then to be sent with their `fate`.

mod disguise;
mod fate;
mod looks;

use std::{collections::VecDeque, sync::Arc, time::Duration};

use foldhash::HashMap;
use matchwright_config::QueueConfig;
use matchwright_model::{
    FILE_END_ARGUMENT, Invalid, LEAVES_ARGUMENT, SIZE_ARGUMENT, Time, implied_size,
};
use matchwright_proto::{
    openmatch,
    v1::{self, ticket_event::Kind},
};
use prost::Message;

use self::{
    disguise::{Census, Disguise},
    fate::{Fate, Step},
};
use crate::{
    Database, Error,
    arrivals::{Arrival, Cursor},
    sql::{Access, Lookup, Row, values},
};

const USUAL_SPAN: Duration = Duration::from_hours(1);
const MOST_TICKETS: usize = 1_000_000;

/// A page ends once it has this much. gRPC clients take 4 MiB.
const PAGE_BYTES: usize = 512 << 10;
const WORDS_AT_ONCE: usize = 1_000;

/// An export under way.
pub struct Traffic {
    database: Database,
    name: String,
    queue: Arc<QueueConfig>,
    /// `tickets.lifetime`.
    lifetime: Option<Duration>,
    end: Time,
    cursor: Cursor,
    disguise: Disguise,
    ready: VecDeque<openmatch::Ticket>,
    summary: v1::TrafficSummary,
    /// In seconds: one for each player, and one for each ticket that passed a ready check.
    waits: Vec<f32>,
    checks: Vec<f32>,
}

impl Traffic {
    /// Fails if no ticket joined in that time.
    pub async fn start(
        database: Database,
        request: &v1::ExportTrafficRequest,
        queue: Arc<QueueConfig>,
        lifetime: Option<Duration>,
        now: Time,
    ) -> Result<Self, Error> {
        let (name, (start, end)) = (request.queue.clone(), span(request, now)?);
        let cursor = Cursor::new(&name, start, end);
        let disguise = survey(&database, Census::new(&name, &queue), cursor.clone()).await?;
        let (ready, summary, waits, checks) = Default::default();
        let mut traffic = Self {
            database,
            name,
            queue,
            lifetime,
            end,
            cursor,
            disguise,
            ready,
            summary,
            waits,
            checks,
        };
        if !traffic.refill().await? {
            return Err(Error::NotFound(format!(
                "no ticket joined the queue {} in that time; go further back, up to 7 days",
                traffic.name
            )));
        }
        Ok(traffic)
    }

    /// The last page has the summary.
    pub async fn next_page(&mut self) -> Result<v1::TrafficPage, Error> {
        let (mut tickets, mut bytes) = (Vec::<openmatch::Ticket>::new(), 0);
        while self.refill().await? {
            if bytes >= PAGE_BYTES {
                return Ok(v1::TrafficPage { tickets, summary: None });
            }
            bytes += self.ready[0].encoded_len();
            tickets.extend(self.ready.pop_front());
        }
        if let Some(last) = tickets.last_mut() {
            let rest = self.end.since(last.create_time.map(Time::from).unwrap_or_default());
            let numbers = &mut last.search_fields.get_or_insert_default().double_args;
            numbers.insert(FILE_END_ARGUMENT.into(), rest.as_secs_f64());
        }
        let answer_time = percentile(&mut self.checks, 50).map(Duration::from_secs_f64);
        let summary = v1::TrafficSummary {
            left: Some(self.summary.left()),
            wait_p95_seconds: percentile(&mut self.waits, 95),
            disguised: self.disguise.disguised.iter().cloned().collect(),
            scenario: self.queue.scenario(&self.name, self.lifetime, answer_time),
            function: self.queue.function.to_string().trim_start_matches("wasm://").into(),
            ..self.summary.clone()
        };
        Ok(v1::TrafficPage { tickets, summary: Some(summary) })
    }

    /// Whether a ticket is ready.
    async fn refill(&mut self) -> Result<bool, Error> {
        while self.ready.is_empty() {
            let arrivals = self.database.next_arrivals(&mut self.cursor).await?;
            if arrivals.is_empty() {
                return Ok(false);
            }
            let mut keys = Vec::new();
            for arrival in &arrivals {
                keys.push(values![&self.database.tenant, &arrival.ticket.id]);
            }
            let text = "SELECT ticket_id, time, kind, reason FROM ticket_events
                WHERE tenant = ? AND ticket_id = ?";
            let [events] = look_up(&self.database, [Lookup::new(text, keys)]).await?;
            self.add(arrivals, events);
        }
        Ok(true)
    }

    fn add(&mut self, arrivals: Vec<Arrival>, mut events: Vec<Row>) {
        events.sort_by_key(|row| row.int("time"));
        let mut trails = HashMap::<_, Vec<_>>::default();
        for row in &events {
            trails.entry(row.text("ticket_id").unwrap_or_default()).or_default().push(Step {
                time: row.time("time").unwrap_or_default(),
                kind: row.text("kind").and_then(Kind::from_str_name).unwrap_or_default(),
                reason: row.text("reason").unwrap_or_default(),
            });
        }
        for mut arrival in arrivals {
            let steps = trails.remove(arrival.ticket.id.as_str()).unwrap_or_default();
            let Some(fate) = Fate::of(&steps, arrival.time(), self.end, self.queue.tick) else {
                continue;
            };
            self.disguise.apply(&mut arrival);
            let named = arrival.players().len();
            let numbers = &mut arrival.ticket.search_fields.get_or_insert_default().double_args;
            numbers.remove(LEAVES_ARGUMENT);
            let patience = fate.wait.filter(|_| fate.has_left);
            numbers.extend(patience.map(|it| (LEAVES_ARGUMENT.into(), it.as_secs_f64())));
            let implied = || implied_size(numbers.get(SIZE_ARGUMENT).copied());
            let players = if named > 0 { named } else { implied() };

            *self.summary.tickets.get_or_insert(0) += 1;
            *self.summary.players.get_or_insert(0) += players as u32;
            *self.summary.left.get_or_insert(0) += u32::from(fate.has_left);
            self.waits.extend(fate.wait.iter().flat_map(|it| vec![it.as_secs_f32(); players]));
            self.checks.extend(fate.check.map(|it| it.as_secs_f32()));
            self.ready.push_back(arrival.into_ticket());
        }
    }
}

fn span(request: &v1::ExportTrafficRequest, now: Time) -> Result<(Time, Time), Invalid> {
    let ago = |field: &str, given: Option<prost_types::Duration>, default: Duration| {
        let span = given.map_or(Ok(default), Duration::try_from);
        let span =
            span.map_err(|_| Invalid::new(field, r#"must not be negative, as in "3600s""#))?;
        let micros = i64::try_from(span.as_micros()).unwrap_or(i64::MAX);
        Ok::<_, Invalid>(Time::from_micros(now.micros().saturating_sub(micros)))
    };
    let start = ago("since", request.since, USUAL_SPAN)?;
    let end = ago("until", request.until, Duration::ZERO)?;
    if start >= end {
        return Err(Invalid::new(
            "since",
            "must be longer ago than until, which is now by default",
        ));
    }
    Ok((start, end))
}

async fn survey(
    database: &Database,
    mut census: Census,
    mut cursor: Cursor,
) -> Result<Disguise, Error> {
    let mut count = 0;
    loop {
        let arrivals = database.next_arrivals(&mut cursor).await?;
        if arrivals.is_empty() {
            break;
        }
        count += arrivals.len();
        if count > MOST_TICKETS {
            let problem = format!("takes in over {MOST_TICKETS} tickets; export a shorter time");
            return Err(Invalid::new("since", problem).into());
        }
        arrivals.into_iter().for_each(|arrival| census.count(arrival));
    }
    for words in Vec::from_iter(census.doubtful()).chunks(WORDS_AT_ONCE) {
        let lookups = ["ticket_players", "ratings"].map(|table| {
            let text =
                format!("SELECT player FROM {table} WHERE tenant = ? AND player = ? LIMIT 1");
            Lookup::new(text, words.iter().map(|word| values![&database.tenant, word]))
        });
        for row in look_up(database, lookups).await?.into_iter().flatten() {
            census.add_player(row.text("player").unwrap_or_default());
        }
    }
    Ok(census.finish())
}

async fn look_up<const N: usize>(
    database: &Database,
    lookups: [Lookup; N],
) -> Result<[Vec<Row>; N], Error> {
    database.call(async { database.session(Access::Read).await?.look_up(lookups).await }).await
}

/// To the millisecond.
fn percentile(seconds: &mut [f32], percent: usize) -> Option<f64> {
    let place = (seconds.len() * percent).div_ceil(100).checked_sub(1)?;
    let (_, value, _) = seconds.select_nth_unstable_by(place, f32::total_cmp);
    Some((f64::from(*value) * 1e3).round() / 1e3)
}
