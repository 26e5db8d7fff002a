//! Service levels. They are summed by period as things happen, so that reading an hour of them
//! costs the same however many tickets it had. They hold no player's id.

use std::{collections::BTreeMap, time::Duration};

use matchwright_evidence::Histogram;
use matchwright_model::{Invalid, Segment, Time, limits};
use matchwright_proto::v1::{self, ticket_event::Kind};
use prost::Message;

use crate::{
    Database, Error, TicketNews,
    error::unreadable,
    scoring::Favourite,
    sql::{Access, Insert, Lookup, Row, Session, Value, sql, values},
};

const PERIOD_MICROS: i64 = 5 * 60 * 1_000_000;
const USUAL_WINDOW: Duration = Duration::from_secs(60 * 60);
const LONGEST_WINDOW: Duration = Duration::from_secs(31 * 24 * 60 * 60);

/// Callers name the regions and give the ratings. Segments past these count only in their queue.
const MAX_SEGMENTS: usize = 10_000;

/// The most stored periods of segments that one call adds up.
const MAX_ROWS: usize = 250_000;

const NO_BAND: i64 = i32::MIN as i64;
const KEY: &str = "tenant, time, queue, region, band";

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    queue: String,
    region: String,
    band: i64,
}

impl Place {
    fn new(queue: &str, Segment { region, band }: &Segment) -> Self {
        Self {
            queue: queue.into(),
            region: region[..region.floor_char_boundary(limits::ID_BYTES)].into(),
            band: band.map_or(NO_BAND, |low| low.clamp(NO_BAND + 1, i32::MAX.into())),
        }
    }

    fn of(row: &Row) -> Self {
        let band = row.int("band").unwrap_or(NO_BAND);
        Self { queue: row.string("queue"), region: row.string("region"), band }
    }
}

#[derive(Default)]
struct Tally {
    matched: u32,
    cancelled: u32,
    timed_out: u32,
    declined: u32,
    waits: Histogram,
    gaps: Histogram,
    results: u32,
    predicted: f64,
    won: f64,
}

impl Tally {
    fn of_tickets(row: &Row) -> Result<Self, Error> {
        let count = |column| row.count(column).unwrap_or(0);
        Ok(Self {
            matched: count("matched"),
            cancelled: count("cancelled"),
            timed_out: count("timed_out"),
            declined: count("declined"),
            waits: Histogram::decode(row.bytes("waits")).map_err(unreadable)?,
            gaps: Histogram::decode(row.bytes("gaps")).map_err(unreadable)?,
            ..Self::default()
        })
    }

    fn of_results(row: &Row) -> Result<Self, Error> {
        let [predicted, won] = ["predicted", "won"].map(|column| row.real(column).unwrap_or(0.0));
        Ok(Self { results: row.count("results").unwrap_or(0), predicted, won, ..Self::default() })
    }

    fn add(&mut self, other: &Self) {
        self.matched = self.matched.saturating_add(other.matched);
        self.cancelled = self.cancelled.saturating_add(other.cancelled);
        self.timed_out = self.timed_out.saturating_add(other.timed_out);
        self.declined = self.declined.saturating_add(other.declined);
        self.waits.add_all(&other.waits);
        self.gaps.add_all(&other.gaps);
        self.results = self.results.saturating_add(other.results);
        self.predicted += other.predicted;
        self.won += other.won;
    }

    fn level(&self, Place { queue, region, band }: Place) -> v1::ServiceLevel {
        let [matched, cancelled, timed_out, declined, results] =
            [self.matched, self.cancelled, self.timed_out, self.declined, self.results]
                .map(f64::from);
        let tickets = matched + cancelled + timed_out + declined;
        let share = |part: f64, whole: f64| (whole > 0.0).then(|| part / whole);
        v1::ServiceLevel {
            queue,
            region,
            band: (band != NO_BAND).then_some(band as i32),
            tickets: Some(tickets as u32),
            matched: Some(self.matched),
            cancelled: Some(self.cancelled),
            timed_out: Some(self.timed_out),
            declined: Some(self.declined),
            abandonment_rate: share(cancelled + timed_out, tickets),
            decline_rate: share(declined, matched + declined),
            wait_seconds: self.waits.distribution(),
            rating_gap: self.gaps.distribution(),
            results: Some(self.results),
            favourite_predicted: share(self.predicted, results),
            favourite_won: share(self.won, results),
        }
    }
}

/// What a batch of events or results adds, by period.
#[derive(Default)]
pub(crate) struct Tallies(BTreeMap<(i64, Place), Tally>);

impl Tallies {
    pub(crate) fn count(&mut self, ticket: &TicketNews, kind: Kind, time: Time) {
        let mut one = Tally::default();
        match kind {
            Kind::Matched => {
                one.matched = 1;
                one.waits.add(time.since(ticket.create_time).as_secs_f64());
                ticket.rating_gap.into_iter().for_each(|gap| one.gaps.add(gap));
            }
            Kind::Cancelled => one.cancelled = 1,
            Kind::TimedOut => one.timed_out = 1,
            Kind::Declined => one.declined = 1,
            _ => return,
        }
        self.add(time, Place::new(&ticket.trail.queue, &ticket.segment), &one);
    }

    pub(crate) fn count_result(&mut self, queue: &str, favourite: &Favourite, time: Time) {
        let Favourite { ref segment, predicted, won } = *favourite;
        let one = Tally { results: 1, predicted, won, ..Tally::default() };
        self.add(time, Place::new(queue, segment), &one);
    }

    fn add(&mut self, time: Time, place: Place, tally: &Tally) {
        self.0.entry((period_of(time.micros()), place)).or_default().add(tally);
    }

    /// Each one's [`KEY`], followed by what `rest` gives.
    fn rows(&self, tenant: &str, rest: impl Fn(&Tally) -> Vec<Value>) -> Vec<Vec<Value>> {
        let row = |((period, place), tally): (&(i64, Place), &Tally)| {
            let mut row = values![tenant, *period, &place.queue, &place.region, place.band];
            row.extend(rest(tally));
            row
        };
        self.0.iter().map(row).collect()
    }

    pub(crate) fn of_results(&self, tenant: &str) -> Insert {
        let rows = self.rows(tenant, |it| values![it.results, it.predicted, it.won]);
        Insert::new(format!("result_tallies ({KEY}, results, predicted, won)"), rows).on_conflict(
            format!(
                "({KEY}) DO UPDATE SET results = result_tallies.results + excluded.results,
                     predicted = result_tallies.predicted + excluded.predicted,
                     won = result_tallies.won + excluded.won"
            ),
        )
    }
}

fn period_of(micros: i64) -> i64 {
    micros.div_euclid(PERIOD_MICROS).saturating_mul(PERIOD_MICROS)
}

impl Database {
    /// Reads, adds and writes, so the session must be the only recorder.
    pub(crate) async fn tally_tickets(
        &self,
        session: &mut Session,
        mut tallies: Tallies,
    ) -> Result<(), Error> {
        let stored = Lookup::new(
            "SELECT * FROM ticket_tallies
             WHERE tenant = ? AND time = ? AND queue = ? AND region = ? AND band = ?",
            tallies.rows(&self.tenant, |_| Vec::new()),
        );
        let [stored] = session.look_up([stored]).await?;
        for row in stored {
            let time = row.time("time").unwrap_or_default();
            tallies.add(time, Place::of(&row), &Tally::of_tickets(&row)?);
        }
        let rows = tallies.rows(&self.tenant, |it| {
            let (waits, gaps) = (it.waits.encode_to_vec(), it.gaps.encode_to_vec());
            values![it.matched, it.cancelled, it.timed_out, it.declined, waits, gaps]
        });
        let into =
            format!("ticket_tallies ({KEY}, matched, cancelled, timed_out, declined, waits, gaps)");
        let replace = format!(
            "({KEY}) DO UPDATE SET matched = excluded.matched, cancelled = excluded.cancelled,
                 timed_out = excluded.timed_out, declined = excluded.declined,
                 waits = excluded.waits, gaps = excluded.gaps"
        );
        session.insert([Insert::new(into, rows).on_conflict(replace)]).await.map(drop)
    }

    pub async fn service_levels(
        &self,
        request: &v1::GetServiceLevelsRequest,
        now: Time,
    ) -> Result<v1::ServiceLevels, Error> {
        let (start, end) = window(request, now)?;
        let mut sums = Sums::default();
        self.call(async {
            let mut session = self.session(Access::Read).await?;
            let rows = |table| {
                let text = format!(
                    "SELECT * FROM {table}
                     WHERE tenant = ? AND time >= ? AND time < ? AND ? IN (queue, '')"
                );
                sql!(text, &self.tenant, start, end, &request.queue)
            };
            session
                .each(rows("ticket_tallies"), &mut |it| sums.add(&it, Tally::of_tickets))
                .await?;
            session.each(rows("result_tallies"), &mut |it| sums.add(&it, Tally::of_results)).await
        })
        .await?;
        let levels = |sums: BTreeMap<Place, Tally>| {
            sums.into_iter().map(|(place, tally)| tally.level(place)).collect()
        };
        Ok(v1::ServiceLevels {
            start_time: Some(Time::from_micros(start).into()),
            end_time: Some(Time::from_micros(end).into()),
            queues: levels(sums.queues),
            segments: levels(sums.segments),
        })
    }
}

#[derive(Default)]
struct Sums {
    queues: BTreeMap<Place, Tally>,
    segments: BTreeMap<Place, Tally>,
    rows: usize,
}

impl Sums {
    fn add(&mut self, row: &Row, read: fn(&Row) -> Result<Tally, Error>) -> Result<(), Error> {
        self.rows += 1;
        if self.rows > MAX_ROWS {
            let problem = format!(
                "covers over {MAX_ROWS} five-minute periods of segments; shorten it, or name a queue"
            );
            return Err(Invalid::new("window", problem).into());
        }
        let (place, tally) = (Place::of(row), read(row)?);
        self.queues.entry(Place::new(&place.queue, &Segment::default())).or_default().add(&tally);
        if self.segments.len() < MAX_SEGMENTS || self.segments.contains_key(&place) {
            self.segments.entry(place).or_default().add(&tally);
        }
        Ok(())
    }
}

fn window(request: &v1::GetServiceLevelsRequest, now: Time) -> Result<(i64, i64), Invalid> {
    let length = request.window.map_or(Some(USUAL_WINDOW), |given| given.try_into().ok());
    let length = length.filter(|length| !length.is_zero() && *length <= LONGEST_WINDOW);
    let length = length.ok_or_else(|| {
        Invalid::new("window", r#"must be above 0 and at most 31 days, as in "3600s""#)
    })?;
    let end = request.end_time.map_or(now + Duration::from_micros(1), Time::from).micros();
    let start = end.saturating_sub(length.as_micros() as i64);
    Ok((period_of(start), period_of(end.saturating_add(PERIOD_MICROS - 1))))
}
