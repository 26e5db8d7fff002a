//! The store in this process's memory. `../redis/script` mirrors it, step for step.

mod backfills;
mod capacity;
mod checks;
mod claims;
mod log;
mod matches;
mod openings;
mod players;
mod queues;
mod stages;
mod tickets;

use std::{collections::BTreeSet, sync::Arc};

use foldhash::HashMap;
use matchwright_model::{Id, Text, Time};
use parking_lot::Mutex;
use tokio::sync::watch;

use crate::{Clock, Counts, Settings, feed::Cursor, operation::Operation};

/// How many steps run before other callers get a turn.
const STEPS_PER_LOCK: usize = 1_000;

pub(crate) struct Memory {
    ledger: Mutex<Ledger>,
    clock: Arc<dyn Clock>,
    log_end: watch::Sender<u64>,
}

impl Memory {
    pub(crate) fn new(settings: Settings, clock: Arc<dyn Clock>) -> Self {
        Self {
            ledger: Mutex::new(Ledger { settings, ..Ledger::default() }),
            clock,
            log_end: watch::Sender::new(0),
        }
    }

    pub(crate) async fn run<O: Operation>(&self, operations: Vec<O>) -> Vec<O::Output> {
        let mut outputs = Vec::with_capacity(operations.len());
        let mut operations = operations.into_iter();
        loop {
            self.step(|ledger| {
                outputs.extend(
                    operations.by_ref().take(STEPS_PER_LOCK).map(|next| next.in_memory(ledger)),
                )
            });
            if operations.len() == 0 {
                return outputs;
            }
            tokio::task::yield_now().await;
        }
    }

    fn step(&self, work: impl FnOnce(&mut Ledger)) {
        let mut ledger = self.ledger.lock();
        ledger.advance_to(self.clock.now());
        work(&mut ledger);
        let end = ledger.log.end();
        self.log_end.send_if_modified(|known| std::mem::replace(known, end) != end);
    }

    /// Forgets everything. Readers of the log find that it has been reset.
    pub(crate) fn purge(&self) {
        self.step(|ledger| {
            let Ledger { settings, now, clock, sequence, log, .. } = std::mem::take(ledger);
            let log = log.purged();
            *ledger = Ledger { settings, now, clock, sequence, log, ..Ledger::default() };
        });
    }

    pub(crate) async fn log_passes(&self, cursor: &Cursor) {
        _ = self.log_end.subscribe().wait_for(|&end| end != cursor.number).await;
    }

    /// How many entries all of its tables hold.
    #[cfg(test)]
    pub(crate) fn size(&self) -> usize {
        let ledger = self.ledger.lock();
        let by_id = ledger.tickets.len()
            + ledger.matches.len()
            + ledger.backfills.len()
            + ledger.openings.len()
            + ledger.deadlines.0.len();
        let by_name = ledger.player_tickets.len()
            + ledger.player_matches.len()
            + ledger.keys.len()
            + ledger.cooldowns.len()
            + ledger.outages.len()
            + ledger.notes.len()
            + ledger.turns.len();
        by_id + by_name + ledger.log.len()
    }
}

#[derive(Default)]
pub(crate) struct Ledger {
    settings: Settings,
    now: Time,
    /// The clock's last reading.
    clock: Time,
    sequence: u64,
    counts: Counts,
    bytes: capacity::Total,
    tickets: HashMap<Id, stages::Ticket>,
    matches: HashMap<Id, matches::Match>,
    backfills: HashMap<Id, backfills::Backfill>,
    /// By the id of the running match.
    openings: HashMap<Id, openings::Seats>,
    /// By player, by queue and by name.
    cooldowns: HashMap<Id, players::Cooldown>,
    outages: HashMap<Id, queues::Outages>,
    notes: HashMap<Id, queues::Note>,
    player_tickets: HashMap<Text, Id>,
    player_matches: HashMap<Text, Id>,
    /// Idempotency keys, each with its ticket.
    keys: HashMap<Text, Id>,
    /// When each queue may next run.
    turns: HashMap<Text, Time>,
    deadlines: Deadlines,
    log: log::Log,
}

impl Ledger {
    fn advance_to(&mut self, clock: Time) {
        // A clock that is set back must neither reorder anything nor stop all deadlines. So the
        // store's time goes on from where it was, a tenth slower, until the clock catches up.
        let elapsed = clock.since(std::mem::replace(&mut self.clock, clock));
        self.now = clock.max(self.now + (elapsed - elapsed / 10));
        while let Some((kind, id)) = self.deadlines.pop_due(self.now) {
            match kind {
                Kind::Ticket => self.ticket_is_due(&id),
                Kind::Match => self.match_is_due(&id),
                Kind::Backfill => self.delete_backfill(id),
                Kind::Opening => self.close_seats(id),
                Kind::Cooldown => self.forget_offences(&id),
                Kind::Outages => _ = self.outages.remove(&id),
                Kind::Note => _ = self.notes.remove(&id),
            }
        }
    }

    fn next_sequence(&mut self) -> u64 {
        self.sequence += 1;
        self.sequence
    }

    pub(crate) fn tidy(&mut self) -> Time {
        let now = self.now;
        self.log.trim(now);
        self.turns.retain(|_, due| *due > now);
        now
    }
}

/// In the order in which Redis applies those that fall due together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Backfill,
    Cooldown,
    Match,
    Note,
    Opening,
    Outages,
    Ticket,
}

#[derive(Default)]
struct Deadlines(BTreeSet<(Time, Kind, Id)>);

impl Deadlines {
    /// Moves a record's one deadline, which it keeps in `slot`.
    fn set(&mut self, kind: Kind, id: &Id, slot: &mut Option<Time>, due: Option<Time>) {
        if let Some(old) = std::mem::replace(slot, due) {
            self.0.remove(&(old, kind, id.clone()));
        }
        self.0.extend(due.map(|due| (due, kind, id.clone())));
    }

    fn pop_due(&mut self, now: Time) -> Option<(Kind, Id)> {
        self.0.first().filter(|(due, ..)| *due <= now)?;
        self.0.pop_first().map(|(_, kind, id)| (kind, id))
    }
}

/// Removes a pointer to a record that is going, unless it has moved on to a newer one.
fn unlink(links: &mut HashMap<Text, Id>, name: &Text, target: &Id) {
    if links.get(name) == Some(target) {
        links.remove(name);
    }
}
