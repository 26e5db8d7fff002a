//! Stored records as each API shows them.

use std::time::Duration;

use matchwright_history::native_match;
use matchwright_model::{
    Attributes, Backfill, PARTY_EXTENSION, QUEUE_ARGUMENT, Reader, Ticket, Value,
    native_assignment, pack, unpack,
};
use matchwright_proto::{openmatch, v1};
use matchwright_store::{
    BackfillRecord, Error, MatchRecord, ReadyCheck, State, Store, TicketRecord,
};
use prost::Message;

use crate::refusals::{Refusal, unreadable};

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

pub(crate) fn decode(stored: &TicketRecord) -> Result<Ticket, Refusal> {
    Ticket::decode(stored.id.clone(), stored.create_time, stored.revision, stored.body.clone())
        .map_err(unreadable)
}

pub(crate) fn open_match_ticket(
    stored: &TicketRecord,
    assigned: Option<MatchRecord>,
) -> Result<openmatch::Ticket, Refusal> {
    let ticket = Ticket::open_match_from_body(&stored.id, stored.create_time, &stored.body)
        .map_err(unreadable)?;
    Ok(openmatch::Ticket { assignment: open_match_assignment(stored, assigned)?, ..ticket })
}

pub(crate) fn open_match_assignment(
    stored: &TicketRecord,
    assigned: Option<MatchRecord>,
) -> Result<Option<openmatch::Assignment>, Refusal> {
    let Some(bytes) = &stored.assignment else { return Ok(None) };
    let mut assignment = openmatch::Assignment::decode(&**bytes).map_err(unreadable)?;
    if let Some(assigned) = assigned {
        let roster = roster(assigned, Reader::Ticket(&stored.id))?;
        assignment.extensions.entry(MATCH_EXTENSION.into()).or_insert(pack(&roster));
    }
    Ok(Some(assignment))
}

pub(crate) fn backfill(stored: BackfillRecord) -> Result<openmatch::Backfill, Refusal> {
    let backfill = Backfill::decode(stored.id, stored.create_time, stored.generation, &stored.body);
    Ok(backfill.map_err(unreadable)?.open_match().clone())
}

/// Without what changes from moment to moment, which is for `status` to add.
pub(crate) fn native_ticket(
    stored: &TicketRecord,
    ticket: &Ticket,
    assigned: Option<MatchRecord>,
) -> Result<v1::Ticket, Refusal> {
    let own = ticket
        .attributes()
        .filter(|attribute| !matches!(attribute, (QUEUE_ARGUMENT, Value::Text(_))));
    let attributes: Attributes = own.map(|(name, value)| (name.into(), value.clone())).collect();
    let mut message = ticket.to_open_match();
    let party = message.extensions.get(PARTY_EXTENSION).and_then(unpack::<v1::Party>);
    if party.is_some() {
        message.extensions.remove(PARTY_EXTENSION);
    }
    let mut written = party.and_then(Result::ok).unwrap_or_default().players.into_iter();
    let players = ticket.players().iter().map(|player| match written.next() {
        Some(given) => v1::Player { attributes: ticket.attributes_of(player).to_struct(), ..given },
        None => ticket.native_player(player),
    });

    let shown = v1::Ticket {
        id: message.id,
        queue: ticket.fields.attributes.text(QUEUE_ARGUMENT).unwrap_or_default().into(),
        players: players.collect(),
        attributes: attributes.to_struct(),
        tags: message.search_fields.unwrap_or_default().tags,
        extensions: message.extensions,
        create_time: message.create_time,
        ..Default::default()
    };
    with_status(shown, stored, assigned)
}

/// Replaces all that does not come from the ticket's body.
pub(crate) fn with_status(
    ticket: v1::Ticket,
    stored: &TicketRecord,
    assigned: Option<MatchRecord>,
) -> Result<v1::Ticket, Refusal> {
    let private = assigned.as_ref().map_or(&[][..], |assigned| &assigned.private);
    let assignment = stored.assignment.as_deref();
    let assignment =
        assignment.map(|bytes| native_assignment(bytes, private, Reader::Ticket(&stored.id)));
    let roster = assigned.map(|assigned| roster(assigned, Reader::Ticket(&stored.id)));
    Ok(v1::Ticket {
        state: state(stored.state).into(),
        r#match: roster.transpose()?.map(|roster| v1::Match { assignment: None, ..roster }),
        assignment: assignment.transpose().map_err(unreadable)?,
        reason: stored.reason.as_deref().unwrap_or_default().into(),
        ready_check: stored.ready_check.as_ref().map(ready_check),
        ..ticket
    })
}

pub(crate) fn ready_check(check: &ReadyCheck) -> v1::ReadyCheck {
    v1::ReadyCheck {
        seconds_left: check.left.map(seconds),
        players: check.players.try_into().unwrap_or(u32::MAX),
        accepted: check.accepted.try_into().ok(),
        awaited: check.awaited.iter().map(ToString::to_string).collect(),
    }
}

pub(crate) fn state(state: State) -> v1::ticket::State {
    match state {
        State::Searching => v1::ticket::State::Searching,
        State::Proposed => v1::ticket::State::Proposed,
        State::Confirming => v1::ticket::State::Confirming,
        State::Assigned => v1::ticket::State::Assigned,
        State::Cancelled => v1::ticket::State::Cancelled,
        State::Expired => v1::ticket::State::Expired,
    }
}

pub(crate) fn state_name(ticket: &TicketRecord) -> &'static str {
    state(ticket.state).as_str_name()
}

/// To the millisecond.
pub(crate) fn seconds(span: Duration) -> f64 {
    span.as_millis() as f64 / 1e3
}

/// A match as its players may see it: without one another's ratings and pings.
pub(crate) fn roster(stored: MatchRecord, reader: Reader<'_>) -> Result<v1::Match, Refusal> {
    let whole = native_match(stored, reader)?;
    let mut shown = v1::Match { score: None, explanation: None, rating: None, ..whole };
    (shown.ticket_attributes, shown.matchmaker_layout) = Default::default();
    for seat in shown.teams.iter_mut().flat_map(|team| &mut team.players) {
        (seat.attributes, seat.rtt_ms, seat.wait_seconds) = Default::default();
    }
    Ok(shown)
}
