//! What one walk over a run's tickets finds out for many calls.
//!
//! Tickets lie scattered in memory, so a walk costs far more than the work that it does on each.
//! And functions ask for optional columns, such as block lists, that most games never fill.

use matchwright_model::{Ticket, Value};

use super::Input;
use crate::bindings::wire::Table;

/// Short loops over so many tickets at a time let the processor wait for them together, and they
/// are still in its cache for the next loop.
pub(super) const BATCH: usize = 64;

pub(super) struct Survey {
    /// For each ticket, its rows in the table of players.
    pub(super) party_offsets: Vec<u32>,
    pub(super) create_times: Vec<i64>,
    /// Each ticket's pings, counted over its players.
    pub(super) ping_counts: Vec<u32>,
    /// By table.
    censuses: [Census; 3],
}

#[derive(Clone, Copy)]
pub(super) enum ValueKind {
    Number,
    Text,
    TextList,
    NumberMap,
}

/// For each kind, a bit for each name. Names may share a bit, which costs only a walk.
#[derive(Default)]
struct Census([u64; 4]);

impl Survey {
    pub(super) fn of(input: &Input) -> Self {
        let rows = input.tickets.len();
        let mut survey = Self {
            party_offsets: Vec::with_capacity(rows + 1),
            create_times: Vec::with_capacity(rows),
            ping_counts: Vec::with_capacity(rows),
            censuses: Default::default(),
        };
        let mut players = 0;
        survey.party_offsets.push(players);
        for tickets in input.tickets.chunks(BATCH) {
            for ticket in tickets {
                players += ticket.players().len() as u32;
                survey.party_offsets.push(players);
                survey.create_times.push(ticket.fields.create_time.micros());
            }
            survey.ping_counts.extend(tickets.iter().map(|ticket| ping_count(ticket)));
            tickets.iter().for_each(|ticket| survey.add_attributes(ticket));
        }
        let attributes = input.backfills.iter().flat_map(|it| it.fields.attributes.iter());
        attributes.for_each(|one| survey.censuses[Table::Backfills as usize].add(one));
        survey
    }

    fn add_attributes(&mut self, ticket: &Ticket) {
        let [tickets, players, _] = &mut self.censuses;
        ticket.attributes().for_each(|one| tickets.add(one));
        for player in ticket.players() {
            ticket.attributes_of(player).iter().for_each(|one| players.add(one));
        }
    }

    pub(super) fn may_have(&self, table: Table, kind: ValueKind, name: &str) -> bool {
        self.censuses[table as usize].0[kind as usize] & bit(name) != 0
    }

    pub(super) fn may_have_any(&self, table: Table, name: &str) -> bool {
        self.censuses[table as usize].0.iter().any(|names| names & bit(name) != 0)
    }
}

impl Census {
    #[inline]
    fn add(&mut self, (name, value): (&str, &Value)) {
        let kind = match value {
            Value::Number(_) => ValueKind::Number,
            Value::Text(_) => ValueKind::Text,
            Value::TextList(_) => ValueKind::TextList,
            Value::NumberMap(_) => ValueKind::NumberMap,
        };
        self.0[kind as usize] |= bit(name);
    }
}

fn ping_count(ticket: &Ticket) -> u32 {
    ticket.players().iter().map(|player| ticket.rtt_ms_of(player).len() as u32).sum()
}

fn bit(name: &str) -> u64 {
    let (first, last) = (name.bytes().next().unwrap_or(0), name.bytes().last().unwrap_or(0));
    1 << ((name.len() + 3 * usize::from(first) + 7 * usize::from(last)) % 64)
}
