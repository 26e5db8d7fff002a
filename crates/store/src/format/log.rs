//! An entry of the change log on Redis: a time, and the list of what changed then.

use bytes::Bytes;
use matchwright_model::{Id, Text, Time};

use super::{
    Pack,
    pack::{fields, list_length},
};
use crate::records::{Cause, Change, State, TicketChange};

/// The codes that are no ticket's state.
const GONE: u64 = 0;
const BACKFILL: u64 = 100;

#[derive(Default)]
struct Logged {
    id: Id,
    code: u64,
    cause: Text,
    match_id: Option<Id>,
    has_players: bool,
    queue: Option<Text>,
    assignment: Option<Bytes>,
}

fields!(Logged { id, code, cause, match_id, has_players, queue, assignment });

pub(crate) fn pack_change(change: Change, out: &mut Vec<u8>) {
    let logged = match change {
        Change::Backfill(id) => Logged { id, code: BACKFILL, ..Logged::default() },
        Change::Ticket(change) => {
            let TicketChange { id, match_id, has_players, queue, assignment, .. } = change;
            let code = change.state.map_or(GONE, |state| state as u64 + 1);
            let cause = Text::const_new(change.cause.label());
            Logged { id, code, cause, match_id, has_players, queue, assignment }
        }
    };
    logged.pack(out);
}

/// Adds an entry's changes, but for the kinds that only a later version knows.
pub(crate) fn unpack_entry(mut entry: &[u8], changes: &mut Vec<Change>) -> Option<()> {
    list_length(&mut entry)?;
    let time = Time::unpack(&mut entry)?;
    for _ in 0..list_length(&mut entry)? {
        let Logged { id, code, cause, match_id, has_players, queue, assignment } =
            Logged::unpack(&mut entry)?;
        let state = State::numbered(code);
        if code == BACKFILL {
            changes.push(Change::Backfill(id));
        } else if code == GONE || state.is_some() {
            let cause = Cause::from_label(&cause);
            let change =
                TicketChange { id, state, time, cause, match_id, has_players, queue, assignment };
            changes.push(Change::Ticket(change));
        }
    }
    Some(())
}
