use bytes::Bytes;
use matchwright_model::{BackfillBody, Id, Text, Time};

use super::{Kind, Ledger, stages::Stage};
use crate::{
    Acknowledged, BackfillClaim, BackfillRecord, Cause, Change, Setback, TicketRecord,
    TicketVersion, capacity::Weight, operation::Scanned,
};

pub(super) struct Backfill {
    record: BackfillRecord,
    /// Tickets that joined. Some may have moved on since: each ticket knows where it waits.
    joined: Vec<Id>,
    due: Option<Time>,
}

impl Ledger {
    pub(crate) fn create_backfill(&mut self, id: Id, body: BackfillBody) -> BackfillRecord {
        let sequence = self.next_sequence();
        self.bytes.shift(0, body.weight());
        let record =
            BackfillRecord { id: id.clone(), sequence, generation: 1, create_time: self.now, body };
        self.backfills
            .insert(id.clone(), Backfill { record: record.clone(), joined: Vec::new(), due: None });
        self.renew_backfill(&id);
        self.log.push(self.now, Change::Backfill(id));
        record
    }

    fn renew_backfill(&mut self, id: &Id) {
        if let Some(backfill) = self.backfills.get_mut(id) {
            let due = self.now + self.settings.backfill_lifetime();
            self.deadlines.set(Kind::Backfill, id, &mut backfill.due, Some(due));
        }
    }

    fn rewrite_backfill(&mut self, id: &Id, body: BackfillBody) -> Option<BackfillRecord> {
        let record = &mut self.backfills.get_mut(id)?.record;
        self.bytes.shift(record.body.weight(), body.weight());
        (record.generation, record.body) = (record.generation + 1, body);
        self.log.push(self.now, Change::Backfill(id.clone()));
        Some(record.clone())
    }

    /// Empties a backfill's list, and gives the tickets that still wait on it, with their edits.
    fn take_waiting(&mut self, id: &Id) -> Vec<(Id, Option<Bytes>)> {
        let joined =
            self.backfills.get_mut(id).map(|backfill| std::mem::take(&mut backfill.joined));
        let waiting = joined.into_iter().flatten().filter_map(|ticket| {
            match &self.tickets.get(&ticket)?.stage {
                Stage::Claimed { backfill: Some(backfill), edit, .. } if backfill == id => {
                    Some((ticket, edit.clone()))
                }
                _ => None,
            }
        });
        waiting.collect()
    }

    fn release_waiting(&mut self, id: &Id) {
        for (ticket, _) in self.take_waiting(id) {
            self.enter(&ticket, Stage::Searching, Cause::Returned(Setback::BackfillClosed));
        }
    }

    /// A claim's part in its backfill. `None`, with nothing changed, when that has moved on.
    pub(super) fn join_backfill(
        &mut self,
        claim: &BackfillClaim,
        tickets: &[TicketVersion],
    ) -> Option<()> {
        match claim.generation {
            None => _ = self.create_backfill(claim.id.clone(), claim.body.clone()),
            Some(seen) => {
                let stored = self
                    .get_backfill(claim.id.clone())
                    .filter(|stored| stored.generation == seen)?;
                self.rewrite_backfill(
                    &claim.id,
                    BackfillBody { fields: claim.body.fields.clone(), ..stored.body },
                );
            }
        }
        // The newcomers are still searching here, so one that joined before is not listed twice.
        let waiting = self.take_waiting(&claim.id).into_iter().map(|(ticket, _)| ticket);
        self.backfills.get_mut(&claim.id)?.joined =
            waiting.chain(tickets.iter().map(|new| new.id.clone())).collect();
        Some(())
    }

    pub(crate) fn get_backfill(&self, id: Id) -> Option<BackfillRecord> {
        self.backfills.get(&id).map(|backfill| backfill.record.clone())
    }

    pub(crate) fn update_backfill(&mut self, id: Id, body: BackfillBody) -> Option<BackfillRecord> {
        self.release_waiting(&id);
        self.rewrite_backfill(&id, body)
    }

    pub(crate) fn delete_backfill(&mut self, id: Id) {
        self.release_waiting(&id);
        if let Some(mut removed) = self.backfills.remove(&id) {
            self.bytes.shift(removed.record.body.weight(), 0);
            self.deadlines.set(Kind::Backfill, &id, &mut removed.due, None);
            self.log.push(self.now, Change::Backfill(id));
        }
    }

    /// At most so many tickets wait on a backfill.
    pub(crate) fn joined_to(&self, id: &Id) -> u64 {
        self.backfills.get(id).map_or(0, |backfill| backfill.joined.len() as u64)
    }

    pub(crate) fn acknowledge_backfill(
        &mut self,
        id: Id,
        assignment: Bytes,
    ) -> Option<Acknowledged> {
        let backfill = self.get_backfill(id.clone())?;
        self.renew_backfill(&id);
        let tickets = self.take_waiting(&id).into_iter().filter_map(|(ticket, edit)| {
            let stage = Stage::Assigned {
                assignment: assignment.clone(),
                match_id: None,
                has_private: false,
            };
            self.enter(&ticket, stage, Cause::Assigned);
            let stored = self.get_ticket(ticket)?;
            Some(TicketRecord { body: edit.unwrap_or_else(|| stored.body.clone()), ..stored })
        });
        Some(Acknowledged { tickets: tickets.collect(), backfill })
    }

    pub(crate) fn scan_backfills(&self, _from: Option<Text>) -> Scanned<Vec<BackfillRecord>> {
        (self.backfills.values().map(|backfill| backfill.record.clone()).collect(), None)
    }
}
