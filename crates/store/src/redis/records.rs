//! The order in which the script takes and gives each record's fields.

use matchwright_model::{BackfillBody, Id, Joiners, PrivateEntry, SeatIndex, Text, Time};

use super::wire::{Decode, Encode, expect_list, read_string, unreadable};
use crate::{
    Acknowledged, Answer, AssignmentGroup, BackfillClaim, BackfillRecord, Beat, Capacity, Cause,
    Change, Claim, Claimed, Counts, Created, Cursor, Ending, Error, Excess, HeldMatch, Joining,
    Lease, LeaseState, MatchAssignment, MatchRecord, NewMatch, NewOpening, NewTicket, OpenSeat,
    Opening, Page, ReadyCheck, Setback, State, Stored, TicketChange, TicketRecord, TicketVersion,
    feed::LogPage,
    records::{StoredMatch, StoredPlayer},
};

macro_rules! sent {
    ($($name:ident { $($field:ident),* })*) => {$(
        impl Encode for $name {
            fn encode(&self, out: &mut Vec<u8>) {
                [$(&self.$field as &dyn Encode),*].encode(out);
            }
        }
    )*};
}

macro_rules! received {
    ($($name:ident { $($field:ident),* } $(. $finish:ident ())?)*) => {$(
        impl Decode for $name {
            fn decode(input: &mut &[u8]) -> Result<Self, Error> {
                expect_list([$(stringify!($field)),*].len(), input)?;
                Ok(Self { $($field: Decode::decode(input)?),* }$(.$finish())?)
            }
        }
    )*};
}

sent! {
    NewTicket { id, body, players, idempotency_key, repeats_ended, heartbeat_timeout }
    TicketVersion { id, revision }
    Claim { holder, tickets, backfill }
    BackfillClaim { id, generation, body, edits }
    BackfillBody { fields, persistent }
    AssignmentGroup { tickets, assignment }
    NewMatch { lease, duration, tickets, body, traits, ready_check, joins }
    Joining { match_id, generation, seats }
    MatchAssignment { lease, assignment, region, private }
    PrivateEntry { ticket, player, data }
    NewOpening { match_id, revision, roster, queue, body, players, seats, lifetime }
    SeatIndex { team, seat }
    Lease { match_id, token }
    Capacity { tickets, bytes }
    Cursor { millis, number, token }
}

received! {
    TicketRecord {
        id, state, sequence, revision, create_time, waited, body, assignment, match_id, reason,
        version, ending, ready_check
    }.explained()
    ReadyCheck { left, players, accepted, awaited }
    Claimed { time }
    HeldMatch { body, joins }
    MatchRecord { id, body, assignment, region, private, traits, revision, finished }
    PrivateEntry { ticket, player, data }
    StoredMatch { record, joined }
    Joiners { body, seats }
    Opening { match_id, generation, create_time, expire_time, body, players, seats }
    OpenSeat { index, role, holder }
    SeatIndex { team, seat }
    StoredPlayer { ticket, latest_match, cooldown }
    Logged { id, code, cause, match_id, has_players }
    BackfillRecord { id, sequence, generation, create_time, body }
    BackfillBody { fields, persistent }
    Acknowledged { backfill, tickets }
    Stored { tickets, bytes }
    Counts { searching, proposed, confirming, assigned }
    Cursor { millis, number, token }
}

/// The numbers are those of `matchwright.v1.Ticket.State`.
fn state(code: u64) -> Result<State, Error> {
    match code {
        1 => Ok(State::Searching),
        2 => Ok(State::Proposed),
        3 => Ok(State::Confirming),
        4 => Ok(State::Assigned),
        5 => Ok(State::Cancelled),
        6 => Ok(State::Expired),
        _ => Err(unreadable(format_args!("ticket state {code}"))),
    }
}

impl Decode for State {
    fn decode(input: &mut &[u8]) -> Result<Self, Error> {
        state(u64::decode(input)?)
    }
}

impl Decode for LeaseState {
    fn decode(input: &mut &[u8]) -> Result<Self, Error> {
        Ok(match Text::decode(input)?.as_str() {
            "confirming" => Self::Confirming,
            "held" => Self::Held,
            "assigned" => Self::Assigned,
            setback => Self::Ended(Setback::from_label(setback)),
        })
    }
}

impl Decode for Ending {
    /// One that only a later version knows passes for the one that brings its own reason.
    fn decode(input: &mut &[u8]) -> Result<Self, Error> {
        Ok(Self::from_label(&Text::decode(input)?).unwrap_or(Self::GaveUp))
    }
}

impl Decode for Cause {
    fn decode(input: &mut &[u8]) -> Result<Self, Error> {
        Ok(Self::from_label(&Text::decode(input)?))
    }
}

impl Decode for Answer {
    fn decode(input: &mut &[u8]) -> Result<Self, Error> {
        match read_string(input)? {
            b"taken" => Ok(Self::Taken),
            b"repeated" => Ok(Self::Repeated),
            b"stranger" => Ok(Self::Stranger),
            b"late" => Ok(Self::Late),
            b"no_check" => Ok(Self::NoCheck),
            other => Err(unreadable(other)),
        }
    }
}

impl Decode for Beat {
    fn decode(input: &mut &[u8]) -> Result<Self, Error> {
        match read_string(input)? {
            b"heard" => Ok(Self::Heard),
            b"stale" => Ok(Self::Stale),
            b"finished" => Ok(Self::Finished),
            other => Err(unreadable(other)),
        }
    }
}

impl Decode for Created {
    fn decode(input: &mut &[u8]) -> Result<Self, Error> {
        expect_list(2, input)?;
        match read_string(input)? {
            b"new" => Ok(Self::New { create_time: Time::decode(input)? }),
            b"repeated" => TicketRecord::decode(input).map(Self::Repeated),
            b"tickets" => Ok(Self::OverQuota(Excess::Tickets { limit: u64::decode(input)? })),
            b"bytes" => Ok(Self::OverQuota(Excess::Bytes { limit: u64::decode(input)? })),
            b"cooling" => {
                Decode::decode(input).map(|(player, left)| Self::Cooling { player, left })
            }
            b"busy" => {
                Decode::decode(input).map(|(player, ticket)| Self::PlayerBusy { player, ticket })
            }
            other => Err(unreadable(other)),
        }
    }
}

struct Logged {
    id: Id,
    code: u64,
    cause: Cause,
    match_id: Option<Id>,
    has_players: bool,
}

/// `None` for a kind of change that only a later version knows.
fn change(Logged { id, code, cause, match_id, has_players }: Logged, time: Time) -> Option<Change> {
    const GONE: u64 = 0;
    const BACKFILL: u64 = 100;
    let state = match code {
        BACKFILL => return Some(Change::Backfill(id)),
        GONE => None,
        _ => Some(state(code).ok()?),
    };
    Some(Change::Ticket(TicketChange { id, state, time, cause, match_id, has_players }))
}

/// One entry of the log, which the script passes on without unpacking it.
struct Entry(Vec<Change>);

impl Decode for Entry {
    fn decode(input: &mut &[u8]) -> Result<Self, Error> {
        let (time, logged): (_, Vec<_>) = Decode::decode(&mut read_string(input)?)?;
        Ok(Self(logged.into_iter().filter_map(|logged| change(logged, time)).collect()))
    }
}

impl Decode for LogPage {
    fn decode(input: &mut &[u8]) -> Result<Self, Error> {
        expect_list(5, input)?;
        let page = Page {
            reset: bool::decode(input)?,
            changes: Vec::<Entry>::decode(input)?.into_iter().flat_map(|entry| entry.0).collect(),
            caught_up: bool::decode(input)?,
            now: Time::decode(input)?,
        };
        Ok(Self { page, end: Cursor::decode(input)? })
    }
}
