//! Writes the ledger as things happen.

use std::{
    collections::BTreeSet,
    time::{Duration, Instant, SystemTime},
};

use matchwright_proto::v1;
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::broadcast;

use crate::ledger::{Habit, Ledger, Moment, Shown, Sighting, Span, State, Ticket};

pub(crate) struct Journal {
    began: (Instant, SystemTime),
    ledger: Mutex<Ledger>,
    /// The tickets that were last seen unfinished.
    waiting: Mutex<BTreeSet<String>>,
    /// Each state that a ticket is seen to enter, with the frontend that said so.
    pub(crate) changes: broadcast::Sender<(State, usize)>,
}

impl Journal {
    pub(crate) fn new() -> Self {
        Self {
            began: (Instant::now(), SystemTime::now()),
            ledger: Mutex::default(),
            waiting: Mutex::default(),
            changes: broadcast::Sender::new(1_024),
        }
    }

    pub(crate) fn now(&self) -> Moment {
        self.began.0.elapsed()
    }

    pub(crate) fn since(&self, from: Moment) -> Span {
        Span { from, until: self.now() }
    }

    pub(crate) fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock()
    }

    pub(crate) fn mishap(&self, what: String) {
        let at = self.now();
        self.ledger().mishaps.push(format!("at {at:.3?}, {what}"));
    }

    /// The unfinished tickets that pass a test.
    pub(crate) fn waiting(&self, test: impl Fn(&Ticket) -> bool) -> Vec<String> {
        let ledger = self.ledger();
        self.waiting.lock().iter().filter(|id| test(&ledger.tickets[*id])).cloned().collect()
    }

    /// Records a create's answer, and gives whether nobody follows that ticket yet.
    pub(super) fn created(&self, shown: &v1::Ticket, new: Ticket, frontend: usize) -> bool {
        let mut ledger = self.ledger();
        let is_new = ledger.tickets.entry(shown.id.clone()).or_insert(new).state().is_none();
        if is_new {
            self.sight(&mut ledger, &shown.id, Some(shown), frontend);
        }
        is_new
    }

    /// `None` stands for NOT_FOUND.
    pub(super) fn saw(&self, id: &str, shown: Option<&v1::Ticket>, frontend: usize) {
        self.sight(&mut self.ledger(), id, shown, frontend);
    }

    fn sight(&self, ledger: &mut Ledger, id: &str, shown: Option<&v1::Ticket>, frontend: usize) {
        let (at, shown) = (self.now(), shown.map(|ticket| self.read(ticket)));
        let match_id = shown.as_ref().and_then(|shown| shown.match_id.as_ref());
        if let Some(game) = match_id.and_then(|id| ledger.matches.get_mut(id)) {
            game.assigned.get_or_insert(at);
        }
        let Some(ticket) = ledger.tickets.get_mut(id) else { return };
        let sighting = Sighting { at, shown };
        let create_time = |it: &Sighting| it.shown.as_ref().map(|shown| shown.create_time);
        if ticket.sightings.last().is_some_and(|last| {
            last.standing() == sighting.standing() && create_time(last) == create_time(&sighting)
        }) {
            return;
        }
        ticket.sightings.push(sighting);
        match ticket.is_waiting() {
            true => self.waiting.lock().insert(id.into()),
            false => self.waiting.lock().remove(id),
        };
        if let Some(state) = ticket.state() {
            _ = self.changes.send((state, frontend));
        }
    }

    fn read(&self, ticket: &v1::Ticket) -> Shown {
        let created = ticket.create_time.and_then(|time| SystemTime::try_from(time).ok());
        let create_time = created.and_then(|time| time.duration_since(self.began.1).ok());
        Shown {
            state: ticket.state(),
            create_time: create_time.unwrap_or_default(),
            waited: Duration::try_from_secs_f64(ticket.elapsed_seconds()).unwrap_or(Duration::ZERO),
            match_id: ticket.r#match.as_ref().map(|game| game.id.clone()),
        }
    }

    /// Records whether the store had a match, by a call made at `asked`.
    pub(super) fn saw_match(&self, id: &str, is_there: bool, asked: Moment) {
        let (at, mut ledger) = (self.now(), self.ledger());
        let Some(game) = ledger.matches.get_mut(id) else { return };
        if is_there {
            game.assigned.get_or_insert(at);
        } else if game.assigned.is_some_and(|assigned| assigned <= asked) {
            game.missed.get_or_insert(at);
        }
    }

    pub(super) fn leaving(&self, id: &str) {
        if let Some(ticket) = self.ledger().tickets.get_mut(id) {
            ticket.left.get_or_insert(self.now());
        }
    }
}

impl Habit {
    /// The queue of `rig/matchwright.toml` that such a player joins.
    pub(crate) fn queue(self) -> &'static str {
        match self {
            Self::Plays | Self::Quits => "plain",
            Self::Accepts | Self::Declines => "checked",
            Self::Parks => "parked",
            Self::FallsSilent => "silent",
        }
    }

    pub(crate) fn seeks_a_match(self) -> bool {
        !matches!(self, Self::Parks | Self::FallsSilent)
    }
}
