//! Ticket files: CSV, XLSX, or JSON Lines of Open Match tickets.
//!
//! A file gives what its author meant or a refusal that says where and why. Whatever was skipped
//! or assumed on the way is told in a note.

mod cells;
mod columns;
mod joined;
mod json_lines;
mod table;
#[cfg(test)]
pub(crate) mod tests;

use std::{sync::Arc, time::Duration};

use matchwright_model::{Id, Invalid, Ticket, Time};
use matchwright_proto::openmatch;
use matchwright_protojson::JsonCodec;

use crate::{
    content::{Content, Encoding},
    error::ReadError,
    sheet::{Cell, Layout},
};

const LAYOUT: Layout<'_> = Layout {
    is_header: &|cells| cells.iter().any(Cell::names_id),
    header: "the column \"id\"",
    advice: "Name the columns, as in id,joined,rating",
    rows: "players",
    contents: "tickets",
};

/// The year 1973. A number of seconds beyond it is a Unix time.
const UNIX_TIMES: Time = Time::from_micros(100_000_000_000_000);

/// The tickets of a file.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct TicketFile {
    /// Oldest first, and in the file's order where they joined together. Never empty.
    pub tickets: Vec<Arc<Ticket>>,
    /// What was skipped or assumed.
    pub notes: Vec<String>,
    has_timestamps: bool,
}

/// The tickets as a reader found them, in the file's order.
struct Drafts {
    tickets: Vec<Draft>,
    has_timestamps: bool,
}

struct Draft {
    /// As in "row 7".
    place: String,
    joined: Option<Time>,
    ticket: openmatch::Ticket,
}

impl TicketFile {
    /// Tells the format by the content, so the file's name does not matter.
    pub fn read(bytes: &[u8], encoding: Encoding, codec: &JsonCodec) -> Result<Self, ReadError> {
        let mut notes = Vec::new();
        let drafts = match Content::of(bytes, encoding)? {
            Content::Text(text) if json_lines::looks_like_json(&text) => {
                json_lines::read(&text, codec, &mut notes)?
            }
            content => table::read(&content.sheet(&LAYOUT, &mut notes)?, &mut notes)?,
        };
        Self::check(drafts, notes)
    }

    /// When the last ticket joined.
    pub fn last_joined(&self) -> Time {
        self.tickets.last().map(|ticket| ticket.fields.create_time).unwrap_or_default()
    }

    /// A moment on the file's own clock. Where that is a calendar or a wall clock, a number of
    /// seconds that would fall before the first ticket counts from the first ticket instead.
    pub fn time_at(&self, seconds: Duration) -> Time {
        let (first, absolute) = (self.first_joined(), Time::default() + seconds);
        if self.has_timestamps && absolute < first.min(UNIX_TIMES) {
            first + seconds
        } else {
            absolute
        }
    }

    /// The reverse of [`Self::time_at`], for showing a moment: from the first ticket if the
    /// file has timestamps.
    pub fn seconds_at(&self, time: Time) -> f64 {
        let origin = if self.has_timestamps { self.first_joined() } else { Time::default() };
        time.micros().saturating_sub(origin.micros()) as f64 / 1e6
    }

    fn first_joined(&self) -> Time {
        self.tickets.first().map(|ticket| ticket.fields.create_time).unwrap_or_default()
    }

    /// Puts each ticket through the checks that the frontend makes.
    fn check(
        Drafts { tickets, has_timestamps }: Drafts,
        mut notes: Vec<String>,
    ) -> Result<Self, ReadError> {
        let first = tickets.iter().filter_map(|draft| draft.joined).min().unwrap_or_default();
        let has_timestamps = has_timestamps || first > UNIX_TIMES;
        let start = if has_timestamps { first } else { Time::default() };
        if let Some(undated) = tickets.iter().find(|draft| has_timestamps && draft.joined.is_none())
        {
            notes.push(format!(
                "tickets with no time, as in {}, join with the first",
                undated.place
            ));
        }
        let tickets = tickets.into_iter().map(|Draft { place, joined, ticket }| {
            let id = Id::from(ticket.id.as_str());
            let body = Ticket::body_from_open_match(ticket).map_err(at(&place))?;
            Ok((place, id, joined.unwrap_or(start), body))
        });
        let mut bodies = tickets.collect::<Result<Vec<_>, ReadError>>()?;
        // Decoded oldest first, as a server does, they lie in memory as a function reads them.
        bodies.sort_by_key(|&(_, _, joined, _)| joined);
        let mut tickets = Vec::with_capacity(bodies.len());
        for (place, id, joined, body) in bodies {
            tickets.push(Arc::new(Ticket::decode(id, joined, 1, body).map_err(at(&place))?));
        }
        if tickets.is_empty() {
            Err(LAYOUT.empty())
        } else {
            Ok(Self { tickets, notes, has_timestamps })
        }
    }
}

fn at(place: &str) -> impl Fn(Invalid) -> ReadError {
    move |mistake| ReadError::new(format!("{place}: {mistake}"))
}
