//! Each ticket as its queue saw it, which `traffic` reads. That costs the recorder one appended row,
//! from a ticket that it has read anyway.

use matchwright_model::{PARTY_EXTENSION, Ticket, Time, pack, unpack};
use matchwright_proto::{openmatch, v1};
use prost::Message;

use crate::{
    Database, Error, TicketNews,
    erasure::Erased,
    error::unreadable,
    sql::{Access, Insert, sql, values},
};

/// A step looks at this many of the tenant's arrivals, in any queue.
const STEP: usize = if cfg!(test) { 8 } else { 250 };

/// A row's `body`.
#[derive(Clone, PartialEq, Message)]
pub(crate) struct Arrival {
    /// Only its search fields. Its id and time are the row's, and extensions may hold anything.
    #[prost(message, required, tag = "1")]
    pub(crate) ticket: openmatch::Ticket,
    /// Without `recent_opponents`.
    #[prost(message, optional, tag = "2")]
    pub(crate) party: Option<v1::Party>,
    /// One for each player of the party.
    #[prost(message, repeated, tag = "3")]
    pub(crate) opponents: Vec<Opponents>,
}

/// By [`digest`], since an erasure could not find a player among everyone's opponents.
#[derive(Clone, PartialEq, Message)]
pub(crate) struct Opponents {
    #[prost(fixed64, repeated, tag = "1")]
    pub(crate) digests: Vec<u64>,
}

/// FNV-1a. It is stored, so it never changes.
pub(crate) fn digest(id: &str) -> u64 {
    let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    id.bytes().fold(0xcbf2_9ce4_8422_2325, mix)
}

impl Arrival {
    pub(crate) fn of(ticket: &Ticket) -> Self {
        let openmatch::Ticket { search_fields, extensions, .. } = ticket.to_open_match();
        let party = extensions.get(PARTY_EXTENSION).and_then(unpack::<v1::Party>);
        let mut party = party.and_then(Result::ok);
        let opponents = party.iter_mut().flat_map(|party| &mut party.players).map(|player| {
            // A ticket file's pings are always fresh.
            (player.rtt_time, player.earlier_rtt_times) = Default::default();
            (player.location, player.address) = Default::default();
            Opponents { digests: player.recent_opponents.drain(..).map(|id| digest(&id)).collect() }
        });
        let opponents = opponents.collect();
        Self { ticket: openmatch::Ticket { search_fields, ..Default::default() }, party, opponents }
    }

    pub(crate) fn time(&self) -> Time {
        self.ticket.create_time.map(Time::from).unwrap_or_default()
    }

    pub(crate) fn players(&self) -> &[v1::Player] {
        self.party.as_ref().map_or(&[], |party| &party.players)
    }

    pub(crate) fn into_ticket(mut self) -> openmatch::Ticket {
        self.ticket.extensions.extend(self.party.map(|it| (PARTY_EXTENSION.into(), pack(&it))));
        self.ticket
    }
}

/// How far a reader of one queue's arrivals has got.
#[derive(Clone)]
pub(crate) struct Cursor {
    queue: String,
    /// The time and ticket of the last row. `None` at the end.
    after: Option<(Time, String)>,
    end: Time,
}

impl Cursor {
    pub(crate) fn new(queue: &str, start: Time, end: Time) -> Self {
        Self { queue: queue.into(), after: Some((start, String::new())), end }
    }
}

impl Database {
    /// A ticket that was read again, as after an edit, replaces its row.
    pub(crate) fn arrivals(&self, tickets: &[TicketNews], erased: &Erased) -> Insert {
        let mut rows = Vec::new();
        for TicketNews { trail, create_time, arrival, .. } in tickets {
            if !arrival.is_empty()
                && !trail.players.iter().any(|id| erased.covers(id, *create_time))
            {
                rows.push(values![
                    &self.tenant,
                    *create_time,
                    &trail.id,
                    &trail.queue,
                    arrival.clone()
                ]);
            }
        }
        Insert::new("arrivals (tenant, time, ticket_id, queue, body)", rows).on_conflict(
            "(tenant, time, ticket_id) DO UPDATE SET queue = excluded.queue, body = excluded.body",
        )
    }

    /// The next few, oldest first, with their ids and times. Empty only at the end.
    pub(crate) async fn next_arrivals(&self, cursor: &mut Cursor) -> Result<Vec<Arrival>, Error> {
        let mut found = Vec::new();
        while let Some((time, id)) = cursor.after.take_if(|_| found.is_empty()) {
            let step = sql!(
                "SELECT time, ticket_id, CASE WHEN queue = ? THEN body END AS body FROM arrivals
                 WHERE tenant = ? AND (time, ticket_id) > (?, ?) AND time >= ? AND time < ?
                 ORDER BY time, ticket_id LIMIT ?",
                &cursor.queue,
                &self.tenant,
                time,
                id,
                time,
                cursor.end,
                STEP,
            );
            let rows = self.call(async {
                let mut session = self.session(Access::Snapshot).await?;
                let rows = session.rows(step).await;
                session.end(rows).await
            });
            let rows = rows.await?;
            let last = rows.get(STEP - 1);
            cursor.after = last.and_then(|row| Some((row.time("time")?, row.string("ticket_id"))));
            for row in rows.iter().filter(|row| !row.bytes("body").is_empty()) {
                let mut arrival = Arrival::decode(row.bytes("body")).map_err(unreadable)?;
                arrival.ticket.id = row.string("ticket_id");
                arrival.ticket.create_time = row.time("time").map(Into::into);
                found.push(arrival);
            }
        }
        Ok(found)
    }
}
