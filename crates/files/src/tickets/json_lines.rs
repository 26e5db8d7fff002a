//! Open Match tickets as JSON: one a line, or in a list, or as the HTTP API sends and takes them.

use std::{collections::HashMap, fmt::Display};

use matchwright_model::{Invalid, Time};
use matchwright_proto::openmatch;
use matchwright_protojson as json;
use matchwright_protojson::{JsonCodec, UnknownFields};
use serde_json::{Deserializer, Value, value::RawValue};

use super::{Draft, Drafts};
use crate::error::ReadError;

/// A table's title may start with `[` too, so a list counts only if `{` or `]` comes next.
pub(super) fn looks_like_json(text: &str) -> bool {
    let lines = text.lines().filter(|line| !is_comment(line));
    let first = lines.flat_map(str::chars).find(|&c| c != '[' && !c.is_whitespace());
    matches!(first, Some('{' | ']'))
}

/// A comment, or the fence of a code block. No line of JSON can start like either.
fn is_comment(line: &str) -> bool {
    ["//", "#", "```"].iter().any(|mark| line.trim_start().starts_with(mark))
}

fn on_line(line: usize, problem: impl Display) -> ReadError {
    ReadError::new(format!("line {line}: {problem}"))
}

fn syntax_error(text: &str, error: &serde_json::Error) -> ReadError {
    let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
    let rest = &line[line.floor_char_boundary(error.column().saturating_sub(1))..];
    // Python writes these bare.
    let bare = ["NaN", "Infinity"].iter().any(|word| rest.starts_with(word));
    let advice = if bare { "; put NaN and Infinity in quotes" } else { "" };
    ReadError::new(format!("it is not valid JSON: {error}{advice}"))
}

pub(super) fn read(
    text: &str,
    codec: &JsonCodec,
    notes: &mut Vec<String>,
) -> Result<Drafts, ReadError> {
    let mut reader =
        Reader { codec, tickets: Vec::new(), lines_by_id: HashMap::new(), ignored: None };
    let lines = text.lines().map(|line| if is_comment(line) { "" } else { line });
    let text = &Vec::from_iter(lines).join("\n");
    let (mut line, mut counted_to) = (1, 0);
    for value in Deserializer::from_str(text).into_iter::<&RawValue>() {
        let value = value.map_err(|error| syntax_error(text, &error))?;
        let items: Vec<&RawValue> =
            serde_json::from_str(value.get()).unwrap_or_else(|_| vec![value]);
        for item in items.into_iter().map(RawValue::get) {
            // Each item is a slice of the text, so its address gives its place there.
            let start = item.as_ptr().addr() - text.as_ptr().addr();
            line += text[counted_to..start].matches('\n').count();
            counted_to = start;
            let json = json::parse(item.as_bytes()).map_err(|mistake| on_line(line, mistake))?;
            tickets_in(&json).iter().try_for_each(|ticket| reader.add(ticket, line))?;
        }
    }
    notes.extend(reader.ignored);
    let has_timestamps = reader.tickets.iter().any(|draft| draft.joined.is_some());
    Ok(Drafts { tickets: reader.tickets, has_timestamps })
}

/// The tickets in a CreateTicket request or a QueryTickets reply, or the bare ticket.
fn tickets_in(json: &Value) -> &[Value] {
    let json = json.get("result").unwrap_or(json);
    match json.get("tickets") {
        Some(Value::Array(tickets)) => tickets,
        _ => std::slice::from_ref(json.get("ticket").unwrap_or(json)),
    }
}

struct Reader<'a> {
    codec: &'a JsonCodec,
    tickets: Vec<Draft>,
    lines_by_id: HashMap<String, usize>,
    /// A note on the first unknown field. Open Match ignores them, but the author should hear.
    ignored: Option<String>,
}

impl Reader<'_> {
    fn add(&mut self, json: &Value, line: usize) -> Result<(), ReadError> {
        let mut json = json.clone();
        // Databases put a space between the date and the time.
        for name in ["create_time", "createTime"] {
            if let Some(Value::String(time)) = json.get_mut(name) {
                *time = time.replacen(' ', "T", 1);
            }
        }
        let read = |unknown| self.codec.from_json::<openmatch::Ticket>(&json, unknown);
        let mut ticket = match read(UnknownFields::Refuse) {
            Ok(ticket) => ticket,
            Err(unknown) => {
                let ticket =
                    read(UnknownFields::Ignore).map_err(|mistake| on_line(line, mistake))?;
                if ticket.search_fields.is_none() && ticket.extensions.is_empty() {
                    let example = r#"{"id":"t1","search_fields":{"double_args":{"rating":1500}}}"#;
                    return Err(on_line(
                        line,
                        format!("{unknown}. Each line is an Open Match ticket, as in {example}"),
                    ));
                }
                self.ignored.get_or_insert_with(|| {
                    format!("unknown fields were ignored, first on line {line}: {unknown}")
                });
                ticket
            }
        };
        if ticket.id.is_empty() {
            ticket.id = format!("ticket-{}", self.tickets.len() + 1);
        }
        if let Some(first) = self.lines_by_id.insert(ticket.id.clone(), line) {
            let id = Invalid::quote(&ticket.id);
            let problem = format!("the id {id} is on line {first} too; give each ticket its own");
            return Err(on_line(line, problem));
        }
        let joined = ticket.create_time.map(Time::from);
        self.tickets.push(Draft { place: format!("line {line}"), joined, ticket });
        Ok(())
    }
}
