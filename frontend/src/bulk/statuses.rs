//! Tickets as the bulk calls show them.

use foldhash::{HashMap, HashSet};
use matchwright_model::{Id, PrivateEntry, Reader, native_assignment};
use matchwright_proto::v1;
use matchwright_store::{Error, State, Store, TicketChange, TicketRecord};

use crate::{
    refusals::{Refusal, unreadable},
    views,
};

/// How many tickets are held at once. Each may have a large assignment, and a match of its own.
pub(super) const READ_TOGETHER: usize = 100;

/// The private entries of some tickets' matches, by match.
pub(super) struct Details(HashMap<Id, Vec<PrivateEntry>>);

impl Details {
    /// Reads each match once.
    pub(super) fn of<'a, I: Iterator<Item = &'a TicketRecord>>(
        store: &Store,
        tickets: I,
    ) -> impl Future<Output = Result<Self, Error>> + use<'a, I> {
        let assigned = tickets.filter(|ticket| ticket.state == State::Assigned);
        let ids = HashSet::from_iter(assigned.filter_map(|ticket| ticket.match_id.clone()));
        let store = store.clone();
        async move {
            let matches = store.assigned_matches(Vec::from_iter(ids)).await?;
            Ok(Self(matches.into_iter().map(|game| (game.id, game.private)).collect()))
        }
    }

    pub(super) fn status(&self, ticket: &TicketRecord) -> Result<v1::TicketStatus, Refusal> {
        let private = ticket.match_id.as_ref().and_then(|id| self.0.get(id));
        let private = private.map_or(&[][..], Vec::as_slice);
        Ok(v1::TicketStatus {
            id: (&ticket.id).into(),
            state: views::state(ticket.state).into(),
            match_id: ticket.match_id.as_ref().map(String::from).unwrap_or_default(),
            assignment: assignment(&ticket.id, ticket.assignment.as_deref(), private)?,
            reason: ticket.reason.as_deref().unwrap_or_default().into(),
            ready_check: ticket.ready_check.as_ref().map(views::ready_check),
        })
    }
}

/// All that the log itself tells of a ticket that entered `state`.
pub(super) fn logged(change: &TicketChange, state: State) -> Result<v1::TicketStatus, Refusal> {
    // The log also names a match that the ticket has just left.
    let held = change.match_id.as_ref().filter(|_| state != State::Searching && !state.has_ended());
    Ok(v1::TicketStatus {
        id: (&change.id).into(),
        state: views::state(state).into(),
        match_id: held.map(String::from).unwrap_or_default(),
        assignment: assignment(&change.id, change.assignment.as_deref(), &[])?,
        ..Default::default()
    })
}

fn assignment(
    id: &Id,
    stored: Option<&[u8]>,
    private: &[PrivateEntry],
) -> Result<Option<v1::Assignment>, Refusal> {
    let shown = stored.map(|stored| native_assignment(stored, private, Reader::Ticket(id)));
    shown.transpose().map_err(unreadable)
}
