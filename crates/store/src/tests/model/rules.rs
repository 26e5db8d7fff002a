//! The model. It counts in whole seconds, and each of its tickets has one player.

use std::collections::BTreeMap;

use crate::{Answer, State, tests::SEARCHING};

pub(super) const PENDING: u64 = 10;
pub(super) const BACKFILL: u64 = 8;
pub(super) const ASSIGNED_FOR: u64 = 20;
pub(super) const LIFETIME: u64 = 40;
pub(super) const HEARTBEAT: u64 = 6;
pub(super) const COOLDOWNS: [u64; 2] = [4, 12];
pub(super) const FORGET: u64 = 15;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Place {
    Searching,
    Claimed { holder: u64, backfill: Option<u64> },
    Leased { by: u64 },
    Confirming { by: u64, accepted: bool },
    Assigned,
    Cancelled,
    Expired,
}

impl Place {
    pub(super) fn lease(self) -> Option<u64> {
        match self {
            Self::Leased { by } | Self::Confirming { by, .. } => Some(by),
            _ => None,
        }
    }
}

pub(super) struct Waiter {
    pub(super) place: Place,
    pub(super) player: u64,
    pub(super) vanishes: Option<u64>,
    born: u64,
    moved: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Hold {
    pub(super) end: u64,
    pub(super) needs_check: bool,
    pub(super) deadline: Option<u64>,
    pub(super) joins: Option<u64>,
}

#[derive(Default)]
pub(super) struct Running {
    pub(super) players: Vec<u64>,
    pub(super) finished: bool,
    /// How many seats are open, claimed or not, and until when.
    pub(super) seats: usize,
    pub(super) until: u64,
}

#[derive(Default)]
pub(super) struct Model {
    pub(super) now: u64,
    pub(super) tickets: BTreeMap<u64, Waiter>,
    pub(super) leases: BTreeMap<u64, Hold>,
    pub(super) running: BTreeMap<u64, Running>,
    /// When each lapses, and its generation.
    pub(super) backfills: BTreeMap<u64, (u64, u64)>,
    /// Each player's offences, and when their cooldown ends.
    cooldowns: BTreeMap<u64, (usize, u64)>,
}

impl Model {
    pub(super) fn state(&self, id: u64) -> Option<State> {
        self.tickets.get(&id).map(|ticket| match ticket.place {
            Place::Searching => State::Searching,
            Place::Claimed { .. } | Place::Leased { .. } => State::Proposed,
            Place::Confirming { .. } => State::Confirming,
            Place::Assigned => State::Assigned,
            Place::Cancelled => State::Cancelled,
            Place::Expired => State::Expired,
        })
    }

    /// A refusal has the cooldown that is left, unless the player is busy.
    pub(super) fn create(
        &mut self,
        id: u64,
        player: u64,
        timeout: Option<u64>,
    ) -> Result<(), Option<u64>> {
        let mut own = self.tickets.iter().filter(|(_, other)| other.player == player);
        if own.any(|(&id, _)| !self.state(id).unwrap().is_finished()) {
            return Err(None);
        }
        let now = self.now;
        if let Some(&(_, end)) = self.cooldowns.get(&player).filter(|(_, end)| *end > now) {
            return Err(Some(end - now));
        }
        let (place, vanishes) = (Place::Searching, timeout.map(|timeout| now + timeout));
        self.tickets.insert(id, Waiter { place, player, vanishes, born: now, moved: now });
        Ok(())
    }

    pub(super) fn shift(&mut self, to: Place, chosen: impl Fn(u64, &Waiter) -> bool) {
        for (_, ticket) in self.tickets.iter_mut().filter(|(id, ticket)| chosen(**id, ticket)) {
            let end = ticket.vanishes.unwrap_or(u64::MAX).min(ticket.born + LIFETIME);
            let too_late = to == Place::Searching && self.now >= end;
            (ticket.place, ticket.moved) = (if too_late { Place::Expired } else { to }, self.now);
        }
    }

    pub(super) fn end_lease(&mut self, by: u64, to: Place) {
        self.shift(to, |_, ticket| ticket.place.lease() == Some(by));
        self.leases.remove(&by);
    }

    pub(super) fn empty_backfill(&mut self, id: u64, to: Place) {
        self.shift(to, |_, ticket| matches!(ticket.place, Place::Claimed { backfill, .. } if backfill == Some(id)));
    }

    pub(super) fn pull(&mut self, id: u64, to: Place) {
        let from = self.tickets[&id].place;
        self.shift(to, |other, _| other == id);
        from.lease().into_iter().for_each(|by| self.end_lease(by, Place::Searching));
    }

    pub(super) fn claim(&mut self, [a, b]: [u64; 2], to: Place) -> bool {
        let free = a != b && [a, b].map(|id| self.state(id)) == [SEARCHING; 2];
        self.shift(to, |id, _| free && (id == a || id == b));
        free
    }

    /// The tickets of a held match that have yet to accept it.
    pub(super) fn awaited(&self, by: u64) -> Vec<u64> {
        let waiting = |ticket: &Waiter| match ticket.place {
            Place::Confirming { by: own, accepted } => own == by && !accepted,
            place => place.lease() == Some(by) && self.leases[&by].needs_check,
        };
        self.tickets.iter().filter(|(_, ticket)| waiting(ticket)).map(|(&id, _)| id).collect()
    }

    pub(super) fn hear_from(&mut self, id: u64) {
        let now = self.now;
        let vanishes = self.tickets.get_mut(&id).and_then(|ticket| ticket.vanishes.as_mut());
        vanishes.into_iter().for_each(|vanishes| *vanishes = now + HEARTBEAT);
    }

    fn penalise(&mut self, ticket: u64) {
        let (offences, end) = self.cooldowns.entry(self.tickets[&ticket].player).or_default();
        let earlier = if self.now >= *end + FORGET { 0 } else { *offences };
        (*offences, *end) = (earlier + 1, self.now + COOLDOWNS[earlier.min(1)]);
    }

    pub(super) fn decline(&mut self, id: u64) -> Option<Answer> {
        let by = self.tickets.get(&id)?.place.lease()?;
        self.leases[&by].deadline.filter(|&deadline| self.now < deadline)?;
        self.penalise(id);
        self.pull(id, Place::Cancelled);
        Some(Answer::Taken)
    }

    pub(super) fn withdraw(&mut self, id: u64) {
        if self.decline(id).is_none() {
            self.pull(id, Place::Cancelled);
        }
    }

    pub(super) fn free_seats(&self, id: u64) -> usize {
        let claims = self.leases.values().filter(|hold| hold.joins == Some(id)).count();
        self.running[&id].seats - 2 * claims
    }

    pub(super) fn close_seats(&mut self, id: u64) {
        self.running.entry(id).and_modify(|running| running.seats = 0);
        for (by, _) in self.leases.clone().into_iter().filter(|(_, hold)| hold.joins == Some(id)) {
            self.end_lease(by, Place::Searching);
        }
    }

    pub(super) fn advance(&mut self, by: u64) {
        self.now += by;
        let now = self.now;
        self.tickets.retain(|_, ticket| match ticket.place {
            Place::Assigned => now < ticket.moved + ASSIGNED_FOR,
            Place::Cancelled | Place::Expired => now < ticket.moved + 60,
            _ => true,
        });
        // What was due first decides who is to blame.
        (now - by + 1..=now).for_each(|second| self.apply_deadlines(second));
    }

    fn apply_deadlines(&mut self, second: u64) {
        for (id, _) in self.backfills.clone().into_iter().filter(|&(_, (end, _))| end == second) {
            self.backfills.remove(&id);
            self.empty_backfill(id, Place::Searching);
        }
        for (by, hold) in self.leases.clone() {
            let absent = if hold.deadline == Some(second) { self.awaited(by) } else { Vec::new() };
            absent.iter().for_each(|&ticket| self.penalise(ticket));
            self.shift(Place::Expired, |id, _| absent.contains(&id));
            if hold.end == second || !absent.is_empty() {
                self.end_lease(by, Place::Searching);
            }
        }
        let closing = self.running.iter().filter(|(_, running)| running.until == second);
        Vec::from_iter(closing.map(|(&id, _)| id)).into_iter().for_each(|id| self.close_seats(id));
        for id in Vec::from_iter(self.tickets.keys().copied()) {
            let Waiter { place, vanishes, moved, .. } = self.tickets[&id];
            match place {
                Place::Claimed { .. } | Place::Leased { .. } if vanishes == Some(second) => {
                    self.pull(id, Place::Expired);
                }
                Place::Claimed { .. } if moved + PENDING == second => {
                    self.pull(id, Place::Searching)
                }
                Place::Searching => self.pull(id, Place::Searching),
                _ => {}
            }
        }
    }
}
