//! Players who join or leave a searching ticket.

use bytes::Bytes;
use matchwright_model::{Id, Text};

use super::Draft;
use crate::{
    format::Table,
    records::{Created, NewTicket, TicketRecord},
};

impl Draft<'_> {
    /// A joiner is turned away as their own ticket would be.
    pub(crate) fn regroup(
        &mut self,
        id: &Id,
        version: u64,
        body: &Bytes,
        players: &[Text],
    ) -> Option<Result<TicketRecord, Created>> {
        let mut ticket = self.editable(id, version)?;
        let joiners = players.iter().filter(|player| !ticket.players.contains(player));
        let joining = NewTicket { players: joiners.cloned().collect(), ..NewTicket::default() };
        if let Some(obstacle) = self.stands_in_the_way(&joining, None) {
            return Some(Err(obstacle));
        }
        // Even a full store lets a player leave.
        if !joining.players.is_empty() || body.len() as u64 > ticket.size {
            self.needs_room_to_begin(body.len() as u64);
        }
        joining.players.iter().for_each(|player| self.link(Table::PlayerTickets, player, id));
        for leaver in std::mem::replace(&mut ticket.players, players.into()) {
            if !players.contains(&leaver) {
                self.unlink(Table::PlayerTickets, &leaver, id);
            }
        }
        self.rewrite(id, ticket, body).map(Ok)
    }
}
