//! The stored records. A field's place never changes, and new ones go at the end.

use std::{collections::BTreeMap, time::Duration};

use bytes::Bytes;
use matchwright_model::{BackfillBody, Id, Joiners, PrivateEntry, SeatIndex, Text, Time};
use rmp::{decode, encode};

use super::{
    Kind, Pack, Table,
    pack::{LaterFields, fields, list_length, read_any, read_string, write_string},
};
use crate::records::{Counts, Joining, OpenSeat, Shortfall, State};

/// A record has one deadline, and counts for some of the tenant's stored bytes.
pub(crate) trait Record: Pack {
    const TABLE: Table;
    const KIND: Kind;

    fn due(&self) -> Option<Time>;
    fn size(&self) -> u64;
}

macro_rules! record {
    ($name:ident, $table:ident, $kind:ident $(, $size:ident)?) => {
        impl Record for $name {
            const TABLE: Table = Table::$table;
            const KIND: Kind = Kind::$kind;

            fn due(&self) -> Option<Time> {
                self.due.into()
            }

            fn size(&self) -> u64 {
                0 $(+ self.$size)?
            }
        }
    };
}

/// The tenant's clock and running totals. It is never a guard, or every commit would conflict.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Meta {
    /// The store's time, and its clock's reading at that time.
    pub(crate) now: Time,
    pub(crate) clock: Time,
    /// The highest that has been given out.
    pub(crate) sequence: u64,
    /// How many the log has had.
    pub(crate) entries: u64,
    pub(crate) searching: u64,
    pub(crate) proposed: u64,
    pub(crate) assigned: u64,
    pub(crate) confirming: u64,
    /// When the last cooldown ends.
    pub(crate) cooling: Time,
    pub(crate) bytes: u64,
    /// When a frontend last showed that it was there, when their last outage ended, and until when
    /// their outages excuse silence.
    pub(crate) attended: Time,
    pub(crate) resumed: Time,
    pub(crate) grace_end: Time,
}

fields!(Meta {
    now, clock, sequence, entries, searching, proposed, assigned, confirming, cooling, bytes;
    attended; resumed; grace_end
});

impl Meta {
    /// A clock that is set back must neither reorder anything nor stop all deadlines. So the
    /// store's time goes on from where it was, a tenth slower, until the clock catches up.
    pub(crate) fn at(self, clock: Time) -> Self {
        let elapsed = clock.since(self.clock).as_micros() as u64;
        let now = clock.max(self.now + Duration::from_micros(elapsed - elapsed / 10));
        Self { now, clock, ..self }
    }

    pub(crate) fn counts(self) -> Counts {
        let Self { searching, proposed, confirming, assigned, .. } = self;
        Counts { searching, proposed, confirming, assigned }
    }

    pub(crate) fn unfinished(self) -> u64 {
        self.searching + self.proposed + self.confirming
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Ticket {
    pub(crate) state: State,
    pub(crate) sequence: u64,
    pub(crate) revision: u64,
    pub(crate) created: Time,
    /// When it entered its state or, once it has finished, when it finished.
    pub(crate) since: Time,
    /// The end of its lifetime.
    pub(crate) expires: Option<Time>,
    pub(crate) due: Option<Time>,
    pub(crate) players: Vec<Text>,
    pub(crate) idempotency_key: Option<Text>,
    /// The Open Match caller who has claimed it, and the backfill on which it then waits.
    pub(crate) holder: Option<Id>,
    pub(crate) backfill: Option<Id>,
    pub(crate) match_id: Option<Id>,
    pub(crate) reason: Option<Text>,
    pub(crate) version: u64,
    /// The label of an [`Ending`](crate::Ending).
    pub(crate) ending: Option<Text>,
    pub(crate) heartbeat_timeout: Option<Duration>,
    pub(crate) vanishes: Option<Time>,
    /// Whether it has ever been in a ready check.
    pub(crate) checked: bool,
    pub(crate) size: u64,
    /// The part of `size` that is its assignment, edit or reason.
    pub(crate) attached: u64,
    pub(crate) queue: Option<Text>,
    pub(crate) later: LaterFields,
}

record!(Ticket, Tickets, Ticket, size);
fields!(Ticket {
    state,
    sequence,
    revision,
    created,
    since,
    expires,
    due,
    players,
    idempotency_key,
    holder,
    backfill,
    match_id,
    reason,
    version,
    ending,
    heartbeat_timeout,
    vanishes,
    checked,
    size,
    attached,
    queue,
    ..later
});

impl Ticket {
    /// Whether a copy of it stays true for long. Each heartbeat changes a ticket.
    pub(crate) fn lies_still(&self) -> bool {
        self.heartbeat_timeout.is_none()
    }

    /// The native match that holds it, and has yet to be assigned.
    pub(crate) fn held_by(&self) -> Option<&Id> {
        self.match_id.as_ref().filter(|_| !self.state.is_finished())
    }
}

/// A native match. One with a `lease_end` is held, one with an `assignment` is running, and one
/// with a `setback` fell through. One with none of them entered a running match, and is kept so
/// that its assignment is safe to repeat.
#[derive(Debug, Clone, Default)]
pub(crate) struct Match {
    pub(crate) token: Id,
    /// While it is held.
    pub(crate) tickets: Vec<Id>,
    pub(crate) players: Vec<Text>,
    pub(crate) due: Option<Time>,
    pub(crate) assignment: Option<Bytes>,
    pub(crate) region: Text,
    pub(crate) lease_end: Option<Time>,
    pub(crate) check: Option<Check>,
    pub(crate) joins: Option<Joining>,
    /// The label of a [`Setback`](crate::Setback).
    pub(crate) setback: Option<Text>,
    pub(crate) traits: Bytes,
    pub(crate) private: Vec<PrivateEntry>,
    /// A step cannot rewrite a roster, so joiners are listed beside it.
    pub(crate) joined: Vec<Joiners>,
    pub(crate) revision: u64,
    pub(crate) finished: bool,
    pub(crate) size: u64,
    /// When its lease ended, or when players last joined it.
    pub(crate) since: Option<Time>,
    pub(crate) booking: Option<Booking>,
    /// While it is held.
    pub(crate) shortfall: Option<Shortfall>,
    pub(crate) later: LaterFields,
}

record!(Match, Matches, Match, size);
fields!(Match {
    token, tickets, players, due, assignment, region, lease_end, check, joins, setback, traits,
    private, joined, revision, finished, size; since; booking; shortfall, ..later
});
fields!(Shortfall { queue, body, places, lifetime });
fields!(Joining { match_id, generation, seats });
fields!(SeatIndex { team, seat });
fields!(PrivateEntry { ticket, player, data });
fields!(Joiners { body, seats });

/// What makes a match private.
#[derive(Debug, Clone, Default)]
pub(crate) struct Booking {
    pub(crate) queue: Text,
    pub(crate) regions: Vec<Text>,
    pub(crate) seed: Text,
    pub(crate) created: Time,
    pub(crate) expires: Time,
    /// How often a director has had it.
    pub(crate) claims: u64,
    /// `None` while a director has it.
    pub(crate) offered_from: Option<Time>,
    pub(crate) later: LaterFields,
}

fields!(Booking { queue, regions, seed, created, expires, claims, offered_from, ..later });

/// A ready check. Unlike the other records, it is stored as a map.
#[derive(Debug, Clone, Default)]
pub(crate) struct Check {
    pub(crate) window: Duration,
    /// `None` until it starts.
    pub(crate) deadline: Option<Time>,
    /// Who has yet to accept, by ticket. A ticket that names no players has one with no name.
    pub(crate) awaited: BTreeMap<Id, Vec<Text>>,
    pub(crate) players: u64,
    pub(crate) missing: u64,
}

impl Pack for Check {
    fn pack(&self, out: &mut Vec<u8>) {
        _ = encode::write_map_len(out, 5);
        write_string(b"window", out);
        self.window.pack(out);
        write_string(b"deadline", out);
        self.deadline.pack(out);
        write_string(b"players", out);
        self.players.pack(out);
        write_string(b"missing", out);
        self.missing.pack(out);
        write_string(b"awaited", out);
        _ = encode::write_map_len(out, self.awaited.len() as u32);
        for (ticket, players) in &self.awaited {
            ticket.pack(out);
            players.pack(out);
        }
    }

    fn unpack(input: &mut &[u8]) -> Option<Self> {
        let mut check = Self::default();
        for _ in 0..decode::read_map_len(input).ok()? {
            match read_string(input)? {
                b"window" => check.window = Pack::unpack(input)?,
                b"deadline" => check.deadline = Pack::unpack(input)?,
                b"players" => check.players = Pack::unpack(input)?,
                b"missing" => check.missing = Pack::unpack(input)?,
                // Lua packs an empty map as a list.
                b"awaited" if list_length(&mut &**input).is_none() => {
                    for _ in 0..decode::read_map_len(input).ok()? {
                        check.awaited.insert(Pack::unpack(input)?, Pack::unpack(input)?);
                    }
                }
                _ => _ = read_any(input)?,
            }
        }
        Some(check)
    }
}

/// One of Open Match's backfills.
#[derive(Debug, Clone, Default)]
pub(crate) struct Backfill {
    pub(crate) sequence: u64,
    pub(crate) generation: u64,
    pub(crate) created: Time,
    pub(crate) due: Time,
    /// The tickets that were claimed onto it. Some may have moved on since.
    pub(crate) joined: Vec<Id>,
    pub(crate) body: BackfillBody,
    pub(crate) size: u64,
    pub(crate) later: LaterFields,
}

record!(Backfill, Backfills, Backfill, size);
fields!(Backfill { sequence, generation, created, due, joined, body, size, ..later });
fields!(BackfillBody { fields, persistent });

/// The open seats of a running native match, under that match's id.
#[derive(Debug, Clone, Default)]
pub(crate) struct Seats {
    pub(crate) queue: Text,
    pub(crate) generation: u64,
    pub(crate) created: Time,
    pub(crate) due: Time,
    pub(crate) body: Bytes,
    pub(crate) players: Vec<Text>,
    pub(crate) seats: Vec<OpenSeat>,
    pub(crate) size: u64,
    pub(crate) later: LaterFields,
}

record!(Seats, Openings, Opening, size);
fields!(Seats { queue, generation, created, due, body, players, seats, size, ..later });
fields!(OpenSeat { index, role, holder });

/// A player's failed ready checks, and their ban. A ban sets `ends`, so earlier versions enforce it.
#[derive(Debug, Clone, Default)]
pub(crate) struct Cooldown {
    pub(crate) offences: u64,
    pub(crate) ends: Time,
    pub(crate) due: Time,
    /// When the latest ban was decided or lifted, and when it ends.
    pub(crate) ban: Option<(Time, Time)>,
    pub(crate) later: LaterFields,
}

record!(Cooldown, Cooldowns, Cooldown);
fields!(Cooldown { offences, ends, due; ban, ..later });

/// A queue's regions that are out, each with when it comes back.
#[derive(Debug, Clone, Default)]
pub(crate) struct Outages {
    pub(crate) regions: Vec<(Text, Time)>,
    pub(crate) due: Time,
    pub(crate) later: LaterFields,
}

record!(Outages, Outages, Outages);
fields!(Outages { regions, due, ..later });

#[derive(Debug, Clone, Default)]
pub(crate) struct Note {
    pub(crate) body: Bytes,
    pub(crate) due: Time,
}

record!(Note, Notes, Note);
fields!(Note { body, due });

impl State {
    /// From 1, in the order of `matchwright.v1.Ticket.State`.
    pub(super) fn numbered(code: u64) -> Option<Self> {
        use State::*;
        let states = [Searching, Proposed, Confirming, Assigned, Cancelled, Expired];
        states.get(code.checked_sub(1)? as usize).copied()
    }
}

impl Pack for State {
    fn pack(&self, out: &mut Vec<u8>) {
        (*self as u64 + 1).pack(out);
    }

    fn unpack(input: &mut &[u8]) -> Option<Self> {
        Self::numbered(u64::unpack(input)?)
    }
}
