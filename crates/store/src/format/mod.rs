//! Stored format 1: a tenant's tables, and the bytes of each record in them.

#[cfg(test)]
mod fuzz;
mod log;
mod pack;
mod records;

pub(crate) use log::{pack_change, unpack_entry};
use matchwright_model::{Id, Text, Time};
pub(crate) use pack::{Pack, start_list, write_string};
pub(crate) use records::*;

/// The version that every key and path carries.
pub(crate) const VERSION: u32 = 1;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Table {
    // A sorted table's values are numbers, in digits.
    /// When each record is due, by [`Deadline::key`].
    Deadlines,
    /// When each queue may next run.
    Turns,
    /// A queue's openings lie side by side here, as do its private matches, by [`listing`].
    Listings,

    Tickets,
    TicketBodies,
    Assignments,
    /// Bodies as a function edited them, of tickets that wait on a backfill.
    Edits,
    IdempotencyKeys,
    PlayerTickets,
    PlayerMatches,
    Matches,
    MatchBodies,
    Backfills,
    Openings,
    Cooldowns,
    Outages,
    Notes,
}

impl Table {
    /// In the order of their numbers, each with its stored name.
    pub(crate) const ALL: [(Self, &str); 17] = [
        (Self::Deadlines, "deadlines"),
        (Self::Turns, "turns"),
        (Self::Listings, "opening-listings"),
        (Self::Tickets, "tickets"),
        (Self::TicketBodies, "ticket-bodies"),
        (Self::Assignments, "assignments"),
        (Self::Edits, "edits"),
        (Self::IdempotencyKeys, "keys"),
        (Self::PlayerTickets, "player-tickets"),
        (Self::PlayerMatches, "player-matches"),
        (Self::Matches, "matches"),
        (Self::MatchBodies, "match-bodies"),
        (Self::Backfills, "backfills"),
        (Self::Openings, "openings"),
        (Self::Cooldowns, "cooldowns"),
        (Self::Outages, "outages"),
        (Self::Notes, "notes"),
    ];

    pub(crate) fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    pub(crate) fn is_sorted(self) -> bool {
        self <= Self::Listings
    }

    pub(crate) fn key(self, name: &str) -> Key {
        (self, name.into())
    }
}

/// Where one value lies.
pub(crate) type Key = (Table, Text);

pub(crate) fn digits(time: Time) -> bytes::Bytes {
    time.micros().to_string().into()
}

/// Redis may spell a whole number with an exponent.
pub(crate) fn from_digits(value: &[u8]) -> Option<Time> {
    Some(Time::from_micros(str::from_utf8(value).ok()?.parse::<f64>().ok()? as i64))
}

pub(crate) fn listing(queue: &str, match_id: &str) -> Key {
    Table::Listings.key(&format!("{queue}\0{match_id}"))
}

/// Stands for a queue in the [`listing`] of its private matches. No queue's name has a colon.
pub(crate) fn offers_of(queue: &str) -> String {
    format!("offers:{queue}")
}

/// The kinds of record that fall due, by the letter that marks their deadlines.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub(crate) enum Kind {
    Backfill = b'b',
    Cooldown = b'c',
    Match = b'm',
    Note = b'n',
    Opening = b'o',
    Outages = b'r',
    Ticket = b't',
}

/// These sort in the order in which they are applied.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Deadline {
    pub(crate) due: Time,
    pub(crate) kind: Kind,
    pub(crate) id: Id,
}

impl Deadline {
    pub(crate) fn key(kind: Kind, id: &str) -> Key {
        let mut name = Text::default();
        name.push(char::from(kind as u8));
        name.push_str(id);
        (Table::Deadlines, name)
    }

    /// `None` for a kind that only a later version knows.
    pub(crate) fn named(name: &str, due: Time) -> Option<Self> {
        use Kind::*;
        let (mark, id) = name.split_at_checked(1)?;
        let kinds = [Backfill, Cooldown, Match, Note, Opening, Outages, Ticket];
        let kind = kinds.into_iter().find(|kind| mark.as_bytes() == [*kind as u8])?;
        Some(Self { due, kind, id: id.into() })
    }
}
