//! Ticket files: CSV, XLSX, or JSON Lines of Open Match tickets.
//!
//! A file gives what its author meant or a refusal that says where and why. Whatever was skipped
//! or assumed on the way is told in a note.

mod cells;
mod columns;
mod joined;
mod json_lines;
mod lookalikes;
mod numbers;
mod table;
#[cfg(test)]
mod tests;

use std::{borrow::Cow, sync::Arc, time::Duration};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use matchwright_model::{Ticket, Time};
use matchwright_proto::openmatch;
use matchwright_service::json::JsonCodec;

use crate::sheet;

/// The size of a ticket file: room for a few million players.
pub const MAX_FILE_BYTES: usize = 256 << 20;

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

/// Why a file cannot be read, with the row and column or the line.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ReadError(String);

impl ReadError {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }

    pub(crate) fn empty() -> Self {
        Self::new("it has no tickets")
    }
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
    pub fn read(bytes: &[u8], codec: &JsonCodec) -> Result<Self, ReadError> {
        if bytes.len() > MAX_FILE_BYTES {
            return Err(ReadError::new(format!(
                "it is over the limit of {MAX_FILE_BYTES} bytes; split it"
            )));
        }
        let mut notes = Vec::new();
        let drafts = if bytes.starts_with(b"PK\x03\x04") {
            table::read(&sheet::from_xlsx(bytes, &mut notes)?, &mut notes)?
        } else {
            let text = decode(bytes, &mut notes)?;
            if json_lines::looks_like_json(&text) {
                json_lines::read(&text, codec, &mut notes)?
            } else {
                table::read(&sheet::from_text(&text, &mut notes)?, &mut notes)?
            }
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
            let id = ticket.id.as_str().into();
            Ticket::body_from_open_match(ticket)
                .and_then(|body| Ticket::decode(id, joined.unwrap_or(start), 1, body))
                .map(Arc::new)
                .map_err(|mistake| ReadError::new(format!("{place}: {mistake}")))
        });
        let mut tickets = tickets.collect::<Result<Vec<_>, _>>()?;
        tickets.sort_by_key(|ticket| ticket.fields.create_time);
        if tickets.is_empty() {
            Err(ReadError::empty())
        } else {
            Ok(Self { tickets, notes, has_timestamps })
        }
    }
}

/// The text of a file, with `\n` for every kind of line end.
fn decode<'a>(bytes: &'a [u8], notes: &mut Vec<String>) -> Result<Cow<'a, str>, ReadError> {
    let (encoding, mark_len) = match bytes {
        [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            return Err(ReadError::new(
                "it is an old .xls workbook, or one with a password; save it as .xlsx or .csv",
            ));
        }
        [0x1f, 0x8b, ..] => return Err(ReadError::new("it is compressed with gzip; unpack it")),
        [1..0xfe, 0, ..] => (UTF_16LE, 0),
        [0, 1..=0xff, ..] => (UTF_16BE, 0),
        _ => Encoding::for_bom(bytes).unwrap_or((UTF_8, 0)),
    };
    let (mut text, damaged) = encoding.decode_without_bom_handling(&bytes[mark_len..]);
    if let Some(at) = text.find('\0') {
        let line = line_at(&text, at);
        return Err(ReadError::new(format!(
            "line {line}: it has a NUL byte, so it is not text; give CSV, XLSX or JSON Lines"
        )));
    }
    if damaged {
        let line = line_at(&text, text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0));
        if encoding != UTF_8 || mark_len > 0 {
            return Err(ReadError::new(format!(
                "line {line}: it is not valid {}; save the file as UTF-8",
                encoding.name()
            )));
        }
        notes.push(format!("line {line} is not UTF-8, so the file was read as Windows-1252"));
        text = WINDOWS_1252.decode_without_bom_handling(bytes).0;
    }
    Ok(if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text
    })
}

fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}
