//! Open Match's backfills.

use bytes::Bytes;
use matchwright_model::{BackfillBody, Id};

use super::{Draft, draft::RECORD_BYTES, stages::Stage};
use crate::{
    format::{Backfill, Table, Ticket},
    records::{
        Acknowledged, BackfillClaim, BackfillRecord, Change, Setback, TicketRecord, TicketVersion,
    },
};

fn weight(body: &BackfillBody) -> u64 {
    RECORD_BYTES + (body.fields.len() + body.persistent.len()) as u64
}

fn shown(id: &Id, backfill: Backfill) -> BackfillRecord {
    let Backfill { sequence, generation, created: create_time, body, .. } = backfill;
    BackfillRecord { id: id.clone(), sequence, generation, create_time, body }
}

impl Draft<'_> {
    pub(crate) fn get_backfill(&mut self, id: &Id) -> Option<BackfillRecord> {
        Some(shown(id, self.load(id)?))
    }

    pub(crate) fn create_backfill(&mut self, id: &Id, body: &BackfillBody) -> BackfillRecord {
        self.needs_room_to_begin(weight(body));
        let backfill = self.new_backfill();
        self.rewrite_backfill(id, backfill, body.clone())
    }

    fn new_backfill(&mut self) -> Backfill {
        let due = self.after(self.settings.backfill_lifetime());
        Backfill { sequence: self.next_sequence(), created: self.now, due, ..Backfill::default() }
    }

    fn rewrite_backfill(&mut self, id: &Id, old: Backfill, body: BackfillBody) -> BackfillRecord {
        let backfill =
            Backfill { generation: old.generation + 1, size: weight(&body), body, ..old };
        self.save(id, &backfill);
        self.changes.push(Change::Backfill(id.clone()));
        shown(id, backfill)
    }

    /// Empties a backfill's list, and gives the tickets that still wait on it.
    fn take_waiting(&mut self, id: &Id, backfill: &mut Backfill) -> Vec<(Id, Ticket)> {
        let waiting = backfill.joined.drain(..).filter_map(|joined| {
            let ticket = self.ticket(&joined).filter(|it| it.backfill.as_ref() == Some(id))?;
            Some((joined, ticket))
        });
        waiting.collect()
    }

    fn release_waiting(&mut self, id: &Id, backfill: &mut Backfill) {
        for (id, ticket) in self.take_waiting(id, backfill) {
            self.enter(&id, ticket, Stage::Searching(Setback::BackfillClosed));
        }
    }

    /// A claim's part in its backfill. `None`, with nothing changed, when that has moved on.
    pub(super) fn join_backfill(
        &mut self,
        claim: &BackfillClaim,
        newcomers: &[TicketVersion],
    ) -> Option<()> {
        let (mut backfill, body) = match claim.generation {
            Some(seen) => {
                let stored = self.load::<Backfill>(&claim.id).filter(|it| it.generation == seen)?;
                let persistent = stored.body.persistent.clone();
                (stored, BackfillBody { persistent, ..claim.body.clone() })
            }
            None => (self.new_backfill(), claim.body.clone()),
        };
        let edits: usize = claim.edits.iter().map(|(_, edit)| edit.len()).sum();
        self.needs_room_to_finish(weight(&claim.body) + edits as u64);
        // The newcomers are still searching here, so one that joined before is not listed twice.
        let waiting = self.take_waiting(&claim.id, &mut backfill).into_iter().map(|(id, _)| id);
        backfill.joined = waiting.chain(newcomers.iter().map(|it| it.id.clone())).collect();
        self.rewrite_backfill(&claim.id, backfill, body);
        Some(())
    }

    pub(crate) fn update_backfill(
        &mut self,
        id: &Id,
        body: &BackfillBody,
    ) -> Option<BackfillRecord> {
        let mut backfill = self.load(id)?;
        self.needs_room_to_finish(weight(body));
        self.release_waiting(id, &mut backfill);
        Some(self.rewrite_backfill(id, backfill, body.clone()))
    }

    pub(super) fn backfill_is_due(&mut self, id: &Id, backfill: Backfill) {
        match self.reprieve(backfill.due, self.settings.backfill_lifetime()) {
            Some(due) => self.save(id, &Backfill { due, ..backfill }),
            None => self.delete_backfill(id),
        }
    }

    pub(crate) fn delete_backfill(&mut self, id: &Id) {
        if let Some(mut backfill) = self.remove(id) {
            self.release_waiting(id, &mut backfill);
            self.changes.push(Change::Backfill(id.clone()));
        }
    }

    pub(crate) fn acknowledge_backfill(
        &mut self,
        id: &Id,
        assignment: &Bytes,
    ) -> Option<Acknowledged> {
        let mut backfill: Backfill = self.load(id)?;
        let waiting = self.take_waiting(id, &mut backfill);
        self.needs_room_to_finish((waiting.len() * assignment.len()) as u64);
        backfill.due = self.after(self.settings.backfill_lifetime());
        self.save(id, &backfill);

        let assigned = waiting.into_iter().filter_map(|(id, ticket)| {
            let edit = self.get(Table::Edits, &id);
            self.enter(&id, ticket, Stage::assigned(assignment));
            let record = self.get_ticket(&id)?;
            Some(TicketRecord { body: edit.unwrap_or_else(|| record.body.clone()), ..record })
        });
        Some(Acknowledged { tickets: assigned.collect(), backfill: shown(id, backfill) })
    }
}
