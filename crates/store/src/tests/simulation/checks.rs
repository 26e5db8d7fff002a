//! What must hold of the tables after every commit, and of all that callers are told.

use std::collections::BTreeMap;

use matchwright_model::Text;

use super::*;
use crate::{
    format::{Backfill, Deadline, Match, Record, Seats, Ticket},
    tables::Tables,
};

/// What the log and the answers have said so far.
#[derive(Default)]
pub(super) struct Books {
    pub(super) causes: BTreeSet<&'static str>,
    pub(super) next_id: u64,
    /// Those whose create was acknowledged, oldest first.
    pub(super) tickets: Vec<Id>,
    pub(super) running: Vec<Id>,
    create_times: BTreeMap<Id, Time>,
    cursor: Option<Cursor>,
    states: BTreeMap<Id, State>,
    /// By the log, and by what a caller was told.
    finished: BTreeSet<Id>,
    seated: BTreeMap<Id, Id>,
}

impl Tenant {
    async fn all<R: Record>(&self) -> BTreeMap<Id, R> {
        let (found, _) = self.tables.scan(R::TABLE, 0).await.unwrap();
        let record =
            |(id, bytes): (Text, Bytes)| (id.as_str().into(), R::unpack(&mut &*bytes).unwrap());
        found.into_iter().map(record).collect()
    }

    pub(super) async fn check(&self) {
        let cursor = self.books.lock().cursor.clone();
        let (page, end) = self.tables.read_log(cursor.as_ref()).await.unwrap();
        let (meta, deadlines) = self.tables.deadlines(Time::default(), usize::MAX).await.unwrap();
        let (tickets, matches) = (self.all::<Ticket>().await, self.all::<Match>().await);
        let (backfills, openings) = (self.all::<Backfill>().await, self.all::<Seats>().await);
        let demand = |holds, promise: &str, id: &str| {
            self.world.demand(holds, || format!("{promise}: {id}"))
        };

        let books = &mut *self.books.lock();
        books.cursor = Some(end);
        for change in page.changes {
            let Change::Ticket(TicketChange { id, state, cause, .. }) = change else { continue };
            let before = match state {
                Some(state) => books.states.insert(id.clone(), state),
                None => books.states.remove(&id),
            };
            demand(may_follow(before, cause), "a ticket made a move that it cannot", &id);
            books.causes.insert(cause.label());
            books.finished.extend(state.is_some_and(State::is_finished).then_some(id));
        }
        let stored = tickets.iter().map(|(id, ticket)| (id, &ticket.state));
        demand(stored.eq(&books.states), "the log tells another story than the tables", "");

        let mut busy = BTreeSet::new();
        for (id, ticket) in tickets.iter().filter(|(_, it)| !it.state.is_finished()) {
            demand(ticket.players.iter().all(|it| busy.insert(it)), "a player has two tickets", id);
            let in_match = |game| matches.get(game).is_some_and(|it| it.tickets.contains(id));
            demand(ticket.held_by().is_none_or(in_match), "a ticket's match has let go of it", id);
            let listed = |fill| backfills.get(fill).is_some_and(|it| it.joined.contains(id));
            demand(ticket.backfill.as_ref().is_none_or(listed), "a backfill has lost a ticket", id);
        }
        for (id, game) in &matches {
            let is_its = |ticket| tickets.get(ticket).is_some_and(|it| it.held_by() == Some(id));
            demand(game.tickets.iter().all(is_its), "a match holds another's ticket", id);
            if let Some(joins) = &game.joins {
                let seats = openings.get(&joins.match_id).into_iter().flat_map(|it| &it.seats);
                let held = seats.filter(|seat| seat.holder.as_ref() == Some(id)).count();
                demand(held == joins.seats.len(), "joiners have lost their seats", id);
            }
        }

        let count = |state| tickets.values().filter(|it| it.state == state).count() as u64;
        let counts =
            [State::Searching, State::Proposed, State::Confirming, State::Assigned].map(count);
        demand(
            counts == [meta.searching, meta.proposed, meta.confirming, meta.assigned],
            "miscounted",
            "",
        );
        let (deadlines, mut bytes) = (BTreeMap::from_iter(deadlines), 0);
        for (name, due, size) in
            [books_of(&tickets), books_of(&matches), books_of(&backfills), books_of(&openings)]
                .concat()
        {
            demand(deadlines.get(&name).copied() == due, "a deadline is not its record's", &name);
            bytes += size;
        }
        demand(bytes == meta.bytes, "the stored bytes are miscounted", "");
    }

    pub(super) fn created(&self, id: Id, time: Time) {
        let mut books = self.books.lock();
        books.tickets.push(id.clone());
        books.create_times.insert(id, time);
    }

    /// Reads an acknowledged ticket, which must be no older than it was when the read began.
    pub(super) async fn read(&self, store: &Store, id: &Id) -> Result<Option<TicketRecord>, Error> {
        let had_finished = self.books.lock().finished.contains(id);
        let (found, books) = (store.ticket(id.clone()).await?, self.books.lock());
        let holds = match &found {
            None => books.finished.contains(id),
            Some(ticket) => {
                ticket.create_time == books.create_times[id]
                    && (ticket.state.is_finished() || !had_finished)
                    && ticket.assignment.is_some() == (ticket.state == State::Assigned)
            }
        };
        self.world.demand(holds, || format!("{id} is lost, stale or torn: {found:?}"));
        Ok(found)
    }

    pub(super) fn assigned(&self, new: &NewMatch) {
        let (mut books, id) = (self.books.lock(), &new.lease.match_id);
        books.running.extend(new.joins.is_none().then(|| id.clone()));
        for ticket in &new.tickets {
            let other = books.seated.insert(ticket.id.clone(), id.clone());
            self.world.demand(other.is_none(), || format!("{} is in two matches", ticket.id));
        }
    }
}

fn books_of<R: Record>(records: &BTreeMap<Id, R>) -> Vec<(Text, Option<Time>, u64)> {
    records.iter().map(|(id, it)| (Deadline::key(R::KIND, id).1, it.due(), it.size())).collect()
}

fn may_follow(before: Option<State>, cause: Cause) -> bool {
    use State::*;
    let Some(before) = before else { return cause == Cause::Created };
    match cause {
        Cause::Created | Cause::Other => false,
        Cause::Edited | Cause::Refreshed | Cause::Claimed => before == Searching,
        Cause::CheckStarted => before == Proposed,
        Cause::Accepted | Cause::OtherAccepted => before == Confirming,
        Cause::Returned(_) | Cause::Joined => matches!(before, Proposed | Confirming),
        Cause::Assigned | Cause::Ended(Ending::Cancelled) => !before.has_ended(),
        Cause::Ended(_) => !before.is_finished(),
        Cause::Removed => before.is_finished(),
    }
}
