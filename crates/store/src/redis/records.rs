//! The order in which the script takes and gives each record's fields.

use matchwright_model::{BackfillBody, Id, Joiners, PrivateEntry, SeatIndex, Text, Time};

use super::wire::{
    Decode, Encode, expect_list, list_length, read_string, unreadable, with_later_fields,
};
use crate::{
    Acknowledged, Answer, AssignmentGroup, BackfillClaim, BackfillRecord, Beat, Capacity, Cause,
    Change, Claim, Claimed, Counts, Created, Cursor, Ending, Error, Excess, HeldMatch, Joining,
    Lease, LeaseState, MatchAssignment, MatchRecord, NewMatch, NewOpening, NewTicket, OpenSeat,
    Opening, Page, ReadyCheck, Searching, Setback, State, Stored, TicketChange, TicketRecord,
    TicketVersion,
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
    NewTicket { id, body, players, idempotency_key, repeats_ended, heartbeat_timeout, queue }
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
    Searching { id, sequence, revision, create_time, body }
    BackfillRecord { id, sequence, generation, create_time, body }
    BackfillBody { fields, persistent }
    Acknowledged { backfill, tickets }
    Stored { tickets, bytes }
    Counts { searching, proposed, confirming, assigned }
    Cursor { millis, number, token }
}

/// From 1, in the order of `matchwright.v1.Ticket.State`.
fn state(code: u64) -> Option<State> {
    use State::*;
    let states = [Searching, Proposed, Confirming, Assigned, Cancelled, Expired];
    states.get(usize::try_from(code).ok()?.checked_sub(1)?).copied()
}

impl Decode for State {
    fn decode(input: &mut &[u8]) -> Result<Self, Error> {
        let code = u64::decode(input)?;
        state(code).ok_or_else(|| unreadable(format_args!("ticket state {code}")))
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

/// One change in the log. `None` for a kind that only a later version knows.
fn change(input: &mut &[u8], time: Time) -> Result<Option<Change>, Error> {
    const GONE: u64 = 0;
    const BACKFILL: u64 = 100;
    with_later_fields(7, input, |input| {
        let (id, code) = (Id::decode(input)?, u64::decode(input)?);
        let change = TicketChange {
            id,
            state: state(code),
            time,
            cause: Decode::decode(input)?,
            match_id: Decode::decode(input)?,
            has_players: Decode::decode(input)?,
            queue: Decode::decode(input)?,
            assignment: Decode::decode(input)?,
        };
        Ok(match code {
            BACKFILL => Some(Change::Backfill(change.id)),
            _ => (code == GONE || change.state.is_some()).then_some(Change::Ticket(change)),
        })
    })
}

/// One entry of the log, which the script passes on without unpacking it.
struct Entry(Vec<Change>);

impl Decode for Entry {
    fn decode(input: &mut &[u8]) -> Result<Self, Error> {
        with_later_fields(2, &mut read_string(input)?, |entry| {
            let time = Time::decode(entry)?;
            let changes = (0..list_length(entry)?).filter_map(|_| change(entry, time).transpose());
            changes.collect::<Result<_, _>>().map(Self)
        })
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
