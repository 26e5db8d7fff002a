//! The open seats of running native matches.

use bytes::Bytes;
use matchwright_model::{Id, Joiners, Text, Time};

use super::{Kind, Ledger};
use crate::{
    Joining, NewOpening, OpenSeat, Opening, Setback,
    capacity::{RECORD_BYTES, Weight},
    operation::Scanned,
};

pub(super) struct Seats {
    queue: Text,
    record: Opening,
    due: Option<Time>,
}

impl Weight for Opening {
    fn weight(&self) -> u64 {
        RECORD_BYTES + self.body.weight()
    }
}

impl Ledger {
    pub(crate) fn open_seats(&mut self, new: NewOpening) -> bool {
        let id = new.match_id;
        let Some(running) = self.running(&id) else { return false };
        if running.record.finished || !self.replace_roster(&id, new.revision, new.roster) {
            return false;
        }

        let earlier = self.openings.remove(&id);
        self.bytes.shift(earlier.as_ref().map_or(0, |earlier| earlier.record.weight()), 0);
        let (create_time, mut seats, mut due) = match earlier {
            Some(earlier) => (earlier.record.create_time, earlier.record.seats, earlier.due),
            None => (self.now, Vec::new(), None),
        };
        for (index, role) in new.seats {
            if seats.iter().all(|seat| seat.index != index) {
                seats.push(OpenSeat { index, role, holder: None });
            }
        }
        if seats.is_empty() {
            return true;
        }
        let record = Opening {
            match_id: id.clone(),
            generation: self.next_sequence(),
            create_time,
            expire_time: self.now + new.lifetime,
            body: new.body,
            players: new.players,
            seats,
        };
        self.deadlines.set(Kind::Opening, &id, &mut due, Some(record.expire_time));
        self.bytes.shift(0, record.weight());
        self.openings.insert(id, Seats { queue: new.queue, record, due });
        true
    }

    pub(crate) fn close_seats(&mut self, match_id: Id) {
        let Some(mut closed) = self.openings.remove(&match_id) else { return };
        self.bytes.shift(closed.record.weight(), 0);
        self.deadlines.set(Kind::Opening, &match_id, &mut closed.due, None);
        for holder in closed.record.seats.into_iter().filter_map(|seat| seat.holder) {
            self.void_match(&holder, Setback::BackfillClosed);
        }
    }

    /// An opening that is about to change.
    pub(super) fn changing(&mut self, match_id: &Id) -> Option<&mut Opening> {
        self.openings.get(match_id)?;
        let generation = self.next_sequence();
        let opening = &mut self.openings.get_mut(match_id)?.record;
        opening.generation = generation;
        Some(opening)
    }

    /// A claim's part in an opening. False, with nothing changed, unless each of its players gets a
    /// free seat and is new to the match.
    pub(super) fn take_seats(&mut self, holder: &Id, joins: &Joining, tickets: &[Id]) -> bool {
        let Some(Seats { record: opening, .. }) = self.openings.get(&joins.match_id) else {
            return false;
        };
        let is_wanted = |seat: &OpenSeat| joins.seats.iter().any(|(index, _)| *index == seat.index);
        let found = opening.seats.iter().filter(|seat| seat.holder.is_none() && is_wanted(seat));
        let joiners: usize = tickets.iter().map(|id| self.players_of(id).len().max(1)).sum();
        let fits = opening.generation == joins.generation
            && found.count() == joins.seats.len()
            && (1..=joins.seats.len()).contains(&joiners)
            && joins.seats.iter().all(|(_, player)| !opening.players.contains(player));
        if fits && let Some(opening) = self.changing(&joins.match_id) {
            let taken = opening.seats.iter_mut().filter(|seat| is_wanted(seat));
            taken.for_each(|seat| seat.holder = Some(holder.clone()));
        }
        fits
    }

    pub(super) fn free_seats(&mut self, holder: &Id, joins: &Joining) {
        let Some(opening) = self.changing(&joins.match_id) else { return };
        let held = opening.seats.iter_mut().filter(|seat| seat.holder.as_ref() == Some(holder));
        held.for_each(|seat| seat.holder = None);
    }

    /// Adds a claim's players to the roster, and closes the seats that they take.
    pub(super) fn fill_seats(&mut self, holder: &Id, joins: &Joining, body: Bytes) {
        let (seats, players): (_, Vec<_>) = joins.seats.iter().cloned().unzip();
        self.resize_match(&joins.match_id, 0, body.weight());
        if let Some(running) = self.running(&joins.match_id) {
            running.joined.push(Joiners { body, seats });
            running.record.revision += 1;
        }
        let Some(opening) = self.changing(&joins.match_id) else { return };
        opening.players.extend(players);
        opening.seats.retain(|seat| seat.holder.as_ref() != Some(holder));
        if opening.seats.is_empty() {
            self.close_seats(joins.match_id.clone());
        }
    }

    pub(crate) fn get_opening(&self, match_id: Id) -> Option<Opening> {
        self.openings.get(&match_id).map(|seats| seats.record.clone())
    }

    pub(crate) fn scan_openings(&self, queue: Text, _from: Option<Text>) -> Scanned<Vec<Opening>> {
        let own = self.openings.values().filter(|seats| seats.queue == queue);
        (own.map(|seats| seats.record.clone()).collect(), None)
    }
}
