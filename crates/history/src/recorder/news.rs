//! From a stretch of the store's log to what history keeps of it.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use matchwright_config::QueueConfig;
use matchwright_model::{Id, QUEUE_ARGUMENT, Reader, Ticket, Time, outlook::Searches};
use matchwright_proto::v1::{self, ticket_event::Kind};
use matchwright_store::{Cause, Change, Ending, Error, Store, TicketChange, TicketRecord};
use prost::Message;

use super::TenantSettings;
use crate::{Batch, PlayedMatch, TicketNews, native_match, roster::rating_gap};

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

fn brings_pings(cause: Cause) -> bool {
    matches!(cause, Cause::Created | Cause::Edited | Cause::Refreshed)
}

/// Reads each ticket and match that the changes name, once.
pub(super) async fn gather(
    store: &Store,
    tenant: &dyn TenantSettings,
    changes: &[TicketChange],
) -> Result<Batch, Error> {
    let mut by_ticket = BTreeMap::<&Id, Vec<_>>::new();
    for change in changes {
        by_ticket.entry(&change.id).or_default().push(change);
    }
    let ids = by_ticket.keys().map(|&id| id.clone()).collect();
    let match_ids = BTreeSet::from_iter(changes.iter().filter_map(assigned_to).cloned());
    let (records, matches) =
        tokio::try_join!(store.tickets(ids), assigned(store, match_ids.into_iter().collect()))?;

    let (mut tickets, mut searches) = (Vec::new(), BTreeMap::new());
    for (changes, record) in by_ticket.values().zip(records) {
        let Some(record) = record else { continue };
        let (id, body) = (record.id.clone(), record.body.clone());
        let Ok(ticket) = Ticket::decode(id, record.create_time, record.revision, body) else {
            continue;
        };
        let game = changes.iter().rev().find_map(|change| matches.get(assigned_to(change)?));
        let named = ticket.fields.attributes.text(QUEUE_ARGUMENT);
        let Some(name) = game.map(|game| game.queue.as_str()).or(named) else { continue };
        let Some(queue) = tenant.queue(name) else { continue };
        if !searches.contains_key(name) {
            let note = store.note(Searches::note_name(name).into()).await?.unwrap_or_default();
            searches.insert(name.to_owned(), Searches::decode(note).unwrap_or_default());
        }
        let story =
            Story { record: &record, ticket: &ticket, queue: &queue, searches: &searches[name] };
        tickets.push(TicketNews {
            trail: v1::TicketTrail { queue: name.into(), ..story.trail(changes) },
            create_time: record.create_time,
            segment: queue.segment_of(&ticket),
            rating_gap: game.and_then(|game| rating_gap(game, queue.rating_attribute())),
        });
    }
    Ok(Batch { tickets, matches: played(tenant, matches) })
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
    let found = store.assigned_matches(ids).await?.into_iter();
    let decoded = found.filter_map(|stored| {
        Some((stored.id.clone(), native_match(stored, Reader::GameServer).ok()?))
    });
    Ok(decoded.collect())
}

/// What is known of one ticket.
struct Story<'a> {
    record: &'a TicketRecord,
    ticket: &'a Ticket,
    queue: &'a QueueConfig,
    searches: &'a Searches,
}

impl Story<'_> {
    fn trail(&self, changes: &[&TicketChange]) -> v1::TicketTrail {
        let (mut events, mut sample_times) = (Vec::<v1::TicketEvent>::new(), Vec::new());
        let created = self.record.create_time;
        for change in changes {
            if brings_pings(change.cause) {
                let stretches = (change.time.since(created).as_micros() as i64) / SAMPLE_MICROS;
                sample_times.push(Time::from_micros(created.micros() + stretches * SAMPLE_MICROS));
            }
            let Some(kind) = kind_of(change.cause) else { continue };
            // Open Match's DeleteTicket also ends a ticket that had finished, which is no news.
            let finished_before = events.iter().any(|event| event.kind() == Kind::Matched)
                || change.time.since(created + self.record.waited) > SAME_MOMENT;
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
        sample_times.dedup();
        v1::TicketTrail {
            id: String::from(&self.record.id),
            players: self.ticket.players().iter().map(|player| player.id.to_string()).collect(),
            events,
            latency: sample_times.into_iter().flat_map(|time| self.samples(time)).collect(),
            ..Default::default()
        }
    }

    fn reason(&self, cause: Cause) -> String {
        match (cause, &self.record.reason) {
            (Cause::Ended(Ending::GaveUp), Some(words)) => format!("{}: {words}", cause.label()),
            (Cause::Ended(Ending::Cancelled), _) => String::new(),
            (Cause::Ended(_) | Cause::Returned(_) | Cause::Joined, _) => cause.label().into(),
            _ => String::new(),
        }
    }

    /// How wide it was searching at `time`, unless that is where every search begins.
    fn widening(&self, time: Time) -> Option<v1::TicketEvent> {
        let waited = time.since(self.record.create_time);
        let search = self.searches.of(&self.record.id, waited, time)?;
        let first = self.searches.of("", Duration::ZERO, time).unwrap_or_default();
        let grown = waited > self.queue.tick && search.windows != first.windows;
        (grown && !search.windows.is_empty()).then(|| v1::TicketEvent {
            kind: Kind::Widened.into(),
            time: Some(time.into()),
            reason: if search.approximate { "approximate".into() } else { String::new() },
            windows: search.windows,
            ..Default::default()
        })
    }

    /// The pings that were measured. Estimates are no samples.
    fn samples(&self, time: Time) -> impl Iterator<Item = v1::LatencySample> {
        self.ticket.players().iter().enumerate().filter_map(move |(place, player)| {
            let background = self.ticket.backgrounds().get(place);
            let guessed = background.map_or(&[][..], |known| &known.estimated_regions);
            let measured =
                self.ticket.rtt_ms_of(player).iter().filter(|it| !guessed.contains(&it.0));
            let rtt_ms =
                BTreeMap::from_iter(measured.map(|(region, ms)| (region.to_string(), *ms)));
            let player = player.id.to_string();
            (!rtt_ms.is_empty()).then(|| v1::LatencySample {
                player,
                time: Some(time.into()),
                rtt_ms,
            })
        })
    }
}
