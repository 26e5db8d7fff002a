//! The order in which the script takes and gives each record's fields.

use matchwright_model::{BackfillBody, Id, Time};

use super::wire::{Decode, Encode, expect_list, read_string, unreadable};
use crate::{
    Acknowledged, AssignmentGroup, BackfillClaim, BackfillRecord, Change, Claim, Claimed, Counts,
    Created, Error, Lease, LeaseState, MatchRecord, NewMatch, NewTicket, Page, PlayerRecord, State,
    TicketRecord, TicketVersion,
    feed::{Cursor, LogPage},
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
    ($($name:ident { $($field:ident),* })*) => {$(
        impl Decode for $name {
            fn decode(input: &mut &[u8]) -> Result<Self, Error> {
                expect_list([$(stringify!($field)),*].len(), input)?;
                Ok(Self { $($field: Decode::decode(input)?),* })
            }
        }
    )*};
}

sent! {
    NewTicket { id, body, players, idempotency_key, repeats_ended }
    TicketVersion { id, revision }
    Claim { holder, tickets, backfill }
    BackfillClaim { id, generation, body, edits }
    BackfillBody { fields, persistent }
    AssignmentGroup { tickets, assignment }
    NewMatch { lease, duration, tickets, body }
    Lease { match_id, token }
    Cursor { millis, number, token }
}

received! {
    TicketRecord { id, state, sequence, revision, create_time, waited, body, assignment, match_id, reason }
    Claimed { time }
    MatchRecord { id, body, assignment, region }
    PlayerRecord { ticket, latest_match }
    BackfillRecord { id, sequence, generation, create_time, body }
    BackfillBody { fields, persistent }
    Acknowledged { backfill, tickets }
    Counts { searching, proposed, assigned }
    Cursor { millis, number, token }
}

/// The numbers are those of `matchwright.v1.Ticket.State`.
fn state(code: u64) -> Result<State, Error> {
    match code {
        1 => Ok(State::Searching),
        // 3 is CONFIRMING: claimed, like 2, as far as this version needs to know.
        2 | 3 => Ok(State::Proposed),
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
        match read_string(input)? {
            b"held" => Ok(Self::Held),
            b"assigned" => Ok(Self::Assigned),
            b"ended" => Ok(Self::Ended),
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
            b"busy" => {
                Decode::decode(input).map(|(player, ticket)| Self::PlayerBusy { player, ticket })
            }
            other => Err(unreadable(other)),
        }
    }
}

/// `None` for a kind of change that only a later version knows.
fn change((id, code): (Id, u64)) -> Option<Change> {
    const GONE: u64 = 0;
    const BACKFILL: u64 = 100;
    Some(match code {
        GONE => Change::Ticket(id, None),
        BACKFILL => Change::Backfill(id),
        _ => Change::Ticket(id, Some(state(code).ok()?)),
    })
}

/// One entry of the log, which the script passes on without unpacking it.
struct Entry(Vec<Change>);

impl Decode for Entry {
    fn decode(input: &mut &[u8]) -> Result<Self, Error> {
        Ok(Self(Vec::decode(&mut read_string(input)?)?.into_iter().filter_map(change).collect()))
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
