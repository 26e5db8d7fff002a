//! What became of each ticket. Its create's reply, its match and its watcher's news may come in any
//! order.

use std::hash::BuildHasher;

use compact_str::CompactString;
use foldhash::{HashMap, HashMapExt, quality::FixedState};

use crate::{
    crowd::{Arrival, Micros},
    report::Faults,
};

const MAX_EXAMPLES: usize = 10;

/// A connection, as its hash, and when it was given or seen.
#[derive(Clone, Copy)]
struct Mark {
    connection: u64,
    at: Micros,
}

impl Mark {
    fn new(connection: &str, at: Micros) -> Self {
        Self { connection: FixedState::default().hash_one(connection), at }
    }
}

#[derive(Default)]
struct TicketFate {
    /// Absent until its create is acknowledged.
    arrival: Option<Arrival>,
    given: Option<Mark>,
    seen: Option<Mark>,
    end: Option<End>,
    is_duplicated: bool,
    is_removed: bool,
}

/// How a ticket ended without an assignment.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum End {
    /// The server ended it, and said so.
    Expired,
    /// The server no longer knows it.
    Vanished,
}

impl TicketFate {
    fn unassigned(&self) -> Option<Arrival> {
        self.arrival.filter(|_| self.seen.is_none() && self.end.is_none())
    }

    /// A ticket of the load that is owed an assignment.
    fn waiting(&self) -> Option<Arrival> {
        self.unassigned().filter(|it| !it.party.is_filler)
    }

    fn served(&self) -> Option<Served> {
        let (arrival, seen) = self.arrival.filter(|it| !it.party.is_filler).zip(self.seen)?;
        Some(Served { due: arrival.due, given: self.given.map(|it| it.at), seen: seen.at })
    }
}

/// The times of a ticket of the load whose watcher has its assignment.
#[derive(Debug, PartialEq)]
pub(crate) struct Served {
    pub(crate) due: Micros,
    pub(crate) given: Option<Micros>,
    pub(crate) seen: Micros,
}

pub(crate) struct Ledger {
    entries: HashMap<CompactString, TicketFate>,
    waiting: usize,
}

impl Ledger {
    /// Growing would stall the load, so it starts with room for the tickets that are expected.
    pub(crate) fn with_capacity(tickets: usize) -> Self {
        Self { entries: HashMap::with_capacity(tickets), waiting: 0 }
    }

    /// Gives the ticket's times if this change completed them.
    fn edit(&mut self, id: &str, change: impl FnOnce(&mut TicketFate)) -> Option<Served> {
        let entry = self.entries.entry(id.into()).or_default();
        let was_served = entry.served().is_some();
        self.waiting -= usize::from(entry.waiting().is_some());
        change(entry);
        self.waiting += usize::from(entry.waiting().is_some());
        entry.served().filter(|_| !was_served)
    }

    pub(crate) fn created(&mut self, id: &str, arrival: Arrival) -> Option<Served> {
        self.edit(id, |entry| entry.arrival = Some(arrival))
    }

    /// The bench's director is about to give it a connection. False if it had a match already.
    pub(crate) fn matched(&mut self, id: &str, connection: &str, at: Micros) -> bool {
        let entry = self.entries.entry(id.into()).or_default();
        entry.is_duplicated |= entry.given.is_some();
        entry.given.get_or_insert(Mark::new(connection, at));
        !entry.is_duplicated
    }

    /// Its watcher heard of a connection.
    pub(crate) fn seen(&mut self, id: &str, connection: &str, at: Micros) -> Option<Served> {
        self.edit(id, |entry| entry.seen = Some(Mark::new(connection, at)))
    }

    /// Its watcher heard of the stock director's match, whose id is the connection that it gives.
    /// The same news may come twice.
    pub(crate) fn seated(
        &mut self,
        id: &str,
        (match_id, given_at): (&str, Micros),
        (connection, seen_at): (&str, Micros),
    ) -> Option<Served> {
        let given = Mark::new(match_id, given_at);
        self.edit(id, |entry| {
            entry.is_duplicated |= entry.given.get_or_insert(given).connection != given.connection;
            entry.seen.get_or_insert(Mark::new(connection, seen_at));
            // It ages out.
            entry.is_removed = true;
        })
    }

    pub(crate) fn ended(&mut self, id: &str, end: End) {
        self.edit(id, |entry| (entry.end, entry.is_removed) = (Some(end), true));
    }

    pub(crate) fn removed(&mut self, id: &str) {
        self.edit(id, |entry| entry.is_removed = true);
    }

    pub(crate) fn knows(&self, id: &str) -> bool {
        self.entries.contains_key(id)
    }

    pub(crate) fn is_matched(&self, id: &str) -> bool {
        self.entries.get(id).is_some_and(|entry| entry.given.is_some())
    }

    pub(crate) fn waiting(&self) -> usize {
        self.waiting
    }

    pub(crate) fn served(&self) -> impl Iterator<Item = Served> {
        self.entries.values().filter_map(TicketFate::served)
    }

    /// With the filler.
    pub(crate) fn unassigned(&self) -> impl Iterator<Item = Arrival> {
        self.entries.values().filter_map(TicketFate::unassigned)
    }

    /// The ids of the tickets that the server would go on holding.
    pub(crate) fn remaining(&self) -> Vec<String> {
        let remaining = self.entries.iter().filter(|(_, entry)| !entry.is_removed);
        remaining.map(|(id, _)| id.to_string()).collect()
    }

    pub(crate) fn expired(&self) -> u64 {
        self.entries.values().filter(|entry| entry.end == Some(End::Expired)).count() as u64
    }

    /// With `seats`, every match must have so many players. That is how a ticket shows that is in a
    /// second match and was told of only one.
    pub(crate) fn audit(&self, seats: Option<u8>) -> Faults {
        let mut faults = Faults::default();
        let mut players = HashMap::<u64, u32>::new();
        for (id, entry) in &self.entries {
            if let (Some(_), Some(given), Some(arrival)) = (seats, entry.given, entry.arrival) {
                *players.entry(given.connection).or_default() += u32::from(arrival.party.size);
            }
            let [given, seen] = [entry.given, entry.seen].map(|it| it.map(|it| it.connection));
            let (count, fault) = if entry.is_duplicated {
                (&mut faults.duplicated, "was in two matches")
            } else if seen.is_some() && seen != given {
                (&mut faults.misdirected, "got a connection that the director did not give it")
            } else if entry.end == Some(End::Vanished) && seen.is_none() {
                (&mut faults.lost, "vanished before it was assigned")
            } else if entry.waiting().is_some() && given.is_some() {
                (&mut faults.lost, "was assigned, and its watcher never heard")
            } else if entry.waiting().is_some() {
                (&mut faults.lost, "was never matched, even with filler")
            } else {
                continue;
            };
            *count += 1;
            if faults.examples.len() < MAX_EXAMPLES {
                faults.examples.push(format!("ticket {id} {fault}"));
            }
        }
        let wrong = players.values().filter(|&&players| Some(players) != seats.map(u32::from));
        faults.wrong_size = wrong.count() as u64;
        faults
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::crowd::Party;

    fn arrival(is_filler: bool) -> Arrival {
        Arrival { due: 1, party: Party { size: 1, is_filler, ..Party::default() } }
    }

    fn ledger(ids: &[&str]) -> Ledger {
        let mut ledger = Ledger::with_capacity(0);
        ids.iter().for_each(|id| _ = ledger.created(id, arrival(false)));
        ledger
    }

    fn counts(faults: &Faults) -> [u64; 4] {
        [faults.duplicated, faults.lost, faults.misdirected, faults.wrong_size]
    }

    #[test]
    fn a_ticket_is_served_once_even_if_its_assignment_overtakes_its_create() {
        let mut ledger = ledger(&["a"]);
        let served = Some(Served { due: 1, given: Some(2), seen: 3 });
        assert_eq!(ledger.waiting(), 1);
        assert_eq!(ledger.seated("a", ("m", 2), ("m", 3)), served);
        assert_eq!(ledger.seated("a", ("m", 2), ("m", 4)), None);
        assert_eq!(ledger.seated("b", ("m", 2), ("m", 3)), None);
        assert_eq!(ledger.created("b", arrival(false)), served);
        assert_eq!((ledger.waiting(), counts(&ledger.audit(Some(2)))), (0, [0; 4]));
    }

    #[test]
    fn a_second_match_is_caught_even_after_the_ticket_was_deleted() {
        let mut ledger = ledger(&["a", "b"]);
        assert!(ledger.matched("a", "one", 2));
        ledger.seen("a", "one", 3);
        ledger.removed("a");
        assert!(!ledger.matched("a", "two", 4));
        ledger.seated("b", ("one", 2), ("one", 3));
        ledger.seated("b", ("two", 4), ("two", 5));
        assert_eq!(counts(&ledger.audit(None)), [2, 0, 0, 0]);
    }

    #[test]
    fn a_ticket_that_is_unmatched_untold_or_gone_is_lost() {
        let mut ledger = ledger(&["unmatched", "untold", "gone"]);
        ledger.matched("untold", "one", 2);
        ledger.ended("gone", End::Vanished);
        // Clearing up must not hide a loss.
        ledger.removed("unmatched");
        let faults = ledger.audit(None);
        assert_eq!((ledger.waiting(), counts(&faults)), (2, [0, 3, 0, 0]));
        assert!(faults.examples.contains(&"ticket gone vanished before it was assigned".into()));
    }

    #[test]
    fn a_watcher_must_see_what_the_director_gave() {
        let mut ledger = ledger(&["other", "unasked"]);
        ledger.matched("other", "one", 2);
        ledger.seen("other", "two", 3);
        ledger.seen("unasked", "one", 3);
        assert_eq!(counts(&ledger.audit(None)), [0, 0, 2, 0]);
    }

    #[test]
    fn a_ticket_that_is_told_of_one_of_its_two_matches_leaves_the_other_short() {
        let mut ledger = ledger(&["a", "b", "c"]);
        for (id, made) in [("a", "ab"), ("b", "ab"), ("c", "ac")] {
            ledger.seated(id, (made, 2), (made, 3));
        }
        assert_eq!(counts(&ledger.audit(Some(2))), [0, 0, 0, 1]);
    }

    #[test]
    fn unused_filler_and_expired_tickets_are_accounted_for() {
        let mut ledger = ledger(&["late"]);
        ledger.created("filler", arrival(true));
        ledger.ended("late", End::Expired);
        assert_eq!((ledger.waiting(), ledger.expired()), (0, 1));
        assert_eq!(ledger.remaining(), ["filler"]);
        assert_eq!(counts(&ledger.audit(Some(2))), [0; 4]);
    }
}
