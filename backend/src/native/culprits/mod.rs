//! Tickets that make a queue's rounds fail. They are looked for in the background, sit out from
//! then on, and are ended only once the modules are seen to work without them.

mod inquiry;
mod search;
mod trial;

use std::{sync::Arc, time::Duration};

use foldhash::{HashMap, HashSet};
use matchwright_host::{Decision, Input, RunError};
use matchwright_model::{Id, Ticket, Time};
use matchwright_query::{Place, Waiting};
use matchwright_store::Opening;

use self::trial::InputRow;
use super::queue::Queue;
use crate::round::Played;

/// Whole matches are kept as controls until they have this many tickets, and for this long.
const CONTROLS: usize = 64;
const CONTROL_LIFE: Duration = Duration::from_mins(10);

#[derive(Default)]
pub(super) struct Culprits {
    suspects: HashMap<Id, Arc<InputRow>>,
    /// The tickets of some of the latest matches, and when those were made.
    controls: (Vec<Arc<InputRow>>, Time),
    /// A failed round whose suspects have just been found.
    searched: Option<Arc<Input>>,
    /// What the inquiry has yet to look into.
    failed: Option<FailedRound>,
    recheck: Option<Recheck>,
    is_inquiring: bool,
}

struct FailedRound {
    input: Arc<Input>,
    error: RunError,
    /// What the queue had before the failure shrank it.
    room: usize,
}

/// The suspects are to be tried as if they were in this round.
struct Recheck {
    input: Arc<Input>,
    /// Set once a round has passed without them, so that the others have had their turn.
    may_clear: bool,
}

impl Culprits {
    pub(super) fn is_suspect(&self, id: &Id) -> bool {
        self.suspects.contains_key(id)
    }

    /// The tickets that sit out. Where that would be all, none do, so that the failure stays in
    /// sight. A suspect that has been edited or has left is forgotten.
    pub(super) fn aside(&mut self, waiting: &Waiting) -> HashSet<Place> {
        if waiting.now().since(self.controls.1) > CONTROL_LIFE {
            self.controls.0 = Vec::new();
        }
        let mut aside = HashSet::default();
        self.suspects.retain(|_, suspect| {
            let Some(known) = suspect.ticket() else { return true };
            place_of(known, waiting).map(|place| aside.insert(place)).is_some()
        });
        if aside.len() == waiting.count() { HashSet::default() } else { aside }
    }

    /// The others of a round that has been searched, once. They get a round to themselves, or with
    /// a new culprit in every tick no round would ever pass.
    pub(super) fn take_searched(&mut self, waiting: &Waiting) -> Option<Vec<Place>> {
        let input = self.searched.take()?;
        let others = input.tickets.iter().filter(|ticket| !self.is_suspect(&ticket.id));
        let places = Vec::from_iter(others.filter_map(|ticket| place_of(ticket, waiting)));
        (!places.is_empty()).then_some(places)
    }

    /// As [`Self::aside`], for open seats.
    pub(super) fn keep_out(&mut self, openings: &mut Vec<Opening>) {
        if !self.suspects.is_empty() {
            let kept_out = openings.extract_if(.., |it| self.suspects.contains_key(&it.match_id));
            let open = HashSet::from_iter(kept_out.map(|opening| opening.match_id));
            self.suspects.retain(|id, suspect| suspect.ticket().is_some() || open.contains(id));
        }
    }

    fn passed(&mut self, input: &Arc<Input>, decision: &Decision) {
        // An evaluator may accept matches that overlap.
        let (mut rows, mut distinct) = (Vec::<usize>::new(), HashSet::default());
        for made in decision.matches.iter().filter(|made| made.backfill().is_none()) {
            rows.extend(made.rows().iter().filter(|&&row| distinct.insert(row)));
            if rows.len() >= CONTROLS {
                break;
            }
        }
        if !rows.is_empty() {
            let controls = rows.into_iter().map(|row| InputRow::of_ticket(input, row));
            self.controls = (controls.collect(), input.now);
        }
        if !self.suspects.is_empty() {
            input.tickets.iter().for_each(|ticket| _ = self.suspects.remove(&ticket.id));
            self.recheck = Some(Recheck { input: input.clone(), may_clear: true });
        }
    }
}

/// `None` if it has been edited or has left.
fn place_of(known: &Ticket, waiting: &Waiting) -> Option<Place> {
    let place = waiting.find(&known.id)?;
    (waiting.ticket(place)?.revision == known.revision).then_some(place)
}

impl Queue {
    /// Shrinks or grows the next round by how this one went, and has a failure looked into.
    pub(super) fn learn_from(self: &Arc<Self>, played: &Played) {
        let (input, mut culprits) = (&played.input, self.culprits.lock());
        let suspects = input.tickets.iter().filter(|it| culprits.is_suspect(&it.id)).count();
        let awaits_fallback = played.failure().is_some() && self.awaits_fallback();
        match (played.failure(), played.decision()) {
            // A version that the queue can leave is blamed before any ticket is.
            (Some(error), _) if awaits_fallback && !error.is_limit() => {}
            (Some(error), _) if suspects == 0 => {
                self.backlog.lock().failed();
                let room = self.round_size.lock().failed(input.weight(), error);
                let (input, error) = (input.clone(), error.clone());
                culprits.failed = (!awaits_fallback).then_some(FailedRound { input, error, room });
            }
            // Nobody else waits for a turn.
            (Some(_), _) if suspects == input.tickets.len() => {
                culprits.recheck = Some(Recheck { input: input.clone(), may_clear: true });
            }
            (_, Ok(decision)) => {
                self.round_size.lock().passed(input.weight(), !decision.matches.is_empty());
                culprits.passed(input, decision);
            }
            _ => {}
        }
        let has_work = culprits.failed.is_some() || culprits.recheck.is_some();
        if has_work && !std::mem::replace(&mut culprits.is_inquiring, true) {
            tokio::spawn(inquiry::inquire(Arc::downgrade(self)));
        }
    }
}
