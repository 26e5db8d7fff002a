//! Open Match's claims, which have a holder and a timeout but no record of their own.

use foldhash::HashMap;
use matchwright_model::{Id, Time};

use super::{Draft, stages::Stage};
use crate::{
    format::Ticket,
    records::{AssignmentGroup, Claim, Claimed, Setback, TicketVersion},
};

impl Draft<'_> {
    /// The tickets of a claim, if each is searching as its function saw it, and is named once.
    pub(super) fn claimable<'v>(
        &mut self,
        versions: &'v [TicketVersion],
    ) -> Option<Vec<(&'v Id, Ticket)>> {
        // Every one is looked at, so that one read is enough.
        let found =
            versions.iter().filter_map(|it| Some((&it.id, self.searching(&it.id, it.revision)?)));
        let found = Vec::from_iter(found);
        let mut ids = Vec::from_iter(found.iter().map(|(id, _)| id));
        ids.sort_unstable();
        ids.dedup();
        let is_claimable = ids.len() == versions.len();
        self.is_held = is_claimable && found.iter().all(|(_, ticket)| ticket.lies_still());
        is_claimable.then_some(found)
    }

    pub(crate) fn claim_tickets(&mut self, claim: &Claim) -> Option<Claimed> {
        let tickets = self.claimable(&claim.tickets)?;
        let mut edits = HashMap::default();
        if let Some(backfill) = &claim.backfill {
            self.join_backfill(backfill, &claim.tickets)?;
            edits.extend(backfill.edits.iter().map(|(id, edit)| (id, edit)));
        }
        let (holder, backfill) = (&claim.holder, claim.backfill.as_ref().map(|it| &it.id));
        for (id, ticket) in tickets {
            let edit = edits.remove(id).cloned();
            self.enter(id, ticket, Stage::Claimed { holder, backfill, edit });
        }
        Some(Claimed { time: self.now })
    }

    /// Gives the ids of the tickets that are gone.
    pub(crate) fn assign_tickets(
        &mut self,
        groups: &[AssignmentGroup],
        all_or_none: bool,
    ) -> Vec<Id> {
        let named =
            || groups.iter().flat_map(|it| it.tickets.iter().map(|id| (id, &it.assignment)));
        let is_gone = |id: &Id| self.ticket(id).is_none_or(|ticket| ticket.state.has_ended());
        let gone = Vec::from_iter(named().map(|(id, _)| id.clone()).filter(is_gone));
        if self.lacks() || (all_or_none && !gone.is_empty()) {
            return gone;
        }
        self.needs_room_to_finish(named().map(|(_, assignment)| assignment.len() as u64).sum());
        // One of them may void the match of the next, so each is read afresh.
        let gone_at_first = foldhash::HashSet::from_iter(&gone);
        for (id, assignment) in named().filter(|(id, _)| !gone_at_first.contains(id)) {
            if let Some(ticket) = self.ticket(id) {
                self.pull_into(id, ticket, Stage::assigned(assignment));
            }
        }
        gone
    }

    /// Releases a ticket that any holder, or only this one, claimed by that time.
    pub(crate) fn release_ticket(&mut self, id: &Id, only: Option<&Id>, claimed_by: Option<Time>) {
        if let Some(ticket) = self.ticket(id)
            && ticket.holder.as_ref().is_some_and(|holder| only.is_none_or(|only| only == holder))
            && claimed_by.is_none_or(|time| ticket.since <= time)
        {
            self.enter(id, ticket, Stage::Searching(Setback::Released));
        }
    }
}
