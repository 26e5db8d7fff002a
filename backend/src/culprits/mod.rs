//! Tickets that make rounds fail. They are looked for in the background, sit out from then on, and
//! a queue ends them once its modules are seen to work without them, and a rollback would not help.

mod inquiry;
mod search;
mod trial;

use std::{sync::Arc, time::Duration};

use foldhash::{HashMap, HashSet};
use matchwright_host::{Input, Proposal, RunError};
use matchwright_model::{Id, Ticket, Time};
use matchwright_query::{Place, Waiting};
use matchwright_store::Opening;
use parking_lot::Mutex;
use tokio::sync::Semaphore;

use self::trial::InputRow;
use crate::{modules::Configured, round::Matchmaker};

/// Whole matches are kept as controls until they have this many tickets, and for this long.
const CONTROLS: usize = 64;
const CONTROL_LIFE: Duration = Duration::from_mins(10);

/// The rounds of one queue or one Open Match profile, under one set of modules.
pub(crate) trait Rounds: Send + Sync + 'static {
    /// Whether a culprit is ended, or only sits out.
    const ENDS_CULPRITS: bool;

    fn culprits(&self) -> &Mutex<Culprits>;

    fn matchmaker(&self) -> &Matchmaker;

    /// The function, and the evaluator if it is these rounds' alone.
    fn played_with(&self) -> Option<(Configured, Option<Configured>)>;

    /// What its trials wait for, if others' take turns with them.
    fn turns(&self) -> Option<Arc<Semaphore>> {
        None
    }

    /// Adds what follows from the input's tickets.
    fn add_facts(_input: &mut Input) {}

    /// Takes back the shrinking after a failure that the round's size did not cause.
    fn restore_room(&self, _room: usize) {}
}

#[derive(Default)]
pub(crate) struct Culprits {
    suspects: HashMap<Id, Arc<InputRow>>,
    /// The suspects that were proved culprits but not ended. They sit out without further trials.
    spared: HashSet<Id>,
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
    /// What rounds had before the failure shrank it.
    room: usize,
}

/// The suspects are to be tried as if they were in this round.
struct Recheck {
    input: Arc<Input>,
    /// Set once a round has passed without them, so that the others have had their turn.
    may_clear: bool,
}

impl Culprits {
    pub(crate) fn is_suspect(&self, id: &Id) -> bool {
        self.suspects.contains_key(id)
    }

    /// The tickets that sit out. Where that would be all, none do, so that the failure stays in
    /// sight. A suspect that has been edited or has left is forgotten.
    pub(crate) fn aside(&mut self, waiting: &Waiting) -> HashSet<Place> {
        self.age_controls(waiting.now());
        let mut aside = HashSet::default();
        self.suspects.retain(|_, suspect| {
            let Some(known) = suspect.ticket() else { return true };
            place_of(known, waiting).map(|place| aside.insert(place)).is_some()
        });
        if aside.len() == waiting.count() { HashSet::default() } else { aside }
    }

    /// The others of a round that has been searched, once. They get a round to themselves, or with
    /// a new culprit in every tick no round would ever pass.
    pub(crate) fn take_searched(&mut self, waiting: &Waiting) -> Option<Vec<Place>> {
        let input = self.searched.take()?;
        let others = input.tickets.iter().filter(|ticket| !self.is_suspect(&ticket.id));
        let places = Vec::from_iter(others.filter_map(|ticket| place_of(ticket, waiting)));
        (!places.is_empty()).then_some(places)
    }

    /// As [`Self::aside`], for open seats.
    pub(crate) fn keep_out(&mut self, openings: &mut Vec<Opening>) {
        if !self.suspects.is_empty() {
            let kept_out = openings.extract_if(.., |it| self.suspects.contains_key(&it.match_id));
            let open = HashSet::from_iter(kept_out.map(|opening| opening.match_id));
            self.suspects.retain(|id, suspect| suspect.ticket().is_some() || open.contains(id));
        }
    }

    /// As [`Self::aside`] and [`Self::take_searched`], for a round that has been selected: the ids of
    /// the tickets and backfills to take out of it.
    pub(crate) fn aside_from(&mut self, input: &Input) -> HashSet<Id> {
        self.age_controls(input.now);
        let tickets = input.tickets.iter().map(|it| (&it.id, Some(it.revision)));
        let all = tickets.chain(input.backfills.iter().map(|it| (&it.id, None)));
        let all = HashMap::from_iter(all);
        self.suspects.retain(|id, it| all.get(id) == Some(&it.ticket().map(|it| it.revision)));
        self.spared.retain(|id| self.suspects.contains_key(id));

        let searched = self.searched.take();
        let mut plays = Vec::from_iter(searched.iter().flat_map(|it| &it.tickets));
        plays.retain(|ticket| all.contains_key(&ticket.id) && !self.is_suspect(&ticket.id));
        let plays = HashSet::from_iter(plays.into_iter().map(|ticket| &ticket.id));
        let mut aside = HashSet::from_iter(self.suspects.keys().cloned());
        if !plays.is_empty() {
            let tickets = input.tickets.iter().map(|ticket| &ticket.id);
            aside.extend(tickets.filter(|id| !plays.contains(id)).cloned());
        }
        if aside.len() == all.len() { self.spared.clone() } else { aside }
    }

    /// Whether the modules have made a match lately, or since all the suspects were found.
    pub(crate) fn is_seen_to_work(&self) -> bool {
        let are_proved = !self.spared.is_empty() && self.spared.len() == self.suspects.len();
        are_proved || !self.controls.0.is_empty()
    }

    fn age_controls(&mut self, now: Time) {
        if now.since(self.controls.1) > CONTROL_LIFE {
            self.controls.0 = Vec::new();
        }
    }

    pub(crate) fn suspects_in(&self, input: &Input) -> usize {
        input.tickets.iter().filter(|ticket| self.is_suspect(&ticket.id)).count()
    }

    /// `room` is what [`Rounds::restore_room`] may be given.
    pub(crate) fn failed(&mut self, input: &Arc<Input>, error: &RunError, room: usize) {
        let input = input.clone();
        match self.suspects_in(&input) {
            0 => self.failed = Some(FailedRound { input, error: error.clone(), room }),
            // Nobody else waits for a turn.
            all if all == input.tickets.len() => {
                self.recheck = Some(Recheck { input, may_clear: true });
            }
            _ => {}
        }
    }

    /// Starts the inquiry, if the latest rounds have given it work.
    pub(crate) fn follow_up(&mut self, rounds: &Arc<impl Rounds>) {
        let has_work = self.failed.is_some() || self.recheck.is_some();
        if has_work && !std::mem::replace(&mut self.is_inquiring, true) {
            tokio::spawn(inquiry::inquire(Arc::downgrade(rounds)));
        }
    }

    pub(crate) fn passed(&mut self, input: &Arc<Input>, matches: &[Proposal]) {
        // An evaluator may accept matches that overlap.
        let (mut rows, mut distinct) = (Vec::<usize>::new(), HashSet::default());
        for made in matches.iter().filter(|made| made.backfill().is_none_or(|it| it.row.is_none()))
        {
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
