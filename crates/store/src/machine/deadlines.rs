//! What happens to each kind of record when it falls due.

use std::time::Duration;

use matchwright_model::Time;

use super::Draft;
use crate::format::{
    Backfill, Cooldown, Deadline, Kind, Note, Outages, Record, Seats, Table, digits,
};

/// How long a later version's deadline is put off, so that it cannot crowd out ours.
const PUT_OFF: Duration = Duration::from_secs(1);

impl Draft<'_> {
    /// Takes one entry of the table of deadlines, and says whether it was still due.
    pub(crate) fn sweep(&mut self, name: &str, due: Time) -> bool {
        if let Some(deadline) = Deadline::named(name, due) {
            return self.apply_deadline(&deadline);
        }
        if self.get(Table::Deadlines, name) == Some(digits(due)) {
            self.put(Table::Deadlines.key(name), Some(digits(self.after(PUT_OFF))));
        }
        false
    }

    pub(super) fn apply_deadline(&mut self, deadline: &Deadline) -> bool {
        self.applying = Some(deadline.clone());
        let id = &deadline.id;
        match deadline.kind {
            Kind::Ticket => {
                let found = self.ticket(id);
                self.if_due(deadline, found, |draft, ticket| draft.ticket_is_due(id, ticket))
            }
            Kind::Match => {
                let found = self.game(id);
                self.if_due(deadline, found, |draft, game| draft.match_is_due(id, game))
            }
            Kind::Backfill => {
                let found = self.load::<Backfill>(id);
                self.if_due(deadline, found, |draft, backfill| draft.backfill_is_due(id, backfill))
            }
            Kind::Opening => {
                let found = self.load::<Seats>(id);
                self.if_due(deadline, found, |draft, _| draft.close_seats(id))
            }
            Kind::Cooldown => self.remove_if_due::<Cooldown>(deadline),
            Kind::Outages => self.remove_if_due::<Outages>(deadline),
            Kind::Note => self.remove_if_due::<Note>(deadline),
        }
    }

    fn remove_if_due<R: Record>(&mut self, deadline: &Deadline) -> bool {
        let found = self.load::<R>(&deadline.id);
        self.if_due(deadline, found, |draft, _| _ = draft.remove::<R>(&deadline.id))
    }

    /// The record has the last word. Where it has moved on or gone, its entry is put right.
    fn if_due<R: Record>(
        &mut self,
        deadline: &Deadline,
        found: Option<R>,
        apply: impl FnOnce(&mut Self, R),
    ) -> bool {
        let due = found.as_ref().and_then(R::due);
        let overdue = found.filter(|_| due.is_some_and(|due| due <= self.now));
        let Some(record) = overdue else {
            self.put(Deadline::key(R::KIND, &deadline.id), due.map(digits));
            return false;
        };
        apply(self, record);
        true
    }
}
