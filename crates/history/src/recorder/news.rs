//! From a stretch of the store's log to what history keeps of it.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use foldhash::HashMap;
use matchwright_config::QueueConfig;
use matchwright_evidence::Ending as Outcome;
use matchwright_experiment::{Entry, Record, Visit};
use matchwright_model::{
    Id, QUEUE_ARGUMENT, Reader, Segment, Text, Ticket, Time, outlook::Searches,
};
use matchwright_proto::v1::{self, ticket_event::Kind};
use matchwright_store::{
    Cause, Change, Ending, Error, ShelfTable, Store, TicketChange, TicketRecord,
};
use prost::Message;

use super::TenantSettings;
use crate::{
    Batch, Party, PlayedMatch, TicketNews, arrivals::Arrival, native_match, roster::rating_gap,
    trail::is_ending,
};

/// Past this many players' tickets, a ticket is read again for each stretch of the log that it is in.
const REMEMBERED_PLAYERS: usize = 400_000;

/// Heartbeats leave at most one latency sample of a player in each such stretch.
const SAMPLE_MICROS: i64 = 30_000_000;

/// How far the log's time of a change may be from the ticket's own.
const SAME_MOMENT: Duration = Duration::from_millis(2);

/// Whether a change may leave a mark. Open Match's own traffic does not, and costs no reads.
pub(super) fn of_interest(change: Change) -> Option<TicketChange> {
    let Change::Ticket(change) = change else { return None };
    let native = change.has_players || change.match_id.is_some();
    (native && (kind_of(change.cause).is_some() || brings_pings(change.cause))).then_some(change)
}

fn kind_of(cause: Cause) -> Option<Kind> {
    Some(match cause {
        Cause::Created => Kind::Queued,
        Cause::Claimed => Kind::Proposed,
        Cause::CheckStarted => Kind::Confirming,
        Cause::Returned(_) => Kind::Released,
        Cause::Assigned | Cause::Joined => Kind::Matched,
        Cause::Ended(Ending::Cancelled) => Kind::Cancelled,
        Cause::Ended(Ending::Declined | Ending::NoShow) => Kind::Declined,
        Cause::Ended(_) => Kind::TimedOut,
        _ => return None,
    })
}

/// In the simulator's terms.
fn outcome_of(cause: Cause) -> Option<Outcome> {
    Some(match cause {
        Cause::Assigned | Cause::Joined => Outcome::Matched,
        Cause::Ended(Ending::Cancelled | Ending::Vanished) => Outcome::Abandoned,
        Cause::Ended(Ending::Declined | Ending::NoShow) => Outcome::Declined,
        Cause::Ended(Ending::GaveUp) => Outcome::GivenUp,
        Cause::Ended(_) => Outcome::Expired,
        _ => return None,
    })
}

fn brings_pings(cause: Cause) -> bool {
    matches!(cause, Cause::Created | Cause::Edited | Cause::Refreshed)
}

/// Turns changes into batches. It remembers unfinished tickets, so that it reads most only once.
#[derive(Default)]
pub(super) struct Gatherer {
    waiting: HashMap<Id, Outline>,
    players: usize,
}

/// What each of a ticket's events needs to know of it.
struct Outline {
    queue: Text,
    create_time: Time,
    segment: Segment,
    players: Box<[Text]>,
    last_sample: Option<Time>,
}

/// A ticket as the store has it now.
struct Reading {
    record: TicketRecord,
    ticket: Ticket,
}

impl Gatherer {
    /// A call that fails changes nothing.
    pub(super) async fn gather(
        &mut self,
        store: &Store,
        tenant: &dyn TenantSettings,
        changes: &[TicketChange],
    ) -> Result<Batch, Error> {
        let match_ids = BTreeSet::from_iter(changes.iter().filter_map(assigned_to).cloned());
        let matches = assigned(store, match_ids.into_iter().collect()).await?;
        if !tenant.has_room() {
            *self = Self::default();
            return Ok(Batch { tickets: Vec::new(), matches: played(tenant, matches) });
        }
        // The sort keeps each ticket's changes in their order.
        let mut sorted = Vec::from_iter(changes);
        sorted.sort_by_key(|&change| &change.id);
        let by_ticket = Vec::from_iter(sorted.chunk_by(|a, b| a.id == b.id));
        let mut unknown = Vec::new();
        for &changes in &by_ticket {
            let (id, game) = (&changes[0].id, match_of(changes, &matches));
            if self.waiting.get(id).is_none_or(|known| !known.is_enough_for(changes, game)) {
                unknown.push(id.clone());
            }
        }
        let mut readings = read(store, unknown).await?;

        let (mut named, mut queues) = (Vec::new(), HashMap::default());
        for changes in by_ticket {
            let id = &changes[0].id;
            let (game, reading) = (match_of(changes, &matches), readings.remove(id));
            let name = (game.map(|game| game.queue.as_str()))
                .or_else(|| reading.as_ref()?.ticket.fields.attributes.text(QUEUE_ARGUMENT))
                .or_else(|| Some(self.waiting.get(id)?.queue.as_str()));
            let Some(name) = name.map(Text::from) else { continue };
            if !queues.contains_key(&name) {
                queues.insert(name.clone(), queue_named(store, tenant, &name).await?);
            }
            named.push((id, changes, name, game, reading));
        }

        let mut tickets = Vec::new();
        for (id, changes, name, game, reading) in named {
            let known = self.waiting.remove(id);
            self.players -= known.as_ref().map_or(0, |it| it.players.len().max(1));
            let Some((queue, searches, record)) = &queues[&name] else { continue };
            let fresh = reading.as_ref().map(|it| Outline::of(it, name, queue));
            let party = match (&known, &fresh) {
                (Some(known), Some(fresh)) if known.players != fresh.players => Party::Changed,
                (Some(_), _) => Party::Known,
                (None, _) if changes[0].cause == Cause::Created => Party::New,
                (None, _) => Party::Changed,
            };
            let last_sample = known.as_ref().and_then(|known| known.last_sample);
            let last_sample = last_sample.filter(|_| party == Party::Known);
            let Some(outline) = fresh.or(known) else { continue };
            let arrival = reading.as_ref().map(|it| Arrival::of(&it.ticket).encode_to_vec());
            let mut story =
                Story { id, outline: Outline { last_sample, ..outline }, reading, queue, searches };
            let (trail, outline) = (story.trail(changes), story.outline);
            let is_over = changes.iter().filter_map(|it| kind_of(it.cause)).any(is_ending);
            let has_trail = !trail.events.is_empty() || !trail.latency.is_empty();
            if has_trail || party != Party::Known || arrival.is_some() {
                tickets.push(TicketNews {
                    trail,
                    party,
                    create_time: outline.create_time,
                    segment: outline.segment.clone(),
                    rating_gap: game.and_then(|game| rating_gap(game, queue.rating_attribute())),
                    is_private: game.is_some_and(|game| game.private),
                    experiments: outline.entries(record, changes, game),
                    arrival: arrival.unwrap_or_default(),
                });
            }
            if !is_over && self.players < REMEMBERED_PLAYERS {
                self.players += outline.players.len().max(1);
                self.waiting.insert(id.clone(), outline);
            }
        }
        Ok(Batch { tickets, matches: played(tenant, matches) })
    }
}

impl Outline {
    fn of(Reading { record, ticket }: &Reading, name: Text, queue: &QueueConfig) -> Self {
        Self {
            queue: name,
            create_time: record.create_time,
            segment: queue.segment_of(ticket),
            players: ticket.players().iter().map(|player| player.id.as_str().into()).collect(),
            last_sample: None,
        }
    }

    fn is_enough_for(&self, changes: &[&TicketChange], game: Option<&v1::Match>) -> bool {
        let tells_all = |change: &&TicketChange| match change.cause {
            Cause::Edited | Cause::Ended(Ending::GaveUp) => false,
            cause => !brings_pings(cause) || Some(self.sample_time(change)) <= self.last_sample,
        };
        changes.iter().all(tells_all) && game.is_none_or(|game| game.queue == self.queue.as_str())
    }

    /// What the ticket adds to its queue's experiments, if these changes end it.
    fn entries(
        &self,
        record: &Record,
        changes: &[&TicketChange],
        game: Option<&v1::Match>,
    ) -> Vec<Entry> {
        let last = changes.iter().find_map(|change| Some((change, outcome_of(change.cause)?)));
        let Some((change, ending)) = last else { return Vec::new() };
        let visit = Visit {
            ticket_id: &change.id,
            joined: self.create_time,
            wait: change.time.since(self.create_time),
            ending,
            players: self.players.len().max(1),
            segment: &self.segment,
            game,
        };
        record.experiments().flat_map(|experiment| experiment.entries(&visit)).collect()
    }

    fn sample_time(&self, change: &TicketChange) -> Time {
        let stretches = change.time.since(self.create_time).as_micros() as i64 / SAMPLE_MICROS;
        Time::from_micros(self.create_time.micros() + stretches * SAMPLE_MICROS)
    }
}

async fn read(store: &Store, ids: Vec<Id>) -> Result<HashMap<Id, Box<Reading>>, Error> {
    let records = store.glance_at_tickets(&ids).await?.into_iter().flatten();
    let readings = records.filter_map(|record| {
        let (id, body) = (record.id.clone(), record.body.clone());
        let ticket = Ticket::decode(id.clone(), record.create_time, record.revision, body).ok()?;
        Some((id, Box::new(Reading { record, ticket })))
    });
    Ok(readings.collect())
}

async fn queue_named(
    store: &Store,
    tenant: &dyn TenantSettings,
    name: &str,
) -> Result<Option<(Arc<QueueConfig>, Searches, Record)>, Error> {
    let Some(queue) = tenant.queue(name) else { return Ok(None) };
    let note = store.note(Searches::note_name(name).into()).await?.unwrap_or_default();
    let record = store.shelf().entry(ShelfTable::Experiments, name).await?;
    Ok(Some((queue, Searches::decode(note).unwrap_or_default(), Record::read(record.as_deref()))))
}

fn match_of<'m>(
    changes: &[&TicketChange],
    matches: &'m BTreeMap<Id, v1::Match>,
) -> Option<&'m v1::Match> {
    changes.iter().rev().find_map(|change| matches.get(assigned_to(change)?))
}

/// Those of the matches that the store still has.
pub(super) async fn matches(
    store: &Store,
    tenant: &dyn TenantSettings,
    ids: Vec<Id>,
) -> Result<Batch, Error> {
    Ok(Batch { tickets: Vec::new(), matches: played(tenant, assigned(store, ids).await?) })
}

fn played(tenant: &dyn TenantSettings, matches: BTreeMap<Id, v1::Match>) -> Vec<PlayedMatch> {
    let played = matches.into_values().map(|game| {
        let queue = tenant.queue(&game.queue);
        PlayedMatch::new(game, queue)
    });
    played.collect()
}

fn assigned_to(change: &TicketChange) -> Option<&Id> {
    change.match_id.as_ref().filter(|_| kind_of(change.cause) == Some(Kind::Matched))
}

async fn assigned(store: &Store, ids: Vec<Id>) -> Result<BTreeMap<Id, v1::Match>, Error> {
    let found = store.glance_at_matches(&ids).await?.into_iter();
    let decoded = found.filter_map(|stored| {
        Some((stored.id.clone(), native_match(stored, Reader::GameServer).ok()?))
    });
    Ok(decoded.collect())
}

/// What is known of one ticket.
struct Story<'a> {
    id: &'a Id,
    outline: Outline,
    reading: Option<Box<Reading>>,
    queue: &'a QueueConfig,
    searches: &'a Searches,
}

impl Story<'_> {
    fn trail(&mut self, changes: &[&TicketChange]) -> v1::TicketTrail {
        let (mut events, mut latency) = (Vec::<v1::TicketEvent>::new(), Vec::new());
        for change in changes {
            let time = self.outline.sample_time(change);
            if brings_pings(change.cause) && Some(time) > self.outline.last_sample {
                self.outline.last_sample = Some(time);
                latency.extend(self.reading.iter().flat_map(|it| samples(&it.ticket, time)));
            }
            let Some(kind) = kind_of(change.cause) else { continue };
            // Open Match's DeleteTicket also ends a ticket that had finished, which is no news.
            let finished_before = events.iter().any(|event| event.kind() == Kind::Matched)
                || self.reading.as_deref().is_some_and(|Reading { record, .. }| {
                    change.time.since(record.create_time + record.waited) > SAME_MOMENT
                });
            if kind == Kind::Cancelled && finished_before {
                continue;
            }
            if matches!(kind, Kind::Proposed | Kind::Cancelled | Kind::TimedOut) {
                events.extend(self.widening(change.time));
            }
            events.push(v1::TicketEvent {
                kind: kind.into(),
                time: Some(change.time.into()),
                match_id: change.match_id.as_ref().map(String::from).unwrap_or_default(),
                reason: self.reason(change.cause),
                ..Default::default()
            });
        }
        v1::TicketTrail {
            id: self.id.into(),
            queue: self.outline.queue.to_string(),
            players: self.outline.players.iter().map(Text::to_string).collect(),
            events,
            latency,
        }
    }

    fn reason(&self, cause: Cause) -> String {
        match (cause, self.reading.as_ref().and_then(|it| it.record.reason.as_ref())) {
            (Cause::Ended(Ending::GaveUp), Some(words)) => format!("{}: {words}", cause.label()),
            (Cause::Ended(Ending::Cancelled), _) => String::new(),
            (Cause::Ended(_) | Cause::Returned(_) | Cause::Joined, _) => cause.label().into(),
            _ => String::new(),
        }
    }

    /// How wide it was searching at `time`, unless that is where every search begins.
    fn widening(&self, time: Time) -> Option<v1::TicketEvent> {
        let waited =
            Some(time.since(self.outline.create_time)).filter(|it| *it > self.queue.tick)?;
        let search = self.searches.of(self.id, waited, time)?;
        let first = self.searches.of("", Duration::ZERO, time).unwrap_or_default();
        let grown = search.windows != first.windows;
        (grown && !search.windows.is_empty()).then(|| v1::TicketEvent {
            kind: Kind::Widened.into(),
            time: Some(time.into()),
            reason: if search.approximate { "approximate".into() } else { String::new() },
            windows: search.windows,
            ..Default::default()
        })
    }
}

/// The pings that were measured. Estimates are no samples.
fn samples(ticket: &Ticket, time: Time) -> impl Iterator<Item = v1::LatencySample> {
    ticket.players().iter().enumerate().filter_map(move |(place, player)| {
        let background = ticket.backgrounds().get(place);
        let guessed = background.map_or(&[][..], |known| &known.estimated_regions);
        let measured = ticket.rtt_ms_of(player).iter().filter(|it| !guessed.contains(&it.0));
        let rtt_ms = BTreeMap::from_iter(measured.map(|(region, ms)| (region.to_string(), *ms)));
        let player = player.id.to_string();
        (!rtt_ms.is_empty()).then(|| v1::LatencySample { player, time: Some(time.into()), rtt_ms })
    })
}
