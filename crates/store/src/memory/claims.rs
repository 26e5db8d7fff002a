//! Open Match's claims, which have a holder and a timeout but no record of their own.

use foldhash::{HashMap, HashSet};
use matchwright_model::{Id, Text, Time};

use super::{Ledger, stages::Stage};
use crate::{AssignmentGroup, Cause, Claim, Claimed, Setback, TicketVersion, operation::Scanned};

impl Ledger {
    pub(super) fn can_claim(&self, tickets: &[TicketVersion]) -> bool {
        let mut seen = HashSet::default();
        tickets
            .iter()
            .all(|ticket| self.is_searching(&ticket.id, ticket.revision) && seen.insert(&ticket.id))
    }

    pub(crate) fn claim_tickets(
        &mut self,
        Claim { holder, tickets, mut backfill }: Claim,
    ) -> Option<Claimed> {
        if !self.can_claim(&tickets) {
            return None;
        }
        let mut edits = HashMap::default();
        if let Some(backfill) = &mut backfill {
            self.join_backfill(backfill, &tickets)?;
            edits.extend(backfill.edits.drain(..));
        }
        for TicketVersion { id, .. } in &tickets {
            let backfill = backfill.as_ref().map(|backfill| backfill.id.clone());
            self.enter(
                id,
                Stage::Claimed { holder: holder.clone(), backfill, edit: edits.remove(id) },
                Cause::Claimed,
            );
        }
        Some(Claimed { time: self.now })
    }

    pub(crate) fn assign_tickets(
        &mut self,
        groups: Vec<AssignmentGroup>,
        all_or_none: bool,
    ) -> Vec<Id> {
        let (mut present, mut gone) = (Vec::new(), Vec::new());
        for group in &groups {
            for id in &group.tickets {
                match self.state_of(id) {
                    Some(state) if !state.has_ended() => present.push((id, &group.assignment)),
                    _ => gone.push(id.clone()),
                }
            }
        }
        if gone.is_empty() || !all_or_none {
            for (id, assignment) in present {
                self.pull_into(
                    id,
                    Stage::Assigned {
                        assignment: assignment.clone(),
                        match_id: None,
                        has_private: false,
                    },
                    Cause::Assigned,
                    Setback::TicketLeft,
                );
            }
        }
        gone
    }

    pub(crate) fn release_ticket(&mut self, id: Id, only: Option<Id>) {
        if let Some(Stage::Claimed { holder, .. }) =
            self.tickets.get(&id).map(|ticket| &ticket.stage)
            && only.is_none_or(|only| only == *holder)
        {
            self.enter(&id, Stage::Searching, Cause::Returned(Setback::Released));
        }
    }

    pub(crate) fn release_all(&mut self, _from: Option<Text>, claimed_by: Time) -> Scanned<()> {
        let claimed = self.tickets.iter().filter(|(_, ticket)| {
            matches!(ticket.stage, Stage::Claimed { .. }) && ticket.since <= claimed_by
        });
        for id in claimed.map(|(id, _)| id.clone()).collect::<Vec<_>>() {
            self.enter(&id, Stage::Searching, Cause::Returned(Setback::Released));
        }
        ((), None)
    }
}
