//! A match as reports show it. Its fields are the names in `--json`.

use matchwright_host::Proposal;
use matchwright_model::json::from_struct;
use matchwright_proto::v1;
use matchwright_wording::{counted, number};
use serde::Serialize;
use serde_json::{Map, Value};

#[derive(Serialize)]
pub(crate) struct Match {
    /// Ticket ids.
    teams: Vec<Vec<String>>,
    pub(crate) region: Option<String>,
    pub(crate) score: Option<f64>,
    pub(crate) explain: Map<String, Value>,
    pub(crate) notes: Vec<String>,
    seats: Vec<Vec<Seat>>,
    pub(crate) properties: Option<Value>,
    pub(crate) opens_backfill: bool,
    /// For each team.
    pub(crate) empty_places: Vec<u32>,
}

#[derive(Serialize)]
struct Seat {
    /// `None` for a bot, like `ticket`.
    player: Option<String>,
    ticket: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    properties: Option<Value>,
}

impl Match {
    pub(crate) fn of(proposal: &Proposal) -> Self {
        let mut ids = proposal.tickets().map(|ticket| ticket.id.to_string());
        let native = proposal.to_match();
        let seat = |seat: v1::Seat| Seat {
            player: (!seat.bot).then_some(seat.id),
            ticket: (!seat.bot).then_some(seat.ticket_id),
            properties: seat.properties.as_ref().map(from_struct),
        };
        Self {
            teams: proposal.teams().map(|rows| ids.by_ref().take(rows.len()).collect()).collect(),
            region: native.regions.into_iter().next(),
            score: native.score,
            explain: proposal
                .explanation()
                .map(|(name, number)| (name.into(), number.into()))
                .collect(),
            notes: proposal.notes().map(Into::into).collect(),
            empty_places: native.teams.iter().map(|team| team.empty_places).collect(),
            seats: native
                .teams
                .into_iter()
                .map(|team| team.players.into_iter().map(seat).collect())
                .collect(),
            properties: native.properties.as_ref().map(from_struct),
            opens_backfill: proposal.backfill().is_some(),
        }
    }

    pub(crate) fn line_up(&self) -> String {
        Vec::from_iter(self.seats.iter().map(|seats| team(seats))).join("  vs  ")
    }
}

/// Its tickets, each with a party's size and its seats' properties, and then its bots.
fn team(seats: &[Seat]) -> String {
    let tickets = seats.chunk_by(|a, b| a.ticket == b.ticket).map(|party| {
        let name = match (&party[0].ticket, party.len()) {
            (None, bots) => counted(bots, "bot", "bots"),
            (Some(id), 1) => id.clone(),
            (Some(id), players) => format!("{id} x{players}"),
        };
        let properties = party.iter().filter_map(|seat| seat.properties.as_ref()?.as_object());
        match Vec::from_iter(properties.flatten().map(property)).join(", ") {
            properties if properties.is_empty() => name,
            properties => format!("{name} ({properties})"),
        }
    });
    Vec::from_iter(tickets).join(", ")
}

/// A text, such as a role, is clear without its name.
fn property((name, it): (&String, &Value)) -> String {
    if it.is_string() { value(it) } else { format!("{name} {}", value(it)) }
}

pub(crate) fn value(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        // JSON has no infinity or NaN, and holds null in their place.
        Value::Null => "-".into(),
        other => other.as_f64().map_or_else(|| other.to_string(), number),
    }
}
