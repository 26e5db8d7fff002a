//! Stored records as each API shows them.

use matchwright_model::{
    Attributes, Backfill, Id, Invalid, PARTY_EXTENSION, QUEUE_ARGUMENT, Text, Ticket, Value, pack,
    unpack,
};
use matchwright_proto::{openmatch, v1};
use matchwright_service::unreadable;
use matchwright_store::{BackfillRecord, Error, MatchRecord, State, Store, TicketRecord};
use prost::Message;
use tonic::Status;

/// The extension of an Open Match assignment that holds the roster of a native match.
const MATCH_EXTENSION: &str = "match";

/// The native match to which a ticket is assigned. Until then its roster stays hidden.
pub(crate) async fn match_of(
    store: &Store,
    ticket: &TicketRecord,
) -> Result<Option<MatchRecord>, Error> {
    match (&ticket.match_id, ticket.state) {
        (Some(id), State::Assigned) => store.assigned_match(id.clone()).await,
        _ => Ok(None),
    }
}

pub(crate) fn decode(stored: &TicketRecord) -> Result<Ticket, Status> {
    Ticket::decode(stored.id.clone(), stored.create_time, stored.revision, stored.body.clone())
        .map_err(unreadable)
}

pub(crate) fn open_match_ticket(
    stored: &TicketRecord,
    assigned: Option<MatchRecord>,
) -> Result<openmatch::Ticket, Status> {
    let ticket = Ticket::open_match_from_body(&stored.id, stored.create_time, &stored.body)
        .map_err(unreadable)?;
    Ok(openmatch::Ticket { assignment: open_match_assignment(stored, assigned)?, ..ticket })
}

pub(crate) fn open_match_assignment(
    stored: &TicketRecord,
    assigned: Option<MatchRecord>,
) -> Result<Option<openmatch::Assignment>, Status> {
    let Some(bytes) = &stored.assignment else { return Ok(None) };
    let mut assignment = openmatch::Assignment::decode(&**bytes).map_err(unreadable)?;
    if let Some(assigned) = assigned {
        assignment.extensions.entry(MATCH_EXTENSION.into()).or_insert(pack(&roster(assigned)?));
    }
    Ok(Some(assignment))
}

pub(crate) fn backfill(stored: BackfillRecord) -> Result<openmatch::Backfill, Status> {
    let backfill = Backfill::decode(stored.id, stored.create_time, stored.generation, &stored.body);
    Ok(backfill.map_err(unreadable)?.open_match().clone())
}

pub(crate) fn native_ticket(
    stored: &TicketRecord,
    assigned: Option<MatchRecord>,
) -> Result<v1::Ticket, Status> {
    let ticket = decode(stored)?;
    let own = ticket
        .attributes()
        .filter(|attribute| !matches!(attribute, (QUEUE_ARGUMENT, Value::Text(_))));
    let attributes: Attributes = own.map(|(name, value)| (name.into(), value.clone())).collect();
    let mut message = ticket.to_open_match();
    message
        .extensions
        .retain(|name, value| name != PARTY_EXTENSION || unpack::<v1::Party>(value).is_none());
    let state = match stored.state {
        State::Searching => v1::ticket::State::Searching,
        State::Proposed => v1::ticket::State::Proposed,
        State::Assigned => v1::ticket::State::Assigned,
        State::Cancelled => v1::ticket::State::Cancelled,
        State::Expired => v1::ticket::State::Expired,
    };
    Ok(v1::Ticket {
        id: message.id,
        state: state.into(),
        queue: ticket.fields.attributes.text(QUEUE_ARGUMENT).unwrap_or_default().into(),
        players: ticket.players().iter().map(|player| ticket.native_player(player)).collect(),
        attributes: attributes.to_struct(),
        tags: message.search_fields.unwrap_or_default().tags,
        extensions: message.extensions,
        create_time: message.create_time,
        elapsed_seconds: Some(stored.waited.as_millis() as f64 / 1e3),
        r#match: assigned
            .map(|assigned| Ok::<_, Status>(v1::Match { assignment: None, ..roster(assigned)? }))
            .transpose()?,
        assignment: stored.assignment.as_deref().map(native_assignment).transpose()?,
        reason: stored.reason.as_deref().unwrap_or_default().into(),
        ..Default::default()
    })
}

fn native_assignment(stored: &[u8]) -> Result<v1::Assignment, Status> {
    let openmatch::Assignment { connection, extensions } =
        Message::decode(stored).map_err(unreadable)?;
    Ok(v1::Assignment { connection, extensions, ..Default::default() })
}

pub(crate) fn native_match(stored: MatchRecord) -> Result<v1::Match, Status> {
    let proposed = v1::Match::decode(stored.body).map_err(unreadable)?;
    Ok(v1::Match {
        region: stored.region.into(),
        assignment: Some(native_assignment(&stored.assignment)?),
        ..proposed
    })
}

/// A match as its players may see it: without one another's ratings and pings.
pub(crate) fn roster(stored: MatchRecord) -> Result<v1::Match, Status> {
    let mut shown = v1::Match { score: None, explanation: None, ..native_match(stored)? };
    for seat in shown.teams.iter_mut().flat_map(|team| &mut team.players) {
        (seat.attributes, seat.rtt_ms, seat.wait_seconds) = Default::default();
    }
    Ok(shown)
}

pub(crate) fn player_busy(player: &Text, ticket: &Id) -> Status {
    let player = Invalid::quote(player);
    Status::already_exists(format!(
        "player {player} already waits on ticket {ticket}; cancel that one first"
    ))
}
